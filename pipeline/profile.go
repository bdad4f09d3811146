package pipeline

import (
	"cmp"
	"context"
	"reflect"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/pipeline/internal/tune"
	"github.com/tablebayes/tablebayes/stages/discretize"
	"github.com/tablebayes/tablebayes/stages/elicit"
	"github.com/tablebayes/tablebayes/stages/structure"
)

// A profile gives defaults for a sample of some size.
type profile func(rows, variables int) (discretize.Options, structure.Options)

var profiles = map[string]profile{
	"default": func(int, int) (discretize.Options, structure.Options) {
		return discretize.Options{}, structure.Options{}
	},
	"lucario": func(int, int) (discretize.Options, structure.Options) {
		states := discretize.Options{Binning: discretize.Quantile, States: 5}
		return states, structure.Options{Search: "hc", Score: "bic", MaxCost: structure.Off}
	},
	"structure": func(rows, variables int) (discretize.Options, structure.Options) {
		// Merging the values of a discrete column would invent edges.
		states := discretize.Options{Binning: discretize.Quantile, ExactValues: 16}
		return states, structure.ForRecovery(rows, variables)
	},
}

func (c *Config) profile() string { return cmp.Or(c.Profile, "default") }

func (c *Config) holdOut() float64 {
	if c.HoldOut != nil {
		return *c.HoldOut
	}
	if c.profile() == "default" {
		return 0.2
	}
	return 0
}

// tuneOptions returns the user's options for learning, with the profile's wherever the user gave none.
// A search that asks an LLM leaves its trace and notes in the contents.
func (j *job) tuneOptions(sample *arrowbn.Table, contents *artifacts.Contents) tune.Options {
	o := tune.Options{
		Fit:           j.Fit,
		HoldOut:       j.holdOut(),
		NetworkWeight: j.NetworkWeight,
		Seed:          j.Seed,
		Search:        structure.Learn,
		Stage:         j.stage,
	}
	o.Discretize, o.Structure = j.stageOptions(sample.Rows(), len(sample.Columns))
	if j.keepLimit() == 0 {
		o.Discretize.ConcealBelow = j.leastShared
	}
	if elicit.Handles(o.Structure.Search) {
		o.SearchOnce = true
		o.Search = func(ctx context.Context, data *arrowbn.Data, search structure.Options) (*structure.Result, error) {
			return j.searchWithLLM(ctx, data, search, contents)
		}
	}
	return o
}

// stageOptions returns the user's options, with the profile's wherever the user gave none.
func (c *Config) stageOptions(rows, variables int) (discretize.Options, structure.Options) {
	states, search := profiles[c.profile()](rows, variables)
	if c.Structure.Score != "" && c.Structure.Score != search.Score {
		search.PriorWeight, search.EdgePenalty = 0, 0 // they were chosen for another score
	}
	search.Seed = c.Seed
	return overlay(states, c.discretizeOptions()), overlay(search, c.Structure)
}

// overlay returns a struct with the fields of base, but for those that are set in top.
func overlay[T any](base, top T) T {
	into, from := reflect.ValueOf(&base).Elem(), reflect.ValueOf(top)
	for i := range from.NumField() {
		if !from.Field(i).IsZero() {
			into.Field(i).Set(from.Field(i))
		}
	}
	return base
}
