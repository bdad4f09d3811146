package premises

import (
	"fmt"
	"slices"
)

const (
	// mostCandidates bounds the work of choosing, which is the candidates times the insights.
	mostCandidates = 5 * mostInsights
	// leading is how many insights on each declared outcome come before all others.
	leading = 8
)

// choose orders the candidates. It takes the most interesting one again and again, but each use of a subject
// makes the next less interesting, and the same subjects are never put together twice.
func choose(candidates []*candidate, subjects []int, leads leads) []*candidate {
	// A table that holds nothing but implications is better described by them than by silence.
	news := slices.DeleteFunc(slices.Clone(candidates), func(c *candidate) bool { return c.implied })
	if len(news) > 0 {
		candidates = news
	}
	slices.SortStableFunc(candidates, byInterest)
	c := &chooser{subjects: subjects, told: map[string]bool{}}
	c.asOutcome, c.asCondition = make([]float64, len(subjects)), make([]float64, len(subjects))
	onLeads := slices.DeleteFunc(slices.Clone(candidates), func(c *candidate) bool { return !leads.has(c.event.variable) })
	c.take(onLeads, leading*len(leads))
	c.take(candidates[:min(len(candidates), mostCandidates)], mostInsights)
	return c.chosen
}

type chooser struct {
	subjects []int
	// asOutcome and asCondition count each subject's uses so far.
	asOutcome, asCondition []float64
	told                   map[string]bool
	chosen                 []*candidate
}

// take chooses from candidates, which are in order of interest, until the list is that long.
func (c *chooser) take(candidates []*candidate, length int) {
	for len(candidates) > 0 && len(c.chosen) < length {
		best, most := 0, 0.0
		for i, next := range candidates {
			if next.interest <= most {
				break
			}
			if fresh := c.freshInterest(next); fresh > most {
				best, most = i, fresh
			}
		}
		next := candidates[best]
		candidates = slices.Delete(candidates, best, best+1)
		key := fmt.Sprint(c.subjectsOf(next))
		if !c.told[key] {
			c.told[key] = true
			c.chosen = append(c.chosen, next)
			c.asOutcome[c.subjects[next.event.variable]]++
			for _, s := range next.context {
				c.asCondition[c.subjects[s.variable]]++
			}
		}
	}
}

// freshInterest discounts a candidate for what has been said. An outcome bears more repeating than a condition.
func (c *chooser) freshInterest(next *candidate) float64 {
	const outcomeWear, conditionWear = 0.15, 0.4
	wear := 1 + outcomeWear*c.asOutcome[c.subjects[next.event.variable]]
	for _, s := range next.context {
		wear += conditionWear * c.asCondition[c.subjects[s.variable]]
	}
	return next.interest / wear
}

func (c *chooser) subjectsOf(next *candidate) []int {
	subjects := []int{c.subjects[next.event.variable]}
	for _, s := range next.context {
		subjects = append(subjects, c.subjects[s.variable])
	}
	slices.Sort(subjects)
	return subjects
}
