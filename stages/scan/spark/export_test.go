//go:build integration

package spark

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"
)

// Strings runs statements in one session, and returns the last one's rows as text.
func Strings(ctx context.Context, url string, statements ...string) (rows [][]string, err error) {
	s, err := connect(ctx, url)
	if err != nil {
		return nil, err
	}
	defer s.conn.Close()
	for _, statement := range statements {
		rows = nil
		err = s.each(ctx, statement, func(columns []arrow.Array, row int) {
			var cells []string
			for _, column := range columns {
				cells = append(cells, string([]byte(column.ValueStr(row))))
			}
			rows = append(rows, cells)
		})
		if err != nil {
			return nil, err
		}
	}
	return rows, nil
}
