package rowscore

import (
	"math"
	"slices"

	"github.com/tablebayes/tablebayes/arrowbn"
)

// A surprise is the sum of three parts: -ln P of the row's states, each category's rarity within its state, and each
// number's remoteness from the values that the rest of the row makes likely. The last two depend on raw values,
// which the plans never see, and are added here.

// unlikely is the probability below which an entry of a table is rare, and the ratio to the likeliest state below
// which a state is unlikely.
const unlikely = 0.005

// rulerOf returns the spread against which a reader's numbers are measured, or nil if they have no magnitude.
func (s *Scorer) rulerOf(r *reader) *spread {
	if r.field.Kind == arrowbn.Boolean || r.field.Derivation != "" {
		return nil
	}
	return s.engine.spreads[r.variable]()
}

// eachPosterior gives visit, for some rows of one pattern, weights in proportion to the probability of each state of
// a variable given the rest of the row.
func (s *Scorer) eachPosterior(
	w *workspace, pattern []byte, variable int, rows []int32, visit func(row int32, weights []float64),
) error {
	if len(rows) == 0 {
		return nil
	}
	rest := slices.Clone(pattern)
	rest[variable] = 0
	g := &goal{Goal: Goal{posterior, s.engine.variable(variable).Name}, targets: []arrowbn.Finding{{Variable: variable}}}
	p, err := s.engine.plan(g, rest)
	if err != nil {
		return err
	}
	w.scratch = resize(w.scratch, p.scratch)
	for _, row := range rows {
		weights, _ := w.compute(p, p.root, row)
		visit(row, weights)
	}
	return nil
}

// addValues adds the rarities and the remotenesses to the surprises of the rows of one pattern. Only a number that
// is outside its state's bounds, or has a part in a rare entry, can be remote, so few need their posterior.
func (s *Scorer) addValues(w *workspace, pattern []byte, rows []int32, out []Result) error {
	s.markRare(w, pattern, rows)
	for _, r := range s.readers {
		values, states := w.values[r.variable], w.states[r.variable]
		if r.field.Kind == arrowbn.Text {
			for _, row := range rows {
				out[row].Value += values[row]
			}
			continue
		}
		ruler := s.rulerOf(r)
		if ruler == nil || pattern[r.variable] == 0 {
			continue
		}
		w.odd = w.odd[:0]
		for i, row := range rows {
			odd := w.rare[r.variable][i] || !ruler.ordinary(values[row], states[row])
			if odd && !notFinite(values[row]) {
				w.odd = append(w.odd, row)
			}
		}
		err := s.eachPosterior(w, pattern, r.variable, w.odd, func(row int32, weights []float64) {
			out[row].Value += ruler.remoteness(values[row], weights)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// markRare says, for each variable and each of the rows in turn, whether a table of that variable has a rare entry
// for the row. Where a table has unobserved variables, it may have.
func (s *Scorer) markRare(w *workspace, pattern []byte, rows []int32) {
	nodes := s.engine.net.Nodes()
	for v := range nodes {
		w.rare[v] = resize(w.rare[v], len(rows))
		clear(w.rare[v])
	}
	w.keys = resize(w.keys, len(rows))
	for v, node := range nodes {
		family := append(slices.Clip(node.Parents), v)
		if slices.ContainsFunc(family, func(member int) bool { return pattern[member] == 0 }) {
			for _, member := range family {
				for i := range rows {
					w.rare[member][i] = true
				}
			}
			continue
		}
		clear(w.keys)
		for _, member := range family {
			size, states := uint64(len(nodes[member].Variable.States)), w.states[member]
			for i, row := range rows {
				w.keys[i] = w.keys[i]*size + uint64(states[row])
			}
		}
		for i, entry := range w.keys {
			if node.Probabilities[entry] < unlikely {
				for _, member := range family {
					w.rare[member][i] = true
				}
			}
		}
	}
}

// findCulprits names, for each of the rows of one pattern, the variable whose likeliest value would lower the row's
// surprise most if it took the place of the row's own.
func (s *Scorer) findCulprits(w *workspace, pattern []byte, rows []int32, out []Result) error {
	for _, row := range rows {
		out[row] = Result{}
	}
	for _, r := range s.readers {
		values, states, ruler := w.values[r.variable], w.states[r.variable], s.rulerOf(r)
		consider := func(row int32, weights []float64) {
			fall := 0.0
			if weights != nil {
				fall = math.Log(slices.Max(weights) / weights[states[row]])
			}
			if r.field.Kind == arrowbn.Text {
				fall += values[row]
			} else if ruler != nil && !notFinite(values[row]) {
				if fall > -math.Log(unlikely) || !ruler.ordinary(values[row], states[row]) {
					fall += ruler.remoteness(values[row], weights)
				}
			}
			if fall > out[row].Value {
				out[row] = Result{Value: fall, State: r.variable}
			}
		}
		if pattern[r.variable] == 1 {
			if err := s.eachPosterior(w, pattern, r.variable, rows, consider); err != nil {
				return err
			}
		} else if r.field.Kind == arrowbn.Text { // an unseen category has a rarity, though no state
			for _, row := range rows {
				consider(row, nil)
			}
		}
	}
	for _, row := range rows {
		if out[row].Value == 0 {
			out[row].Value = math.NaN()
		}
	}
	return nil
}

// culprits lists the columns that a Culprit can name, by variable.
func (e *Engine) culprits() []Outcome {
	var columns []Outcome
	for _, node := range e.net.Nodes() {
		v := node.Variable
		if v.Derivation == "" {
			columns = append(columns, Outcome{Label: v.Name})
		} else {
			columns = append(columns, Outcome{Label: v.Source})
		}
	}
	return columns
}
