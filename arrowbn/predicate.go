package arrowbn

import (
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/predicate"
	"github.com/tablebayes/tablebayes/internal/suggest"
)

// A Predicate is a parsed SQL WHERE clause in which each top-level conjunct names one column. It never
// changes, and may be bound to any number of networks.
type Predicate struct {
	text      string
	conjuncts []predicate.Conjunct
}

// ParsePredicate reads a WHERE clause. Blank text gives the predicate that every row meets. Its errors
// match ErrInput.
func ParsePredicate(text string) (*Predicate, error) {
	conjuncts, err := predicate.Parse(text)
	if err != nil {
		return nil, err
	}
	return &Predicate{strings.TrimSpace(text), conjuncts}, nil
}

// Columns lists the column of each conjunct, as written.
func (p *Predicate) Columns() []string {
	names := make([]string, len(p.conjuncts))
	for i, c := range p.conjuncts {
		names[i] = c.Column
	}
	return names
}

// Name returns the column's name if the predicate is that and nothing else. Such a target asks for a distribution.
func (p *Predicate) Name() (name string, ok bool) {
	for _, c := range p.conjuncts {
		if c.Text == p.text && c.Expr.Op == predicate.Column && c.Expr.Casts == nil {
			return c.Column, true
		}
	}
	return "", false
}

// Bind gives one condition for each variable that the predicate names, in order of first mention. An unknown
// column or category matches ErrNoAnswer, and a value of the wrong type ErrInput.
func (p *Predicate) Bind(n *Network) ([]Condition, error) {
	groups := make([][]Condition, 0, len(p.conjuncts))
	parts := make([]Condition, len(p.conjuncts))
	work := 0
	for i, conjunct := range p.conjuncts {
		index := n.Index(conjunct.Column)
		if index < 0 {
			return nil, n.NoColumn(conjunct.Column)
		}
		b := binder{variable: n.Nodes()[index].Variable, work: &work}
		truth, err := b.bind(conjunct.Expr)
		if err != nil {
			return nil, err
		}
		parts[i] = Condition{index: index, variable: b.variable, text: conjunct.Text, truth: truth, named: b.named}
		if at := slices.IndexFunc(groups, func(g []Condition) bool { return g[0].index == index }); at >= 0 {
			groups[at] = append(groups[at], parts[i])
		} else {
			groups = append(groups, parts[i:i+1:i+1])
		}
	}
	if len(groups) == len(parts) {
		return parts, nil
	}
	conditions := make([]Condition, len(groups))
	for i, group := range groups {
		conditions[i] = predicate.Fold(group, Condition.And)
	}
	return conditions, nil
}

// NoColumn refuses a name that is no variable's, and suggests the nearest among theirs and any others. The error
// matches ErrNoAnswer.
func (n *Network) NoColumn(name string, others ...string) error {
	names := slices.Clone(others)
	for _, node := range n.Nodes() {
		names = append(names, node.Variable.Name)
	}
	return fault.NoAnswer("no column %q in the model%s", predicate.Shorten(name), suggest.Hint(name, names))
}
