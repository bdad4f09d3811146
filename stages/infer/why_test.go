package infer_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/stages/infer"
)

// A plot is a table under construction, in which causes are planted.
type plot struct {
	*rand.Rand
	rows  int
	table arrowbn.Table
}

func newPlot(seed uint64, rows int) *plot {
	return &plot{Rand: rand.New(rand.NewPCG(seed, 15)), rows: rows}
}

// add adds a column. NaN is NULL, and a Text column spells the number n as "vn".
func (p *plot) add(name string, kind arrowbn.Kind, of func(row int) float64) []float64 {
	numbers, values := make([]float64, p.rows), make([]arrowbn.Value, p.rows)
	for row := range numbers {
		numbers[row] = of(row)
		switch {
		case math.IsNaN(numbers[row]):
			values[row].Null = true
		case kind == arrowbn.Text:
			values[row].Text = fmt.Sprint("v", numbers[row])
		default:
			values[row].Number = numbers[row]
		}
	}
	p.table.Columns = append(p.table.Columns, columnOf(arrowbn.Field{Name: name, Kind: kind}, values))
	return numbers
}

func (p *plot) uniform(name string, kind arrowbn.Kind, values int) []float64 {
	return p.add(name, kind, func(int) float64 { return float64(p.IntN(values)) })
}

// outcome adds the flag y.
func (p *plot) outcome(chance func(row int) float64) []float64 {
	return p.add("y", arrowbn.Integer, func(row int) float64 { return indicator(p.Float64() < chance(row)) })
}

func (p *plot) addNoise() {
	for _, values := range []int{2, 5, 40} {
		p.uniform(fmt.Sprint("word", values), arrowbn.Text, values)
		p.uniform(fmt.Sprint("count", values), arrowbn.Integer, values)
	}
	p.add("bell", arrowbn.Number, func(int) float64 { return p.NormFloat64() })
	p.add("skewed", arrowbn.Text, func(int) float64 { return math.Floor(3 * p.ExpFloat64()) })
}

func (p *plot) model(t *testing.T) *infer.Model { return modelOf(t, contentsOf(t, &p.table, nil)) }

