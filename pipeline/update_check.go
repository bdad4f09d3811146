package pipeline

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/internal/lake"
	"github.com/tablebayes/tablebayes/stages/scan"
)

// checkNew refuses rows that come by another way than the model's own table, unless it can show that none of them
// equals a counted row. The model itself shows that if some column, such as a date, has moved on past all the
// counted values. Failing that, the counted files are read again, and the rows are compared.
func (u *update) checkNew(ctx context.Context, before, fresh []arrowbn.Node) error {
	for i, node := range before {
		if apart(node.Variable, fresh[i].Variable) {
			return nil
		}
	}
	repeated, err := scan.FindRepeats(ctx, u.source, u.ledger.counted)
	switch {
	case errors.Is(err, scan.ErrCannotCompare):
		return mayRepeat("the new rows may repeat counted ones: they are not in the model's own table, "+
			"no column's values lie beyond the counted ones, and %v", err)
	case err != nil:
		return err
	case repeated != "":
		return mayRepeat("some of the new rows equal rows of %s, which the model has counted", repeated)
	}
	return nil
}

// apart reports whether all of one variable's values lie below all of another's.
func apart(a, b *arrowbn.Variable) bool {
	if a.Kind == arrowbn.Text || (hasNulls(a) && hasNulls(b)) {
		return false
	}
	lowA, highA := span(a)
	lowB, highB := span(b)
	// A column that has become all NULL tells of a fault upstream, and not of new rows.
	return lowA <= highA && lowB <= highB && (highA < lowB || highB < lowA)
}

func hasNulls(v *arrowbn.Variable) bool {
	null := v.NullState()
	return null >= 0 && v.States[null].Count > 0
}

func span(v *arrowbn.Variable) (low, high float64) {
	low, high = math.Inf(1), math.Inf(-1)
	for _, cell := range v.Cells {
		low, high = min(low, cell.Low), max(high, cell.High)
	}
	return low, high
}

// checkColumns refuses a new file that lacks a modelled column, which a table of several files would fill with
// NULL. Only a file in which the sample has no value of some column is opened again, by itself.
func (u *update) checkColumns(ctx context.Context, sample *arrowbn.Table) error {
	hasOneSchema := u.SQL != "" || u.snapshot != nil
	if len(u.added) < 2 || hasOneSchema || u.Engine == "spark" {
		return nil
	}
	const rowBits = 40 // see arrowbn.Table.Places
	for start := 0; start < len(sample.Places); {
		file := sample.Places[start] >> rowBits
		rows, _ := slices.BinarySearch(sample.Places[start:], (file+1)<<rowBits)
		allNull := func(c *arrowbn.Column) bool { return slices.Max(c.Codes[start:start+rows]) == 0 }
		if slices.ContainsFunc(sample.Columns, allNull) {
			if err := u.checkAlone(ctx, u.added[int(file)-u.reading.FirstFile]); err != nil {
				return err
			}
		}
		start += rows
	}
	return nil
}

func (u *update) checkAlone(ctx context.Context, file artifacts.File) error {
	o := u.reading
	o.SampleRows = 1
	o.SkipFile = func(f artifacts.File) bool { return u.ledger.table.locate(f.Path) != file.Path }
	if !lake.IsURL(o.Table) {
		o.Table, o.SkipFile = file.Path, nil // spares hashing the other files again
	}
	source, err := u.open(ctx, o)
	if err != nil {
		return err
	}
	defer source.Close()
	_, err = source.Sample(ctx)
	if schema, ok := errors.AsType[*scan.SchemaError](err); ok {
		return &scan.SchemaError{Table: file.Path, Changes: schema.Changes}
	}
	return ctx.Err() // other doubts about one file were settled by reading them all
}
