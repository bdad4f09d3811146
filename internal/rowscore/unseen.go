package rowscore

import (
	"math"
	"strconv"

	"github.com/tablebayes/tablebayes/arrowbn"
)

// An Unseen is a value that is none of the categories which its variable lists, and so is no evidence, or only
// evidence of the "other" state.
type Unseen struct {
	Row           int32
	Column, Value string
}

// Unseen lists such values in the given rows of a batch, a column at a time. They may point into the batch.
func (s *Scorer) Unseen(batch Batch, rows []int32) []Unseen {
	w := workspaces.Get().(*workspace)
	defer workspaces.Put(w)
	w.prepare(len(s.full), len(rows))
	defer clear(w.texts)
	var unseen []Unseen
	for _, r := range s.readers {
		switch {
		case r.field.Kind != arrowbn.Text:
		case r.column.Kind == arrowbn.Text:
			batch.Texts(r.place, rows, w.texts, w.null)
			for i, text := range w.texts {
				if !w.null[i] && r.find(text) == &r.coder.unlisted {
					unseen = append(unseen, Unseen{rows[i], r.field.Name, text})
				}
			}
		default:
			batch.Numbers(r.place, rows, w.numbers)
			for i, x := range w.numbers {
				if !math.IsNaN(x) && r.spelled[x] == nil {
					unseen = append(unseen, Unseen{rows[i], r.field.Name, strconv.FormatFloat(x, 'f', -1, 64)})
				}
			}
		}
	}
	return unseen
}
