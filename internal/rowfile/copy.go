package rowfile

import (
	"context"
	"fmt"
	"os"

	"github.com/tablebayes/tablebayes/internal/duck"
)

// A Query is a SELECT whose rows go to a file, in order.
type Query struct {
	DB   *duck.DB
	Conn *duck.Conn
	SQL  string
	// Columns is about how many it gives, if that is known.
	Columns int
	// ShortGroups holds as few rows in memory as can be, for a larger file.
	ShortGroups bool
	// Widening, if set, is a quicker way to the same rows.
	Widening *Widening
}

// Write runs the query into an empty file.
func (q Query) Write(ctx context.Context, format Format, out *os.File) error {
	if format == Parquet && q.Widening != nil {
		written, err := q.Widening.write(ctx, q.Conn, out)
		if written || err != nil {
			return err
		}
	}
	switch {
	case format == Parquet:
		return q.toParquet(ctx, out.Name())
	case format.IsText():
		return Print(ctx, q.Conn, []string{q.SQL}, format, out)
	}
	return q.toArrow(ctx, format, out)
}

func (q Query) toParquet(ctx context.Context, path string) error {
	rows := groupRows(max(1, q.Columns))
	if q.ShortGroups {
		rows = minGroupRows
	}
	return q.Conn.Exec(ctx, fmt.Sprintf("COPY (%s) TO %s (FORMAT parquet, ROW_GROUP_SIZE %d, USE_TMP_FILE false)",
		q.SQL, duck.Literal(path), rows))
}