func indicator(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

func askWhy(t *testing.T, m *infer.Model, r infer.Request) *infer.Why {
	t.Helper()
	r.Kind = infer.KindWhy
	why, err := infer.As[*infer.Why](m.Answer(t.Context(), r))
	if err != nil {
		t.Fatal(err)
	}
	return why
}

// wantDrivers compares the drivers with a list such as "a b c<a d+b", in which c echoes a and d needs b.
func wantDrivers(t *testing.T, why *infer.Why, want string) {
	t.Helper()
	var names []string
	for _, d := range why.Drivers {
		switch {
		case d.Echoes != "":
			names = append(names, d.Column+"<"+d.Echoes)
		case d.OnlyWith != "":
			names = append(names, d.Column+"+"+d.OnlyWith)
		default:
			names = append(names, d.Column)
		}
	}
	if got := strings.Join(names, " "); got != want {
		t.Errorf("the drivers of %s are %q, want %q", why.Outcome, got, want)
	}
}

// plantedPlot has two causes, a noisy copy of each, and noise.
func plantedPlot(seed uint64, rows int) *plot {
	p := newPlot(seed, rows)
	p.addNoise()
	plan, age := p.uniform("plan", arrowbn.Text, 3), p.uniform("age", arrowbn.Integer, 80)
	p.add("brochure", arrowbn.Text, func(row int) float64 {
		if p.Float64() < 0.1 {
			return float64(p.IntN(3))
		}
		return plan[row]
	})
	p.add("guess", arrowbn.Number, func(row int) float64 { return age[row] + 8*p.NormFloat64() })
	p.outcome(func(row int) float64 { return 0.05 + 0.4*indicator(plan[row] == 1) + 0.25*indicator(age[row] >= 60) })
	return p
}

func TestWhyFindsPlantedCausesFirst(t *testing.T) {
	for seed := range uint64(3) {
		why := askWhy(t, plantedPlot(seed, 8000).model(t), infer.Request{Target: "y"})
		wantDrivers(t, why, "plan age brochure<plan guess<age")
		plan := why.Drivers[0]
		// The plan's effect has the variance 0.4² × 2/9, out of about 0.185.
		isHighest := plan.Highest.Value == "v1" && math.Abs(plan.Highest.Rate-0.5125) < 0.04
		if !isHighest || math.Abs(plan.Importance-0.19) > 0.03 {
			t.Errorf("the first driver is %+v", plan)
		}
		if why.Outcome != "y = 1" || len(why.Segments) < 2 || why.Segments[0].Condition != "plan = 'v1'" ||
			!strings.Contains(why.Segments[1].Condition, "age >= 6") {
			t.Errorf("the segments of %s are %+v", why.Outcome, why.Segments)
		}
	}
}

func TestWhyFindsNothingInNoise(t *testing.T) {
	for seed := range uint64(24) {
		p := newPlot(seed, []int{40, 400, 4000}[seed%3])
		p.addNoise()
		p.outcome(func(int) float64 { return []float64{0.5, 0.1, 0.01, 0.97}[seed%4] })
		p.add("amount", arrowbn.Number, func(int) float64 { return math.Exp(2 * p.NormFloat64()) })
		if seed >= 12 {
			p.table.Weights = new(arrowbn.Weights)
			for range p.rows {
				p.table.Weights.Values = append(p.table.Weights.Values, []float64{1, 1, 50}[p.IntN(3)])
			}
		}
		m := p.model(t)
		for _, target := range []string{"y = 1", "amount"} {
			if why := askWhy(t, m, infer.Request{Target: target}); len(why.Drivers)+len(why.Segments) > 0 {
				t.Errorf("with seed %d, %s has %+v and %+v", seed, target, why.Drivers, why.Segments)
			}
		}
	}
}

func TestWhyFindsAPlantedSegment(t *testing.T) {
	p := newPlot(1, 20_000)
	p.addNoise()
	region := p.uniform("region", arrowbn.Text, 4)
	load := p.add("load", arrowbn.Number, func(int) float64 { return p.Float64() })
	note := p.add("note", arrowbn.Integer, func(int) float64 { return []float64{1, 2, math.NaN()}[p.IntN(3)] })
	p.outcome(func(row int) float64 {
		return 0.02 + 0.8*indicator(region[row] == 2 && load[row] >= 0.7 && math.IsNaN(note[row]))
	})
	why := askWhy(t, p.model(t), infer.Request{Target: "y = 1"})
	if len(why.Segments) != 1 {
		t.Fatalf("the segments are %+v", why.Segments)
	}
	clauses := slices.Sorted(strings.SplitSeq(why.Segments[0].Condition, " AND "))
	if !slices.Equal(clauses, []string{"load >= 0.7", "note IS NULL", "region = 'v2'"}) {
		t.Errorf("the segment is %+v", why.Segments[0])
	}
}

func TestWhyFindsCausesThatShowOnlyTogether(t *testing.T) {
	p := newPlot(2, 4000)
	p.addNoise()
	a, b := p.uniform("a", arrowbn.Text, 2), p.uniform("b", arrowbn.Boolean, 2)
	p.outcome(func(row int) float64 { return 0.2 + 0.5*indicator(a[row] != b[row]) })
	why := askWhy(t, p.model(t), infer.Request{Target: "y"})
	wantDrivers(t, why, "a+b b+a")
	if len(why.Segments) != 2 || why.Segments[1].Rate < 0.65 {
		t.Errorf("the segments are %+v", why.Segments)
	}
}

func TestWhyOfAnAverage(t *testing.T) {
	p := newPlot(3, 6000)
	p.addNoise()
	size, grade := p.uniform("size", arrowbn.Integer, 10), p.uniform("grade", arrowbn.Text, 4)
	// The blend tells more than either cause alone, and nothing beside both.
	p.add("blend", arrowbn.Number, func(row int) float64 { return 3*size[row] + 6*grade[row] + 7*p.NormFloat64() })
	price := p.add("price", arrowbn.Number, func(row int) float64 {
		if row%10 == 0 {
			return math.NaN()
		}
		return 3*size[row] + 6*grade[row] + 4*p.NormFloat64() + 1e9*indicator(row == 1)
	})
	m := p.model(t)
	for _, target := range []string{"price", "avg(price)"} {
		why := askWhy(t, m, infer.Request{Target: target})
		wantDrivers(t, why, "size grade blend<size")
		total := 0.0
		for _, x := range slices.DeleteFunc(slices.Clone(price), math.IsNaN) {
			total += x
		}
		if why.Measure != infer.MeasureAverage || math.Abs(why.Overall-total/5400) > 1e-6 {
			t.Errorf("%s has the %s %v, want %v", target, why.Measure, why.Overall, total/5400)
		}
	}
}

// The extras tell most of what the plan does, since only some plans have them, but the plan still adds to them.
func TestWhyKeepsACauseThatOthersNearlyCover(t *testing.T) {
	p := newPlot(8, 3000)
	plan := p.uniform("plan", arrowbn.Text, 3)
	extra := func(row int) float64 { return indicator(plan[row] > 0) * float64(1+p.IntN(2)) }
	radio, maps := p.add("radio", arrowbn.Text, extra), p.add("maps", arrowbn.Text, extra)
	p.add("bill", arrowbn.Number, func(row int) float64 {
		return []float64{0, 30, 36}[int(plan[row])] + 8*radio[row] + 6*maps[row] + p.NormFloat64()
	})
	why := askWhy(t, p.model(t), infer.Request{Target: "bill"})
	if len(why.Drivers) != 3 || slices.ContainsFunc(why.Drivers, func(d infer.Driver) bool { return d.Echoes != "" }) {
		t.Errorf("the drivers are %+v", why.Drivers)
	}
}

// Hits are kept more often in one shop, so that only the weights show the shops to be alike.
func TestWhyWeighsKeptRows(t *testing.T) {
	p := newPlot(4, 6000)
	shop, plan := p.uniform("shop", arrowbn.Text, 2), p.uniform("plan", arrowbn.Text, 2)
	kept := func(row int) float64 { return 1 + 4*shop[row] }
	y := p.outcome(func(row int) float64 {
		odds := (0.05 + 0.2*plan[row]) * kept(row)
		return odds / (1 + odds)
	})
	p.table.Weights = new(arrowbn.Weights)
	for row := range y {
		p.table.Weights.Values = append(p.table.Weights.Values, 10/math.Pow(kept(row), y[row]))
	}
	why := askWhy(t, p.model(t), infer.Request{Target: "y"})
	wantDrivers(t, why, "plan")
	if rate := why.Drivers[0].Highest.Rate; math.Abs(rate-0.2) > 0.02 {
		t.Errorf("the highest rate is %v, want about 0.2", rate)
	}
}

func TestWhyWithoutKeptRows(t *testing.T) {
	p := plantedPlot(5, 8000)
	const plan, age, brochure, y = 8, 9, 10, 12
	contents := contentsOf(t, &p.table, map[int][]int{y: {plan, age}, brochure: {plan}})
	contents.Rows = nil
	m := modelOf(t, contents)
	why := askWhy(t, m, infer.Request{Target: "y = 1"})
	wantDrivers(t, why, "plan age brochure<plan")
	first := why.Segments[0]
	answer, err := m.Query(infer.Question{Target: "y = 1", Given: first.Condition})
	if err != nil || first.Rows != nil || first.Rate != answer.Probability || why.Warnings[0].Code != "network_only" {
		t.Errorf("got %+v with %v, where a query gives %+v, %v", first, why.Warnings, answer, err)
	}
	average := askWhy(t, m, infer.Request{Target: "avg(y)"})
	if got, want := average.Drivers[0].Highest, why.Drivers[0].Highest; math.Abs(got.Rate-want.Rate) > 1e-9 {
		t.Errorf("the highest average is %+v, and the highest rate %+v", got, want)
	}
}

func TestWhyOptionsAndRefusals(t *testing.T) {
	m := plantedPlot(6, 8000).model(t)
	wantDrivers(t, askWhy(t, m, infer.Request{Target: "y", Exclude: []string{"PLAN", "guess"}}), "brochure age")
	wantDrivers(t, askWhy(t, m, infer.Request{Target: "y", Columns: []string{"age", "bell", "y"}}), "age")
	wantDrivers(t, askWhy(t, m, infer.Request{Target: "y", Given: "plan = 'v0'"}), "age guess<age")
	settled := askWhy(t, m, infer.Request{Target: "y", Given: "y = 1"})
	isConstant := func(w infer.Warning) bool { return w.Code == "constant_target" }
	if len(settled.Drivers) > 0 || !slices.ContainsFunc(settled.Warnings, isConstant) {
		t.Errorf("a target that the given settles gave %+v", settled)
	}
	for _, c := range []struct {
		request infer.Request
		want    error
	}{
		{infer.Request{}, arrowbn.ErrInput},
		{infer.Request{Target: "max(age)"}, arrowbn.ErrInput},
		{infer.Request{Target: "avg(plan)"}, arrowbn.ErrInput},
		{infer.Request{Target: "nothing"}, arrowbn.ErrNoAnswer},
		{infer.Request{Target: "y", Exclude: []string{"nothing"}}, arrowbn.ErrNoAnswer},
		{infer.Request{Target: "y", Given: "age = 0 AND guess > 70"}, arrowbn.ErrNoAnswer},
	} {
		c.request.Kind = infer.KindWhy
		if _, err := m.Answer(t.Context(), c.request); !errors.Is(err, c.want) {
			t.Errorf("%+v gave %v, want %v", c.request, err, c.want)
		}
	}
}

// The rows are more than a search reads, so a sample of them is drawn.
func TestWhyIsTheSameOnAnyThreads(t *testing.T) {
	p := newPlot(7, 150_000)
	cause := p.uniform("cause", arrowbn.Text, 20)
	p.uniform("other", arrowbn.Integer, 100)
	p.outcome(func(row int) float64 { return 0.0005 + 0.005*indicator(cause[row] == 7) })
	m := p.model(t)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	first := askWhy(t, m, infer.Request{Target: "y"})
	wantDrivers(t, first, "cause")
	runtime.GOMAXPROCS(4)
	if second := askWhy(t, m, infer.Request{Target: "y"}); !reflect.DeepEqual(first, second) {
		t.Errorf("one thread gave %+v, and four %+v", first, second)
	}
}
