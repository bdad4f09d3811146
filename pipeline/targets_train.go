package pipeline

import (
	"context"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/pipeline/internal/tune"
)

// addTargets records the targets in contents that have their network.
func (j *job) addTargets(
	_ context.Context, c *artifacts.Contents, targets []declaredTarget, _ *arrowbn.Table, _ *tune.Result,
) error {
	for _, t := range targets {
		t.chooseEvidence(c.Network)
		c.Manifest.Targets = append(c.Manifest.Targets, t.Target)
	}
	return nil
}
