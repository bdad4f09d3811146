package pipeline

import (
	"context"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/premises"
)

// insightsOf finds a run's insights, in the way that the options of the build behind it ask.
func insightsOf(ctx context.Context, c *artifacts.Contents, data *arrowbn.Data) ([]premises.Premise, error) {
	built, err := optionsOf(c.Manifest)
	if err != nil {
		return nil, err
	}
	o := premises.Options{ByDivergence: built.Profile == "lucario"}
	for _, target := range c.Manifest.Targets {
		o.Outcomes = append(o.Outcomes, target.Condition)
	}
	return premises.Insights(ctx, c.Network, data, o)
}
