package bif

import (
	"fmt"
	"maps"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/tablebayes/tablebayes/internal/suggest"
)

const (
	// maxMiB is some twenty times the largest network in bnlearn's repository.
	maxMiB = 128
	// maxCells bounds all the tables together at 256 MB: with default rows, a short file can ask for any size.
	maxCells = 1 << 25
	// maxVariables and maxStates are the network's own limits, met here before the memory is spent.
	maxVariables = 10_000
	maxStates    = 255
	// sumTolerance lets through rows written to two decimals, such as three times 0.33, and no slip of a digit.
	sumTolerance = 0.0100001
)

type reader struct {
	scanner
	variables []Variable
	places    []int      // where each variable is declared
	trueNames [][]string // each variable's name and states from namesProperty, or nil
	index     map[string]int
	cells     int
}

// readBIF reads BIF as bnlearn, pgmpy and pyAgrum write it.
func readBIF(text string) ([]Variable, error) {
	r := &reader{scanner: scanner{text: text}, index: map[string]int{}}
	for r.more() {
		switch start := r.at; strings.ToLower(r.word()) {
		case "network":
			r.network()
		case "variable":
			r.variable(start)
		case "probability":
			r.probability(start)
		default:
			r.at = start
			r.unexpected(`"network", "variable" or "probability", as in a BIF file`)
		}
	}
	if len(r.variables) == 0 {
		r.unexpected("a variable")
	}
	for i := range r.variables {
		v := &r.variables[i]
		if v.Table == nil {
			r.failAt(r.places[i], "variable %q has no probability block", v.Name)
		}
		if names := r.trueNames[i]; names != nil {
			v.Name, v.States = names[0], names[1:]
		}
	}
	if r.err != nil {
		return nil, r.err
	}
	return r.variables, nil
}

func (r *reader) network() {
	if !r.sees('{') {
		r.name("{")
	}
	for r.expect('{'); r.until('}'); {
		r.statement()
	}
}

func (r *reader) variable(start int) {
	name, _ := r.name("{")
	if _, known := r.index[name]; known {
		r.failAt(start, "variable %q is declared twice", name)
	}
	if len(r.variables) == maxVariables {
		r.failAt(start, "there are more variables than the limit of %d", maxVariables)
	}
	var states, trueNames []string
	null := false
	for r.expect('{'); r.until('}'); {
		switch at, word := r.at, strings.ToLower(r.word()); {
		case word == "type" && states == nil:
			states = r.states(name)
		case word == "property":
			switch key, value, _ := strings.Cut(r.statement(), "="); strings.TrimSpace(key) {
			case namesProperty:
				trueNames = r.unescape(at, value)
			case nullProperty:
				null = true
			}
		default:
			r.at = at
			r.unexpected(`one "type", or a "property"`)
		}
	}
	if states == nil {
		r.failAt(start, "variable %q has no states", name)
	}
	if trueNames != nil && len(trueNames) != 1+len(states) {
		r.failAt(start, "the %s of %q do not match its states; remove that property", namesProperty, name)
	}
	r.index[name] = len(r.variables)
	r.variables = append(r.variables, Variable{Name: name, States: states, Null: null})
	r.places, r.trueNames = append(r.places, start), append(r.trueNames, trueNames)
}

func (r *reader) unescape(at int, value string) []string {
	names := strings.SplitN(strings.Trim(value, spaces+`"`), ":", maxStates+2)
	for i, escaped := range names {
		var err error
		if names[i], err = url.QueryUnescape(escaped); err != nil {
			r.failAt(at, "%s: %v", namesProperty, err)
		}
	}
	return names
}

func (r *reader) states(name string) []string {
	at := r.at
	if kind := r.word(); !strings.EqualFold(kind, "discrete") {
		r.failAt(at, "variable %q is of type %.30q; only discrete variables can be read", name, kind)
	}
	r.expect('[')
	count, err := strconv.Atoi(r.word())
	if err != nil || count < 1 || count > maxStates {
		r.failAt(at, "variable %q must have 1 to %d states", name, maxStates)
		return nil
	}
	r.expect(']')
	r.expect('{')
	states := r.list('}', count)
	if len(states) != count {
		r.failAt(at, "variable %q should have %d states, and lists %d", name, count, len(states))
	}
	for i, state := range states {
		if slices.Contains(states[:i], state) {
			r.failAt(at, "variable %q has the state %q twice", name, state)
		}
	}
	r.accept(';')
	return states
}

// family reads `(child | parent, parent)`, or the older `(child parent parent)`.
func (r *reader) family() (family []int) {
	for r.expect('('); r.until(')'); {
		at := r.at
		name, quoted := r.name(",|)")
		names := []string{name}
		if _, known := r.index[name]; !known && !quoted {
			names = strings.Fields(name)
		}
		for _, part := range names {
			v, known := r.index[part]
			switch {
			case !known:
				r.failAt(at, "variable %.60q is not declared above%s", part, suggest.Hint(part, slices.Collect(maps.Keys(r.index))))
				return nil
			case slices.Contains(family, v):
				r.failAt(at, "variable %q is named twice in one probability block", part)
				return nil
			}
			family = append(family, v)
		}
		_ = r.accept(',') || r.accept('|')
	}
	return family
}

// A block is a probability table while it is read.
type block struct {
	*Variable
	sizes  []int // of the parents
	filled []bool
}

