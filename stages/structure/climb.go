package structure

import (
	"context"

	"github.com/tablebayes/tablebayes/internal/dag"
	"github.com/tablebayes/tablebayes/internal/moves"
)

// climb adds, removes or reverses the edge that gains most, until none gains.
func climb(ctx context.Context, space *moves.Space, start dag.Graph) (dag.Graph, []string) {
	walk := space.Walk(start)
	walk.Climb(ctx)
	return walk.Graph(), nil
}
