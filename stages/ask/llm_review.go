package ask

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/predicate"
	"github.com/tablebayes/tablebayes/stages/infer"
)

// A review checks an LLM's reading against the question's linked phrases, in both directions: each phrase that
// states a condition must be in the reading, and each column of the reading must come from some words.
//
// The links are fallible, and miss what only an LLM can read. So the LLM may quote words as its ground for a
// column. The quote counts if the question has those words and nothing else in the reading accounts for them, and
// it is then shown to the user as an assumption.
type review struct {
	*evidence
	reading *usage
	// quotes holds the quotes that count.
	quotes map[*arrowbn.Variable]string

	faults, assumptions, passedOver []string
}

func (e *evidence) review(request infer.Request, inferred []inference) *review {
	r := &review{evidence: e, reading: e.usageOf(request), quotes: map[*arrowbn.Variable]string{}}
	var quoted []string
	for _, claim := range inferred {
		for _, v := range e.variablesIn(claim.Column) {
			if r.reading.has(v) && r.isGround(claim.Words, v) {
				r.quotes[v] = claim.Words
				quoted = append(quoted, wordsOf(claim.Words)...)
				r.assumptions = append(r.assumptions, fmt.Sprintf("the LLM took %q to be about %s", claim.Words, nameOf(v)))
			}
		}
	}
	for _, l := range e.links {
		r.checkKept(l)
	}
	for _, v := range r.reading.all {
		r.checkGrounded(v)
	}
	for _, w := range e.free {
		if !slices.Contains(quoted, w) {
			r.passedOver = append(r.passedOver, w)
		}
	}
	return r
}

func nameOf(v *arrowbn.Variable) string { return predicate.QuoteName(v.Name) }

func (r *review) fault(format string, args ...any) {
	r.faults = append(r.faults, fmt.Sprintf(format, args...))
}

// isGround reports whether quoted words can be the ground for a column. They must hold a word that nothing
// explains, or a phrase that is loosely linked to other columns, which the reading does not use.
func (r *review) isGround(words string, v *arrowbn.Variable) bool {
	if !hasPhrase(r.question, words) {
		return false
	}
	if countIn(wordsOf(words), r.free) > 0 {
		return true
	}
	return !r.isLinked(v) && slices.ContainsFunc(r.links, func(l link) bool { return r.rereads(words, l) })
}

// rereads reports whether quoted words may give a linked phrase another meaning. A column's whole name has no other.
func (r *review) rereads(words string, l link) bool {
	spellsOut := func(v *arrowbn.Variable) bool {
		return hasPhrase(l.Phrase, v.Name) || hasPhrase(l.Phrase, v.Description)
	}
	overlaps := hasPhrase(words, l.Phrase) || (hasPhrase(l.Phrase, words) && r.shared(words) > 0)
	return overlaps && !slices.ContainsFunc(l.variables, r.reading.has) && !slices.ContainsFunc(l.variables, spellsOut)
}

// isLinked reports whether a phrase is about a column, or about one that it stands in for.
func (r *review) isLinked(v *arrowbn.Variable) bool {
	return slices.ContainsFunc(r.links, func(l link) bool { return r.serves(v, l) })
}

// serves reports whether a column of the reading can express a phrase. A date can stand in for its weekday, and a
// clock time for its hour.
func (r *review) serves(v *arrowbn.Variable, l link) bool {
	if slices.Contains(l.variables, v) {
		return true
	}
	return slices.ContainsFunc(l.variables, func(linked *arrowbn.Variable) bool {
		if cmp.Or(v.Source, v.Name) == cmp.Or(linked.Source, linked.Name) {
			return true
		}
		related := slices.Contains(v.FunctionOf, linked.Name) || slices.Contains(linked.FunctionOf, v.Name)
		return related && !r.reading.has(linked)
	})
}

// checkKept notes a phrase that the reading drops or changes.
func (r *review) checkKept(l link) {
	if !r.matters(l) {
		return
	}
	meaning := cmp.Or(l.Condition, strings.Join(l.Values, " or "), "about "+nameOf(l.variables[0]))
	serving := slices.DeleteFunc(slices.Clone(r.reading.all), func(v *arrowbn.Variable) bool { return !r.serves(v, l) })
	if len(serving) == 0 {
		for v, words := range r.quotes {
			if !r.isLinked(v) && r.rereads(words, l) {
				return
			}
		}
		r.fault("it leaves out %q, which seems to be %s", l.Phrase, meaning)
		return
	}
	if len(serving) == 1 && !r.keepsValues(serving[0], l) {
		r.fault("it does not test %q, which seems to be %s", l.Phrase, meaning)
	}
}

// matters reports whether a reading must use a link. A mere mention, such as "day" in "on a given day", need not be
// used, unless the built-in translator uses it or it follows a word that groups.
func (r *review) matters(l link) bool {
	if r.builtIn != nil {
		return slices.ContainsFunc(l.variables, r.builtIn.has)
	}
	groups := func(lead string) bool { return hasPhrase(r.question, lead+" "+l.Phrase) }
	return l.statesCondition() || slices.ContainsFunc([]string{"by", "each", "which"}, groups)
}

