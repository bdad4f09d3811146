package rowscore

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tablebayes/tablebayes/arrowbn"
)

// A Column describes one column of the rows to score.
type Column struct {
	Name string
	// Kind is how the Batch gives its values. It is Integer only for integers that may be too long for a
	// float64, and empty for a type that cannot be read.
	Kind arrowbn.Kind
	// Zoned marks a Timestamp that counts in UTC, not on a wall clock.
	Zoned bool
	// Null marks a column of SQL's NULL type, which suits any variable. Its Kind must not be Text.
	Null bool
}

// A Batch is rows, read a column at a time. Each method fills one element for each of the given rows.
type Batch interface {
	// Numbers reads a column of any kind but Text, in the kind's units. NULL is NaN.
	Numbers(column int, rows []int32, out []float64)
	// Texts reads a Text or Integer column. The strings need last only until Score returns.
	Texts(column int, rows []int32, out []string, null []bool)
}

// A Scorer computes one goal for rows with given columns. It is safe for concurrent use.
type Scorer struct {
	engine *Engine
	goal   *goal
	// readers has one for each variable that the columns give.
	readers []*reader
	// full is the pattern of a row that observes them all.
	full []byte
	// trees is nil unless the goal is a declared target with a scorer of its own, and nothing is lacking for that.
	trees   *treeScorer
	lacking []string
}

