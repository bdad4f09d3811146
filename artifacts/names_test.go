package artifacts

import (
	"testing"

	"github.com/tablebayes/tablebayes/internal/layout"
)

// A file that layout does not know is neither fetched from a bucket nor pruned there.
func TestLayoutKnowsEachFileOfARun(t *testing.T) {
	for _, name := range []string{
		variablesFile, statesFile, valuesFile, edgesFile, cptsFile, premisesFile, insightsFile, rowsFile, placesFile,
		weightsFile, vectorsFile, traceFile, treesFile, rulesFile,
	} {
		if !layout.IsRunFile(name) {
			t.Errorf("%s is not known as a run's file", name)
		}
	}
}
