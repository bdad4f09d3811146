package infer_test

import (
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

func isEstimated(a *infer.Answer) bool {
	return slices.ContainsFunc(a.Warnings, func(w infer.Warning) bool { return w.Code == "estimated" })
}

// worldsOf lists every combination of a network's states, with its probability.
func worldsOf(n *arrowbn.Network) (worlds [][]int, probabilities []float64) {
	nodes := n.Nodes()
	for bits := range 1 << len(nodes) {
		world, p := make([]int, len(nodes)), 1.0
		for i := range world {
			world[i] = bits >> i & 1
		}
		for i, node := range nodes {
			row := 0
			for _, parent := range node.Parents {
				row = 2*row + world[parent]
			}
			p *= node.Probabilities[2*row+world[i]]
		}
		worlds, probabilities = append(worlds, world), append(probabilities, p)
	}
	return worlds, probabilities
}

// randomLogic writes a condition on variables that have two states, and the same as a function.
func randomLogic(random *rand.Rand, nodes []arrowbn.Node, depth int) (string, func(world []int) bool) {
	if depth == 0 {
		i, state := random.IntN(len(nodes)), random.IntN(2)
		v := nodes[i].Variable
		return fmt.Sprintf("%s = '%s'", v.Name, v.States[state].Members[0]), func(w []int) bool { return w[i] == state }
	}
	a, holdsA := randomLogic(random, nodes, depth-1)
	b, holdsB := randomLogic(random, nodes, random.IntN(depth))
	switch random.IntN(3) {
	case 0:
		return "(" + a + " AND " + b + ")", func(w []int) bool { return holdsA(w) && holdsB(w) }
	case 1:
		return "NOT (" + a + " AND " + b + ")", func(w []int) bool { return !holdsA(w) || !holdsB(w) }
	}
	return "(" + a + " OR " + b + ")", func(w []int) bool { return holdsA(w) || holdsB(w) }
}

func TestUnionsOfBoxesEqualEnumeration(t *testing.T) {
	m := modelOf(t, asia(t))
	worlds, probabilities := worldsOf(m.Network())
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		target, isTarget := randomLogic(random, m.Network().Nodes(), random.IntN(4))
		given, isGiven := randomLogic(random, m.Network().Nodes(), random.IntN(4))
		var both, all, first float64
		for i, world := range worlds {
			if !isGiven(world) {
				continue
			}
			all += probabilities[i]
			first += probabilities[i] * float64(1-world[0])
			if isTarget(world) {
				both += probabilities[i]
			}
		}
		a, err := m.Query(infer.Question{Target: target, Given: given})
		if all == 0 {
			if !errors.Is(err, arrowbn.ErrImpossible) {
				t.Errorf("%s cannot happen, and gave %v", given, err)
			}
			continue
		}
		if err != nil || math.Abs(a.Network-both/all) > 1e-12 || isEstimated(a) {
			t.Fatalf("P(%s | %s): got %+v, %v; want %v", target, given, a, err, both/all)
		}
		v := m.Network().Nodes()[0].Variable
		d, err := m.Distribution(v.Name, given)
		if err != nil {
			t.Fatal(err)
		}
		got := 0.0
		for _, s := range d.States {
			if s.State == v.States[0].Label {
				got = s.Network
			}
		}
		if math.Abs(got-first/all) > 1e-12 {
			t.Errorf("P(%s | %s) starts with %v; want %v", v.Name, given, got, first/all)
		}
	}
}

// twins has two columns that are within 5 of each other, though their states are about a hundred wide, a flag that
// follows the first, and noise.
func twins(t *testing.T, noise int) *artifacts.Contents {
	random := rand.New(rand.NewPCG(3, 4))
	values := make([][]arrowbn.Value, 3+noise)
	for range 5000 {
		a := float64(random.IntN(1000))
		row := []float64{a, a + float64(random.IntN(8)-2), math.Floor(a/1000 + random.Float64())}
		for range noise {
			row = append(row, float64(random.IntN(10)))
		}
		for i, x := range row {
			values[i] = append(values[i], arrowbn.Value{Number: x})
		}
	}
	table := &arrowbn.Table{}
	for i := range values {
		field := arrowbn.Field{Name: string(rune('a' + i)), Kind: arrowbn.Integer, SQLType: "INTEGER"}
		table.Columns = append(table.Columns, columnOf(field, values[i]))
	}
	return contentsOf(t, table, map[int][]int{1: {0}, 2: {0}})
}

