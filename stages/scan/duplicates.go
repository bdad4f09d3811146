package scan

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/tablebayes/tablebayes/internal/duck"
)

// Duplicates says how many of a table's rows repeat another in every column, modelled or not.
type Duplicates struct {
	// Share is the share of the rows that equal an earlier one.
	Share float64
	// Distinct counts different rows, and Pairs those of them that occur exactly twice. In a tall table both are
	// of a sample, which has all the copies of a row or none.
	Distinct, Pairs int64
}

// A DuplicateCounter is a Source that can compare its own rows.
type DuplicateCounter interface {
	Duplicates(ctx context.Context) (Duplicates, error)
}

func (t *table) Duplicates(ctx context.Context) (Duplicates, error) {
	if err := t.load(ctx); err != nil {
		return Duplicates{}, err
	}
	var names []string
	for _, column := range t.relation.Columns {
		names = append(names, duck.Quote(column.Name))
	}
	// A hash of the row's text tells rows apart that DuckDB's hash of several columns would not.
	query := fmt.Sprintf(`SELECT coalesce(sum(copies), 0)::VARCHAR, count(*)::VARCHAR, (count(*) FILTER (copies = 2))::VARCHAR
		FROM (SELECT count(*) AS copies FROM (SELECT hash(row(%s)::VARCHAR) AS h FROM (%s)) WHERE h %% %d = 0 GROUP BY h)`,
		strings.Join(names, ", "), t.relation.SQL, 1+t.totalRows()/MaxSampleRows)
	texts, err := t.db.Strings(ctx, query)
	if err != nil {
		return Duplicates{}, fmt.Errorf("looking for repeated rows in %s: %w", t.input.Name, err)
	}
	var counts [3]int64
	for i := range counts {
		if counts[i], err = strconv.ParseInt(texts[0][i], 10, 64); err != nil {
			return Duplicates{}, err
		}
	}
	d := Duplicates{Distinct: counts[1], Pairs: counts[2]}
	if rows := counts[0]; rows > 0 {
		d.Share = float64(rows-d.Distinct) / float64(rows)
	}
	return d, nil
}
