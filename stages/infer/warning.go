package infer

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/lookup"
	"github.com/tablebayes/tablebayes/internal/predicate"
	"github.com/tablebayes/tablebayes/internal/suggest"
)

// A Warning is a reason to read an answer with care. Code is stable, and Message is for people.
type Warning struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

func (q *inquiry) warn(code, message string) {
	if w := (Warning{code, message}); !slices.Contains(q.warnings, w) {
		q.warnings = append(q.warnings, w)
	}
}

func (q *inquiry) anyUnseen() bool { return slices.Contains(q.seen, false) }

// few joins the first items of a list for a message.
func few(items []string) string {
	const most = 4
	if len(items) <= most {
		return strings.Join(items, ", ")
	}
	return strings.Join(items[:most], ", ") + " and " + strconv.Itoa(len(items)-most) + " more"
}

// labels lists the states whose weights pass a test.
func labels(v *arrowbn.Variable, f arrowbn.Finding, test func(weight float64) bool) []string {
	var found []string
	for i, weight := range f.Weights {
		if test(weight) {
			found = append(found, `"`+predicate.Shorten(v.States[i].Label)+`"`)
		}
	}
	return found
}

// checkValues warns where the network cannot take a condition as it was written.
func (q *inquiry) checkValues(c arrowbn.Condition, f arrowbn.Finding, seen bool) error {
	v := q.variable(c)
	var unseen []string
	for _, value := range c.Values() {
		if (v.Kind == arrowbn.Number || v.Kind == arrowbn.Integer) && math.Abs(value.Number) >= 1<<53 && v.SQLType != "DOUBLE" && v.SQLType != "FLOAT" {
			q.warn("rounded_value", describe(c)+" is compared to 15 digits only, so it may match neighbouring values too")
		}
		if q.occurs(c.Variable(), value) {
			continue
		}
		if v.Kind == arrowbn.Text && q.keepsAll() {
			return fault.NoAnswer("column %q has no category %q%s", v.Name, predicate.Shorten(value.Text),
				suggest.Hint(value.Text, q.kept.columns[c.Variable()].values.Texts))
		}
		unseen = append(unseen, lookup.Literal(v, value))
	}
	switch {
	case !seen:
		message := "no row meets " + describe(c)
		if states := labels(v, f, func(w float64) bool { return w > 0 }); states != nil {
			message += "; the network answers for the state that would hold it, " + few(states)
		}
		q.warn("unseen_value", message)
	case unseen != nil && v.Kind == arrowbn.Text:
		q.warn("unseen_value", fmt.Sprintf("%q may never be %s: the model lists only its commoner categories", v.Name, few(unseen)))
	case unseen != nil:
		q.warn("unseen_value", fmt.Sprintf("%q is never %s in the table", v.Name, few(unseen)))
	}
	if v.Kind == arrowbn.Text {
		if states := labels(v, f, func(w float64) bool { return 0 < w && w < 1 }); states != nil {
			q.warn("merged_category", "the network does not tell "+describe(c)+" from the other categories in "+few(states))
		}
	}
	q.checkOrder(c, f)
	q.warnOfMarkers(v)
	for _, doubt := range v.Doubts {
		null := arrowbn.Value{Null: true}
		testsNull := c.Holds(null) || c.Not().Holds(null)
		if testsNull || c.Reaches(doubt.Low, doubt.High) {
			q.warnOfDoubt(v, doubt)
		}
	}
	return nil
}

// checkClauses checks the values in each part of a clause that is on one column, and the columns' markers.
func (q *inquiry) checkClauses() error {
	for _, clause := range slices.Concat(q.targetClauses, q.givenClauses) {
		for _, c := range clause.Conditions {
			f, err := q.finding(c)
			if err != nil {
				return err
			}
			if err := q.checkValues(c, f, slices.Max(f.Weights) > 0); err != nil {
				return err
			}
		}
		for _, variable := range clause.Variables {
			q.checkMarkers(q.network.Nodes()[variable].Variable)
		}
	}
	return nil
}

// occurs reports whether a value is in the table, as far as the cells and the kept rows tell.
func (q *inquiry) occurs(variable int, value arrowbn.Value) bool {
	v := q.network.Nodes()[variable].Variable
	if q.kept != nil {
		if found := q.kept.has(variable, value); found || q.keepsAll() {
			return found
		}
	}
	if v.CellOf(value) >= 0 {
		return true
	}
	if v.Kind != arrowbn.Text {
		return len(v.Cells) == 0
	}
	return slices.ContainsFunc(v.States, func(s arrowbn.State) bool { return slices.Contains(s.Members, value.Text) })
}

// checkMarkers warns of how a column was read, where an answer rests on all its values.
func (q *inquiry) checkMarkers(v *arrowbn.Variable) {
	q.warnOfMarkers(v)
	for _, doubt := range v.Doubts {
		q.warnOfDoubt(v, doubt)
	}
}

func (q *inquiry) warnOfDoubt(v *arrowbn.Variable, doubt arrowbn.Doubt) {
	q.warn("doubtful_value", strconv.Quote(v.Name)+" "+doubt.Hint)
}

func (q *inquiry) warnOfMarkers(v *arrowbn.Variable) {
	if len(v.Markers) == 0 {
		return
	}
	var markers []string
	for _, marker := range slices.Sorted(maps.Keys(v.Markers)) {
		markers = append(markers, fmt.Sprintf("%s (%d)", predicate.Quote(marker), v.Markers[marker]))
	}
	q.warn("markers_as_null", fmt.Sprintf("in %q, these were read as NULL, and meet no comparison: %s", v.Name, few(markers)))
}