func (r *reader) probability(start int) {
	family := r.family()
	if len(family) == 0 {
		r.failAt(start, "a probability block names no variable")
	}
	if r.err != nil {
		return
	}
	b := block{Variable: &r.variables[family[0]]}
	if b.Table != nil {
		r.failAt(start, "variable %q has two probability blocks", b.Name)
		return
	}
	b.Parents = family[1:]
	cells := len(b.States)
	for _, p := range b.Parents {
		b.sizes = append(b.sizes, len(r.variables[p].States))
		cells = min(cells*len(r.variables[p].States), maxCells+1)
	}
	if r.cells += cells; r.cells > maxCells {
		r.failAt(start, "the table of %q takes the network past the limit of %d cells", b.Name, maxCells)
		return
	}
	b.Table, b.filled = make([]float64, cells), make([]bool, cells/len(b.States))
	var fallback []float64
	for r.expect('{'); r.until('}'); {
		switch at, word := r.at, strings.ToLower(r.word()); {
		case word == "" && r.accept('('):
			row := r.row(&b, at)
			r.fill(&b, at, row, r.numbers(&b, len(b.States)))
		case word == "table":
			r.table(&b, at)
		case word == "default" && fallback == nil:
			fallback = r.numbers(&b, len(b.States))
		case word == "property":
			r.statement()
		default:
			r.at = at
			r.unexpected(`a row, "table" or one "default"`)
		}
	}
	for row := 0; row < len(b.filled) && r.err == nil; row++ {
		switch {
		case b.filled[row]:
		case fallback == nil:
			r.failAt(start, "%s has no probabilities", r.describe(&b, row))
		default:
			r.fill(&b, start, row, fallback)
		}
	}
}

// table reads every row at once. Here the variable's own state changes slowest.
func (r *reader) table(b *block, at int) {
	all, values := r.numbers(b, len(b.Table)), make([]float64, len(b.States))
	for row := 0; row < len(b.filled) && r.err == nil; row++ {
		for s := range values {
			values[s] = all[s*len(b.filled)+row]
		}
		r.fill(b, at, row, values)
	}
}

// row reads the parents' states, and returns the row that they pick.
func (r *reader) row(b *block, at int) (row int) {
	if row, ok := r.plainRow(b); ok {
		return row
	}
	states := r.list(')', len(b.Parents))
	if len(states) != len(b.Parents) {
		r.failAt(at, "%q has %d parents, and this row names %d states", b.Name, len(b.Parents), len(states))
		return 0
	}
	for i, state := range states {
		parent := &r.variables[b.Parents[i]]
		s := slices.Index(parent.States, state)
		if s < 0 {
			r.failAt(at, "variable %q has no state %.60q%s", parent.Name, state, suggest.Hint(state, parent.States))
			return 0
		}
		row = row*b.sizes[i] + s
	}
	return row
}

// plainRow matches the text with the parents' known states, and so reads those with brackets in them, such as
// "(0_5]". It reads nothing unless the whole row matches.
func (r *reader) plainRow(b *block) (row int, ok bool) {
	rest := r.text[r.at:]
	for i, p := range b.Parents {
		mark, found, after := ",", -1, ""
		if i == len(b.Parents)-1 {
			mark = ")"
		}
		rest = strings.TrimLeft(rest, " ")
		for s, state := range r.variables[p].States {
			if tail, starts := strings.CutPrefix(rest, state); starts {
				if tail, ends := strings.CutPrefix(strings.TrimLeft(tail, " "), mark); ends && (found < 0 || len(tail) < len(after)) {
					found, after = s, tail
				}
			}
		}
		if found < 0 {
			return 0, false
		}
		row, rest = row*b.sizes[i]+found, after
	}
	r.at = len(r.text) - len(rest)
	return row, len(b.Parents) > 0
}

func (r *reader) numbers(b *block, wanted int) []float64 {
	at, values := r.at, make([]float64, 0, len(b.States))
	for r.until(';') {
		start := r.at
		p, err := strconv.ParseFloat(r.word(), 64)
		if err != nil || !(p >= 0 && p <= 1+sumTolerance) {
			r.at = start
			r.unexpected(`a probability from 0 to 1, or ";"`)
		}
		if values = append(values, math.Abs(p)); len(values) > wanted {
			r.failAt(at, "%q needs %d probabilities here, and has more", b.Name, wanted)
		}
		r.accept(',')
	}
	if len(values) < wanted {
		r.failAt(at, "%q needs %d probabilities here, and has %d", b.Name, wanted, len(values))
	}
	return values
}

func (r *reader) fill(b *block, at, row int, values []float64) {
	if r.err != nil {
		return
	}
	if b.filled[row] {
		r.failAt(at, "%s is given twice", r.describe(b, row))
	}
	entries := b.Table[row*len(values):][:len(values)]
	copy(entries, values)
	if total, ok := rescale(entries); !ok {
		r.failAt(at, "the probabilities of %s sum to %.6g, not 1", r.describe(b, row), total)
	}
	b.filled[row] = true
}

func (r *reader) describe(b *block, row int) string {
	if len(b.Parents) == 0 {
		return strconv.Quote(b.Name)
	}
	states, names := make([]int, len(b.Parents)), make([]string, len(b.Parents))
	RowStates(states, b.sizes, row)
	for i, p := range b.Parents {
		names[i] = r.variables[p].States[states[i]]
	}
	return fmt.Sprintf("%q given (%s)", b.Name, strings.Join(names, ", "))
}
