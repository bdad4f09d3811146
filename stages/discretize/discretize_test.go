package discretize

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/tabletest"
)

var binnings = []Binning{Dependence, Quantile, Width}

func numbers(name string, rows int, value func(int) float64) *arrowbn.Column {
	return tabletest.Numbers(name, arrowbn.Number, rows, value)
}

func counting(name string, rows int) *arrowbn.Column {
	return numbers(name, rows, func(row int) float64 { return float64(row) })
}

// run discretizes some columns, and checks what must hold of every variable.
func run(t *testing.T, o Options, columns ...*arrowbn.Column) []*arrowbn.Variable {
	t.Helper()
	vars, err := Table(t.Context(), tabletest.Of(columns...), o)
	if err != nil {
		t.Fatal(err)
	}
	for i, v := range vars {
		checkVariable(t, v)
		counts := make([]int64, len(v.States))
		for code, n := range columns[i].Frequencies() {
			if n > 0 {
				counts[v.StateOf(columns[i].Value(uint32(code)))] += n
			}
		}
		for s, state := range v.States {
			if state.Count != counts[s] || state.Count == 0 && o.Cuts == nil && columns[i].Distinct() > 1 {
				t.Errorf("%s: state %q counts %d rows, and holds %d", v.Name, state.Label, state.Count, counts[s])
			}
		}
	}
	return vars
}

func checkVariable(t *testing.T, v *arrowbn.Variable) {
	t.Helper()
	even := slices.Repeat([]float64{1 / float64(len(v.States))}, len(v.States))
	if _, err := arrowbn.NewNetwork([]arrowbn.Node{{Variable: v, Probabilities: even}}); err != nil {
		t.Fatal(err)
	}
	seen := map[string]bool{"": true}
	for _, s := range v.States {
		if seen[s.Natural] {
			t.Errorf("%s: the natural label %q is empty or repeated", v.Name, s.Natural)
		}
		seen[s.Natural] = true
	}
}

func wantWords(t *testing.T, v *arrowbn.Variable, labels, naturals string) {
	t.Helper()
	var got [2][]string
	for _, s := range v.States {
		got[0], got[1] = append(got[0], s.Label), append(got[1], s.Natural)
	}
	for i, want := range []string{labels, naturals} {
		if text := strings.Join(got[i], "|"); want != "" && text != want {
			t.Errorf("%s has %s, want %s", v.Name, text, want)
		}
	}
}

func TestQuantileAndWidth(t *testing.T) {
	wantWords(t, run(t, Options{Binning: Quantile}, counting("x", 100))[0],
		"under 20|20 to 39|40 to 59|60 to 79|at least 80", "very low|low|medium|high|very high")
	wantWords(t, run(t, Options{Binning: Quantile, States: 2}, counting("x", 100))[0], "under 50|at least 50", "low|high")
	squares := numbers("x", 101, func(row int) float64 { return float64(row*row) / 1e4 })
	wantWords(t, run(t, Options{Binning: Width, States: 4}, squares)[0], "under 0.25|0.25 to under 0.5|0.5 to under 0.75|at least 0.75", "")
}

func TestCutsOfEachKind(t *testing.T) {
	const hour, day = 3600e6, 24 * 3600e6
	for _, c := range []struct {
		kind         arrowbn.Kind
		zone         string
		step         float64
		cuts, labels string
		first        float64
	}{
		{arrowbn.Integer, "", 1, "9.5,50,1000", "under 10|10 to 49|50 to 999|at least 1000", 10},
		{arrowbn.Date, "", 1, "1970-02-01,1970-03-01", "before 1970-02-01|1970-02-01 to 1970-02-28|from 1970-03-01", 31},
		{arrowbn.Time, "", hour / 10, "06:30", "before 06:30:00|from 06:30:00", 6.5 * hour},
		{arrowbn.Timestamp, "America/New_York", day, "1970-01-03", "before 1970-01-03|from 1970-01-03", 2*day + 5*hour},
	} {
		column := tabletest.Numbers("x", c.kind, 100, func(row int) float64 { return float64(row) * c.step })
		column.TimeZone = c.zone
		v := run(t, Options{Cuts: map[string][]string{"X": strings.Split(c.cuts, ",")}}, column)[0]
		if wantWords(t, v, c.labels, ""); v.States[0].High != c.first {
			t.Errorf("the first cut of a %s is %v, want %v", c.kind, v.States[0].High, c.first)
		}
	}
}

