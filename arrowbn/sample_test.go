package arrowbn_test

import (
	"errors"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/tablebayes/tablebayes/arrowbn"
)

func twoRanges(field arrowbn.Field, cut float64, cells ...arrowbn.Cell) *arrowbn.Variable {
	v := &arrowbn.Variable{Field: field, Cells: cells,
		States: []arrowbn.State{{Label: "low", Low: math.Inf(-1), High: cut}, {Label: "high", Low: cut, High: math.Inf(1)}}}
	for _, cell := range cells {
		v.States[cell.State].Count += cell.Count
	}
	return v
}

// shop has values inside states: single ones, even ranges, merged categories and the parts of a date.
func shop(t *testing.T) *arrowbn.Network {
	const newYear = 18262 // 2020-01-01
	items := twoRanges(arrowbn.Field{Name: "items", Kind: arrowbn.Integer, SQLType: "TINYINT"}, 10,
		arrowbn.Cell{Low: 1, High: 1, Count: 30}, arrowbn.Cell{Low: 2, High: 2, Count: 10}, arrowbn.Cell{State: 1, Low: 10, High: 19, Count: 60})
	price := twoRanges(arrowbn.Field{Name: "price", Kind: arrowbn.Number, SQLType: "DECIMAL(5,2)"}, 5,
		arrowbn.Cell{Low: 0.5, High: 4.99, Count: 50}, arrowbn.Cell{State: 1, Low: 5, High: 20, Count: 40})
	price.States = append(price.States, arrowbn.State{Label: "NULL", Null: true, Count: 10})
	town := &arrowbn.Variable{Field: arrowbn.Field{Name: "town", Kind: arrowbn.Text},
		States: []arrowbn.State{{Label: "a, b", Members: []string{"a", "b"}, Count: 80}, {Label: "other", Other: true, Count: 20}},
		Cells:  []arrowbn.Cell{{Text: "a", Count: 60}, {Text: "b", Count: 20}, {State: 1, Text: "c", Count: 5}, {State: 1, Rest: true, Count: 15}}}
	day := twoRanges(arrowbn.Field{Name: "day", Kind: arrowbn.Date}, newYear+100,
		arrowbn.Cell{Low: newYear, High: newYear + 99, Count: 50}, arrowbn.Cell{State: 1, Low: newYear + 100, High: newYear + 199, Count: 50})
	weekday := twoRanges(arrowbn.Field{Name: "day_weekday", Kind: arrowbn.Integer, Source: "day", Derivation: arrowbn.Weekday}, 6,
		arrowbn.Cell{Low: 1, High: 5, Count: 50}, arrowbn.Cell{State: 1, Low: 6, High: 7, Count: 50})
	n, err := arrowbn.NewNetwork([]arrowbn.Node{
		{Variable: items, Parents: []int{4}, Probabilities: []float64{0.7, 0.3, 0.1, 0.9}},
		{Variable: price, Parents: []int{0}, Probabilities: []float64{0.8, 0.1, 0.1, 0.3, 0.6, 0.1}},
		{Variable: town, Parents: []int{1}, Probabilities: []float64{0.9, 0.1, 0.6, 0.4, 0.5, 0.5}},
		{Variable: day, Probabilities: []float64{0.5, 0.5}},
		{Variable: weekday, Probabilities: []float64{0.5, 0.5}},
	})
	if err != nil {
		t.Fatal(err)
	}
	return n
}

func drawRows(t *testing.T, n *arrowbn.Network, seed uint64, given string, count int) (rows [][]arrowbn.Value) {
	t.Helper()
	sampler, err := n.NewSampler(seed, bound(t, n, given)...)
	if err != nil {
		t.Fatal(err)
	}
	for range count {
		row, err := sampler.Next()
		if err != nil {
			t.Fatal(err)
		}
		rows = append(rows, slices.Clone(row))
	}
	return rows
}

