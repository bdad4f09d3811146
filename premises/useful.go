package premises

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/tablebayes/tablebayes/internal/parallel"
)

// A miner finds the insights that a reader can use.
//
// It crosses pairs of variables, and sets aside those that only show how the table was made (see tie). From each
// other pair it takes the one event and context with the most interest:
//
//	interest = strength(correlation) × the event's appeal as an outcome × the context's appeal as a condition
//
// It then tries the best contexts of each variable two at a time, and choose spreads the list over subjects.
type miner struct {
	*counter
	// events and contexts hold each variable's options.
	events, contexts [][]option
	subjects         []int
	// noise is the G statistic that chance alone would pass in about one table of twenty.
	noise float64
}

func mostUseful(ctx context.Context, source *counter, leads leads) ([]*candidate, error) {
	pairs := source.pairs(leads)
	ties := make([]tie, len(pairs))
	err := source.crossAll(ctx, pairs, func(i int, t *crosstab) { ties[i] = tieOf(source.nodes, t) })
	if err != nil {
		return nil, err
	}
	m := newMiner(source, ties, leads)
	byTarget := make([][]*tie, len(m.nodes))
	for i, pair := range pairs {
		for _, v := range pair {
			byTarget[v] = append(byTarget[v], &ties[i])
		}
	}
	found := make([][]*candidate, len(m.nodes))
	err = parallel.For(ctx, len(found), func(_, target int) error {
		for _, t := range byTarget[target] {
			best := m.bestOf(t.seenBy(target))
			if best != nil {
				found[target] = append(found[target], best)
			}
		}
		slices.SortStableFunc(found[target], byInterest)
		found[target] = append(found[target], m.together(target, found[target])...)
		return nil
	})
	return choose(slices.Concat(found...), m.subjects, leads), err
}

func byInterest(a, b *candidate) int { return cmp.Compare(b.interest, a.interest) }

func newMiner(source *counter, ties []tie, leads leads) *miner {
	// By custom, a table that is about one thing has it in the last column.
	const lastColumn = 1.25
	m := &miner{counter: source, subjects: subjectsOf(len(source.nodes), ties)}
	echoes := echoesOf(ties)
	isEcho := func(o option) bool { return o.first == o.last && echoes[setting{o.variable, o.first}] }
	for i, totals := range m.totals(ties) {
		node := &m.nodes[i]
		shares, r := normalized(totals), roleOf(node.Variable)
		if i == len(m.nodes)-1 {
			r.outcome *= lastColumn
		}
		m.events = append(m.events, slices.DeleteFunc(eventsOf(i, node.Variable, r, shares), isEcho))
		m.contexts = append(m.contexts, slices.DeleteFunc(contextsOf(i, node.Variable, r, shares), isEcho))
	}
	for v, declared := range leads {
		if len(declared) > 0 {
			m.events[v] = declared
		}
	}
	tests := 1.0
	for _, t := range ties {
		tests += float64(len(t.table.weights))
	}
	m.noise = 2 * math.Log(20*tests)
	return m
}

// bestOf returns the most interesting thing that one variable tells of another, or nil.
func (m *miner) bestOf(t tie) (best *candidate) {
	for _, event := range m.events[t.table.target] {
		// An implication is not traded for a blurred copy of itself, but another event may be news.
		found := m.bestContext(t, event)
		if found != nil && (best == nil || betterNews(found, best)) {
			best = found
		}
	}
	return best
}

// bestContext returns the event in the context that makes it most interesting, or nil.
func (m *miner) bestContext(t tie, event option) *candidate {
	by := t.table.by[0]
	settled := t.settled || m.subjects[t.table.target] == m.subjects[by]
	nullState, nullRow := m.variable(event.variable).NullState(), m.variable(by).NullState()
	if event.holds(nullState) {
		nullState = -1
	}
	all := t.table.runningSums(event.span)
	var (
		amongKnown, withNulls runningSums // counted when first needed, which for most pairs is never
		best                  span
		most                  float64
	)
	for _, context := range m.contexts[by] {
		c := all.contrast(context.span)
		correlation := c.correlation()
		if m.isNoise(c.rows, correlation) || c.support < leastSupport(c.rows, 1) || !c.matters() {
			continue
		}
		switch {
		case settled:
		case context.holds(nullRow):
			if withNulls == nil {
				withNulls = t.applicable(nullState, -1).runningSums(event.span)
			}
			correlation = weaker(correlation, withNulls.contrast(context.span).correlation())
		default:
			if amongKnown == nil {
				amongKnown = t.applicable(nullState, nullRow).runningSums(event.span)
			}
			correlation = weaker(correlation, amongKnown.contrast(context.span).correlation())
		}
		interest := strength(correlation) * event.appeal * context.appeal
		if interest > most && !m.isNoise(c.rows, correlation) && c.surprise() >= m.noise {
			best, most = context.span, interest
		}
	}
	if most == 0 {
		return nil
	}
	found := t.table.candidate(event.span, best)
	found.interest = most
	found.implied = settled || all.contrast(best).implied()
	return found
}

