package place

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/parallel"
)

// A Row is one row of one of several tables.
type Row struct {
	Place        uint64
	Table, Index int32
}

// Rows lists the rows of the table that has the given number.
func Rows(number int, t *arrowbn.Table) ([]Row, error) {
	if len(t.Places) != t.Rows() {
		return nil, errors.New("a sample lacks its rows' places")
	}
	rows := make([]Row, t.Rows())
	for i, p := range t.Places {
		rows[i] = Row{Place: p, Table: int32(number), Index: int32(i)}
	}
	return rows, nil
}

// Merge makes one table, with no weights, of some rows of several. The rows are in the order of their places.
// It has the first table's fields, and the others must have a column of the same name and kind for each.
func Merge(tables []*arrowbn.Table, rows []Row) (*arrowbn.Table, error) {
	merged := &arrowbn.Table{Places: make([]uint64, len(rows))}
	for i, row := range rows {
		if i > 0 && row.Place == rows[i-1].Place {
			return nil, fmt.Errorf("two samples hold file number %d", row.Place>>rowBits)
		}
		merged.Places[i] = row.Place
	}
	merged.Columns = make([]*arrowbn.Column, len(tables[0].Columns))
	err := parallel.For(context.Background(), len(merged.Columns), func(_, i int) (err error) {
		merged.Columns[i], err = mergeField(tables, rows, tables[0].Columns[i].Field)
		return err
	})
	if err != nil {
		return nil, err
	}
	return merged, nil
}

func mergeField(tables []*arrowbn.Table, rows []Row, field arrowbn.Field) (*arrowbn.Column, error) {
	var texts [][]string
	var numbers [][]float64
	var codes [][]uint32
	for _, t := range tables {
		c := t.Column(field.Name)
		if c == nil || c.Kind != field.Kind {
			return nil, fmt.Errorf("a sample has no %s column %q", field.Kind, field.Name)
		}
		texts = append(texts, c.Texts)
		numbers = append(numbers, c.Numbers)
		codes = append(codes, c.Codes)
	}
	c := &arrowbn.Column{Field: field}
	if c.Kind == arrowbn.Text {
		c.Texts, c.Codes = mergeColumn(rows, texts, codes)
	} else {
		c.Numbers, c.Codes = mergeColumn(rows, numbers, codes)
	}
	return c, nil
}

// mergeColumn recodes the rows against the values that they hold, given each table's values and codes.
func mergeColumn[T cmp.Ordered](rows []Row, values [][]T, codes [][]uint32) ([]T, []uint32) {
	// The tables' codes are first numbered on from each other, so that the rows need only be looked up once.
	firstCode := make([]uint32, len(values)+1)
	for table := range values {
		firstCode[table+1] = firstCode[table] + uint32(len(values[table])+1)
	}
	merged := make([]uint32, len(rows))
	for i, row := range rows {
		merged[i] = firstCode[row.Table] + codes[row.Table][row.Index]
	}
	recodeAll := make([]uint32, firstCode[len(values)]) // first 1 for each code in use, and then its new code
	for _, code := range merged {
		recodeAll[code] = 1
	}
	recode := make([][]uint32, len(values))
	for table := range values {
		recode[table] = recodeAll[firstCode[table]:firstCode[table+1]]
	}
	var held []T
	for table := range values {
		for i, value := range values[table] {
			if recode[table][i+1] != 0 {
				held = append(held, value)
			}
		}
	}
	slices.Sort(held)
	held = slices.Compact(held)
	for table := range values {
		recode[table][0] = 0
		position := 0
		for i, value := range values[table] {
			for position < len(held) && held[position] < value {
				position++
			}
			recode[table][i+1] = uint32(position + 1)
		}
	}
	for i, code := range merged {
		merged[i] = recodeAll[code]
	}
	return held, merged
}
