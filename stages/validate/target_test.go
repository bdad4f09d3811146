package validate

import (
	"math"
	"testing"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/arrowbn/boost"
)

func TestTargetCardByHand(t *testing.T) {
	// Rows 0 to 3 train, at a rate of a half. Row 6 stands for two rows, and ties with row 5.
	d := &boost.Data{
		Hits:    []bool{true, false, true, false, false, false, true, true},
		Weights: &arrowbn.Weights{Values: []float64{1, 1, 1, 1, 1, 1, 2, 1}},
	}
	scores := []float64{boost.LogOdds(0.25), boost.LogOdds(0.55), boost.LogOdds(0.55), boost.LogOdds(0.95)}
	card := Target("t", d, []int{4, 5, 6, 7}, scores, make([]float64, 4))
	middle := card.Calibration[1]
	for name, pair := range map[string][2]float64{
		"log-loss":  {card.LogLoss, -math.Log(0.75*0.45*0.55*0.55*0.95) / 5},
		"network":   {card.NetworkLogLoss, math.Ln2},
		"baseline":  {card.BaselineLogLoss, math.Ln2},
		"rate":      {card.Rate, 0.6},
		"AUC":       {*card.AUC, (2*1.5 + 2) / 6},
		"predicted": {middle.Predicted, 0.55},
		"observed":  {middle.Observed, 2.0 / 3},
	} {
		if math.Abs(pair[0]-pair[1]) > 1e-12 {
			t.Errorf("the %s is %v, want %v", name, pair[0], pair[1])
		}
	}
	if Target("t", d, []int{4, 5}, scores, scores).AUC != nil {
		t.Error("rows with one outcome have an AUC")
	}
}
