package premises

import (
	"cmp"
	"math"
	"slices"

	"github.com/tablebayes/tablebayes/arrowbn"
)

const (
	// pairedMembers bounds the work on a large Markov blanket: only its most telling members are paired.
	pairedMembers = 4
	// leastDivergence, in nats, is about the move from 50% to 55%.
	leastDivergence = 0.005
	// largestGroup is the most categories that a reader can take in as one state.
	largestGroup = 3
)

// A candidate is a context that moves a target's distribution.
type candidate struct {
	target  int
	given   []setting
	shares  []float64
	support float64
	kl      float64
	shift   shift
	// obvious marks what a reader knows already: that two columns measure one thing, or go missing together.
	obvious bool
}

// A shift is the run of the target's states whose share rose most.
type shift struct {
	first, last int
	share, base float64
}

// A prospector finds one target's candidates.
type prospector struct {
	nodes   []arrowbn.Node
	target  int
	base    []float64
	least   [2]float64 // rows of support for one condition, and for more
	singles map[int]*crosstab
	twins   map[int]bool // the variables that restate the target
	found   []*candidate
}

func prospect(net *arrowbn.Network, data *arrowbn.Data, target int) ([]*candidate, error) {
	family, err := familyTable(net, target)
	if err != nil {
		return nil, err
	}
	nodes := net.Nodes()
	members, count := family.by, func(by []int) *crosstab { return family.collapse(nodes, by) }
	if data != nil {
		members, count = net.Blanket(target), func(by []int) *crosstab { return countRows(data, target, by) }
	}
	if len(members) == 0 {
		return nil, nil
	}
	p := &prospector{nodes: nodes, target: target, singles: map[int]*crosstab{}, twins: map[int]bool{}}
	explained := map[int]float64{}
	for _, m := range members {
		p.singles[m] = count([]int{m})
		explained[m], p.twins[m] = p.singles[m].explained(), restates(nodes, target, p.singles[m])
	}
	totals := p.singles[members[0]].totals()
	rows := sum(totals)
	// Narrow contexts diverge most and matter least, and there are far more of them with two conditions.
	floor := min(max(rows/10, 5), 30)
	p.base, p.least = normalized(totals), [2]float64{max(floor, rows/100), max(floor, rows/50)}
	for _, m := range members {
		p.examine(p.singles[m])
	}
	members = slices.DeleteFunc(slices.Clone(members), func(m int) bool { return p.twins[m] })
	slices.SortFunc(members, func(a, b int) int {
		return cmp.Or(cmp.Compare(explained[b], explained[a]), cmp.Compare(nodes[a].Variable.Name, nodes[b].Variable.Name))
	})
	paired := members[:min(pairedMembers, len(members))]
	for i, a := range paired {
		for _, b := range paired[i+1:] {
			p.examine(count([]int{a, b}))
		}
	}
	// The parents may matter only together, as in an exclusive or, and so rank last alone.
	unpaired := func(parent int) bool { return !slices.Contains(paired, parent) }
	if len(family.by) > 2 || (len(family.by) == 2 && slices.ContainsFunc(family.by, unpaired)) {
		p.examine(count(family.by))
	}
	return p.found, nil
}

// obvious reports whether a table's variables restate the target, or one another: two measures of one
// thing differ by a third, which is arithmetic rather than news.
func (p *prospector) obvious(t *crosstab) bool {
	if slices.ContainsFunc(t.by, func(m int) bool { return p.twins[m] }) {
		return true
	}
	for i, a := range t.by {
		for _, b := range t.by[i+1:] {
			if restates(p.nodes, a, t.between(p.nodes, a, b)) {
				return true
			}
		}
	}
	return settles(p.nodes, p.target, t)
}

func (p *prospector) examine(t *crosstab) {
	obvious, least := p.obvious(t), p.least[min(len(t.by), 2)-1]
	for row := range t.rows() {
		support := sum(t.row(row))
		if support < least {
			continue
		}
		c := &candidate{target: p.target, given: statesOf(p.nodes, t.by, row), shares: normalized(t.row(row)), support: support}
		c.kl = divergence(c.shares, p.base)
		if !p.beyondNoise(c.kl, support) || slices.ContainsFunc(c.given, p.unreadable) || !p.needsEachCondition(c) {
			continue
		}
		if c.shift = p.largestShift(c.shares); c.shift.first < 0 {
			continue
		}
		c.obvious = obvious || p.aboutMissingness(c)
		p.found = append(p.found, c)
	}
}

// beyondNoise tests a divergence, of which 2n times is chi-squared by chance, strictly enough for the
// thousands of contexts that are tried.
func (p *prospector) beyondNoise(kl, support float64) bool {
	freedom := float64(len(p.base) - 1)
	return kl >= leastDivergence && 2*support*kl > freedom+4*math.Sqrt(2*freedom)+8
}

func (p *prospector) unreadable(s setting) bool {
	v := p.nodes[s.variable].Variable
	return v.States[s.state].Other || len(v.States[s.state].Members) > largestGroup || isCode(v)
}

// needsEachCondition rejects a context that says little more than one of its conditions does alone.
func (p *prospector) needsEachCondition(c *candidate) bool {
	const gain = 1.5
	if len(c.given) == 1 {
		return true
	}
	for _, g := range c.given {
		alone := normalized(p.singles[g.variable].row(g.state))
		if c.kl < gain*divergence(alone, p.base) || !p.beyondNoise(divergence(c.shares, alone), c.support) {
			return false
		}
	}
	return true
}

// aboutMissingness reports whether the context mostly tells where the target was recorded at all.
// That a context makes gaps likelier, short of certain, is news.
func (p *prospector) aboutMissingness(c *candidate) bool {
	const certain = 0.9
	null := p.nodes[p.target].Variable.NullState()
	if null < 0 || eventDivergence(c.shares[null], p.base[null]) < c.kl/3 {
		return false
	}
	givenNull := slices.ContainsFunc(c.given, func(g setting) bool { return p.nodes[g.variable].Variable.States[g.state].Null })
	return givenNull || c.shares[null] < p.base[null] || c.shares[null] > certain
}

// largestShift finds the state, or the range of ordered states, that carries most of the divergence.
// first is -1 if that is a state that cannot be read.
func (p *prospector) largestShift(shares []float64) shift {
	const openEnded = 1.15 // "at least 60" is easier to use than "60 to 180", so it wins a near tie
	v := p.nodes[p.target].Variable
	best, bestGain := shift{first: -1}, 0.0
	for first := range shares {
		s := shift{first: first}
		for s.last = first; s.last < len(shares); s.last++ {
			if s.last > first && (v.Kind == arrowbn.Text || v.States[s.last].Null) {
				break
			}
			s.share, s.base = min(s.share+shares[s.last], 1), s.base+p.base[s.last]
			gain := eventDivergence(s.share, s.base)
			openLow, openHigh := math.IsInf(v.States[first].Low, 0), math.IsInf(v.States[s.last].High, 0)
			if openLow || openHigh {
				gain *= openEnded
			}
			if s.share > s.base && gain > bestGain && (first == s.last || !openLow || !openHigh) {
				best, bestGain = s, gain
			}
		}
	}
	if best.first >= 0 && p.unreadable(setting{p.target, best.first}) {
		best.first = -1
	}
	if best.first >= 0 && sum(shares[:best.first])+sum(shares[best.last+1:]) == 0 {
		best.share = 1 // whatever the rounding of the sum
	}
	return best
}
