package pipeline

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/duck"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/predicate"
)

// Unseen counts a column's values that are none of the categories that the model lists.
type Unseen struct {
	Column string `json:"column"`
	// Rows have such a value, of the Filled rows in which the column is not NULL.
	Rows   int64 `json:"rows"`
	Filled int64 `json:"filled_rows"`
	// Examples are the commonest few.
	Examples []string `json:"examples"`
}

// String words the count for a report.
func (u Unseen) String() string {
	examples := make([]string, len(u.Examples))
	for i, example := range u.Examples {
		examples[i] = strconv.Quote(predicate.Shorten(example))
	}
	return fmt.Sprintf("%s of the %s values in column %q are unknown to the model, such as %s",
		humanize.Comma(u.Rows), humanize.Comma(u.Filled), u.Column, strings.Join(examples, ", "))
}

// unseenSQL asks the scorer itself about each distinct value. Its formats are the run, the variable, the column and
// the table.
const unseenSQL = `
SELECT sum(n) FILTER (unseen), sum(n), to_json(min_by(text, (-n, text), 3) FILTER (unseen))
FROM (SELECT x::VARCHAR AS text, n, len(bn_unseen(%s, struct_pack(%s := x))) > 0 AS unseen
      FROM (SELECT %s AS x, count(*) AS n FROM (%s) GROUP BY 1) WHERE x IS NOT NULL)`

// findUnseen counts the unseen values in each column of evidence. It fails the gate where they are most of a column,
// since the scores would then look sound and be the base rate's.
func (q *scoreQuery) findUnseen(ctx context.Context, db *duck.DB) ([]Unseen, error) {
	found := []Unseen{}
	var lost []error
	for _, c := range q.categorical {
		rows, err := db.Strings(ctx, fmt.Sprintf(unseenSQL,
			duck.Literal(q.run), duck.Quote(c.variable.Name), duck.Quote(c.column), q.table))
		if err != nil {
			return nil, err
		}
		counts := rows[0]
		if counts[0] == "" {
			continue
		}
		u := Unseen{Column: c.column}
		_, err = fmt.Sscan(counts[0]+" "+counts[1], &u.Rows, &u.Filled)
		if err := errors.Join(err, json.Unmarshal([]byte(counts[2]), &u.Examples)); err != nil {
			return nil, err
		}
		found = append(found, u)
		if float64(u.Rows) > toleratedShare(c.variable)*float64(u.Filled) {
			lost = append(lost, fault.Gate("%s, so the scores would lose that evidence; spell the values as the model's table did, "+
				"or leave the column out with %s", u, fault.Option("given_columns")))
		}
	}
	return found, errors.Join(lost...)
}

// toleratedShare is a half. Where the model's own table had categories that it does not list, it is their share and
// half of the remainder.
func toleratedShare(v *arrowbn.Variable) float64 {
	var unlisted, total int64
	for _, cell := range v.Cells {
		total += cell.Count
		if cell.Rest {
			unlisted += cell.Count
		}
	}
	return (1 + float64(unlisted)/float64(max(1, total))) / 2
}
