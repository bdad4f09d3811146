package infer

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/predicate"
)

// A Question asks for count(Target AND Given) / count(Given). Both are SQL conditions, and Given may be empty.
type Question struct {
	Target string `json:"target"`
	Given  string `json:"given"`
}

// An Estimate is a probability with its interval and its two sources.
type Estimate struct {
	// Probability is the best estimate: (hits + m*network) / (matched + m).
	Probability float64 `json:"probability"`
	// Low and High bound a 90% interval that holds Probability. They are nil where no sample is behind the network.
	Low  *float64 `json:"low"`
	High *float64 `json:"high"`
	// Network is the network's own answer, by exact inference.
	Network float64 `json:"network"`
	// Hits counts the kept rows that meet the given and the target. It is nil without kept rows.
	Hits *int64 `json:"hits"`
}

// A Basis says what an answer rests on.
type Basis struct {
	// Matched counts the kept rows that meet the given. It is nil without kept rows.
	Matched   *int64    `json:"matched"`
	KeptRows  int64     `json:"kept_rows"`
	TotalRows int64     `json:"total_rows"`
	Warnings  []Warning `json:"warnings"`
	RunID     string    `json:"run_id"`
}

// An Answer answers a question.
type Answer struct {
	Question
	Estimate
	// TargetNulls counts the matched rows on which the target is NULL. It is nil without kept rows.
	TargetNulls *int64 `json:"target_nulls"`
	Basis
}

// A Distribution gives the probability of each state of the column that its Target names.
type Distribution struct {
	Question
	States []StateEstimate `json:"distribution"`
	Basis
}

// A StateEstimate is the estimate for the state with that label.
type StateEstimate struct {
	State string `json:"state"`
	Estimate
}

// Query answers a question. A malformed one matches arrowbn.ErrInput, and one with no answer
// arrowbn.ErrNoAnswer, and also arrowbn.ErrImpossible if the cause is a given that cannot happen.
func (m *Model) Query(question Question) (*Answer, error) {
	target, given, err := m.parseQuestion(question)
	if err != nil {
		return nil, err
	}
	return m.answer(question, target, given)
}

// parseQuestion parses both halves before it binds either, so that a syntax error is always the one reported.
func (m *Model) parseQuestion(question Question) (target, given []arrowbn.Condition, err error) {
	t, targetErr := arrowbn.ParsePredicate(question.Target)
	g, givenErr := arrowbn.ParsePredicate(question.Given)
	if err := cmp.Or(targetErr, givenErr); err != nil {
		return nil, nil, err
	}
	if target, err = m.bindTarget(t); err != nil {
		return nil, nil, err
	}
	given, err = m.bindGiven(g)
	return target, given, err
}

// bindTarget binds a target that must be a condition.
func (m *Model) bindTarget(p *arrowbn.Predicate) ([]arrowbn.Condition, error) {
	if name, ok := p.Name(); ok && m.network.Index(name) >= 0 {
		return nil, fault.Input("the target %q is only a column, which has a distribution and no one probability; compare it with a value, as in %s = %s",
			name, predicate.QuoteName(name), exampleValue(m.network.Nodes()[m.network.Index(name)].Variable))
	}
	target, err := m.bind(p)
	if err == nil && len(target) == 0 {
		err = fault.Input("the target names no column; write a condition or a column's name")
	}
	return target, err
}

func exampleValue(v *arrowbn.Variable) string {
	switch categories := v.Categories(); {
	case v.Kind == arrowbn.Boolean:
		return "TRUE"
	case len(categories) > 0:
		return predicate.Shorten(predicate.Quote(categories[0]))
	case len(v.Cells) > 0:
		return literal(v, arrowbn.Value{Number: v.Cells[0].Low})
	}
	return "1"
}

// literal writes a value as it stands in a question.
func literal(v *arrowbn.Variable, value arrowbn.Value) string {
	if v.Kind == arrowbn.Number || v.Kind == arrowbn.Integer || v.Kind == arrowbn.Boolean {
		return v.Format(value)
	}
	return predicate.Shorten(predicate.Quote(v.Format(value)))
}

func (m *Model) answer(question Question, target, given []arrowbn.Condition) (*Answer, error) {
	q, err := m.inquire(target, given)
	if err != nil {
		return nil, err
	}
	network, err := q.infer()
	if err != nil {
		return nil, err
	}
	a := &Answer{Question: question}
	var found *counts
	if m.kept != nil {
		found = new(m.kept.counts(target, given))
		a.Estimate, a.TargetNulls = m.blend(network, found.hits, found.matched), &found.nulls
		q.checkAgreement(network, found)
	} else {
		a.Estimate = alone(network, q.networkRows())
	}
	a.Basis = q.basis(found)
	return a, nil
}

