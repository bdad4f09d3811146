package exact

import (
	"math/bits"
	"slices"
)

// Much of a question's work only carries one variable along the tree, to the clique where it meets the others. That
// work is the same in every question about that variable, so it is done once, for all its states, and stored.
//
// Take a factor L, whose variables are all in a factor H but for one that the question asks about, the guest. If X
// are the variables that no other factor has and the question does not ask about, the two give way to the shortcut
//
//	Σ over X of H·L,
//
// which may be carried on in its turn. The first question that needs it pays as many times the usual price of that
// step as the guest has states. Whether a shortcut is taken depends on the question's shape alone, and not on
// whether it has been computed, so answers still have the same bits whatever was asked before.

const (
	// maxShortcutWork bounds the multiplications that make one shortcut, at about half a millisecond.
	maxShortcutWork = 1 << 21
	// maxPayback is how many questions a shortcut may need to repay that work.
	maxPayback = 40
	// stepCost is what it takes to plan and start a step, in multiplications.
	stepCost = 1000
	// maxShortcutEntries bounds a tree's shortcuts, at 64 MB. Past that they are dropped, and made again as needed.
	maxShortcutEntries = 1 << 23
	// shortcutOverhead is what a shortcut takes besides its values, in entries.
	shortcutOverhead = 80
)

// widestShortcut returns how many entries a shortcut may have for each state of its guest. It is that of the largest
// separator, or less if there is no room to carry every variable over all those. Shortcuts that are dropped and
// made again would cost far more than they save.
func (t *tree) widestShortcut() int {
	states := 0
	for _, size := range t.sizes {
		states += size
	}
	separators := make([]int, len(t.cliques))
	for i := range t.cliques {
		c := &t.cliques[i]
		separators[i] = entriesOf(t.sizes, c.variables[:bits.OnesCount32(c.separator)])
	}
	slices.Sort(separators)
	room, widest := maxShortcutEntries*3/4, 0
	for _, widest = range separators {
		room -= widest*states + shortcutOverhead*len(t.sizes)
		if room < 0 {
			return widest - 1
		}
	}
	return widest
}

// A shortcutKey names a shortcut by how it is computed.
type shortcutKey struct {
	host, leaf *stored
	summed     uint64 // by places in the host
}

// shorten replaces pairs of the tree's marginals by shortcuts, from the leaves up and then from the top down.
func (p *planner) shorten(t *tree, sources []source) []source {
	if t.shortcutEntries.Load() > maxShortcutEntries {
		t.shortcutEntries.Store(0)
		t.shortcuts.clear()
		t.plans.clear() // they hold the shortcuts' values
	}
	clear(p.uses)
	clear(p.holders)
	for i := range sources {
		p.count(sources, i, +1)
	}
	for i := range slices.Backward(sources) {
		p.absorb(t, sources, i)
	}
	for i := range sources {
		p.absorb(t, sources, i)
	}
	return slices.DeleteFunc(sources, func(s source) bool { return s.stored == nil })
}

// count adds a source to the uses and holders of its variables, or takes it away.
func (p *planner) count(sources []source, i, sign int) {
	for _, v := range sources[i].variables {
		p.uses[v] += sign
		p.holders[v] += sign * i
	}
}

// summable reports whether a variable of some source can be summed out between that and one other.
func (p *planner) summable(v int) bool { return p.uses[v] == 2 && !p.asked.has(v) }

// absorb empties a source and puts a shortcut in the place of its host, if it has a host and that saves work.
func (p *planner) absorb(t *tree, sources []source, i int) {
	link := slices.IndexFunc(sources[i].variables, p.summable)
	if link < 0 {
		return
	}
	h := p.holders[sources[i].variables[link]] - i
	key := shortcutKey{host: sources[h].stored, leaf: sources[i].stored}
	if key.host.isShortcut {
		return // those with two guests are too many to be needed again soon
	}
	guest, summedEntries := -1, 1
	for _, v := range key.leaf.variables {
		switch place := slices.Index(key.host.variables, v); {
		case place < 0 && (guest >= 0 || !p.asked.has(v)):
			return
		case place < 0:
			guest = v
		case p.summable(v):
			key.summed |= 1 << place
			summedEntries *= p.sizes[v]
		}
	}
	if guest < 0 {
		return
	}
	work := key.host.entries * p.sizes[guest]
	if work > maxShortcutWork || key.host.entries > t.shortcutWidth*summedEntries {
		return
	}
	hostRead, leafRead := entriesOf(p.extent, key.host.variables), entriesOf(p.extent, key.leaf.variables)
	saved := hostRead + leafRead - hostRead/summedEntries*p.extent[guest] + stepCost
	if work > saved*maxPayback {
		return
	}
	shortcut := t.shortcuts.get(key, func() *stored { return t.newShortcut(key, guest) })
	p.count(sources, i, -1)
	p.count(sources, h, -1)
	sources[i], sources[h] = source{}, t.sourceOf(shortcut)
	p.count(sources, h, +1)
}

func (t *tree) newShortcut(key shortcutKey, guest int) *stored {
	t.shortcutEntries.Add(shortcutOverhead)
	variables := []int{guest}
	for place, v := range key.host.variables {
		if key.summed>>place&1 == 0 {
			variables = append(variables, v)
		}
	}
	f := t.newStored(variables)
	f.isShortcut = true
	f.compute = func() ([]float64, error) {
		r := t.begin()
		defer r.end()
		p := r.plannerFor(goal{keep: f.variables})
		pair := &p.routes[0]
		p.survey(pair, append(pair.sources[:0], t.sourceOf(key.host), t.sourceOf(key.leaf)))
		if err := p.fetch(t, pair.sources); err != nil {
			return nil, err
		}
		steps, err := p.compile(pair)
		if err != nil {
			return nil, err
		}
		return r.result(steps), nil
	}
	return f
}
