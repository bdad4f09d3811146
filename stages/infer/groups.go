package infer

import (
	"cmp"
	"errors"
	"slices"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/stages/infer/internal/rowset"
)

// The orders in which groups, or a distribution's values, can be listed.
const (
	OrderDescending = "desc"  // by the best estimate, highest first
	OrderAscending  = "asc"   // by the best estimate, lowest first
	OrderNatural    = "group" // by the values that are grouped, as ORDER BY would
)

// Groups answers a question once for each group of rows.
type Groups struct {
	Question
	// By names what the rows are grouped by, in the request's order.
	By     []string `json:"by"`
	Groups []Group  `json:"groups"`
	// GroupCount is the number of groups before any limit.
	GroupCount int `json:"group_count"`
	Basis
}

// A Group is the answer for one group of rows, or for one side of a comparison.
type Group struct {
	// By maps each column or expression to the group's value: nil, a bool, a number or a string. It is empty in a
	// comparison.
	By map[string]any `json:"by"`
	// Labels words those values, in the order of Groups.By.
	Labels []string `json:"-"`
	// Values has them as the fields of GroupFields hold them.
	Values []arrowbn.Value `json:"-"`
	// Given is the condition of one side of a comparison.
	Given string `json:"given,omitempty"`
	// Measure is the aggregate or the probability. For a distribution it is the group's share of the matching rows.
	Measure
	// Probability repeats Value, and Hits is set as in an Answer, if the target is a condition.
	Probability *float64 `json:"probability,omitempty"`
	Hits        *int64   `json:"hits,omitempty"`
	// Matched and TargetNulls are the group's own. They are nil without kept rows.
	Matched     *int64 `json:"matched"`
	TargetNulls *int64 `json:"target_nulls"`
	// Distribution is set if the target is only a column's name.
	Distribution []StateEstimate `json:"distribution,omitempty"`

	classes []arrowbn.Value
}

func (m *Model) groups(r Request) (*Groups, error) {
	keys, err := m.parseKeys(r.By)
	if err != nil {
		return nil, err
	}
	result := &Groups{Question: Question{Target: r.Target, Given: r.Given}}
	for _, k := range keys {
		result.By = append(result.By, k.field.Name)
	}
	switch m.kindOfTarget(r.Target) {
	case KindValue:
		result.Groups, result.Basis, err = m.aggregateGroups(result.Question, keys)
	case KindDistribution:
		result.Groups, result.Basis, err = m.distributionGroups(result.Question, keys)
	default:
		result.Groups, result.Basis, err = m.probabilityGroups(result.Question, keys)
	}
	if err != nil {
		return nil, err
	}
	result.GroupCount = len(result.Groups)
	rankGroups(result.Groups, r.Order)
	result.Groups = firstOf(result.Groups, r.Limit)
	return result, nil
}

// GroupFields describes what a request groups by, for a caller that must declare its columns before it asks. A range
// of numbers is text. It also reports whether each group has a distribution.
func (m *Model) GroupFields(r Request) (fields []arrowbn.Field, hasDistributions bool, err error) {
	keys, err := m.parseKeys(r.By)
	for _, k := range keys {
		field := k.field
		if k.ranges != nil {
			field = arrowbn.Field{Name: k.field.Name, Kind: arrowbn.Text}
		}
		fields = append(fields, field)
	}
	return fields, m.kindOfTarget(r.Target) == KindDistribution, err
}

// rankGroups sorts groups by their best estimates. Those that have none go last, and ties go by the groups' values.
func rankGroups(groups []Group, order string) {
	slices.SortFunc(groups, func(a, b Group) int {
		byEstimate := 0
		switch {
		case order == OrderNatural || (a.Value == nil && b.Value == nil):
		case a.Value == nil:
			byEstimate = 1
		case b.Value == nil:
			byEstimate = -1
		case order == OrderAscending:
			byEstimate = cmp.Compare(*a.Value, *b.Value)
		default:
			byEstimate = cmp.Compare(*b.Value, *a.Value)
		}
		if byEstimate != 0 {
			return byEstimate
		}
		return slices.CompareFunc(a.classes, b.classes, compareClasses)
	})
}

// firstOf cuts a list at a limit, unless that is zero.
func firstOf[T any](list []T, limit int) []T {
	if limit > 0 && limit < len(list) {
		return list[:limit]
	}
	return list
}

func (m *Model) newGroup(keys []key, t groupTally, measure Measure) Group {
	g := Group{By: make(map[string]any, len(keys)), Labels: make([]string, len(keys)), Measure: measure}
	g.classes = t.classes
	for i, k := range keys {
		g.By[k.field.Name], g.Labels[i] = k.inJSON(t.classes[i]), k.label(t.classes[i])
		value := t.classes[i]
		if value == unlisted || (k.ranges != nil && !value.Null) {
			value = arrowbn.Value{Text: g.Labels[i]}
		}
		g.Values = append(g.Values, value)
	}
	if m.kept != nil {
		g.Matched, g.TargetNulls = new(tableRows(t.matched)), new(tableRows(t.nulls))
	}
	return g
}