// infer asks the network. A target on a column of the given is intersected with it first.
func (q *inquiry) infer() (float64, error) {
	findings, implied := make([]arrowbn.Finding, len(q.target)), 0
	for i, t := range q.target {
		q.checkReach(t.Variable())
		var err error
		if findings[i], err = q.finding(t); err != nil {
			return 0, err
		}
		seen := slices.Max(findings[i].Weights) > 0
		if t.Empty() {
			q.warn("impossible_target", "no value meets "+describe(t))
		} else if err := q.checkValues(t, findings[i], seen); err != nil {
			return 0, err
		}
		j := on(q.given, t.Variable())
		if j < 0 {
			continue
		}
		g := q.given[j]
		switch both := g.And(t); {
		case g.Implies(t):
			findings[i] = q.evidence[j]
			implied++
		case both.Empty():
			clear(findings[i].Weights)
			q.warn("impossible_target", describe(g)+" rules out "+describe(t))
		case !q.seen[j]:
			return 0, fault.NoAnswer("no row meets %s, so nothing shows how often %s holds within it", describe(g), describe(t))
		default:
			if findings[i], err = q.finding(both); err != nil {
				return 0, err
			}
			for state, weight := range q.evidence[j].Weights {
				findings[i].Weights[state] = min(findings[i].Weights[state], weight)
			}
		}
	}
	p, err := q.network.Probability(findings, q.evidence)
	if implied == len(q.target) {
		p = 1
		q.warn("settled_by_given", "the given implies the target")
	}
	return min(1, max(0, p)), q.blame(err)
}

// basis adds the warnings that depend on the counts, which are nil without kept rows.
func (q *inquiry) basis(found *counts) Basis {
	b := Basis{TotalRows: q.manifest.TotalRows, RunID: q.manifest.RunID}
	if found != nil {
		b.Matched, b.KeptRows = &found.matched, q.manifest.KeptRows
	}
	q.checkSupport(found)
	q.checkDependencies(found)
	b.Warnings = q.warnings
	return b
}

// Column returns the column that a target names, if the target is that name and nothing else, and so asks
// for a distribution. An unusual name may go without its double quotes.
func (m *Model) Column(target string) (name string, ok bool) {
	p, err := arrowbn.ParsePredicate(target)
	if err == nil {
		if name, ok = p.Name(); ok {
			return name, true
		}
	}
	// A column called "x > 1" must not hide a condition on the column x.
	if m.network.Index(target) >= 0 && (err != nil || !slices.ContainsFunc(p.Columns(), func(c string) bool { return m.network.Index(c) >= 0 })) {
		return target, true
	}
	return "", false
}

// Distribution answers for each state of a column, named with or without double quotes. Its errors are Query's.
func (m *Model) Distribution(column, given string) (*Distribution, error) {
	conditions, err := m.parseGiven(given)
	if errors.Is(err, arrowbn.ErrInput) {
		return nil, err
	}
	index := m.network.Index(column)
	if index < 0 {
		if name, ok := m.Column(column); ok {
			column = name
		}
		if index = m.network.Index(column); index < 0 {
			return nil, m.noColumn(strings.TrimSpace(column))
		}
	}
	if err != nil {
		return nil, err
	}
	q, err := m.inquire(nil, conditions, index)
	if err != nil {
		return nil, err
	}
	return q.distribution(index, given)
}

func (q *inquiry) distribution(index int, given string) (*Distribution, error) {
	network, err := q.network.Distribution(index, q.evidence)
	if err != nil {
		return nil, q.blame(err)
	}
	v := q.network.Nodes()[index].Variable
	d := &Distribution{Question: Question{v.Name, given}, States: make([]StateEstimate, len(v.States))}
	var found *counts
	if q.kept != nil {
		matched, hits := q.kept.byState(index, q.given)
		found = &counts{matched: matched}
		for i, state := range v.States {
			d.States[i] = StateEstimate{state.Label, q.blend(min(1, network[i]), hits[i], matched)}
		}
	} else {
		rows := q.networkRows()
		for i, state := range v.States {
			d.States[i] = StateEstimate{state.Label, alone(min(1, network[i]), rows)}
		}
	}
	q.checkMarkers(v)
	q.checkReach(index)
	d.Basis = q.basis(found)
	return d, nil
}