func TestSmallAndHeavyValues(t *testing.T) {
	const rows = 4000
	rare := numbers("rare", rows, func(row int) float64 { return float64(min(row, 1)) })
	zeros := numbers("zeros", rows, func(row int) float64 { return max(float64(row-rows*95/100), 0) / 8 })
	empty := numbers("empty", rows, func(int) float64 { return math.NaN() })
	month := tabletest.Numbers("month", arrowbn.Integer, rows, func(row int) float64 { return float64(row%12 + 1) })
	month.Derivation = arrowbn.Month
	for _, binning := range binnings {
		vars := run(t, Options{Binning: binning}, rare, zeros, empty, month)
		wantWords(t, vars[0], "0|1", "0|1")
		wantWords(t, vars[2], "NULL", "missing")
		if first := vars[1].States[0]; binning != Width && (first.Label != "0" || first.Natural != "zero" || len(vars[1].States) < 5) {
			t.Errorf("%s: zero is not apart from a divided rest: %+v", binning, vars[1].States)
		}
		if months := vars[3].States; binning == Dependence && (len(months) != 12 || months[6].Natural != "July") {
			t.Errorf("the months are %+v", months)
		}
	}
	if v := run(t, Options{Binning: Quantile, ExactValues: 12}, month)[0]; len(v.States) != 12 {
		t.Errorf("ExactValues kept %d of 12 values", len(v.States))
	}
}

func TestDependenceFindsARareThreshold(t *testing.T) {
	const rows = 20000
	random := rand.New(rand.NewPCG(1, 2))
	x := numbers("x", rows, func(int) float64 { return 100 * random.Float64() })
	above := numbers("above", rows, func(row int) float64 { return math.Floor(tabletest.At(x, row) / 98) })
	noise := numbers("noise", rows, func(int) float64 { return random.Float64() })
	vars := run(t, Options{}, x, above, noise)
	if !slices.ContainsFunc(vars[0].States, func(s arrowbn.State) bool { return s.Low == 98 }) {
		t.Errorf("x has no cut at 98: %+v", vars[0].States)
	}
	for _, s := range vars[2].States {
		if len(vars[2].States) != minStates || s.Count < rows/20 {
			t.Fatalf("a column that tells nothing should get a few even states: %+v", vars[2].States)
		}
	}
}

func TestLikeCategoriesMerge(t *testing.T) {
	const rows = 6000
	town := tabletest.Texts("town", rows, func(row int) string { return fmt.Sprintf("%c%02d", 'a'+row%60%3, row%60) })
	region := numbers("region", rows, func(row int) float64 { return float64(row % 3) })
	v := run(t, Options{MaxCategories: 3}, town, region)[0]
	wantWords(t, v, "a00, a03, a06 or 17 more|b01, b04, b07 or 17 more|c02, c05, c08 or others", "")
	if state := v.StateOf(arrowbn.Value{Text: "new"}); state != 2 || len(v.States[2].Members) != 20 {
		t.Errorf("a new category goes to state %d of %+v", state, v.States)
	}
	if kept := run(t, Options{Binning: Quantile}, town)[0]; len(kept.States) != 60 || kept.OtherState() >= 0 {
		t.Errorf("quantile binning kept %d of 60 categories", len(kept.States))
	}
}

