package ask

import (
	_ "embed" // for the plain words
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/lookup"
	"github.com/tablebayes/tablebayes/internal/predicate"
	"github.com/tablebayes/tablebayes/stages/ask/internal/english"
	"github.com/tablebayes/tablebayes/stages/infer"
)

// plainText lists words that shape a question, and cannot state a condition by themselves.
//
//go:embed llm_plain_words.txt
var plainText string

var (
	plainWords = strings.Fields(plainText)
	word       = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`[\pL\pM]+|\pN+`)
	})
)

func wordsOf(text string) []string { return word().FindAllString(strings.ToLower(text), -1) }

// hasPhrase reports whether a text has a phrase's words, in a row.
func hasPhrase(text, phrase string) bool {
	spaced := func(s string) string { return " " + strings.Join(wordsOf(s), " ") + " " }
	return len(wordsOf(phrase)) > 0 && strings.Contains(spaced(text), spaced(phrase))
}

// evidence is what can be told of a question with no LLM. It chooses what the prompt holds, and checks the reply.
type evidence struct {
	table    english.Table
	columns  lookup.Columns
	question string
	links    []link
	// content lists the question's words that may state something, and free those of them that nothing explains.
	content, free []string
	// builtIn is what the built-in translator's reading uses. It is nil if that cannot read the question.
	builtIn *usage
}

// A link is a linked phrase, with the columns that it may be about.
type link struct {
	english.Link
	variables []*arrowbn.Variable
}

func (l link) statesCondition() bool { return l.Condition != "" || len(l.Values) > 0 }

func (a *Asker) gather(question string) *evidence {
	e := &evidence{table: a.table, question: question}
	e.columns = lookup.Columns{Network: a.model.Network(), Treatments: a.model.Manifest().Columns}
	var linkedWords []string
	for _, found := range a.reader().Links(question) {
		names := found.Columns
		if term, err := arrowbn.ParsePredicate(found.Condition); err == nil && len(names) == 0 {
			names = term.Columns()
		}
		if variables := e.variables(names...); len(variables) > 0 {
			if len(variables) > 1 && found.Condition == "" && len(found.Values) == 0 {
				found.Values = categoriesCalled(found.Phrase, variables)
			}
			e.links = append(e.links, link{found, variables})
			linkedWords = append(linkedWords, wordsOf(found.Phrase)...)
		}
	}
	subject := wordsOf(a.table.Subject)
	for _, w := range wordsOf(question) {
		isSubject := slices.Contains(subject, w) || slices.Contains(subject, strings.TrimSuffix(w, "s"))
		if isSubject || slices.Contains(plainWords, w) || slices.Contains(e.content, w) {
			continue
		}
		e.content = append(e.content, w)
		if !slices.Contains(linkedWords, w) {
			e.free = append(e.free, w)
		}
	}
	if reading, err := a.reader().Read(question); err == nil {
		e.builtIn = e.usageOf(reading.Request)
		e.free = wordsOf(strings.Join(reading.PassedOver, " "))
	}
	return e
}

// categoriesCalled lists, as SQL, the categories that a phrase is the whole name of.
func categoriesCalled(phrase string, variables []*arrowbn.Variable) (conditions []string) {
	for _, v := range variables {
		for _, category := range v.Categories() {
			if strings.EqualFold(phrase, category) {
				conditions = append(conditions, nameOf(v)+" = "+predicate.Quote(category))
			}
		}
	}
	return conditions
}

// shared counts the question's content words that a text has too.
func (e *evidence) shared(text string) int { return countIn(wordsOf(text), e.content) }

// countIn counts the wanted words that are among the others.
func countIn(words, wanted []string) (count int) {
	for _, w := range wanted {
		if slices.Contains(words, w) {
			count++
		}
	}
	return count
}

// variables looks up columns, and leaves out those that the model lacks.
func (e *evidence) variables(names ...string) (found []*arrowbn.Variable) {
	for _, name := range names {
		if i := e.columns.Network.Index(name); i >= 0 {
			found = append(found, e.table.Variables[i])
		}
	}
	return found
}

// variablesIn lists the columns of a bare name, an expression, a list of them, or an aggregate.
func (e *evidence) variablesIn(text string) []*arrowbn.Variable {
	if name, ok := e.columns.Name(strings.TrimSpace(text)); ok {
		return e.variables(name)
	}
	var names []string
	for _, token := range sqlToken().FindAllString(text, -1) {
		if name, ok := e.columns.Name(token); ok && !strings.HasSuffix(token, "(") {
			names = append(names, name)
		}
	}
	return e.variables(names...)
}

// sqlToken matches a string, a quoted name, or a bare name with the bracket that makes it a function's.
var sqlToken = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`'(?:[^']|'')*'|"(?:[^"]|"")*"|[\pL_][\pL\pM\pN_.]*(?:\s*\()?`)
})

// condition binds SQL that tests one column.
func (e *evidence) condition(sql string) (arrowbn.Condition, bool) {
	parsed, err := arrowbn.ParsePredicate(sql)
	if err != nil {
		return arrowbn.Condition{}, false
	}
	conditions, err := e.columns.Bind(parsed)
	if err != nil || len(conditions) != 1 {
		return arrowbn.Condition{}, false
	}
	return conditions[0], true
}

// A usage tells what a reading does with each column.
type usage struct {
	// all lists the columns that it names anywhere.
	all []*arrowbn.Variable
	// tests holds its conditions on single columns.
	tests map[*arrowbn.Variable][]arrowbn.Condition
	// opaque lists the columns that it groups by, or tests together with others.
	opaque []*arrowbn.Variable
	// measured lists those whose aggregate or distribution it asks for, and adjusted those that it controls for.
	measured, adjusted []*arrowbn.Variable
	compares           bool
}

func (u *usage) has(v *arrowbn.Variable) bool { return slices.Contains(u.all, v) }

func (e *evidence) usageOf(r infer.Request) *usage {
	u := &usage{tests: map[*arrowbn.Variable][]arrowbn.Condition{}, compares: r.Versus != ""}
	conditions := append([]string{r.Given, r.Versus}, r.Do...)
	_, isColumn := e.columns.Name(r.Target)
	if isColumn || aggregateCall.MatchString(r.Target) {
		u.measured = e.variablesIn(r.Target)
	} else {
		conditions = append(conditions, r.Target)
	}
	for _, sql := range conditions {
		conjuncts, err := predicate.Parse(sql)
		if err != nil { // a setting needs no quotes
			name, _, _ := strings.Cut(sql, "=")
			u.opaque = append(u.opaque, e.variablesIn(name)...)
		}
		for _, conjunct := range conjuncts {
			if test, ok := e.condition(conjunct.Text); ok {
				v := e.table.Variables[test.Variable()]
				u.tests[v] = append(u.tests[v], test)
			} else {
				u.opaque = append(u.opaque, e.variablesIn(conjunct.Text)...)
			}
		}
	}
	for _, item := range slices.Concat(r.By, r.Columns, r.Exclude) {
		u.opaque = append(u.opaque, e.variablesIn(item)...)
	}
	for _, item := range r.Adjust {
		u.adjusted = append(u.adjusted, e.variablesIn(item)...)
	}
	untested := slices.Concat(u.opaque, u.measured, u.adjusted)
	for _, v := range e.table.Variables {
		if len(u.tests[v]) > 0 || slices.Contains(untested, v) {
			u.all = append(u.all, v)
		}
	}
	return u
}

var aggregateCall = regexp.MustCompile(`(?i)^\s*(?:count|sum|avg|mean|median|quantile_cont|min|max)\s*\(`)