func TestEstimatesFollowColumnsWithinTheirStates(t *testing.T) {
	m := modelOf(t, twins(t, 6))
	for _, q := range []infer.Question{
		{Target: "b > a"},
		{Target: "b = a"},
		{Target: "abs(b - a) > 10"},
		{Target: "b - a >= 4", Given: "a > 930 AND c = 1"},
		{Target: "c = 1", Given: "a + b > 1500"},
		{Target: "c = 1 AND b > a", Given: "a + b < 900 OR d = 3"},
		{Target: "d + e + f + g + h + i > 30"},
	} {
		a, again := mustAnswer(t, m, q.Target, q.Given), mustAnswer(t, m, q.Target, q.Given)
		frequency := float64(*a.Hits) / float64(*a.Matched)
		if math.Abs(a.Network-frequency) > 0.03 || !isEstimated(a) || again.Network != a.Network {
			t.Errorf("%+v: the network has %v, then %v, and the rows %v; %v", q, a.Network, again.Network, frequency, a.Warnings)
		}
	}
}

func TestEstimatesWithoutKeptRows(t *testing.T) {
	c := twins(t, 2)
	c.Rows = nil
	m := modelOf(t, c)
	for target, want := range map[string]float64{"d > e": 0.45, "d = e": 0.1, "b >= a": 0.52, "a + b > 1500": 0.25} {
		if a := mustAnswer(t, m, target, ""); math.Abs(a.Network-want) > 0.05 || !isEstimated(a) || a.Low == nil {
			t.Errorf("%s: got %+v, want %v", target, a, want)
		}
	}
}

func TestClausesCountWeights(t *testing.T) {
	c := twins(t, 0)
	weights := make([]float64, c.Rows.Rows())
	var matched, hits float64
	for row := range weights {
		a, b, flag := c.Rows.Columns[0], c.Rows.Columns[1], c.Rows.Columns[2]
		x, y := a.Value(a.Codes[row]).Number, b.Value(b.Codes[row]).Number
		weights[row] = float64(1 + row%3)
		if x < 100 || flag.Value(flag.Codes[row]).Number == 1 {
			matched += weights[row]
			if y > x {
				hits += weights[row]
			}
		}
	}
	c.Rows.Weights, c.Manifest.TotalRows = &arrowbn.Weights{Values: weights}, 10_000
	a := mustAnswer(t, modelOf(t, c), "b > a", "a < 100 OR c = 1")
	if float64(*a.Matched) != matched || float64(*a.Hits) != hits {
		t.Errorf("counted %d of %d, want %v of %v", *a.Hits, *a.Matched, hits, matched)
	}
}

func TestSamplesMeetClauses(t *testing.T) {
	m := modelOf(t, twins(t, 2))
	for given, meets := range map[string]func(a, b, d, e float64) bool{
		"(a = 7 AND d = 1) OR (a = 8 AND e = 2)": func(a, _, d, e float64) bool { return (a == 7 && d == 1) || (a == 8 && e == 2) },
		"b > a AND d + e = 3":                    func(a, b, d, e float64) bool { return b > a && d+e == 3 },
		"a % 100 = 1":                            func(a, _, _, _ float64) bool { return math.Mod(a, 100) == 1 },
	} {
		sampler, err := m.Sampler(given, 1)
		if err != nil {
			t.Fatal(err)
		}
		seen := map[float64]bool{}
		for range 200 {
			row, err := sampler.Next()
			if err != nil || !meets(row[0].Number, row[1].Number, row[3].Number, row[4].Number) {
				t.Fatalf("%s: drew %v, %v", given, row, err)
			}
			seen[row[0].Number] = true
		}
		if len(seen) < 2 {
			t.Errorf("%s: a was only ever %v", given, seen)
		}
	}
}

func TestExplanationsSplitAtTopLevelANDs(t *testing.T) {
	e, err := modelOf(t, twins(t, 1)).Explain(infer.Question{Target: "c = 1", Given: "a + b > 1500 AND (d = 1 OR a > 5) AND d < 8"})
	if err != nil || len(e.Effects) != 3 || e.Effects[0].Condition != "a + b > 1500" || e.Effects[0].Change < 0.3 {
		t.Errorf("got %+v, %v", e, err)
	}
}