// isNoise tests the chi-squared statistic, which is the rows times the squared correlation.
func (m *miner) isNoise(rows, correlation float64) bool {
	return rows*correlation*correlation < m.noise
}

func betterNews(a, b *candidate) bool {
	if a.implied != b.implied {
		return b.implied
	}
	return a.interest > b.interest
}

// weaker returns the correlation that is nearer to zero, or zero if their signs differ.
func weaker(a, b float64) float64 {
	if a*b <= 0 {
		return 0
	}
	return math.Copysign(min(math.Abs(a), math.Abs(b)), a)
}

// together finds contexts of two conditions for a target. Singles are its contexts of one, best first.
func (m *miner) together(target int, singles []*candidate) (found []*candidate) {
	const (
		mostPaired, mostKept = 3, 2
		leastAppeal          = 0.4
	)
	isOutcome := slices.ContainsFunc(m.events[target], func(o option) bool { return o.appeal >= leastAppeal })
	if m.data == nil || !isOutcome {
		return nil
	}
	var members []int
	add := func(v, most int) {
		sameSubject := func(other int) bool { return m.subjects[other] == m.subjects[v] }
		settles := slices.ContainsFunc(singles, func(c *candidate) bool { return c.implied && c.context[0].variable == v })
		if len(members) < most && !settles && !sameSubject(target) && !slices.ContainsFunc(members, sameSubject) {
			members = append(members, v)
		}
	}
	for _, single := range singles {
		add(single.context[0].variable, mostPaired)
	}
	// Parents may matter only together, as in an exclusive or, and then neither is among the singles.
	for _, parent := range m.nodes[target].Parents {
		add(parent, mostPaired+1)
	}
	for i, a := range members {
		for _, b := range members[i+1:] {
			firsts, seconds := m.pairable(a, singles), m.pairable(b, singles)
			if len(firsts) == 0 || len(seconds) == 0 {
				continue
			}
			best := m.bestOfBoth(m.count(target, a, b), firsts, seconds)
			if best != nil {
				found = append(found, best)
			}
		}
	}
	slices.SortStableFunc(found, byInterest)
	return found[:min(len(found), mostKept)]
}

// pairable returns a variable's contexts if they are few, and otherwise the one that did best alone.
func (m *miner) pairable(v int, singles []*candidate) []option {
	const few = 10
	if len(m.contexts[v]) <= few {
		return m.contexts[v]
	}
	for _, single := range singles {
		if best := single.context[0]; best.variable == v {
			i := slices.IndexFunc(m.contexts[v], func(o option) bool { return o.span == best })
			return m.contexts[v][i : i+1]
		}
	}
	return nil
}

// bestOfBoth returns the best context in a table by two variables in which each condition raises the rate.
func (m *miner) bestOfBoth(t *crosstab, firsts, seconds []option) (best *candidate) {
	const harderToRead = 0.85
	inSeconds := make([]*crosstab, len(seconds))
	for i, second := range seconds {
		inSeconds[i] = t.within(m.nodes, second.span)
	}
	for _, first := range firsts {
		inFirst := t.within(m.nodes, first.span)
		for i, second := range seconds {
			for _, event := range m.events[t.target] {
				c := inFirst.runningSums(event.span).contrast(second.span)
				if !m.raises(c) || !m.raises(inSeconds[i].runningSums(event.span).contrast(first.span)) {
					continue
				}
				next := inFirst.candidate(event.span, second.span)
				next.context, next.overall = []span{first.span, second.span}, t.totals()
				c = next.contrast()
				if c.support < leastSupport(c.rows, 2) || !m.raises(c) {
					continue
				}
				next.interest = harderToRead * strength(c.correlation()) * event.appeal * first.appeal * second.appeal
				next.implied = c.implied()
				if best == nil || betterNews(next, best) {
					best = next
				}
			}
		}
	}
	return best
}

func (m *miner) raises(c contrast) bool {
	return c.correlation() > 0 && c.matters() && c.surprise() >= m.noise
}
