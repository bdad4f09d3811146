package infer

import (
	"cmp"
	"errors"
	"slices"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/predicate"
	"github.com/tablebayes/tablebayes/stages/infer/internal/rowset"
)

// A Distribution gives the probability of each value of the column that its Target names. Numbers with many values
// are listed by their states.
type Distribution struct {
	Question
	// Column is that column's name as the table has it.
	Column string          `json:"-"`
	States []StateEstimate `json:"distribution"`
	Basis
}

// A StateEstimate is the estimate for one value, or for the state with that label.
type StateEstimate struct {
	State string `json:"state"`
	Estimate
}

// A listing says how to list a distribution.
type listing struct {
	// byState lists the network's own states, all of them and in its order, and not values.
	byState bool
	order   string
	limit   int
}

func (m *Model) distribution(question Question, how listing) (*Distribution, error) {
	target, given, err := m.parseDistribution(question, how)
	if err != nil {
		return nil, err
	}
	groups, basis, err := m.distributions(target, given, nil, how)
	if err != nil {
		return nil, err
	}
	return &Distribution{Question: question, Column: target.field.Name, States: groups[0].Distribution, Basis: basis}, nil
}

// distributionGroups gives a column's distribution within each group.
func (m *Model) distributionGroups(question Question, keys []key) ([]Group, Basis, error) {
	target, given, err := m.parseDistribution(question, listing{})
	if err != nil {
		return nil, Basis{}, err
	}
	if slices.Contains(variablesOfKeys(keys), target.variable) {
		return nil, Basis{}, fault.Input("%q is both the target and in %s; to count its groups, ask for count(*)",
			predicate.Shorten(target.field.Name), fault.Option("by"))
	}
	return m.distributions(target, given, keys, listing{})
}

func (m *Model) parseDistribution(question Question, how listing) (key, event, error) {
	given, givenErr := m.parseGiven(question.Given)
	if errors.Is(givenErr, arrowbn.ErrInput) {
		return key{}, event{}, givenErr // a syntax error is always the one reported
	}
	target, targetErr := m.parseKey(question.Target)
	if targetErr == nil && how.byState {
		if target.variable < 0 {
			return key{}, event{}, fault.Input("only a column has states, and `%s` is none", question.Target)
		}
		target.ranges = m.network.Nodes()[target.variable].Variable
	}
	return target, given, cmp.Or(targetErr, givenErr)
}

// distributions gives the target's distribution within each group. With no keys there is one.
func (m *Model) distributions(target key, given event, keys []key, how listing) ([]Group, Basis, error) {
	all := append(slices.Clip(keys), target)
	q, err := m.inquire(event{}, given, variablesOfKeys(all)...)
	if err != nil {
		return nil, Basis{}, err
	}
	ofGroups, groupsErr := q.forecast(keys, nil)
	ofValues, valuesErr := q.forecast(all, nil)
	if err := cmp.Or(groupsErr, valuesErr); err != nil {
		return nil, Basis{}, err
	}
	var tallies []groupTally
	thin := &subDistributions{Model: m, target: target}
	if m.kept != nil {
		if thin.table, err = m.newCrosstab([]key{target}); err != nil {
			return nil, Basis{}, err
		}
		tallies, err = m.tallyClasses(given, keys, thin.table)
	} else {
		tallies, err = q.expectedGroups(keys, ofGroups)
	}
	if err != nil {
		return nil, Basis{}, err
	}
	classes := m.classesToList(target, ofValues.classes(len(keys)), tallies)
	if len(tallies)*len(classes) > 10*mostGroups {
		return nil, Basis{}, tooManyGroups()
	}
	var matched rowset.Sum
	for _, t := range tallies {
		matched.Add(t.matched)
	}
	estimate := q.estimatorOfShares()
	thin.classes = classes
	backsOff := m.kept != nil && len(given.conjuncts())+len(keys) > 1
	groups := make([]Group, len(tallies))
	for i, t := range tallies {
		chance := ofGroups.chance(t.classes)
		share := estimate(chance, 1, matched, t.matched)
		groups[i] = m.newGroup(keys, t, share.AsMeasure(new(tableRows(matched))))
		network := sharesWithin(ofValues, t.classes, chance, classes)
		list := make([]StateEstimate, len(classes))
		if backsOff && thin.isThin(t) {
			for j, e := range thin.estimates(m.withGroup(given, keys, t.classes), network, t) {
				list[j] = StateEstimate{target.label(classes[j]), e}
			}
		} else {
			for j, class := range classes {
				list[j] = StateEstimate{target.label(class), estimate(network[j], chance, t.matched, t.byClass[class])}
			}
		}
		m.sumToOne(list, classes, t)
		groups[i].Distribution = m.arrange(list, target, how)
	}
	q.checkReach(target.variables...)
	for _, variable := range target.variables {
		q.checkMarkers(m.network.Nodes()[variable].Variable)
	}
	return groups, q.groupBasis(keys, tallies), nil
}