func TestFunctionsOfUnlistedCategories(t *testing.T) {
	c := trips(t)
	a := mustAnswer(t, modelOf(t, c), "plane LIKE 'N1%'", "")
	if *a.Hits != 2000 || math.Abs(a.Network-0.1) > 0.002 {
		t.Errorf("got %d hits, and %v", *a.Hits, a.Network)
	}
	c.Rows = nil
	for _, target := range []string{"plane LIKE 'N1%'", "plane > carrier"} {
		if _, err := modelOf(t, c).Query(infer.Question{Target: target}); !errors.Is(err, arrowbn.ErrNoAnswer) {
			t.Errorf("%s with no kept rows: got %v", target, err)
		}
	}
}

func TestRefusalsOfExpressions(t *testing.T) {
	m, wide := modelOf(t, trips(t)), modelOf(t, twins(t, 14))
	for target, want := range map[string]string{
		`carrier = "UA"`:               "write 'UA'",
		"delay > clok":                 `did you mean "clock"`,
		"carrier = 'XX' OR late":       `no category "XX"`,
		"abs(delay)":                   "no condition",
		"delay + clock OR late":        "no condition",
		"delay OR late":                "not a boolean",
		"carrier > delay":              "cast one of them",
		"delay LIKE '1%'":              "takes text",
		"carrier LIKE plane":           "in single quotes",
		"year(delay) = 2013":           "not of a whole number",
		"late + 1 > delay":             "cast the boolean",
		"lower(plane)::INT > 5":        "is not a whole number",
		"(clock / hour)::INT > 5":      "cannot be cast",
		"clock * 9e15::BIGINT > delay": "2^53",
	} {
		if _, err := m.Query(infer.Question{Target: target}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", target, err, want)
		}
	}
	sum := strings.Join(strings.Split("abcdefghijklmnopq", ""), " + ")
	if _, err := wide.Query(infer.Question{Target: sum + " > 9"}); err == nil || !strings.Contains(err.Error(), "the limit is 16") {
		t.Errorf("17 columns: got %v", err)
	}
}

func TestConditionsFollowWhatTheFileSaidOfAColumn(t *testing.T) {
	const id = "0a000000-0000-0000-0000-00000000000"
	var levels, ids, ages []arrowbn.Value
	for i := range 60 {
		levels = append(levels, arrowbn.Value{Text: []string{"low", "medium", "high"}[i%3]})
		ids = append(ids, arrowbn.Value{Text: id + "bc"[i%2:][:1]})
		ages = append(ages, arrowbn.Value{Number: []float64{-999, 20, 30, 40}[i%4]})
	}
	doubts := []arrowbn.Doubt{{Low: -999, High: -999, Hint: "has -999, which may mean missing"}}
	m := modelOf(t, contentsOf(t, &arrowbn.Table{Columns: []*arrowbn.Column{
		columnOf(arrowbn.Field{Name: "level", Kind: arrowbn.Text, Order: []string{"low", "medium", "high"}}, levels),
		columnOf(arrowbn.Field{Name: "id", Kind: arrowbn.Text, SQLType: "UUID"}, ids),
		columnOf(arrowbn.Field{Name: "age", Kind: arrowbn.Integer, SQLType: "INTEGER", Doubts: doubts}, ages),
	}}, nil))
	for _, c := range []struct {
		target, warning string
		hits            int64
	}{
		{"level >= 'medium'", "", 40},
		{"level BETWEEN 'low' AND 'medium'", "", 40},
		{"level < 'medium'", "", 20},
		{"id = '" + strings.ToUpper(id) + "B'", "", 30},
		{"age > 25", "", 30},
		{"age < 25", "doubtful_value", 30},
	} {
		a, codes := mustAnswer(t, m, c.target, ""), ""
		for _, w := range a.Warnings {
			codes += w.Code
		}
		if *a.Hits != c.hits || codes != c.warning {
			t.Errorf("%s: %d hits, %v", c.target, *a.Hits, a.Warnings)
		}
	}
	for _, target := range []string{"level > 'm'", "coalesce(level, 'low') > 'low'"} {
		if _, err := m.Query(infer.Question{Target: target}); err == nil || !strings.Contains(err.Error(), "ordered") {
			t.Errorf("%s: got %v", target, err)
		}
	}
}

