package infer_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/stages/infer"
)

// gradeChances is the true distribution of the grade, which both x and y move.
func gradeChances(x, y int) [3]float64 {
	low, high := math.Exp(float64(7-x)/5), math.Exp(float64(y-7)/5)
	total := low + 1 + high
	return [3]float64{low / total, 1 / total, high / total}
}

// grades has about 13 rows for each x and y, and a graph with no edges, which leaves the sub-questions all to do.
func grades(t *testing.T) *infer.Model { return modelOf(t, gradesContents(t)) }

func gradesContents(t *testing.T) *artifacts.Contents {
	random := rand.New(rand.NewPCG(3, 9))
	var values [4][]arrowbn.Value
	for range 3000 {
		x, y := random.IntN(15), random.IntN(15)
		grade := 0
		for u := random.Float64(); grade < 2 && u >= gradeChances(x, y)[grade]; grade++ {
			u -= gradeChances(x, y)[grade]
		}
		for i, number := range []int{x, y, grade, min(grade, 1)} {
			values[i] = append(values[i], arrowbn.Value{Number: float64(number)})
		}
	}
	table := &arrowbn.Table{}
	for i, name := range []string{"x", "y", "grade", "passed"} {
		field := arrowbn.Field{Name: name, Kind: arrowbn.Integer, SQLType: "INTEGER"}
		table.Columns = append(table.Columns, columnOf(field, values[i]))
	}
	return contentsOf(t, table, nil)
}

func byXAndY(t *testing.T, m *infer.Model, target string) []infer.Group {
	t.Helper()
	groups, err := infer.As[*infer.Groups](m.Answer(t.Context(), infer.Request{Target: target, By: []string{"x", "y"}}))
	if err != nil || len(groups.Groups) != 225 {
		t.Fatalf("%+v, %v", groups, err)
	}
	return groups.Groups
}

func givenOf(g infer.Group) string { return fmt.Sprintf("x = %v AND y = %v", g.By["x"], g.By["y"]) }

func TestAThinGroupAgreesWithItsQuestion(t *testing.T) {
	m := grades(t)
	for _, g := range byXAndY(t, m, "grade = 2") {
		a := mustAnswer(t, m, "grade = 2", givenOf(g))
		if a.Prior == nil || math.Abs(*g.Value-a.Probability) > 1e-12 || math.Abs(*g.Low-*a.Low) > 1e-9 {
			t.Fatalf("%s: the group has %v, and the question %+v", givenOf(g), *g.Value, a.Estimate)
		}
	}
}

func TestAThinDistributionOfTwoValuesAgreesWithItsQuestions(t *testing.T) {
	m := grades(t)
	for _, g := range byXAndY(t, m, "passed") {
		for _, s := range g.Distribution {
			a := mustAnswer(t, m, "passed = "+s.State, givenOf(g))
			if s.Prior == nil || math.Abs(s.Probability-a.Probability) > 1e-12 || math.Abs(s.Network-a.Network) > 1e-12 {
				t.Fatalf("%s: the value has %+v, and the question %+v", givenOf(g), s, a.Estimate)
			}
		}
	}
}

func TestAThinDistributionIsCorrectedAndSumsToOne(t *testing.T) {
	m := grades(t)
	var errorNow, errorUncorrected float64
	for _, g := range byXAndY(t, m, "grade") {
		d, err := m.Distribution("grade", givenOf(g))
		if err != nil {
			t.Fatal(err)
		}
		truth := gradeChances(int(g.Values[0].Number), int(g.Values[1].Number))
		var sum, ownPriors float64
		for _, s := range d.States {
			ownPriors += *mustAnswer(t, m, "grade = "+s.State, givenOf(g)).Prior
		}
		for i, s := range d.States {
			own := *mustAnswer(t, m, "grade = "+s.State, givenOf(g)).Prior
			if math.Abs(*s.Prior-own/ownPriors) > 1e-12 || math.Abs(s.Probability-g.Distribution[i].Probability) > 1e-12 {
				t.Fatalf("%s: %+v alone, %+v in its group, and its own prior is %v", givenOf(g), s, g.Distribution[i], own)
			}
			sum += s.Probability
			errorNow += math.Abs(s.Probability - truth[i])
			errorUncorrected += math.Abs(infer.BestEstimate(s.Network, float64(*s.Hits), float64(*d.Matched), 20) - truth[i])
		}
		if math.Abs(sum-1) > 1e-12 {
			t.Errorf("%s: the values sum to %v", givenOf(g), sum)
		}
	}
	if errorNow > 0.7*errorUncorrected {
		t.Errorf("the errors add up to %.1f, and to %.1f with no correction", errorNow, errorUncorrected)
	}
}

func TestADistributionOfWeightedRowsSumsToOne(t *testing.T) {
	c := gradesContents(t)
	grade, weights := c.Rows.Columns[2], make([]float64, c.Rows.Rows())
	c.Manifest.TotalRows = 0
	for row, code := range grade.Codes {
		weights[row] = []float64{1, 4, 30}[code-1]
		c.Manifest.TotalRows += int64(weights[row])
	}
	c.Rows.Weights = &arrowbn.Weights{Values: weights}
	m := modelOf(t, c)
	for _, by := range [][]string{{"x"}, {"x", "y"}} {
		groups, err := infer.As[*infer.Groups](m.Answer(t.Context(), infer.Request{Target: "grade", By: by}))
		if err != nil {
			t.Fatal(err)
		}
		for _, g := range groups.Groups {
			sum := 0.0
			for _, s := range g.Distribution {
				sum += s.Probability
				if !(0 <= *s.Low && *s.Low <= s.Probability && s.Probability <= *s.High && *s.High <= 1) {
					t.Errorf("%v: %v is outside %v to %v", g.By, s.Probability, *s.Low, *s.High)
				}
			}
			if math.Abs(sum-1) > 1e-12 {
				t.Errorf("%v: the values sum to %v", g.By, sum)
			}
		}
	}
}
