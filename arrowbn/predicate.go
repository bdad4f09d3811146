package arrowbn

import (
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/predicate"
	"github.com/tablebayes/tablebayes/internal/suggest"
)

// A Predicate is a parsed SQL WHERE clause. It never changes, and may be bound to any number of networks.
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

// Columns lists the columns of each conjunct, as written.
func (p *Predicate) Columns() []string {
	var names []string
	for _, c := range p.conjuncts {
		names = append(names, c.Expr.Columns()...)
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

// Plain reports whether all of the predicate's text is one conjunct, which compares one column with values.
func (p *Predicate) Plain() bool {
	if len(p.conjuncts) != 1 {
		return false
	}
	c := p.conjuncts[0]
	return c.Text == p.text && c.Column != "" && c.Expr.Op != predicate.Column
}

// An Event is a predicate that is bound to a network. It happens where all its conditions and clauses are true.
type Event struct {
	// Conditions has the conjuncts that name one variable, joined into one for each, in order of first mention.
	Conditions []Condition
	// Clauses has the conjuncts that name several.
	Clauses []*Clause
}

// Event binds the predicate. An unknown column or category matches ErrNoAnswer, and a value of the wrong type ErrInput.
func (p *Predicate) Event(n *Network) (Event, error) {
	var event Event
	parts := make([]Condition, 0, len(p.conjuncts))
	work := 0
	for _, conjunct := range p.conjuncts {
		e, column := conjunct.Expr, conjunct.Column
		if column == "" {
			e = n.withDerivedParts(e)
			names := e.Columns()
			if len(names) > 1 {
				clause, err := n.bindClause(e, &work)
				if err != nil {
					return Event{}, err
				}
				event.Clauses = append(event.Clauses, clause)
				continue
			}
			column = names[0]
		}
		c, err := n.bindCondition(e, column, &work)
		if err != nil {
			return Event{}, err
		}
		parts = append(parts, c)
	}
	event.Conditions = joinByVariable(parts)
	return event, nil
}

// Bind is Event for a caller that takes only conditions on one column each.
func (p *Predicate) Bind(n *Network) ([]Condition, error) {
	event, err := p.Event(n)
	if err == nil && event.Clauses != nil {
		return nil, fault.NoAnswer("`%s` names several columns, and only AND may join columns here",
			predicate.Shorten(event.Clauses[0].text))
	}
	return event.Conditions, err
}

func (n *Network) bindCondition(e *predicate.Expr, column string, work *int) (Condition, error) {
	index := n.Index(column)
	if index < 0 {
		return Condition{}, n.NoColumn(column)
	}
	b := binder{variable: n.nodes[index].Variable, work: work}
	truth, err := b.bind(e)
	return Condition{index: index, variable: b.variable, text: e.String(), truth: truth, named: b.named}, err
}

// joinByVariable joins the conditions that are on the same variable.
func joinByVariable(parts []Condition) []Condition {
	groups := make([][]Condition, 0, len(parts))
	for i, part := range parts {
		at := slices.IndexFunc(groups, func(g []Condition) bool { return g[0].index == part.index })
		if at >= 0 {
			groups[at] = append(groups[at], part)
		} else {
			groups = append(groups, parts[i:i+1:i+1])
		}
	}
	if len(groups) == len(parts) {
		return parts
	}
	conditions := make([]Condition, len(groups))
	for i, group := range groups {
		conditions[i] = predicate.Fold(group, Condition.And)
	}
	return conditions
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
