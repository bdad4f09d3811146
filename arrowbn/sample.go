package arrowbn

import (
	"math/rand/v2"

	"github.com/tablebayes/tablebayes/internal/exact"
	"github.com/tablebayes/tablebayes/internal/fault"
)

const (
	// dateTries is how many values are drawn for a date in search of one with the month, weekday and hour
	// that were drawn for it. One in 168 has a given weekday and hour.
	dateTries = 400
	// rowTries is how many rows are drawn in search of one whose date meets a given on its parts, and that keeps the rules.
	rowTries = 2000
)

// A Sampler draws synthetic rows. The same seed gives the same rows. It serves one goroutine.
//
// States come from the network's exact distribution given the conditions, and each raw value from the
// counts of the values in its state that meet them. A date's month, weekday and hour are those of the date drawn.
type Sampler struct {
	network  *Network
	engine   *exact.Sampler
	random   *rand.Rand
	given    []*Condition // by variable
	mixtures [][]mixture  // by variable and state
	parts    [][]int      // by variable: those derived from it
	derived  []bool
	states   []int
	row      []Value
	// clauses is set where the given has conjuncts across columns.
	clauses *clauseSampler
	// keeper is set by Keep.
	keeper *keeper
}

// NewSampler returns a sampler of rows that meet the conditions, which must be bound to this network.
func (n *Network) NewSampler(seed uint64, given ...Condition) (*Sampler, error) {
	size := len(n.nodes)
	s := &Sampler{network: n, random: rand.New(rand.NewPCG(seed, 0x9E3779B97F4A7C15)), given: make([]*Condition, size),
		mixtures: make([][]mixture, size), parts: make([][]int, size), derived: make([]bool, size), states: make([]int, size), row: make([]Value, size)}
	for _, c := range given {
		if c.index >= size || c.variable != n.nodes[c.index].Variable {
			return nil, fault.Input("the condition %q is bound to another network", c.text)
		}
		if earlier := s.given[c.index]; earlier != nil {
			c = earlier.And(c)
		}
		s.given[c.index] = &c
	}
	var findings []exact.Finding
	for i, node := range n.nodes {
		v := node.Variable
		if c := s.given[i]; c == nil {
			s.mixtures[i] = v.mixtures(valueSet{}.not())
		} else {
			s.mixtures[i] = c.mixtures()
			f, _ := c.Evidence()
			for state, u := range s.mixtures[i] {
				if len(u) == 0 {
					f.Weights[state] = 0
				}
			}
			findings = append(findings, exact.Finding(f))
		}
		if source := n.Index(v.Source); v.Derivation != "" && source >= 0 && n.nodes[source].Variable.hasParts() {
			s.parts[source], s.derived[i] = append(s.parts[source], i), true
		}
	}
	var err error
	if s.engine, err = n.engine.NewSampler(findings, n.order); err != nil {
		return nil, err
	}
	if s.engine == nil {
		return nil, ErrImpossible
	}
	return s, nil
}

func (f *Field) hasParts() bool { return f.Derivation == "" && (f.Kind == Date || f.Kind == Timestamp) }

// Next draws a row, with a value for each node of the network. The next call overwrites it.
func (s *Sampler) Next() ([]Value, error) {
	if s.clauses != nil {
		return s.clauses.next(s)
	}
	return s.nextMeetingConditions()
}

func (s *Sampler) nextMeetingConditions() ([]Value, error) {
	for range rowTries {
		if s.draw() && s.keeper.mend() {
			return s.row, nil
		}
	}
	return nil, fault.NoAnswer("no row could be drawn that meets the given; check that its conditions agree with each other, " +
		"with the calendar, and with what every row of the table keeps")
}

func (s *Sampler) draw() bool {
	s.engine.Draw(s.random, s.states)
	for i := range s.row {
		switch {
		case s.parts[i] != nil:
			if !s.drawDate(i) {
				return false
			}
		case !s.derived[i]:
			s.row[i] = s.value(i)
		}
	}
	return true
}

func (s *Sampler) value(i int) Value {
	return s.mixtures[i][s.states[i]].draw(s.random, &s.network.nodes[i].Variable.Field)
}

// drawDate draws the value whose parts best match their drawn states, and reports whether they meet the given.
func (s *Sampler) drawDate(i int) bool {
	best, most := Value{}, -1
	for try := 0; try < dateTries && most < len(s.parts[i]); try++ {
		date := s.value(i)
		if matches := s.setDate(i, date); matches > most {
			best, most = date, matches
		}
		if s.mixtures[i][s.states[i]].constant() {
			break
		}
	}
	if most < 0 {
		return false
	}
	s.setDate(i, best)
	return true
}

// setDate puts a date and its parts in the row. It counts the parts that are in their drawn states, or
// returns -1 if one breaks the given.
func (s *Sampler) setDate(i int, date Value) (matches int) {
	nodes := s.network.nodes
	instant := nodes[i].Variable.Instant(date.Number)
	s.row[i] = date
	for _, p := range s.parts[i] {
		v, part := nodes[p].Variable, Value{Null: true}
		if !date.Null {
			part = Value{Number: v.Derivation.Of(instant)}
		}
		if c := s.given[p]; c != nil && !c.Holds(part) {
			return -1
		}
		if s.row[p] = part; v.StateOf(part) == s.states[p] {
			matches++
		}
	}
	return matches
}
