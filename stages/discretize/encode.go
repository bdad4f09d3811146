package discretize

import (
	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/tally"
)

// Encode replaces a table's values by their states, which is the data that structure.Learn takes. The variables
// come from Table, and are matched to the columns by name. A value that has no state is an error.
func Encode(t *arrowbn.Table, vars []*arrowbn.Variable) (*arrowbn.Data, error) {
	return tally.Encode(t, vars)
}
