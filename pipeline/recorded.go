package pipeline

import (
	"encoding/json"

	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/internal/fault"
)

// optionsOf returns the options that a model was built with. An imported network has none.
func optionsOf(m artifacts.Manifest) (built recorded, err error) {
	if len(m.Options) == 0 {
		return built, nil
	}
	if err := json.Unmarshal(m.Options, &built); err != nil {
		return built, fault.Input("the options in the manifest of run %s cannot be read: %w", m.RunID, err)
	}
	return built, nil
}
