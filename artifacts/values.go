package artifacts

import (
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go"

	"github.com/tablebayes/tablebayes/arrowbn"
)

// A cellRow has Low and High for a number, Text for a category, and neither for the Rest cell.
type cellRow struct {
	Variable string   `parquet:"variable,dict"`
	State    int32    `parquet:"state"`
	Low      *float64 `parquet:"low"`
	High     *float64 `parquet:"high"`
	Text     *string  `parquet:"text"`
	Rest     bool     `parquet:"is_rest"`
	Count    int64    `parquet:"count"`
}

func writeCells(w io.Writer, variables []*arrowbn.Variable) error {
	next := 0
	total := 0
	for _, v := range variables {
		total += len(v.Cells)
	}
	return writeTable(w, total, func(int) cellRow {
		for next == len(variables[0].Cells) {
			variables, next = variables[1:], 0
		}
		v, isText := variables[0], variables[0].Kind == arrowbn.Text
		c := &v.Cells[next]
		next++
		return cellRow{
			Variable: v.Name, State: int32(c.State), Low: when(!isText, &c.Low), High: when(!isText, &c.High),
			Text: when(isText && !c.Rest, &c.Text), Rest: c.Rest, Count: c.Count,
		}
	})
}

// readCells reads values.parquet a column at a time, which is several times quicker than by rows.
func readCells(file *parquet.File, total int) ([]arrowbn.Cell, error) {
	if file.NumRows() != int64(total) {
		return nil, fmt.Errorf("it has %d cells, and the variables have %d", file.NumRows(), total)
	}
	cells := make([]arrowbn.Cell, total)
	values := make([]parquet.Value, batchRows)
	read := func(column string, set func(*arrowbn.Cell, parquet.Value)) error {
		at := 0
		err := eachPage(file, []string{column}, func(page parquet.Page) error {
			for reader := page.Values(); ; {
				n, err := reader.ReadValues(values)
				for i, value := range values[:n] {
					if !value.IsNull() {
						set(&cells[at+i], value)
					}
				}
				if at += n; errors.Is(err, io.EOF) {
					return nil
				} else if err != nil {
					return err
				}
			}
		})
		if err == nil && at != total {
			err = fmt.Errorf("its column %q has %d of %d values", column, at, total)
		}
		return err
	}
	return cells, errors.Join(
		read("state", func(c *arrowbn.Cell, v parquet.Value) { c.State = int(v.Int32()) }),
		read("low", func(c *arrowbn.Cell, v parquet.Value) { c.Low = v.Double() }),
		read("high", func(c *arrowbn.Cell, v parquet.Value) { c.High = v.Double() }),
		read("text", func(c *arrowbn.Cell, v parquet.Value) { c.Text = string(v.ByteArray()) }),
		read("is_rest", func(c *arrowbn.Cell, v parquet.Value) { c.Rest = v.Boolean() }),
		read("count", func(c *arrowbn.Cell, v parquet.Value) { c.Count = v.Int64() }),
	)
}

func addCells(nodes []arrowbn.Node, variables []variableRow, file *parquet.File) error {
	total := 0
	for _, v := range variables {
		total += int(v.Cells)
	}
	if total > maxStoredCells {
		return errTooLarge
	}
	cells, err := readCells(file, total)
	if err != nil {
		return err
	}
	for i := range nodes {
		nodes[i].Variable.Cells, cells = cut(cells, int(variables[i].Cells))
	}
	return nil
}

// cut splits a list after n items. Appending to the head cannot overwrite the tail.
func cut[T any](list []T, n int) (head, tail []T) { return orNil(list[:n:n]), list[n:] }
