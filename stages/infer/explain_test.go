package infer_test

import (
	"math"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/stages/infer"
)

// Two conditions that say the same each change nothing when added last, and yet they share the whole distance.
func TestExplainCreditsTwinConditions(t *testing.T) {
	p := newPlot(1, 4000)
	first := p.uniform("first", arrowbn.Integer, 2)
	p.add("second", arrowbn.Integer, func(row int) float64 { return first[row] })
	p.outcome(func(row int) float64 { return 0.1 + 0.6*first[row] })
	m := modelOf(t, contentsOf(t, &p.table, map[int][]int{1: {0}, 2: {0}}))
	e, err := m.Explain(infer.Question{Target: "y = 1", Given: "first = 1 AND second = 1"})
	if err != nil {
		t.Fatal(err)
	}
	for _, effect := range e.Effects {
		if math.Abs(effect.Change) > 0.001 || math.Abs(effect.Contribution-0.15) > 0.02 {
			t.Errorf("got %+v", effect)
		}
	}
}

func TestExplainAddsUp(t *testing.T) {
	m := plantedPlot(1, 2000).model(t)
	conditions := []string{
		"plan = 'v1'", "age > 50", "word2 = 'v0'", "count2 = 1", "word5 <> 'v0'", "count5 > 0", "word40 <> 'v3'",
		"count40 > 2", "bell < 2", "skewed <> 'v9'", "guess > 10",
	}
	for _, count := range []int{1, 4, len(conditions)} {
		e, err := m.Explain(infer.Question{Target: "y = 1", Given: strings.Join(conditions[:count], " AND ")})
		if err != nil {
			t.Fatal(err)
		}
		sum := e.Baseline
		for _, effect := range e.Effects {
			sum += effect.Contribution
		}
		if len(e.Effects) != count || math.Abs(sum-e.Probability) > 1e-9 || e.Effects[0].Condition != conditions[0] {
			t.Errorf("%+v lead to %v, and the answer is %v", e.Effects, sum, e.Probability)
		}
	}
}

func TestScorerGivesReasons(t *testing.T) {
	text := arrow.BinaryTypes.String
	schema := arrow.NewSchema([]arrow.Field{{Name: "asia", Type: text}, {Name: "smoke", Type: text}}, nil)
	rows := strings.NewReader(`[{"asia": "yes", "smoke": "yes"}]`)
	record, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, rows)
	if err != nil {
		t.Fatal(err)
	}
	defer record.Release()
	scorer, err := modelOf(t, asia(t)).Scorer(schema, infer.ScoreOptions{Target: "lung = 'yes'", Reasons: 1})
	if err != nil {
		t.Fatal(err)
	}
	scored, err := scorer.Score(t.Context(), record)
	if err != nil {
		t.Fatal(err)
	}
	defer scored.Release()
	reasons := scored.Column(3).(*array.List).ListValues().(*array.Struct)
	named := reasons.Field(0).ValueStr(0) + " " + reasons.Field(1).ValueStr(0)
	// Smoking raises the chance from 0.055 to 0.1.
	if reasons.Len() != 1 || named != "smoke yes" || math.Abs(reasons.Field(2).(*array.Float64).Value(0)-0.045) > 1e-9 {
		t.Errorf("got %v", reasons)
	}
}
