package infer_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/stages/infer"
)

// sales has 6,003 rows. The amount is 10 higher in each region than in the last, and differs little between twenty
// shops. A last shop has three rows, which are high by two standard errors.
func sales(t testing.TB) *artifacts.Contents {
	fields := []arrowbn.Field{
		{Name: "region", Kind: arrowbn.Integer, SQLType: "INTEGER"},
		{Name: "shop", Kind: arrowbn.Text, SQLType: "VARCHAR"},
		{Name: "amount", Kind: arrowbn.Integer, SQLType: "INTEGER"},
		{Name: "day", Kind: arrowbn.Date, SQLType: "DATE"},
	}
	random := rand.New(rand.NewPCG(3, 4))
	values := make([][]arrowbn.Value, len(fields))
	add := func(region int, shop string, amount float64) {
		row := []arrowbn.Value{{Number: float64(region)}, {Text: shop}, {Number: amount}, {Number: float64(random.IntN(10))}}
		for column, value := range row {
			values[column] = append(values[column], value)
		}
	}
	for i := range 6000 {
		region, shop := i%3, i%20
		add(region, fmt.Sprint("s", shop), math.Round(float64(100+10*region+shop)+40*random.NormFloat64()))
	}
	for _, amount := range []float64{150, 170, 190} {
		add(1, "tiny", amount)
	}
	table := &arrowbn.Table{}
	for i, field := range fields {
		table.Columns = append(table.Columns, columnOf(field, values[i]))
	}
	return contentsOf(t, table, map[int][]int{2: {0}})
}

// sampled keeps about one row in ten, with its weight.
func sampled(c *artifacts.Contents, seed uint64) *artifacts.Contents {
	rows := rand.New(rand.NewPCG(seed, 0)).Perm(c.Rows.Rows())[:c.Rows.Rows()/10]
	sample := *c
	sample.Rows = &arrowbn.Table{}
	for _, column := range c.Rows.Columns {
		values := make([]arrowbn.Value, len(rows))
		for i, row := range rows {
			values[i] = column.Value(column.Codes[row])
		}
		sample.Rows.Columns = append(sample.Rows.Columns, columnOf(column.Field, values))
	}
	return &sample
}

func ask[T infer.Result](t *testing.T, m *infer.Model, r infer.Request) T {
	t.Helper()
	result, err := infer.As[T](m.Answer(t.Context(), r))
	if err != nil {
		t.Fatalf("%v: %v", r, err)
	}
	if _, err := json.Marshal(result); err != nil {
		t.Fatalf("%v: %v", r, err)
	}
	return result
}

func valueOf(t *testing.T, m *infer.Model, target, given string) *infer.Aggregate {
	t.Helper()
	return ask[*infer.Aggregate](t, m, infer.Request{Target: target, Given: given})
}

func TestASmallGroupDoesNotTopTheListByLuck(t *testing.T) {
	m := modelOf(t, sales(t))
	groups := ask[*infer.Groups](t, m, infer.Request{Target: "avg(amount)", By: []string{"shop"}}).Groups
	place := slices.IndexFunc(groups, func(g infer.Group) bool { return g.By["shop"] == "tiny" })
	if place < 1 || *groups[place].Counted != 170 || *groups[0].Counted > 140 {
		t.Errorf("the shop of three rows is at place %d, with %v", place, *groups[place].Value)
	}
}

func TestGroupsAgreeWithSingleQuestions(t *testing.T) {
	m := modelOf(t, sales(t))
	for _, given := range []string{"amount <> 77", "region = 0 OR amount > 131"} {
		for _, target := range []string{"amount > 120", "amount > 120 AND region < 2", "avg(amount)", "count(*)"} {
			request := infer.Request{Target: target, Given: given, By: []string{"region, shop"}}
			for _, g := range ask[*infer.Groups](t, m, request).Groups {
				within := fmt.Sprintf("(%s) AND region = %v AND shop = '%s'", given, g.By["region"], g.By["shop"])
				one, _, err := m.Number(infer.Question{Target: target, Given: within})
				if err != nil {
					t.Fatal(err)
				}
				if math.Abs(*one.Network-*g.Network) > 0.01**one.Network+1e-9 || *one.Counted != *g.Counted {
					t.Fatalf("%s given %s: the network has %v, but %v in the group", target, within, *one.Network, *g.Network)
				}
			}
		}
	}
}