// checkAgreement warns where the rows reject the network, and yet are too few to outweigh it.
func (q *inquiry) checkAgreement(network float64, found *counts) {
	const standardErrors, worthSaying = 3, 0.05
	weight := q.networkWeight()
	hits, rows := found.sampleHits, found.sampleRows
	bias := excess(network, hits, rows, standardErrors) * weight / (rows + weight)
	if bias <= worthSaying {
		return
	}
	counted := "%d of the %d matching rows"
	if q.isSurvey() {
		counted = "by weight, %d of the matching rows' %d"
	}
	q.warn("network_disagrees", fmt.Sprintf(counted+" meet the target, which the network's %.3g does not explain",
		found.hits, found.matched, network))
}

// checkSupport warns where the answer leans on the network, and the network has little to go by.
func (q *inquiry) checkSupport(found *counts) {
	switch {
	case q.forced != nil:
		q.warn("intervention", "this takes the arrows that you gave as causes; counts do not apply")
	case found != nil && found.matched == 0 && q.keepsAll():
		q.warn("no_matching_rows", "no row meets the given, so the answer is the network's alone")
	case found != nil && found.matched == 0:
		q.warn("no_matching_rows", "no kept row meets the given, though others may, so the answer is the network's alone")
	}
	if found != nil && found.sampleRows >= q.networkWeight() {
		return
	}
	for i, c := range q.given {
		sliver := 0.05
		if c.Computed() {
			sliver = 0.5 // such as minute(t) < 10, which takes a little of every state
		}
		if v := q.variable(c); v.Kind != arrowbn.Text && slices.Max(q.evidence[i].Weights) < sliver {
			q.warn("coarse_state", "the network does not tell "+describe(c)+" from the rest of "+
				few(labels(v, q.evidence[i], func(w float64) bool { return w > 0 })))
		}
	}
}

// settles reports whether the column of y is a function of the column of x.
func (q *inquiry) settles(x, y arrowbn.Condition) bool {
	source, v := q.variable(x).Name, q.variable(y)
	return slices.Contains(v.FunctionOf, source) || v.Derivation != "" && v.Source == source
}

// checkDependencies looks at each pair of conditions where one column is a function of the other. The
// network only has their states, and smoothed tables, so it gives some chance to pairs that never occur.
func (q *inquiry) checkDependencies(found *counts) {
	if q.forced != nil {
		return
	}
	for i, g := range q.given[:q.stated] {
		for _, other := range q.given[:i] {
			if found == nil || found.matched == 0 {
				q.checkPair(g, other)
				q.checkPair(other, g)
			}
		}
		for _, t := range q.target {
			if found == nil || found.hits == 0 {
				q.checkPair(g, t)
				q.checkPair(t, g)
			}
			if found != nil && found.hits == found.matched && q.settles(g, t) {
				q.checkImplied(g, t)
			}
		}
	}
	for i, t := range q.target {
		for _, other := range q.target[:i] {
			if found == nil || found.hits == 0 {
				q.checkPair(t, other)
				q.checkPair(other, t)
			}
		}
	}
}

func (q *inquiry) dependency(x, y arrowbn.Condition) string {
	return strconv.Quote(q.variable(y).Name) + " is a function of " + strconv.Quote(q.variable(x).Name)
}

func (q *inquiry) checkPair(x, y arrowbn.Condition) {
	switch {
	case !q.settles(x, y) || q.settles(y, x) && x.Variable() > y.Variable(): // one warning for a one-to-one pair
	case q.kept == nil && q.neverTogether(x, y), q.kept != nil && q.kept.count(x, y) == 0 && q.kept.count(x) > 0:
		message := q.dependency(x, y) + ", and " + describe(x) + " is never seen with " + describe(y)
		if on(q.given[q.stated:], y.Variable()) < 0 {
			message += "; the network does not rule that out"
		}
		q.warn("violates_dependency", message)
	case q.kept == nil:
		q.warn("unchecked_dependency", q.dependency(x, y)+", which the network follows only roughly; there are no kept rows to check it with")
	}
}

func (q *inquiry) checkImplied(g, t arrowbn.Condition) {
	if rows := q.kept.count(g); rows > 0 && rows == q.kept.count(g, t) {
		q.warn("settled_by_given", q.dependency(g, t)+", and "+describe(g)+" is always seen with "+describe(t))
	}
}

// neverTogether reports whether the counts of some family that has both variables show no row in their states.
func (q *inquiry) neverTogether(x, y arrowbn.Condition) bool {
	nodes := q.network.Nodes()
	for child, node := range nodes {
		family := append(slices.Clone(node.Parents), child)
		if node.Counts == nil || !slices.Contains(family, x.Variable()) || !slices.Contains(family, y.Variable()) {
			continue
		}
		meets := func(c arrowbn.Condition) func(cell int) bool {
			stride := 1
			for _, later := range family[slices.Index(family, c.Variable())+1:] {
				stride *= len(nodes[later].Variable.States)
			}
			evidence, _ := c.Evidence()
			return func(cell int) bool { return evidence.Weights[cell/stride%len(evidence.Weights)] > 0 }
		}
		meetsX, meetsY := meets(x), meets(y)
		for cell, count := range node.Counts {
			if count > 0 && meetsX(cell) && meetsY(cell) {
				return false
			}
		}
		return true
	}
	return false
}
