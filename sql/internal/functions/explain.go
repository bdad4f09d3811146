package functions

import (
	"github.com/tablebayes/tablebayes/internal/rowscore"
	"github.com/tablebayes/tablebayes/sql/internal/capi"
)

func reasonsType() capi.Type {
	return listOf(structOf(field("column", varchar), field("value", varchar), field("contribution", double)))
}

func explain(call *capi.Call) error {
	lists := make([][]rowscore.Reason, call.Rows)
	err := eachScorer(call, rowscore.Probability, func(s *rowscore.Scorer, b *batch, rows []int32) error {
		reasons, err := s.Explain(b, rows)
		for i, list := range reasons {
			lists[rows[i]] = list
			if list == nil {
				call.Result.SetNull(int(rows[i]))
			}
		}
		return err
	})
	if err != nil {
		return err
	}
	capi.SetLists(call.Result, lists, func(element []*capi.Vector, at int, reason rowscore.Reason) {
		element[0].SetText(at, reason.Column)
		if reason.Value == nil {
			element[1].SetNull(at)
		} else {
			element[1].SetText(at, *reason.Value)
		}
		element[2].SetNumber(at, reason.Contribution)
	})
	return nil
}
