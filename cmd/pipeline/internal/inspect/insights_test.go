package inspect

import (
	"math"
	"testing"

	"github.com/tablebayes/tablebayes/premises"
)

func insight(rank int, yes float64, given ...string) premises.Premise {
	p := premises.Premise{Target: "t", Rank: rank, Distribution: []premises.Outcome{{State: "yes", Probability: yes}, {State: "no", Probability: 1 - yes}}}
	for _, name := range given {
		p.Conditions = append(p.Conditions, premises.Condition{Variable: name, State: "x"})
	}
	return p
}

func TestDiffInsights(t *testing.T) {
	d := diffInsights(
		[]premises.Premise{insight(1, 0.9, "a", "b"), insight(2, 0.8, "c"), insight(3, 0.7, "gone")},
		[]premises.Premise{insight(1, 0.91, "b", "a"), insight(2, 0.9, "new"), insight(3, 0.6, "c")})
	if len(d.Came) != 1 || d.Came[0].Conditions[0].Variable != "new" || len(d.Went) != 1 || d.Went[0].Rank != 3 ||
		len(d.Moved) != 1 || math.Abs(d.Moved[0].Distance-0.2) > 1e-12 {
		t.Errorf("%+v", d)
	}
}