func TestTooManyCasesAreEstimated(t *testing.T) {
	var pairs []string
	for _, pair := range strings.Fields("de fg hi jk lm no") {
		pairs = append(pairs, fmt.Sprintf("(%c < 3 OR %c < 3 OR %[1]c = 5 AND %[2]c = 6 OR %[1]c = 7 AND %[2]c = 8)", pair[0], pair[1]))
	}
	a := mustAnswer(t, modelOf(t, twins(t, 12)), "NOT ("+strings.Join(pairs, " AND ")+")", "")
	if want := 1 - math.Pow(0.53, 6); !isEstimated(a) || math.Abs(a.Network-want) > 0.015 {
		t.Errorf("got %v, %v; want %v", a.Network, a.Warnings, want)
	}
}

func TestPartsOfADateUseItsDerivedVariables(t *testing.T) {
	var days, weekdays, busy []arrowbn.Value
	for day := range 2100 {
		weekday := (day+3)%7 + 1 // 1970 began on a Thursday
		days = append(days, arrowbn.Value{Number: float64(day)})
		weekdays = append(weekdays, arrowbn.Value{Number: float64(weekday)})
		busy = append(busy, arrowbn.Value{Number: float64(weekday / 6)})
	}
	m := modelOf(t, contentsOf(t, &arrowbn.Table{Columns: []*arrowbn.Column{
		columnOf(arrowbn.Field{Name: "d", Kind: arrowbn.Date, SQLType: "DATE"}, days),
		columnOf(arrowbn.Field{Name: "d_weekday", Kind: arrowbn.Integer, SQLType: "TINYINT", Source: "d", Derivation: arrowbn.Weekday}, weekdays),
		columnOf(arrowbn.Field{Name: "busy", Kind: arrowbn.Boolean, SQLType: "BOOLEAN"}, busy),
	}}, map[int][]int{2: {1}}))
	for _, given := range []string{"isodow(d) = 7", "extract(dow FROM D) = 0", "dayname(d) LIKE 'Sun%'"} {
		if a := mustAnswer(t, m, "busy = TRUE", given); *a.Matched != 300 || a.Network < 0.95 {
			t.Errorf("%s: %d rows, and the network has %v", given, *a.Matched, a.Network)
		}
	}
}

func TestGarbledExpressionsGiveAnAnswerOrAnError(t *testing.T) {
	c := twins(t, 0)
	c.Rows = nil
	m, random := modelOf(t, c), rand.New(rand.NewPCG(5, 6))
	words := strings.Fields(`a b c ( ) , + - * / // % :: = < 1 0 2.5 1e308 'x' '2013-01-01' NULL TRUE AND OR NOT IS IN
		BETWEEN LIKE ESCAPE DATE INT TEXT TIMESTAMPTZ FROM AS CAST( abs( round( year( date( extract( date_part(
		date_trunc( coalesce( nullif( least( lower( dayname(`)
	valid := []string{
		"abs( a - 1 ) < 2.5", "round( a , 1 ) IN ( 1 , NULL )", "a :: TEXT LIKE 'x' ESCAPE 'x'", "1 BETWEEN a AND c",
		"extract( 'day' FROM DATE '2013-01-01' + c ) = 1", "NOT ( c OR coalesce( c , 1 ) = 0 ) IS NULL",
		"year( date_trunc( 'day' , '2013-01-01' :: TIMESTAMPTZ ) ) = c", "dayname( NULL ) = 'x' OR c",
	}
	for range 4000 {
		tokens := strings.Fields(valid[random.IntN(len(valid))])
		for range 1 + random.IntN(2) {
			at := random.IntN(len(tokens))
			tokens = slices.Replace(tokens, at, at+random.IntN(2), words[random.IntN(len(words))])
		}
		target := strings.Join(tokens, " ")
		a, err := m.Query(infer.Question{Target: target})
		if err != nil && errors.Is(err, arrowbn.ErrInput) == errors.Is(err, arrowbn.ErrNoAnswer) {
			t.Fatalf("%s: an error of no one kind: %v", target, err)
		}
		if err == nil && !(0 <= a.Probability && a.Probability <= 1) {
			t.Fatalf("%s: the probability is %v", target, a.Probability)
		}
	}
}
