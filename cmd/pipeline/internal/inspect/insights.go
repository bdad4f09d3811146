package inspect

import (
	"fmt"
	"slices"

	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/premises"
)

// An InsightDiff tells which insights came, went or moved from run A to run B. Each list is in order of rank.
type InsightDiff struct {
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

// CompareInsights compares two models or runs. It returns nil if either path is a graph, such as a BIF file.
func CompareInsights(a, b string) (*InsightDiff, error) {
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
	return diffInsights(lists[0], lists[1]), nil
}

// insightKey is the same for insights on one target under the same conditions, in any order.
func insightKey(p premises.Premise) string {
	var conditions []string
	for _, c := range p.Conditions {
		conditions = append(conditions, fmt.Sprintf("%q", c))
	}
	slices.Sort(conditions)
	return fmt.Sprintf("%q %s", p.Target, conditions)
}

func diffInsights(a, b []premises.Premise) *InsightDiff {
	d := &InsightDiff{Came: []premises.Premise{}, Went: []premises.Premise{}, Moved: []Move{}}
	unmatched := map[string]premises.Premise{}
	for _, p := range a {
		unmatched[insightKey(p)] = p
	}
	for _, now := range b {
		then, ok := unmatched[insightKey(now)]
		delete(unmatched, insightKey(now))
		if !ok {
			d.Came = append(d.Came, now)
			continue
		}
		distance := totalVariation(then, now)
		rankMoved := max(then.Rank, now.Rank) > leastRankFactor*min(then.Rank, now.Rank)
		if distance >= leastDistance || rankMoved {
			d.Moved = append(d.Moved, Move{then, now, distance})
		}
	}
	for _, p := range a {
		if _, ok := unmatched[insightKey(p)]; ok {
			d.Went = append(d.Went, p)
		}
	}
	return d
}

// totalVariation is 1 − Σ min(a, b), with states matched by label.
func totalVariation(a, b premises.Premise) float64 {
	shared := 0.0
	for _, x := range a.Distribution {
		for _, y := range b.Distribution {
			if x.State == y.State {
				shared += min(x.Probability, y.Probability)
			}
		}
	}
	return max(1-shared, 0)
}