// Scorer returns a scorer. A column is ignored if it is no variable's, or the goal's own, or derived from
// the goal's, or no evidence for a declared target. It is an error if it looks like a mistyped variable, or
// if no column is a variable's.
func (e *Engine) Scorer(g Goal, columns []Column) (*Scorer, error) {
	key := strconv.AppendQuote([]byte{byte(g.Measure)}, g.Text)
	for _, c := range columns {
		key = append(append(key, c.Name...), 0, toByte(c.Zoned), toByte(c.Null))
		key = append(append(key, c.Kind...), 0)
	}
	e.mu.RLock()
	s := e.scorers[string(key)]
	e.mu.RUnlock()
	if s != nil {
		return s, nil
	}
	g.Text = strings.Clone(g.Text) // the caller's may point into a batch
	bound, err := e.bind(g)
	if err != nil {
		return nil, err
	}
	s = &Scorer{engine: e, goal: bound, full: make([]byte, len(e.net.Nodes()))}
	if s.readers, err = e.match(bound, columns); err != nil {
		return nil, err
	}
	for _, r := range s.readers {
		s.full[r.variable] = 1
	}
	if err := s.useTrees(); err != nil {
		return nil, err
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if len(e.scorers) >= maxScorers {
		clear(e.scorers)
	}
	e.scorers[string(key)] = s
	return s, nil
}

// Outcomes lists the states that a Prediction chooses from, or the columns that a Culprit does.
func (s *Scorer) Outcomes() []Outcome { return s.goal.outcomes }

// Given names the variables that the columns give.
func (s *Scorer) Given() []string {
	var names []string
	for _, r := range s.readers {
		names = append(names, r.field.Name)
	}
	return names
}

// A workspace is the memory that one call of Score works in.
type workspace struct {
	machine
	numbers    []float64
	texts      []string
	null       []bool
	categories []int32
	// These have a slice for each variable, as states does, but only some goals fill them.
	bins   [][]uint8
	values [][]float64
	rare   [][]bool
	// features has the bins in the order of a forest's features, and odd the rows whose number may be remote.
	features [][]uint8
	odd      []int32
	// all counts 0, 1, 2...; whole and partial split it by whether a row observes every variable read.
	all, whole, partial []int32
	gaps                []bool
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

// Score fills out with a result for each of the given rows of a batch. A row's result depends on no other row.
func (s *Scorer) Score(batch Batch, rows []int32, out []Result) error {
	w := workspaces.Get().(*workspace)
	defer workspaces.Put(w)
	w.prepare(len(s.full), len(rows))
	if s.goal.Measure == Surprise || s.goal.Measure == Culprit {
		return s.scoreSurprises(w, batch, rows, out)
	}
	full, err := s.engine.plan(s.goal, s.full)
	if err != nil {
		return err
	}

	// Columns that the full plan does not use matter only to rows with a gap in those that it does.
	var later []*reader
	for _, r := range s.readers {
		if r.binner == nil && !slices.Contains(full.root.observed, r.variable) {
			later = append(later, r)
		} else if err := w.read(r, batch, rows); err != nil {
			return err
		}
	}
	w.split(full.root.observed)
	w.run(full, w.whole, out)
	if len(w.partial) > 0 {
		for _, r := range later {
			if err := w.read(r, batch, rows); err != nil {
				return err
			}
		}
		for pattern, group := range s.patterns(w) {
			if err := s.runPattern(w, []byte(pattern), *group, out); err != nil {
				return err
			}
		}
	}
	if s.trees != nil {
		w.addTrees(s.trees, out)
	}
	return nil
}

// scoreSurprises is Score for a Surprise or a Culprit, which need every column's values.
func (s *Scorer) scoreSurprises(w *workspace, batch Batch, rows []int32, out []Result) error {
	var variables []int
	for _, r := range s.readers {
		variables = append(variables, r.variable)
		if err := w.read(r, batch, rows); err != nil {
			return err
		}
	}
	w.split(variables)
	groups := s.patterns(w)
	groups[string(s.full)] = &w.whole
	for key, group := range groups {
		pattern := []byte(key)
		if s.goal.Measure == Culprit {
			if err := s.findCulprits(w, pattern, *group, out); err != nil {
				return err
			}
			continue
		}
		if err := s.runPattern(w, pattern, *group, out); err != nil {
			return err
		}
		if err := s.addValues(w, pattern, *group, out); err != nil {
			return err
		}
	}
	return nil
}

func (s *Scorer) runPattern(w *workspace, pattern []byte, rows []int32, out []Result) error {
	p, err := s.engine.plan(s.goal, pattern)
	if err == nil {
		w.run(p, rows, out)
	}
	return err
}

func (w *workspace) prepare(variables, rows int) {
	for len(w.states) < variables {
		w.states, w.bins = append(w.states, nil), append(w.bins, nil)
		w.values, w.rare = append(w.values, nil), append(w.rare, nil)
	}
	w.all = w.all[:min(rows, cap(w.all))]
	if len(w.all) < rows {
		w.all = Sequence(rows)
	}
	w.numbers, w.texts, w.null = resize(w.numbers, rows), resize(w.texts, rows), resize(w.null, rows)
	w.categories, w.gaps = resize(w.categories, rows), resize(w.gaps, rows)
}

// Sequence returns the rows from 0 up to n.
func Sequence(n int) []int32 {
	rows := make([]int32, n)
	for i := range rows {
		rows[i] = int32(i)
	}
	return rows
}

func (w *workspace) split(variables []int) {
	clear(w.gaps)
	found := false
	for _, v := range variables {
		for states, at := w.states[v], 0; ; at++ {
			next := bytes.IndexByte(states[at:], unobserved)
			if next < 0 {
				break
			}
			at += next
			w.gaps[at], found = true, true
		}
	}
	w.whole, w.partial = w.whole[:0], w.partial[:0]
	if !found {
		w.whole = append(w.whole, w.all...)
		return
	}
	for row, gap := range w.gaps {
		if gap {
			w.partial = append(w.partial, int32(row))
		} else {
			w.whole = append(w.whole, int32(row))
		}
	}
}

// patterns groups the rows that leave something unobserved by what they do observe.
func (s *Scorer) patterns(w *workspace) map[string]*[]int32 {
	groups := map[string]*[]int32{}
	pattern := slices.Clone(s.full)
	for _, row := range w.partial {
		for _, r := range s.readers {
			pattern[r.variable] = toByte(w.states[r.variable][row] != unobserved)
		}
		if group := groups[string(pattern)]; group != nil {
			*group = append(*group, row)
		} else {
			groups[string(pattern)] = &[]int32{row}
		}
	}
	return groups
}