func TestASampleEstimatesTheWholeTable(t *testing.T) {
	contents := sales(t)
	whole := modelOf(t, contents)
	for _, target := range []string{"count(*)", "sum(amount)", "avg(amount)", "median(amount)"} {
		held, asked := 0, 0
		for seed := range uint64(10) {
			m := modelOf(t, sampled(contents, seed))
			for shop := range 20 {
				given := fmt.Sprintf("shop = 's%d' AND region > 0", shop)
				a, truth := valueOf(t, m, target, given), *valueOf(t, whole, target, given).Counted
				asked++
				if *a.Low <= truth && truth <= *a.High {
					held++
				}
			}
		}
		if share := float64(held) / float64(asked); share < 0.85 || share == 1 {
			t.Errorf("%s: the intervals hold %.2f of the table's values", target, share)
		}
	}
}

func TestOneColumnOfASampleIsExact(t *testing.T) {
	contents := sales(t)
	whole, m := modelOf(t, contents), modelOf(t, sampled(contents, 1))
	for _, q := range []infer.Question{
		{Target: "count(*)"}, {Target: "count(*)", Given: "shop = 'tiny'"}, {Target: "count(DISTINCT shop)"},
		{Target: "sum(amount)", Given: "amount > 150"}, {Target: "max(amount)"}, {Target: "min(day)"},
	} {
		a, want := valueOf(t, m, q.Target, q.Given), valueOf(t, whole, q.Target, q.Given)
		if !a.Exact() || *a.Value != *want.Value || a.Text != want.Text || a.KeptRows != 600 {
			t.Errorf("%v: got %v from %d kept rows, want exactly %v", q, *a.Value, a.KeptRows, *want.Value)
		}
	}
	bound := valueOf(t, m, "max(amount)", "region = 1")
	if bound.Exact() || bound.High != nil || bound.Warnings[0].Code != "sampled_bound" {
		t.Errorf("the greatest of a sample is given as %+v", bound)
	}
}

func TestTheNetworkAloneGivesWhatIsSound(t *testing.T) {
	contents := sales(t)
	whole := modelOf(t, contents)
	bare := *contents
	bare.Rows = nil
	m := modelOf(t, &bare)
	for _, target := range []string{"count(*)", "sum(amount)", "avg(amount)", "median(amount)", "avg(amount + day(day))"} {
		want := ask[*infer.Groups](t, whole, infer.Request{Target: target, By: []string{"region"}, Order: infer.OrderNatural})
		got := ask[*infer.Groups](t, m, infer.Request{Target: target, By: []string{"region"}, Order: infer.OrderNatural})
		for i, g := range got.Groups {
			truth := *want.Groups[i].Value
			if g.Counted != nil || math.Abs(*g.Value/truth-1) > 0.02 || *g.Low > truth || *g.High < truth {
				t.Errorf("%s in region %d is %v (%v to %v), want %v", target, i, *g.Value, *g.Low, *g.High, truth)
			}
		}
	}
	for _, target := range []string{"min(amount)", "count(DISTINCT shop)"} {
		if _, err := m.Answer(t.Context(), infer.Request{Target: target}); !errors.Is(err, arrowbn.ErrNoAnswer) {
			t.Errorf("%s: got %v", target, err)
		}
	}
}

func TestNoRows(t *testing.T) {
	m := modelOf(t, sales(t))
	const none = "shop = 'tiny' AND region = 2"
	for _, given := range []string{none, "amount IS NULL", "amount > 9999"} {
		for _, target := range []string{"count(*)", "sum(amount)"} {
			if a := valueOf(t, m, target, given); *a.Value != 0 || !a.Exact() {
				t.Errorf("%s given %s is %v", target, given, *a.Value)
			}
		}
	}
	if a := valueOf(t, m, "max(amount)", none); a.Value != nil {
		t.Errorf("the greatest of no rows is %v", *a.Value)
	}
	if a := valueOf(t, m, "avg(amount)", none); a.Counted != nil || math.Abs(*a.Value-129.5) > 3 {
		t.Errorf("the mean of no rows is %v, and not the region's", *a.Value)
	}
}

func TestComparison(t *testing.T) {
	m := modelOf(t, sales(t))
	c := ask[*infer.Comparison](t, m, infer.Request{Target: "avg(amount)", Given: "region = 2", Versus: "region = 0"})
	first, second := *c.Groups[0].Counted, *c.Groups[1].Counted
	// Each side has 2,000 rows with a standard deviation of 40.4.
	reach := 1.645 * 40.4 * math.Sqrt(2.0/2000)
	if *c.Difference.Value != first-second || math.Abs(*c.Difference.High-*c.Difference.Value-reach) > 0.1 {
		t.Errorf("the difference is %v, up to %v", *c.Difference.Value, *c.Difference.High)
	}
	if *c.Ratio.Counted != first/second || math.Abs(*c.Ratio.Value-*c.Ratio.Low-0.0207) > 0.002 || len(c.Warnings) > 0 {
		t.Errorf("the ratio is %v, down to %v, with %v", *c.Ratio.Value, *c.Ratio.Low, c.Warnings)
	}
	c = ask[*infer.Comparison](t, m, infer.Request{Target: "count(*)", Versus: "amount > 9999"})
	if *c.Difference.Low != 6003 || c.Ratio.Value != nil {
		t.Errorf("all rows against none give %+v and %+v", c.Difference, c.Ratio)
	}
}

