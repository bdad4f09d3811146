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
	// restates marks what a reader knows already: that two columns measure one thing, or go missing together.
	restates bool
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
	least   float64 // rows of support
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
		explained[m], p.twins[m] = p.singles[m].explained(), p.restated(p.singles[m])
	}
	totals := p.singles[members[0]].totals()
	rows := sum(totals)
	p.base, p.least = normalized(totals), max(min(max(rows/10, 5), 30), rows/200)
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

// restated reports whether the table's variables only say the target again in other terms.
func (p *prospector) restated(t *crosstab) bool {
	const (
		settled        = 0.95 // of the target's entropy, for any kinds
		settledMeasure = 0.5  // the same between measures, whose states never line up exactly
		inStep         = 0.9  // rank correlation
	)
	target, measures := p.nodes[p.target].Variable, true
	for _, m := range t.by {
		v := p.nodes[m].Variable
		if p.twins[m] || slices.Contains(target.FunctionOf, v.Name) || slices.Contains(v.FunctionOf, target.Name) ||
			(v.Source != "" && v.Source == target.Source) {
			return true
		}
		measures = measures && isMeasure(v) && isMeasure(target)
	}
	known := t.known(p.nodes, p.target)
	explained := known.explained()
	if !measures {
		return explained > settled
	}
	return explained > settledMeasure || (len(t.by) == 1 && math.Abs(known.rankCorrelation()) > inStep)
}

func isMeasure(v *arrowbn.Variable) bool { return v.Kind != arrowbn.Text && len(v.States) > 3 }

func (p *prospector) examine(t *crosstab) {
	restates := p.restated(t)
	for row := range t.rows() {
		support := sum(t.row(row))
		if support < p.least {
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
		c.restates = restates || p.aboutMissingness(c)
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
	state := p.nodes[s.variable].Variable.States[s.state]
	return state.Other || len(state.Members) > largestGroup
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