func TestManyValues(t *testing.T) {
	const rows = 110_000
	names := tabletest.Texts("name", rows, func(row int) string { return fmt.Sprint("n", min(row, 100_000)) })
	for _, binning := range binnings[:2] {
		vars := run(t, Options{Binning: binning}, names, counting("x", rows))
		v, rest := vars[0], vars[0].Cells[len(vars[0].Cells)-1]
		if !rest.Rest || rest.State != v.OtherState() || v.StateOf(arrowbn.Value{Text: "n100000"}) == v.OtherState() {
			t.Errorf("%s: the last cell is %+v of %d states", binning, rest, len(v.States))
		}
		widest := slices.MaxFunc(vars[1].Cells, func(a, b arrowbn.Cell) int { return int(a.Count - b.Count) })
		if len(vars[1].Cells) > maxCells || widest.Count > rows/3000 {
			t.Errorf("%s: %d cells, of up to %d rows", binning, len(vars[1].Cells), widest.Count)
		}
	}
}

func TestAwkwardCategoriesStayApart(t *testing.T) {
	values := []string{"", "NULL", "missing", "other", "other", tabletest.NullText, "y", "z"}
	c := tabletest.Texts("c", 80, func(row int) string { return values[row%len(values)] })
	c.Labels = map[string]string{"": "blank"}
	wantWords(t, run(t, Options{Binning: Quantile, MaxCategories: 5}, c)[0],
		"''|'NULL'|missing|other (2)|other|NULL", "blank|'NULL'|missing (2)|other (2)|other|missing")
}

func TestFlagOfOneValueHasBothStates(t *testing.T) {
	for _, value := range []float64{0, 1} {
		wantWords(t, run(t, Options{}, tabletest.Numbers("f", arrowbn.Boolean, 9, func(int) float64 { return value }))[0], "false|true", "false|true")
		if v := run(t, Options{}, tabletest.Numbers("f", arrowbn.Integer, 9, func(int) float64 { return value }))[0]; len(v.States) != 2 {
			t.Errorf("a column of %v has the states %+v", value, v.States)
		}
	}
}

func TestFunctionOf(t *testing.T) {
	const rows = 2000
	random := rand.New(rand.NewPCG(3, 4))
	clock := numbers("clock", rows, func(int) float64 { return float64(random.IntN(240)) })
	hour := numbers("hour", rows, func(row int) float64 { return math.Floor(tabletest.At(clock, row) / 10) })
	nearly := numbers("nearly", rows, func(row int) float64 { return tabletest.At(hour, row) + float64(row/(rows-1)) })
	sparse := func(name string) *arrowbn.Column {
		return numbers(name, rows, func(row int) float64 { return float64(row/1900) * random.Float64() })
	}
	derived := tabletest.Numbers("id_month", arrowbn.Integer, rows, func(int) float64 { return float64(1 + random.IntN(12)) })
	derived.Source, derived.Derivation = "id", arrowbn.Month
	want := map[string][]string{"hour": {"clock"}, "id_month": {"id"}}
	for _, v := range run(t, Options{}, clock, hour, nearly, counting("id", rows), sparse("a"), sparse("b"), derived) {
		if !slices.Equal(v.FunctionOf, want[v.Name]) {
			t.Errorf("%s is a function of %v, want %v", v.Name, v.FunctionOf, want[v.Name])
		}
	}
}

func randomColumn(name string, rows int, random *rand.Rand) *arrowbn.Column {
	kinds := []arrowbn.Kind{arrowbn.Number, arrowbn.Number, arrowbn.Integer, arrowbn.Boolean, arrowbn.Text, arrowbn.Date, arrowbn.Timestamp, arrowbn.Time}
	kind, nulls, zeros := kinds[random.IntN(len(kinds))], random.Float64()*2-1, random.Float64()*2-1
	size := math.Pow10([]int{-320, -9, 0, 1, 2, 3, 12, 307}[random.IntN(8)])
	value := func(row int) float64 {
		x := (random.NormFloat64() + float64(row%3)) * size
		switch {
		case random.Float64() < nulls:
			return math.NaN()
		case random.Float64() < zeros:
			return 0
		case kind == arrowbn.Number:
			return x
		case kind == arrowbn.Boolean:
			return float64(random.IntN(2))
		case kind == arrowbn.Date:
			return math.Floor(math.Mod(x, 1e5))
		default:
			return math.Floor(math.Abs(math.Mod(x, 864e8)))
		}
	}
	if kind == arrowbn.Text {
		return tabletest.Texts(name, rows, func(row int) string { return strings.Replace(fmt.Sprint(value(row)), "NaN", tabletest.NullText, 1) })
	}
	return tabletest.Numbers(name, kind, rows, value)
}

