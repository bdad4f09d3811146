package tally

import (
	"context"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/parallel"
)

// Select returns some rows of the data, which may repeat, or the data itself if rows is nil.
func Select(d *arrowbn.Data, rows []int) *arrowbn.Data {
	if rows == nil {
		return d
	}
	part := &arrowbn.Data{Variables: d.Variables, States: make([][]uint8, len(d.States))}
	// The loop has no error, and is too short to cancel.
	_ = parallel.For(context.Background(), len(d.States), func(_, i int) error {
		states, selected := d.States[i], make([]uint8, len(rows))
		for j, row := range rows {
			selected[j] = states[row]
		}
		part.States[i] = selected
		return nil
	})
	return part
}
