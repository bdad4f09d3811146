// Package artifacts writes, publishes, opens and verifies models.
//
// A model is a directory of runs, and a link named current to one of them. A run is a manifest and some
// Parquet files, and never changes once it is published. A writer calls [Begin], fills the [Draft] and
// publishes it, or calls [Write] to do all three. A reader calls [Open]. docs/format.md describes the files.
package artifacts

import (
	"context"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/layout"
	"github.com/tablebayes/tablebayes/premises"
)

// The files of a run.
const (
	manifestFile  = layout.Manifest
	variablesFile = "variables.parquet"
	statesFile    = "states.parquet"
	valuesFile    = "values.parquet"
	edgesFile     = "edges.parquet"
	cptsFile      = "cpts.parquet"
	premisesFile  = "premises.parquet"
	insightsFile  = "insights.parquet"
	rowsFile      = "rows.parquet"
	placesFile    = "places.parquet"
	weightsFile   = "weights.parquet"
	vectorsFile   = "vectors.parquet"
	traceFile     = "trace.parquet"
	treesFile     = "trees.parquet"
)

// Contents is a whole run in memory.
type Contents struct {
	Manifest Manifest
	Network  *arrowbn.Network
	Edges    []arrowbn.Edge
	Premises []premises.Premise
	Insights []premises.Premise
	// Rows is nil where none are kept.
	Rows    *arrowbn.Table
	Vectors []Vector
	Trace   []Step
	Trees   []TreeNode
	// Rules is nil where the kept rows show them.
	Rules *arrowbn.Rules
}

// Write publishes c as a model's current run, keeps the last keepRuns runs, and returns the run's path.
func Write(ctx context.Context, model string, c *Contents, keepRuns int) (string, error) {
	d, err := Begin(ctx, model)
	if err != nil {
		return "", err
	}
	defer d.Abort()
	if err := d.Write(ctx, c); err != nil {
		return "", err
	}
	return d.Publish(ctx, c.Manifest, keepRuns)
}
