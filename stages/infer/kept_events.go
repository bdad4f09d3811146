package infer

import (
	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/stages/infer/internal/rowset"
)

// read prepares the kept rows for an event, so that narrow can be called with it.
func (k *keptRows) read(e event) error {
	variables := e.variables()
	if len(variables) == 0 {
		variables = []int{0} // the table of rows waits for a column
	}
	if err := k.load(variables); err != nil {
		return err
	}
	return k.compute(e)
}

// compute finds the rows of an event's clauses, and reports a value on which any part of it fails. Its columns must
// have been loaded.
func (k *keptRows) compute(e event) error {
	if err := k.check(e.conditions); err != nil {
		return err
	}
	for _, c := range e.clauses {
		c.reading.Do(func() { c.err = k.computeClause(c) })
		if c.err != nil {
			return c.err
		}
	}
	return nil
}

func (k *keptRows) check(conditions []arrowbn.Condition) error {
	for _, c := range conditions {
		if err := c.Check(k.columns[c.Variable()].values); err != nil {
			return err
		}
	}
	return nil
}

func (k *keptRows) computeClause(c *clause) error {
	if err := k.check(c.Conditions); err != nil {
		return err
	}
	c.yes, c.no = k.table.All(), k.table.All()
	if err := k.keep(c.yes, c.True); err != nil {
		return err
	}
	c.no.Subtract(c.yes)
	return k.keep(c.no, c.False)
}

// keep drops from a set the rows of which a formula is false.
func (k *keptRows) keep(set *rowset.Set, f *arrowbn.Formula) error {
	switch {
	case f.Condition != nil:
		column := &k.columns[f.Condition.Variable()]
		set.Keep(column.rows, f.Condition.Codes(column.values))
	case f.Test != nil:
		return k.keepPassing(set, f)
	case f.Any:
		failing := set.Subset()
		defer failing.Release()
		if err := k.keep(failing, f.Not()); err != nil {
			return err
		}
		set.Subtract(failing)
	default:
		for _, part := range f.Parts {
			if err := k.keep(set, part); err != nil {
				return err
			}
		}
	}
	return nil
}

func (k *keptRows) keepPassing(set *rowset.Set, f *arrowbn.Formula) (failure error) {
	holds := f.Evaluator()
	values := make([]arrowbn.Value, len(k.columns))
	set.Filter(func(row int) bool {
		if failure != nil {
			return false
		}
		k.fill(values, row, f.Test.Variables)
		var passes bool
		passes, failure = holds(values)
		return passes
	})
	return failure
}

// fill copies some variables' values from a kept row.
func (k *keptRows) fill(values []arrowbn.Value, row int, variables []int) {
	for _, variable := range variables {
		column := k.columns[variable].values
		values[variable] = column.Value(column.Codes[row])
	}
}

// narrow drops from a set the rows on which an event is not true, and returns the set.
func (k *keptRows) narrow(set *rowset.Set, e event) *rowset.Set {
	for _, c := range e.conditions {
		column := &k.columns[c.Variable()]
		set.Keep(column.rows, c.Codes(column.values))
	}
	for _, c := range e.clauses {
		set.Intersect(c.yes)
	}
	return set
}