// groupBasis is the basis of all the groups together.
func (q *inquiry) groupBasis(keys []key, tallies []groupTally) Basis {
	for _, variable := range variablesOfKeys(keys) {
		q.checkMarkers(q.network.Nodes()[variable].Variable)
	}
	if q.kept == nil {
		return q.basis(nil)
	}
	var matched, hits rowset.Sum
	for _, t := range tallies {
		matched.Add(t.matched)
		hits.Add(t.hits)
	}
	if matched.Rows > 0 {
		return q.basis(new(countsOf(matched, hits)))
	}
	b := q.basis(&counts{})
	if len(keys) > 0 {
		b.Warnings = withoutNetwork(b.Warnings, false, q.keepsAll())
	}
	return b
}

// probabilityGroups gives the probability of a condition in each group.
//
// The network's part is Bayes's rule: P(target | group) = P(target) · P(group | target) / P(group), all given the
// given. That takes three inferences, however many groups there are.
func (m *Model) probabilityGroups(question Question, keys []key) ([]Group, Basis, error) {
	target, given, err := m.parseQuestion(question)
	if err != nil {
		return nil, Basis{}, err
	}
	q, err := m.inquire(target, given, variablesOfKeys(keys)...)
	if err != nil {
		return nil, Basis{}, err
	}
	overall, err := q.infer()
	if err != nil {
		return nil, Basis{}, err
	}
	all, allErr := q.forecast(keys, nil)
	hitting, hittingErr := m.forecastGiven(given.and(target), keys)
	if err := cmp.Or(allErr, hittingErr); err != nil {
		return nil, Basis{}, err
	}
	var tallies []groupTally
	if m.kept != nil {
		tallies, err = m.tallyHits(question.Target, target, given, keys)
	} else {
		tallies, err = q.expectedGroups(keys, all)
	}
	if err != nil {
		return nil, Basis{}, err
	}
	estimate := q.estimatorOfShares()
	thin := &subQuestions{Model: m, target: target}
	backsOff := m.kept != nil && len(given.conjuncts())+len(keys) > 1
	groups := make([]Group, len(tallies))
	for i, t := range tallies {
		network, chance := overall, all.chance(t.classes)
		if chance > 0 && hitting != nil {
			network = min(1, overall*hitting.chance(t.classes)/chance)
		}
		groups[i] = m.newGroup(keys, t, Measure{})
		found := countsOf(t.matched, t.hits)
		if backsOff && found.sampleRows < plentyOfRows {
			groups[i].setProbability(thin.estimate(m.withGroup(given, keys, t.classes), network, found))
		} else {
			groups[i].setProbability(estimate(network, chance, t.matched, t.hits))
		}
	}
	return groups, q.groupBasis(keys, tallies), nil
}

func (g *Group) setProbability(e Estimate) {
	g.Measure = e.AsMeasure(g.Matched)
	g.Probability, g.Hits = g.Value, e.Hits
}

// forecastGiven asks the network about groups, given an event. It returns nil if the event cannot happen.
func (m *Model) forecastGiven(given event, keys []key) (*forecast, error) {
	q, err := m.inquire(event{}, given, variablesOfKeys(keys)...)
	var f *forecast
	if err == nil {
		f, err = q.forecast(keys, nil)
	}
	if errors.Is(err, arrowbn.ErrImpossible) {
		return nil, nil
	}
	return f, err
}

// estimatorOfShares returns the estimate of a probability within a group, which has some chance given the given.
// It blends as a plain answer does. Without kept rows, the interval follows the rows that the group should have.
func (q *inquiry) estimatorOfShares() func(network, chance float64, matched, hits rowset.Sum) Estimate {
	if q.kept != nil {
		return func(network, _ float64, matched, hits rowset.Sum) Estimate {
			return q.blend(network, countsOf(matched, hits))
		}
	}
	size := q.networkRows()
	rows, _ := q.expectedRows() // a failure leaves none, which gives the widest interval
	return func(network, chance float64, _, _ rowset.Sum) Estimate {
		return alone(network, min(size, chance*rows+combined(q.networkWeight(), unconfirmedRows)))
	}
}

// tallyHits groups the kept rows that meet the given, and counts in each group those that meet the target.
func (m *Model) tallyHits(targetText string, target, given event, keys []key) ([]groupTally, error) {
	// The line break ends any comment in the target.
	unknown, err := m.parseEvent("(" + targetText + "\n) IS NULL")
	if err != nil {
		return nil, err
	}
	table, err := m.newCrosstab(keys)
	if err := cmp.Or(err, m.kept.read(target), m.kept.read(unknown)); err != nil {
		return nil, err
	}
	matching, err := m.rowsOf(given)
	if err != nil {
		return nil, err
	}
	defer matching.Release()
	tallies, err := table.tallies(matching, nil)
	if err != nil {
		return nil, err
	}
	hitting, nulls := m.kept.narrow(matching.Subset(), target), m.kept.narrow(matching.Subset(), unknown)
	defer hitting.Release()
	defer nulls.Release()
	table.visit(hitting, tallies, func(t *groupTally, sum rowset.Sum) { t.hits = sum })
	table.visit(nulls, tallies, func(t *groupTally, sum rowset.Sum) { t.nulls = sum })
	return tallies, nil
}

// checkListing refuses an order or a limit that is not one.
func checkListing(r Request) error {
	if !slices.Contains([]string{"", OrderDescending, OrderAscending, OrderNatural}, r.Order) {
		return fault.Input("%s is %q, but must be %s, %s or %s",
			fault.Option("order"), r.Order, OrderDescending, OrderAscending, OrderNatural)
	}
	if r.Limit < 0 {
		return fault.Input("%s is %d, but must be above 0, or 0 for no limit", fault.Option("limit"), r.Limit)
	}
	return nil
}