func TestRandomTablesInAnyOrderOnAnyThreads(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for seed := range uint64(150) {
		random := rand.New(rand.NewPCG(seed, 0))
		rows := []int{1, 2, 7, 60, 500, 5000}[random.IntN(6)]
		o := Options{Binning: binnings[random.IntN(3)], States: []int{0, 0, 2, 3, 40, MaxStates}[random.IntN(6)], MaxCategories: 2 * random.IntN(3)}
		var columns []*arrowbn.Column
		for i := range 1 + random.IntN(4) {
			columns = append(columns, randomColumn(fmt.Sprint("seed", seed, "column", i), rows, random))
		}
		runtime.GOMAXPROCS(1)
		vars := run(t, o, columns...)
		for i, v := range vars {
			states := len(v.States) - min(v.NullState()+1, 1)
			if states < min(columns[i].Distinct(), 2) || v.Kind != arrowbn.Text && o.States > 0 && states > o.States {
				t.Errorf("%s has %d states for %d values under %+v", v.Name, states, columns[i].Distinct(), o)
			}
		}
		runtime.GOMAXPROCS(3)
		slices.Reverse(columns)
		slices.Reverse(vars)
		if !reflect.DeepEqual(vars, run(t, o, columns...)) {
			t.Errorf("seed %d: the order of columns or the threads changed the result", seed)
		}
	}
}

func TestRoundest(t *testing.T) {
	number, date := &arrowbn.Field{Kind: arrowbn.Number}, &arrowbn.Field{Kind: arrowbn.Date}
	day := func(month time.Month, day int) float64 {
		return numberOf(date, time.Date(1969, month, day, 0, 0, 0, 0, time.UTC))
	}
	for _, c := range []struct {
		field           *arrowbn.Field
		low, high, want float64
	}{
		{number, 87, 131, 100}, {number, 41, 59, 50}, {number, -3, 8, 0}, {number, -17, -11, -15}, {number, 0.29, 0.3, 0.3},
		{number, 1, math.Nextafter(1, 2), math.Nextafter(1, 2)},
		{&arrowbn.Field{Kind: arrowbn.Number, SQLType: "FLOAT"}, 0.09, 0.11, float64(float32(0.1))},
		{date, day(3, 20), day(4, 9), day(4, 1)}, {date, day(3, 20), day(3, 22), day(3, 22)},
	} {
		if got := roundest(c.field, c.low, c.high); got != c.want {
			t.Errorf("roundest(%v, %v) = %v, want %v", c.low, c.high, got, c.want)
		}
	}
}

func TestAdmit(t *testing.T) {
	letters := tabletest.Texts("letters", 9, func(row int) string { return []string{"a", "b", tabletest.NullText}[row%3] })
	full := tabletest.Texts("full", 2*MaxStates-1, func(row int) string { return fmt.Sprint(row / 2) })
	strays := func(texts ...string) (all []arrowbn.Stray) {
		for _, text := range texts {
			all = append(all, arrowbn.Stray{Value: arrowbn.Value{Text: text, Number: 1, Null: text == ""}})
		}
		return all
	}
	for _, c := range []struct {
		column *arrowbn.Column
		strays []arrowbn.Stray
		labels string
	}{
		{letters, strays("z", "c"), "a|b|c|z|NULL"},
		{letters, strays("c", "d", "e", "f", "g"), "a|b|other|NULL"},
		{counting("x", 2), strays(""), "0|1|NULL"},
		{numbers("empty", 2, func(int) float64 { return math.NaN() }), strays("1"), "any value|NULL"},
		{full, strays("new", ""), ""},
	} {
		before := run(t, Options{Binning: Quantile}, c.column)
		v := Admit(before, c.strays)[0]
		checkVariable(t, v)
		wantWords(t, v, c.labels, "")
		for _, stray := range c.strays {
			if v.StateOf(stray.Value) < 0 || before[0].StateOf(stray.Value) >= 0 {
				t.Errorf("%s: %+v should have a state in the copy alone", v.Name, stray.Value)
			}
		}
	}
}

