package index

import (
	"cmp"
	"math"
	"slices"

	"github.com/tablebayes/tablebayes/premises"
)

// A ranking keeps the best of the matches that it is offered. A common word matches most premises, so it sorts only
// now and then, and turns away at once a match that is below as many others as are wanted.
type ranking struct {
	query   Query
	matches []match
	floor   float64
}

type match struct {
	*premises.Premise
	relevance float64
}

func newRanking(q Query) *ranking { return &ranking{query: q, floor: math.Inf(-1)} }

// offer takes a premise that has not been offered before, if it meets the query's filters. It ignores nil.
func (r *ranking) offer(p *premises.Premise, relevance float64) {
	if p == nil || relevance < r.floor {
		return
	}
	q := &r.query
	if (q.Kind != "" && q.Kind != kindOf(p)) || (q.Target != "" && q.Target != p.Target) {
		return
	}
	r.matches = append(r.matches, match{p, relevance})
	if len(r.matches) >= 2*q.Limit {
		r.trim()
		r.floor = r.matches[len(r.matches)-1].relevance
	}
}

func (r *ranking) trim() {
	slices.SortFunc(r.matches, func(a, b match) int {
		return cmp.Or(cmp.Compare(b.relevance, a.relevance), cmp.Compare(a.ID, b.ID))
	})
	r.matches = r.matches[:min(len(r.matches), r.query.Limit)]
}

// hits returns the best matches first, and equal ones by id.
func (r *ranking) hits() []Hit {
	r.trim()
	hits := make([]Hit, len(r.matches))
	for i, m := range r.matches {
		hits[i] = Hit{*m.Premise, kindOf(m.Premise), m.relevance}
	}
	return hits
}
