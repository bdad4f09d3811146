package discretize

import (
	"math"
	"strings"
	"testing"

	"github.com/tablebayes/tablebayes/arrowbn"
)

// Most of these rows are below zero, and many states are in the thin upper tail, as with delays.
func TestNaturalLabelsFitTheirPlaces(t *testing.T) {
	cuts := []float64{math.Inf(-1), -10, -7, -5, -4, -3, -2, -1, 0, 5, 20, 40, 60, 80, 100, 130, 160, 200, 300, math.Inf(1)}
	counts := []int64{20, 90, 120, 90, 90, 90, 80, 70, 80, 110, 60, 35, 20, 15, 12, 8, 5, 4, 1}
	var states []*arrowbn.State
	for i, count := range counts {
		states = append(states, &arrowbn.State{Low: cuts[i], High: cuts[i+1], Count: count})
	}
	for i, r := range rankStates(states, true) {
		word, state := ladder[r].word, states[i]
		if state.High <= 0 && strings.Contains(word, "high") {
			t.Errorf("%v to %v is %s", state.Low, state.High, word)
		}
		if state.Low >= 40 && word != "very high" && word != "extremely high" && word != "highest" {
			t.Errorf("%v to %v, in the top tenth, is %s", state.Low, state.High, word)
		}
	}
}

func TestFiveEvenStatesHaveThePapersLabels(t *testing.T) {
	var states []*arrowbn.State
	for i := range 5 {
		states = append(states, &arrowbn.State{Low: float64(i), High: float64(i + 1), Count: 200})
	}
	var words []string
	for _, r := range rankStates(states, false) {
		words = append(words, ladder[r].word)
	}
	if got := strings.Join(words, ", "); got != "very low, low, medium, high, very high" {
		t.Error(got)
	}
}
