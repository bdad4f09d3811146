// Package lookup finds a model's variables by the names that people write, and says why one is missing.
// Questions, row scores, exports and inspection all go through it, so they accept and refuse the same names.
package lookup

import (
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/internal/fault"
)

// Columns is a table's columns as a model knows them: its network, and its manifest's Columns.
type Columns struct {
	Network    *arrowbn.Network
	Treatments []artifacts.Treatment
}

// Name returns the column that text names, if it is a name and nothing else. An unusual name may go without its
// double quotes. The model need not have the column.
func (c Columns) Name(text string) (name string, ok bool) {
	parsed, err := arrowbn.ParsePredicate(text)
	if err != nil {
		return text, c.has(text)
	}
	if name, ok := parsed.Name(); ok {
		return name, true
	}
	// A column called "x > 1" must not hide a condition on the column x.
	return text, c.has(text) && !slices.ContainsFunc(parsed.Columns(), c.has)
}

func (c Columns) has(name string) bool { return c.Network.Index(name) >= 0 }

// Find returns the index of a variable, named with or without double quotes.
func (c Columns) Find(name string) (int, error) {
	if !c.has(name) {
		name, _ = c.Name(name)
	}
	index := c.Network.Index(name)
	if index < 0 {
		return -1, c.Missing(strings.TrimSpace(name))
	}
	return index, nil
}

// Missing says why the network has no variable of that name. The error matches arrowbn.ErrNoAnswer.
func (c Columns) Missing(name string) error {
	var names []string
	for _, treatment := range c.Treatments {
		if treatment.Action != "skipped" {
			continue
		}
		if strings.EqualFold(treatment.Column, name) {
			return Skipped(treatment)
		}
		names = append(names, treatment.Column)
	}
	return c.Network.NoColumn(name, names...)
}

// Skipped refuses a column that the build left out, with the way out that suits the reason.
func Skipped(t artifacts.Treatment) error {
	refuse := func(advice string, options ...any) error {
		return fault.NoAnswer("column %q was skipped (%s); "+advice, append([]any{t.Column, t.Reason}, options...)...)
	}
	switch {
	case t.BuildOnly:
		return refuse("if it varies now, build again to model it")
	case t.Unvarying():
		return refuse("it is the same in every row, so leave it out of the question")
	case t.Cause == artifacts.SkipConstantInSample:
		return refuse("it is the same in every sampled row, so leave it out of the question")
	case t.Cause == artifacts.SkipWeight:
		return refuse("every answer counts the rows by it already, so leave it out of the question")
	case t.Cause == artifacts.SkipExcluded:
		return refuse("build without excluding it to model it")
	case t.Cause == artifacts.SkipType || t.Cause == artifacts.SkipTooLarge:
		return refuse("build with %s, and make a plain column of it there", fault.Option("sql"))
	}
	return refuse("build with %s to model it", fault.Option("include").Set(t.Column))
}