func meets(row []arrowbn.Value, conditions []arrowbn.Condition) bool {
	return !slices.ContainsFunc(conditions, func(c arrowbn.Condition) bool { return !c.Holds(row[c.Variable()]) })
}

func TestSampledValuesFollowTheAnswers(t *testing.T) {
	const count = 20_000
	n := shop(t)
	for _, given := range []string{"", "items BETWEEN 2 AND 12", "price > 4.5 AND town IN ('b', 'c')", "price IS NULL", "day_weekday = 7"} {
		rows, conditions := drawRows(t, n, 1, given, count), bound(t, n, given)
		for _, row := range rows {
			weekday := arrowbn.Weekday.Of(time.Unix(int64(row[3].Number)*86400, 0).UTC())
			if !meets(row, conditions) || row[4].Number != weekday || row[1].Number != math.Round(row[1].Number*100)/100 {
				t.Fatalf("given %q, drew %v", given, row)
			}
		}
		for _, target := range []string{"items = 2", "items >= 12", "price < 10", "town = 'b'", "town = 'c'", "day_weekday >= 6"} {
			asked, hits := bound(t, n, target), 0.0
			for _, c := range conditions {
				if c.Variable() == asked[0].Variable() {
					asked[0] = asked[0].And(c)
				}
			}
			for _, row := range rows {
				if meets(row, asked) {
					hits++
				}
			}
			want, err := n.Probability([]arrowbn.Finding{asked[0].Finding()}, found(t, n, given))
			if err != nil || math.Abs(hits/count-want) > 0.015 {
				t.Errorf("P(%s | %s) is %v, and %v in the sample (%v)", target, given, want, hits/count, err)
			}
		}
	}
}

func TestSamplingUnderValuesNeverSeen(t *testing.T) {
	n := shop(t)
	for _, given := range []string{"items = 5", "items > 50", "items < 0", "price > 100", "price = 0.29", "town = 'z'", "town NOT IN ('a', 'b', 'c', 'other')"} {
		for _, row := range drawRows(t, n, 1, given, 20) {
			if !meets(row, bound(t, n, given)) {
				t.Errorf("given %q, drew %v", given, row)
			}
		}
	}
	for _, given := range []string{"items = 2.5", "items > 1000", "day = DATE '2020-01-01' AND day_weekday = 1"} {
		sampler, err := n.NewSampler(1, bound(t, n, given)...)
		if err == nil {
			_, err = sampler.Record(memory.DefaultAllocator, 1)
		}
		if !errors.Is(err, arrowbn.ErrNoAnswer) {
			t.Errorf("given %q: error %v", given, err)
		}
	}
}

func TestSeedSettlesTheRows(t *testing.T) {
	n := shop(t)
	first := drawRows(t, n, 1, "", 50)
	if !slices.EqualFunc(first, drawRows(t, n, 1, "", 50), slices.Equal) || slices.EqualFunc(first, drawRows(t, n, 2, "", 50), slices.Equal) {
		t.Error("rows must repeat with their seed, and only with it")
	}
}

func TestRoundValuesStayRound(t *testing.T) {
	const hour = 3600e6
	var cells []arrowbn.Cell
	for i := range 20 {
		cells = append(cells, arrowbn.Cell{State: i / 10, Low: float64(5*i) * hour, High: float64(5*i+4) * hour, Count: 5})
	}
	v := twoRanges(arrowbn.Field{Name: "at", Kind: arrowbn.Timestamp}, 50*hour, cells...)
	n, err := arrowbn.NewNetwork([]arrowbn.Node{{Variable: v, Probabilities: []float64{0.5, 0.5}}})
	if err != nil {
		t.Fatal(err)
	}
	drawn := map[float64]bool{}
	for _, row := range drawRows(t, n, 1, "", 3000) {
		drawn[row[0].Number] = true
	}
	if len(drawn) != 100 || !drawn[99*hour] {
		t.Errorf("drew %d different instants from 100 whole hours", len(drawn))
	}
}