// keepsValues reports whether the reading tests a column for one of the things that a phrase may mean.
func (r *review) keepsValues(v *arrowbn.Variable, l link) bool {
	var meanings []arrowbn.Condition
	for _, sql := range append([]string{l.Condition}, l.Values...) {
		if c, ok := r.condition(sql); ok && r.table.Variables[c.Variable()] == v {
			meanings = append(meanings, c)
		}
	}
	if len(meanings) == 0 || r.quotes[v] != "" || r.agreesWithBuiltIn(v) || r.testsNamesake(v, l) {
		return true
	}
	// In "how late on average", "late" is what is measured, and no condition.
	isMeasure := slices.Contains(r.reading.measured, v) && !strings.ContainsAny(l.Phrase, "0123456789")
	if isMeasure || slices.Contains(r.reading.opaque, v) || slices.Contains(r.reading.adjusted, v) {
		return true
	}
	return slices.ContainsFunc(meanings, func(stated arrowbn.Condition) bool { return r.tellsApart(v, stated) })
}

// agreesWithBuiltIn reports whether both readings test a column, and for the same values.
func (r *review) agreesWithBuiltIn(v *arrowbn.Variable) bool {
	if r.builtIn == nil || len(r.builtIn.tests[v]) == 0 {
		return false
	}
	return !slices.ContainsFunc(valuesOf(v), func(value arrowbn.Value) bool {
		return outcomesOf(r.builtIn.tests[v], value) != outcomesOf(r.reading.tests[v], value)
	})
}

// testsNamesake reports whether a phrase is only a part of a category's name, and the reading tests one category
// that it fits too, in full or clipped. So "senior" may be linked to 'Senior Clerk' and be read as 'Sen. Manager'.
func (r *review) testsNamesake(v *arrowbn.Variable, l link) bool {
	const shortestClipping = 3
	if v.Kind != arrowbn.Text {
		return false
	}
	phrase := " " + strings.Join(wordsOf(l.Phrase), " ")
	fits := func(w string) bool { return len(w) >= shortestClipping && strings.Contains(phrase, " "+w) }
	var tested []string
	for _, category := range v.Categories() {
		if hasPhrase(l.Phrase, category) {
			return false
		}
		if strings.Contains(outcomesOf(r.reading.tests[v], arrowbn.Value{Text: category}), "1") {
			tested = append(tested, category)
		}
	}
	return len(tested) == 1 && slices.ContainsFunc(wordsOf(tested[0]), fits)
}

// tellsApart reports whether the reading's tests of a column tell the stated values from those that no phrase names.
// That holds however the tests are written, and whether or not they are negated.
func (r *review) tellsApart(v *arrowbn.Variable, stated arrowbn.Condition) bool {
	var named []arrowbn.Condition
	for _, other := range r.links {
		for _, sql := range append([]string{other.Condition}, other.Values...) {
			if c, ok := r.condition(sql); ok && c.Variable() == stated.Variable() {
				named = append(named, c)
			}
		}
	}
	inside, outside := map[string]bool{}, map[string]bool{}
	for _, value := range valuesOf(v) {
		outcomes := outcomesOf(r.reading.tests[v], value)
		if stated.Holds(value) {
			inside[outcomes] = true
		} else if !strings.Contains(outcomesOf(named, value), "1") {
			outside[outcomes] = true
		}
		if inside[outcomes] && outside[outcomes] {
			return false
		}
	}
	return true
}

// outcomesOf writes a 1 for each test that a value meets, and a 0 for each other.
func outcomesOf(tests []arrowbn.Condition, value arrowbn.Value) string {
	outcomes := []byte(strings.Repeat("0", len(tests)))
	for i, test := range tests {
		if test.Holds(value) {
			outcomes[i] = '1'
		}
	}
	return string(outcomes)
}

// valuesOf lists the values that the model knows a column to have, but for NULL.
func valuesOf(v *arrowbn.Variable) (values []arrowbn.Value) {
	if v.Kind == arrowbn.Text {
		for _, category := range v.Categories() {
			values = append(values, arrowbn.Value{Text: category})
		}
		return values
	}
	for _, cell := range v.Cells {
		values = append(values, arrowbn.Value{Number: cell.Low})
		if cell.High != cell.Low {
			values = append(values, arrowbn.Value{Number: cell.High})
		}
	}
	return values
}

// checkGrounded notes a column, or a test of one, that no words ask for.
func (r *review) checkGrounded(v *arrowbn.Variable) {
	if r.quotes[v] != "" {
		return
	}
	isSpelledOut := hasPhrase(r.question, v.Name) && r.shared(v.Name) > 0
	if !r.isLinked(v) && !isSpelledOut && (r.builtIn == nil || !r.builtIn.has(v)) {
		r.fault("no words of the question ask for %s", nameOf(v))
		return
	}

	// Links know nothing of "not", and a mention allows any test. A whole built-in reading knows more.
	tests := r.reading.tests[v]
	if r.builtIn == nil || len(tests) == 0 || r.builtIn.compares || r.reading.compares {
		return
	}
	own := predicate.Fold(tests, arrowbn.Condition.And)
	if expected := r.builtIn.tests[v]; len(expected) > 0 {
		wanted := predicate.Fold(expected, arrowbn.Condition.And)
		if !wanted.Empty() && !own.Empty() && wanted.And(own).Empty() {
			r.fault("it has %s where the question seems to say %s", own, wanted)
		}
		return
	}
	narrows := slices.ContainsFunc(valuesOf(v), func(value arrowbn.Value) bool { return !own.Holds(value) })
	isStated := slices.ContainsFunc(r.links, func(l link) bool { return l.statesCondition() && r.serves(v, l) })
	if narrows && !isStated && r.builtIn.has(v) {
		r.fault("no words of the question ask for %s", own)
	}
}
