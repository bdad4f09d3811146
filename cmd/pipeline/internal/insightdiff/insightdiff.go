// Package insightdiff tells which insights came, went or moved between two runs.
package insightdiff

import (
	"fmt"
	"math"
	"slices"

	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/premises"
)

// A Diff goes from run A to run B. Each list is in order of rank.
type Diff struct {
	Came  []premises.Premise `json:"came"`
	Went  []premises.Premise `json:"went"`
	Moved []Move             `json:"moved"`
}

// A Move is an insight of both runs whose distribution or rank changed.
type Move struct {
	A premises.Premise `json:"a"`
	B premises.Premise `json:"b"`
	// Distance is the share of probability that changed state.
	Distance float64 `json:"distance"`
}

// An insight has moved if this much of its probability has, or if its rank has changed by this factor.
const leastDistance, leastRankFactor = 0.05, 2

// Runs compares two models or runs. It returns nil if either path is something else, such as a BIF file.
func Runs(a, b string) (*Diff, error) {
	var lists [2][]premises.Premise
	for i, path := range []string{a, b} {
		if _, err := artifacts.Current(path); err != nil {
			return nil, nil // a graph has no insights
		}
		run, err := artifacts.Open(path)
		if err != nil {
			return nil, err
		}
		defer run.Close()
		if lists[i], err = run.Insights(); err != nil {
			return nil, err
		}
	}
	return compare(lists[0], lists[1]), nil
}

// key is the same for insights on one target under the same conditions, in any order.
func key(p premises.Premise) string {
	var conditions []string
	for _, c := range p.Conditions {
		conditions = append(conditions, fmt.Sprintf("%q", c))
	}
	slices.Sort(conditions)
	return fmt.Sprintf("%q %s", p.Target, conditions)
}

func compare(a, b []premises.Premise) *Diff {
	d := &Diff{Came: []premises.Premise{}, Went: []premises.Premise{}, Moved: []Move{}}
	unmatched := map[string]premises.Premise{}
	for _, p := range a {
		unmatched[key(p)] = p
	}
	for _, now := range b {
		then, ok := unmatched[key(now)]
		delete(unmatched, key(now))
		if !ok {
			d.Came = append(d.Came, now)
		} else if moved := distance(then, now); moved >= leastDistance || max(then.Rank, now.Rank) > leastRankFactor*min(then.Rank, now.Rank) {
			d.Moved = append(d.Moved, Move{then, now, moved})
		}
	}
	for _, p := range a {
		if _, ok := unmatched[key(p)]; ok {
			d.Went = append(d.Went, p)
		}
	}
	return d
}

// distance is the total variation, with states matched by label.
func distance(a, b premises.Premise) float64 {
	shared := 0.0
	for _, x := range a.Distribution {
		if i := slices.IndexFunc(b.Distribution, func(y premises.Outcome) bool { return y.State == x.State }); i >= 0 {
			shared += math.Min(x.Probability, b.Distribution[i].Probability)
		}
	}
	return max(1-shared, 0)
}
