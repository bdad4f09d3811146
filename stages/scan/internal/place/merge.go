package place

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/tablebayes/tablebayes/arrowbn"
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
	for _, first := range tables[0].Columns {
		var texts [][]string
		var numbers [][]float64
		var codes [][]uint32
		for _, t := range tables {
			c := t.Column(first.Name)
			if c == nil || c.Kind != first.Kind {
				return nil, fmt.Errorf("a sample has no %s column %q", first.Kind, first.Name)
			}
			texts = append(texts, c.Texts)
			numbers = append(numbers, c.Numbers)
			codes = append(codes, c.Codes)
		}
		c := &arrowbn.Column{Field: first.Field}
		if c.Kind == arrowbn.Text {
			c.Texts, c.Codes = mergeColumn(rows, texts, codes)
		} else {
			c.Numbers, c.Codes = mergeColumn(rows, numbers, codes)
		}
		merged.Columns = append(merged.Columns, c)
	}
	return merged, nil
}

// mergeColumn recodes the rows against the values that they hold, given each table's values and codes.
func mergeColumn[T cmp.Ordered](rows []Row, values [][]T, codes [][]uint32) ([]T, []uint32) {
	recode := make([][]uint32, len(values)) // first 1 for each code in use, and then its new code
	for table := range values {
		recode[table] = make([]uint32, len(values[table])+1)
	}
	for _, row := range rows {
		recode[row.Table][codes[row.Table][row.Index]] = 1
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
	merged := make([]uint32, len(rows))
	for i, row := range rows {
		merged[i] = recode[row.Table][codes[row.Table][row.Index]]
	}
	return held, merged
}
