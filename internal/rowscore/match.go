package rowscore

import (
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/suggest"
)

// match pairs the variables with the columns that give them.
func (e *Engine) match(g *goal, columns []Column) ([]*reader, error) {
	places := map[string]int{}
	for i, c := range slices.Backward(columns) {
		places[strings.ToLower(c.Name)] = i
	}
	var (
		readers []*reader
		absent  []string
	)
	known := map[string]bool{}
	for index, node := range e.net.Nodes() {
		v := node.Variable
		known[strings.ToLower(v.Name)] = true
		place, given := places[strings.ToLower(v.Name)]
		// A date or timestamp under a derived variable's name gives that one part.
		derive := given && v.Derivation != "" && typeOf(columns[place].Kind, false).Dated()
		if v.Derivation != "" {
			known[strings.ToLower(v.Source)] = true
			if source, ok := places[strings.ToLower(v.Source)]; ok && canDerive(v.Derivation, columns[source]) {
				place, given, derive = source, true, true
			}
		}
		switch {
		case g.asksAbout(index), e.restates(v, g), !g.admits(v):
		case !given:
			absent = append(absent, v.Name)
		default:
			r, err := e.newReader(index, place, columns[place], derive)
			if err != nil {
				return nil, err
			}
			r.keepsValues = g.Measure == Surprise || g.Measure == Culprit
			if g.Measure == Imputation {
				blind := *r.coder
				blind.null = unobserved
				r.coder = &blind
			}
			readers = append(readers, r)
		}
	}
	return readers, e.checkExtras(columns, known, absent)
}

// restates reports whether a variable is a part of one that the goal asks about, or the list that such a one is from.
func (e *Engine) restates(v *arrowbn.Variable, g *goal) bool {
	return slices.ContainsFunc(g.targets, func(f arrowbn.Finding) bool {
		asked := e.variable(f.Variable)
		return v.PartOf(&asked.Field) || (asked.List != nil && asked.PartOf(&v.Field))
	})
}

// checkExtras refuses columns that suggest that the user meant to give more than they did.
func (e *Engine) checkExtras(columns []Column, known map[string]bool, absent []string) error {
	matched := false
	for _, c := range columns {
		if known[strings.ToLower(c.Name)] {
			matched = true
			continue
		}
		if e.treatment(c.Name) != nil {
			continue
		}
		for _, name := range absent {
			if nearMiss(c.Name, name) {
				return fault.NoAnswer("the row has %q, which the model lacks; did you mean %q? "+
					"Rename it, or else leave it out of the evidence", c.Name, name)
			}
		}
	}
	if matched {
		return nil
	}
	first := ""
	if len(columns) > 0 {
		first = columns[0].Name
	}
	return fault.NoAnswer("no field of the row, such as %q, is one of the model's columns%s", first, suggest.Hint(first, e.names()))
}

// Reads reports whether a column of that name can be evidence: it is a variable, or the source of one.
func (e *Engine) Reads(name string) bool { return e.net.Index(name) >= 0 || e.isSource(name) }

func (e *Engine) isSource(name string) bool {
	return slices.ContainsFunc(e.net.Nodes(), func(n arrowbn.Node) bool {
		return n.Variable.Derivation != "" && strings.EqualFold(n.Variable.Source, name)
	})
}

func (e *Engine) names() []string {
	var names []string
	for _, node := range e.net.Nodes() {
		names = append(names, node.Variable.Name)
	}
	return names
}

// treatment returns what the build did with a column of its table, or nil if it had none of that name.
func (e *Engine) treatment(name string) *artifacts.Treatment {
	for i, t := range e.manifest.Columns {
		if strings.EqualFold(t.Column, name) {
			return &e.manifest.Columns[i]
		}
	}
	return nil
}