func TestDistributionsAreByValue(t *testing.T) {
	m := modelOf(t, trips(t))
	for column, values := range map[string]int{"hour": 24, "delay": 101, "carrier": 3, "plane": 12_000} {
		d := ask[*infer.Distribution](t, m, infer.Request{Target: column, Given: "late"})
		sum := 0.0
		for _, state := range d.States {
			sum += state.Probability
		}
		if len(d.States) != values || math.Abs(sum-1) > 1e-9 {
			t.Errorf("%s has %d values, which add up to %v", column, len(d.States), sum)
		}
		got := d.States[1]
		a := mustAnswer(t, m, column+" = '"+got.State+"'", "late")
		if *got.Hits != *a.Hits || math.Abs(got.Probability-a.Probability) > 1e-6 {
			t.Errorf("%s: %+v, but Query gives %+v", column, got, a.Estimate)
		}
	}
	byStates := ask[*infer.Distribution](t, m, infer.Request{Target: "clock"})
	if states := m.Network().Nodes()[2].Variable.States; len(byStates.States) != len(states) {
		t.Errorf("a number with many values has %d entries for %d states", len(byStates.States), len(states))
	}
}

func TestBadAggregatesAndGroups(t *testing.T) {
	m := modelOf(t, sales(t))
	by := []string{"shop"}
	for want, r := range map[string]infer.Request{
		"is text":            {Target: "avg(shop)"},
		"has no sum":         {Target: "sum(day)"},
		"closing bracket":    {Target: "avg(amount"},
		"goes on after":      {Target: "sum(amount) / count(*)"},
		"a level from 0":     {Target: "quantile_cont(amount, 90)"},
		"one argument":       {Target: "max(amount, region)"},
		"only with count":    {Target: "sum(DISTINCT amount)"},
		"needs a column":     {Target: "avg(*)"},
		"a model can answer": {Target: "stddev(amount)"},
		"twice":              {Target: "count(*)", By: []string{"shop, SHOP"}},
		"empty item":         {Target: "count(*)", By: []string{"shop,"}},
		"cannot be used":     {Target: "count(*)", By: by, Versus: "region = 1"},
		"need a list":        {Target: "count(*)", Limit: 3},
		"must be desc":       {Target: "count(*)", By: by, Order: "up"},
		"must be above 0":    {Target: "count(*)", By: by, Limit: -1},
		"both the target":    {Target: "shop", By: by},
		"only a column's":    {Target: "shop", Versus: "region = 1"},
		`of kind "groups"`:   {Target: "amount > 3", By: by, Kind: infer.KindExplanation},
		"the choices are co": {Target: "amount > 3", Kind: infer.KindValue},
	} {
		if _, err := m.Answer(t.Context(), r); !errors.Is(err, arrowbn.ErrInput) || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: got %v, want %q", r, err, want)
		}
	}
}

func TestFormatNumber(t *testing.T) {
	for x, want := range map[float64][2]string{
		0: {"0", "0"}, 350217607: {"350,217,607", "350,217,607"}, -1234.56789: {"-1,234.57", "-1,234.56789"},
		0.00123456: {"0.001235", "0.00123456"}, 0.30000000000000004: {"0.3", "0.3"}, 1e20: {"1e+20", "1e+20"},
	} {
		if got := [2]string{infer.FormatNumber(x, false), infer.FormatNumber(x, true)}; got != want {
			t.Errorf("%v: got %q, want %q", x, got, want)
		}
	}
}

func FuzzAggregatesAndGroups(f *testing.F) {
	m := modelOf(f, sales(f))
	f.Add("quantile_cont(amount - region, 0.9)", `shop, "day"`)
	f.Add("count(DISTINCT(shop))", "round(amount / 50)")
	f.Add("avg(amount / region)", "shop = ')'")
	f.Add("day", "region")
	f.Fuzz(func(t *testing.T, target, by string) {
		result, err := m.Answer(t.Context(), infer.Request{Target: target, By: []string{by}})
		if err == nil {
			_, err = json.Marshal(result)
		}
		if err != nil && !errors.Is(err, arrowbn.ErrInput) && !errors.Is(err, arrowbn.ErrNoAnswer) {
			t.Fatal(err)
		}
	})
}
