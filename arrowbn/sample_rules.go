package arrowbn

import (
	"math"
	"slices"
	"sort"

	"github.com/tablebayes/tablebayes/internal/fault"
)

// A keeper mends drawn rows so that they keep a table's rules.
//
// For each function it draws the key again, from those in the key's state whose images are in their drawn states,
// or else from those that come nearest, and takes the images from it. It then draws again each value that breaks an
// order, from the nearest state that has values in bounds. A row that cannot be mended is thrown away.
type keeper struct {
	*Sampler
	functions []boundFunction
	orders    [][]boundOrder // by variable
	// fixed marks the variables of the current row that may no longer change.
	fixed []bool
}

type boundFunction struct {
	from    int
	to      []int
	byState [][]boundKey
	byValue map[Value]*Key
}

type boundKey struct {
	*Key
	states []int // of the images
}

// A boundOrder keeps a variable's value, less that of another, from least to most.
type boundOrder struct {
	other       int
	least, most float64
}

// Keep makes the rows that are drawn from now on keep the rules.
func (s *Sampler) Keep(rules *Rules) error {
	n := s.network
	k := &keeper{Sampler: s, orders: make([][]boundOrder, len(n.nodes)), fixed: make([]bool, len(n.nodes))}
	for _, f := range rules.Functions {
		bound, err := k.bind(f)
		if err != nil {
			return err
		}
		// A given that no key meets asks for a value that the table never had, of which the rule says nothing.
		if len(bound.byValue) > 0 {
			k.functions = append(k.functions, bound)
		}
	}
	for _, o := range rules.Orders {
		low, high := n.Index(o.Low), n.Index(o.High)
		if low < 0 || high < 0 {
			return fault.Input("the rule that %q is never above %q is of another network", o.Low, o.High)
		}
		least, most := o.bounds()
		k.orders[high] = append(k.orders[high], boundOrder{low, least, most})
		k.orders[low] = append(k.orders[low], boundOrder{high, -most, -least})
	}
	s.keeper = k
	if s.clauses != nil {
		for _, ofBox := range s.clauses.samplers {
			if err := ofBox.Keep(rules); err != nil {
				return err
			}
		}
	}
	return nil
}

// bind sorts the keys of a function that meet the given by their states.
func (k *keeper) bind(f Function) (boundFunction, error) {
	n := k.network
	bound := boundFunction{from: n.Index(f.From), byValue: map[Value]*Key{}}
	for _, name := range f.To {
		bound.to = append(bound.to, n.Index(name))
	}
	misshapen := slices.ContainsFunc(f.Keys, func(key Key) bool { return len(key.Images) != len(f.To) })
	if bound.from < 0 || slices.Contains(bound.to, -1) || misshapen {
		return bound, fault.Input("the rule that %q settles %q is of another network", f.From, f.To)
	}
	from := n.nodes[bound.from].Variable
	bound.byState = make([][]boundKey, len(from.States))
	for i := range f.Keys {
		key := boundKey{Key: &f.Keys[i]}
		state := from.StateOf(key.Value)
		allowed := state >= 0 && k.allows(bound.from, key.Value)
		for j, image := range key.Images {
			allowed = allowed && k.allows(bound.to[j], image)
			key.states = append(key.states, n.nodes[bound.to[j]].Variable.StateOf(image))
		}
		if allowed {
			bound.byState[state] = append(bound.byState[state], key)
			bound.byValue[key.Value] = key.Key
		}
	}
	return bound, nil
}

func (k *keeper) allows(variable int, value Value) bool {
	return k.given[variable] == nil || k.given[variable].Holds(value)
}

// mend reports whether the row now keeps every rule. A nil keeper has none.
func (k *keeper) mend() bool {
	if k == nil {
		return true
	}
	clear(k.fixed)
	for i := range k.functions {
		if f := &k.functions[i]; !k.derived[f.from] && !k.apply(f) {
			return false
		}
	}
	for v, orders := range k.orders {
		if orders != nil && !k.putInOrder(v) {
			return false
		}
	}
	// The parts of a date are known only once the date can no longer move.
	for i := range k.functions {
		if f := &k.functions[i]; k.derived[f.from] && !k.apply(f) {
			return false
		}
	}
	return true
}

