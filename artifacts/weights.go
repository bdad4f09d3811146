package artifacts

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/parquet-go/parquet-go"

	"github.com/tablebayes/tablebayes/arrowbn"
)

// A weightRow is how many of the table's rows the same row of rows.parquet stands for.
type weightRow struct {
	Weight float64 `parquet:"weight"`
	// Repeats is NULL unless the table is one of counts.
	Repeats *float64 `parquet:"repeats,optional"`
}

func writeWeights(w io.Writer, weights *arrowbn.Weights, rows int) error {
	if err := checkWeights(weights, rows); err != nil {
		return err
	}
	return writeTable(w, rows, func(i int) weightRow {
		row := weightRow{Weight: weights.Values[i]}
		if weights.Repeats != nil {
			row.Repeats = &weights.Repeats[i]
		}
		return row
	})
}

func checkWeights(w *arrowbn.Weights, rows int) error {
	if len(w.Values) != rows || (w.Repeats != nil && len(w.Repeats) != rows) {
		return fmt.Errorf("the weights are not those of %d rows", rows)
	}
	for row, weight := range w.Values {
		variance := w.Variance(row)
		usable := weight > 0 && variance > 0 && !math.IsInf(variance, 0)
		if !usable {
			return errors.New("a weight is not a positive number, or is less than its repeats")
		}
	}
	return nil
}

// Weights reads the kept rows' weights. It returns nil if no rows were kept, or each stands for itself alone.
// A sample that was stored with no weights, as all were in format version 1, is an even one.
func (r *Run) Weights() (*arrowbn.Weights, error) {
	if !r.has(rowsFile) {
		return nil, nil
	}
	if _, err := r.rows(); err != nil { // which proves the manifest's number of rows
		return nil, err
	}
	rows := int(r.manifest.KeptRows)
	if !r.has(weightsFile) {
		return EvenWeights(rows, r.manifest.TotalRows), nil
	}
	weights := new(arrowbn.Weights)
	err := r.decode(weightsFile, func(file *parquet.File) (err error) {
		if weights.Values, err = readNumbers(file, doubles, rows, "weight"); err != nil {
			return err
		}
		if weights.Repeats, err = readNumbers(file, doubles, rows, "repeats"); err != nil {
			return err
		}
		return checkWeights(weights, rows)
	})
	if err != nil {
		return nil, err
	}
	return weights, nil
}

// EvenWeights returns the weights of a uniform sample of so many rows of a table, or nil if it is the whole.
func EvenWeights(rows int, totalRows int64) *arrowbn.Weights {
	if int64(rows) >= totalRows {
		return nil
	}
	return &arrowbn.Weights{Values: slices.Repeat([]float64{float64(totalRows) / float64(rows)}, rows)}
}