// sharesWithin gives the network's share of each class in a group, which has that chance.
func sharesWithin(ofValues *forecast, group []arrowbn.Value, chance float64, classes []arrowbn.Value) []float64 {
	shares := make([]float64, len(classes))
	both := append(slices.Clip(group), arrowbn.Value{})
	for i, class := range classes {
		both[len(group)] = class
		shares[i] = 1 / float64(len(classes)) // for a group to which the network gives no chance
		if chance > 0 {
			shares[i] = min(1, ofValues.chance(both)/chance)
		}
	}
	return shares
}

// tallyClasses groups the kept rows that meet the given, and counts each class of the last key in each group.
func (m *Model) tallyClasses(given event, keys []key, last *crosstab) ([]groupTally, error) {
	table, err := m.newCrosstab(keys)
	if err != nil {
		return nil, err
	}
	matching, err := m.rowsOf(given)
	if err != nil {
		return nil, err
	}
	defer matching.Release()
	return table.tallies(matching, func(t *groupTally, places []uint32, sum rowset.Sum) {
		class := last.classes[0][places[0]]
		if t.byClass == nil {
			t.byClass = map[arrowbn.Value]rowset.Sum{}
		}
		t.byClass[class] = sum
		if class.Null {
			t.nulls = sum
		}
	}, last.axes...)
}

// classesToList joins the classes that the network expects with those that the rows have, in their natural order.
func (m *Model) classesToList(target key, expected []arrowbn.Value, tallies []groupTally) []arrowbn.Value {
	classes := expected
	if target.variable < 0 && len(tallies) > 0 && tallies[0].byClass != nil {
		classes = nil // an expression's imagined values need never occur
	}
	for _, t := range tallies {
		for class := range t.byClass {
			classes = append(classes, class)
		}
	}
	slices.SortFunc(classes, compareClasses)
	classes = slices.Compact(classes)
	if v := m.uncountedVariable(target); v != nil {
		slices.SortStableFunc(classes, func(a, b arrowbn.Value) int { return cmp.Compare(v.StateOf(a), v.StateOf(b)) })
	}
	return classes
}

// uncountedVariable returns the target's variable if it is one of an imported network, whose author ordered it.
func (m *Model) uncountedVariable(target key) *arrowbn.Variable {
	if target.variable < 0 || target.ranges != nil || m.manifest.TotalRows > 0 {
		return nil
	}
	return m.network.Nodes()[target.variable].Variable
}

// arrange orders and cuts a distribution. Unless an order is asked for, numbers keep their own, and categories, or
// any list that is cut short, have the likeliest first.
func (m *Model) arrange(list []StateEstimate, target key, how listing) []StateEstimate {
	order := how.order
	isCategories := target.field.Kind == arrowbn.Text && !how.byState && m.uncountedVariable(target) == nil
	if order == "" && (isCategories || how.limit > 0) {
		order = OrderDescending
	}
	switch order {
	case OrderDescending:
		slices.SortStableFunc(list, func(a, b StateEstimate) int { return cmp.Compare(b.Probability, a.Probability) })
	case OrderAscending:
		slices.SortStableFunc(list, func(a, b StateEstimate) int { return cmp.Compare(a.Probability, b.Probability) })
	}
	return firstOf(list, how.limit)
}