func TestCoarsen(t *testing.T) {
	x := numbers("x", 1300, func(row int) float64 { return float64(row%13) * float64(row%13) / float64(row%13) }) // 0/0 is NULL
	y := numbers("y", 1300, func(row int) float64 { return float64(row % 13 / 10) })
	data := &arrowbn.Data{Variables: run(t, Options{}, x, y), States: make([][]uint8, 2)}
	for i, c := range []*arrowbn.Column{x, y} {
		for _, code := range c.Codes {
			data.States[i] = append(data.States[i], uint8(data.Variables[i].StateOf(c.Value(code))))
		}
	}
	coarse, err := Coarsen(t.Context(), data, 2)
	if err != nil {
		t.Fatal(err)
	}
	if want := []uint8{2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1}; !slices.Equal(coarse.States[0][:13], want) {
		t.Errorf("the levels are %v, want %v", coarse.States[0][:13], want)
	}
}

func TestRefusals(t *testing.T) {
	table := tabletest.Of(counting("delay", 10), tabletest.Texts("name", 10, func(int) string { return "a" }))
	for want, o := range map[string]Options{
		`did you mean "quantile"`: {Binning: "quantiles"},
		"states is 1":             {States: 1},
		"tolerance is NaN":        {Tolerance: math.NaN()},
		`did you mean "delay"`:    {ColumnStates: map[string]int{"dealy": 3}},
		"must rise":               {Cuts: map[string][]string{"delay": {"2", "2"}}},
		`cut "inf"`:               {Cuts: map[string][]string{"delay": {"inf"}}},
		"only numbers":            {Cuts: map[string][]string{"name": {"1"}}},
		"guide row":               {Guides: []int{10}},
	} {
		if _, err := Table(t.Context(), table, o); !errors.Is(err, arrowbn.ErrInput) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an input error with %q", err, want)
		}
	}
	if _, err := Table(t.Context(), tabletest.Of(counting("x", 0)), Options{}); !errors.Is(err, arrowbn.ErrInput) {
		t.Errorf("no rows gave %v", err)
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Table(ended, table, Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("an ended context gave %v", err)
	}
}

func FuzzCuts(f *testing.F) {
	f.Add("1.5", "2e3", uint8(0))
	f.Add("2013-06-01", "2013-06-01 12:00", uint8(3))
	f.Fuzz(func(t *testing.T, a, b string, k uint8) {
		kind := []arrowbn.Kind{arrowbn.Number, arrowbn.Integer, arrowbn.Date, arrowbn.Timestamp, arrowbn.Time}[k%5]
		table := tabletest.Of(tabletest.Numbers("x", kind, 5, func(row int) float64 { return float64(row) }))
		if vars, err := Table(t.Context(), table, Options{Binning: Quantile, Cuts: map[string][]string{"x": {a, b}}}); err == nil {
			checkVariable(t, vars[0])
		} else if !errors.Is(err, arrowbn.ErrInput) {
			t.Error(err)
		}
	})
}

func BenchmarkTable(b *testing.B) {
	const rows, columns = 300_000, 16
	random, table := rand.New(rand.NewPCG(1, 1)), &arrowbn.Table{}
	for i := range columns {
		table.Columns = append(table.Columns, numbers(fmt.Sprint("x", i), rows, func(row int) float64 { return float64(row%500 + random.IntN(500)) }))
	}
	for _, binning := range binnings {
		b.Run(string(binning), func(b *testing.B) {
			for b.Loop() {
				if _, err := Table(b.Context(), table, Options{Binning: binning}); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.N)*rows*columns/b.Elapsed().Seconds(), "values/s")
		})
	}
}