func (k *keeper) apply(f *boundFunction) bool {
	var key *Key
	if k.fixed[f.from] || k.derived[f.from] {
		key = f.byValue[k.row[f.from]]
	} else {
		key = k.drawKey(f)
	}
	if key == nil || !k.fix(f.from, key.Value) {
		return false
	}
	for i, image := range key.Images {
		if !k.fix(f.to[i], image) {
			return false
		}
	}
	return true
}

// fix gives a variable its value for good, and reports whether that agrees with what is fixed already.
func (k *keeper) fix(v int, value Value) bool {
	if k.fixed[v] {
		return k.row[v] == value
	}
	k.fixed[v] = true
	k.row[v] = value
	return k.parts[v] == nil || k.setDate(v, value) >= 0
}

// drawKey draws, in proportion to their rows, among the keys that have the most images in their drawn states.
func (k *keeper) drawKey(f *boundFunction) (chosen *Key) {
	const mostTried = 1024
	keys := f.byState[k.states[f.from]]
	stride := 1 + len(keys)/mostTried
	most, total := 0, 0.0
	for i := k.random.IntN(stride); i < len(keys); i += stride {
		matches := k.matches(f, keys[i])
		if matches > most {
			most, total = matches, 0
		}
		if matches == most {
			total += keys[i].Rows
			if k.random.Float64()*total < keys[i].Rows {
				chosen = keys[i].Key
			}
		}
	}
	return chosen
}

// matches counts a key's images that are in their drawn states, or is -1 if one differs from a fixed value.
func (k *keeper) matches(f *boundFunction, key boundKey) (matches int) {
	for i, v := range f.to {
		if k.fixed[v] && k.row[v] != key.Images[i] {
			return -1
		}
		if key.states[i] == k.states[v] {
			matches++
		}
	}
	return matches
}

// putInOrder fixes a variable at a value that keeps its orders with the variables that are fixed already.
func (k *keeper) putInOrder(v int) bool {
	const tries = 8 // a value drawn from a cell at the edge may still be out of bounds
	value := k.row[v]
	for try := 0; !k.inOrder(v, value); try++ {
		var found bool
		value, found = k.drawInOrder(v)
		if !found || k.fixed[v] || try == tries {
			return false
		}
	}
	return k.fix(v, value)
}

func (k *keeper) binds(o boundOrder) bool { return k.fixed[o.other] && !k.row[o.other].Null }

func (k *keeper) inOrder(v int, value Value) bool {
	return value.Null || !slices.ContainsFunc(k.orders[v], func(o boundOrder) bool {
		gap := value.Number - k.row[o.other].Number
		return k.binds(o) && (gap < o.least || gap > o.most)
	})
}

// drawInOrder draws from the state nearest to the drawn one that has values within the variable's bounds.
func (k *keeper) drawInOrder(v int) (Value, bool) {
	low, high := math.Inf(-1), math.Inf(1)
	for _, o := range k.orders[v] {
		if !k.binds(o) {
			continue
		}
		other := k.row[o.other].Number
		low, high = max(low, other+o.least), min(high, other+o.most)
		if o.least > 0 {
			low = max(low, math.Nextafter(other, math.Inf(1)))
		} else if o.most < 0 {
			high = min(high, math.Nextafter(other, math.Inf(-1)))
		}
	}
	variable := k.network.nodes[v].Variable
	for distance := range variable.States {
		for _, state := range [2]int{k.states[v] - distance, k.states[v] + distance} {
			if state < 0 || state >= len(variable.States) || variable.States[state].Null {
				continue
			}
			if inBounds := k.mixtures[v][state].between(low, high); len(inBounds) > 0 {
				return inBounds.draw(k.random, &variable.Field), true
			}
		}
	}
	return Value{}, false
}

// between returns the components of a mixture of numbers that reach into a range.
func (m mixture) between(low, high float64) mixture {
	first := sort.Search(len(m), func(i int) bool { return m[i].value.Number >= low || (m[i].span && m[i].end > low) })
	var part mixture
	for i := first; i < len(m) && m[i].value.Number <= high; i++ {
		weight := m[i].sum
		if i > 0 {
			weight -= m[i-1].sum
		}
		part.add(m[i], weight)
	}
	return part
}
