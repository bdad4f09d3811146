package tally

import (
	"maps"
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/arrowbn"
)

// texts counts a variable of categories.
type texts struct {
	known     map[string]int32 // a category's index in cells
	cells     []arrowbn.Cell
	novel     firstFew // the categories that the variable does not name
	other     int
	nullState uint8
	nulls     int64
	batch     []int32 // for each code last classified, its cell, or one of the following
	batchRows int
}

const (
	novelCell = -1
	unasked   = -2
)

func newTexts(v *arrowbn.Variable) *texts {
	t := &texts{known: map[string]int32{}, other: v.OtherState(), nullState: uint8(v.NullState())}
	name := func(text string, state int) {
		if _, ok := t.known[text]; !ok {
			t.known[text] = int32(len(t.cells))
			t.cells = append(t.cells, arrowbn.Cell{State: state, Text: text})
		}
	}
	hasRest := false
	for _, cell := range v.Cells {
		if cell.Rest {
			hasRest = true
		} else {
			name(cell.Text, cell.State)
		}
	}
	for s, state := range v.States {
		for _, member := range state.Members {
			name(member, s)
		}
	}
	t.novel.counts = map[string]int64{}
	// Where a Rest cell exists, a category may already be counted in it, so none can start a cell of its own.
	if t.other < 0 {
		t.novel.limit = arrowbn.MaxCells
	} else if !hasRest {
		t.novel.limit = max(0, arrowbn.MaxCells-1-len(t.cells))
	}
	return t
}

func (t *texts) classify(v Vector, weights Weights, states []uint8) (strays bool) {
	t.batch = slices.Grow(t.batch[:0], len(v.Texts)+1)[:len(v.Texts)+1]
	for code := range t.batch {
		t.batch[code] = unasked
	}
	for row, code := range v.Codes[:len(states)] {
		if code == 0 {
			if states[row] = t.nullState; t.nullState == noState {
				t.nulls += weights.of(row)
				strays = true
			}
			continue
		}
		if t.batch[code] == unasked {
			t.batch[code] = t.cellOf(v.Texts[code-1])
		}
		if cell := t.batch[code]; cell != novelCell {
			states[row] = uint8(t.cells[cell].State)
		} else if states[row] = uint8(t.other); t.other < 0 {
			t.novel.add(v.Texts[code-1], weights.of(row))
			strays = true
		}
	}
	t.batchRows = len(states)
	return strays
}

func (t *texts) cellOf(text string) int32 {
	if cell, ok := t.known[text]; ok {
		return cell
	}
	return novelCell
}

func (t *texts) commit(v Vector, weights Weights, dropped []bool) {
	for row, code := range v.Codes[:t.batchRows] {
		switch {
		case dropped != nil && dropped[row]:
		case code == 0:
			t.nulls += weights.of(row)
		case t.batch[code] == novelCell:
			t.novel.add(v.Texts[code-1], weights.of(row))
		default:
			t.cells[t.batch[code]].Count += weights.of(row)
		}
	}
}

func (t *texts) add(value arrowbn.Value, count int64) {
	if value.Null {
		t.nulls += count
	} else if cell := t.cellOf(value.Text); cell != novelCell {
		t.cells[cell].Count += count
	} else {
		t.novel.add(value.Text, count)
	}
}

func (t *texts) addCell(cell arrowbn.Cell) {
	if cell.Rest {
		t.novel.rest += cell.Count
	} else {
		t.add(arrowbn.Value{Text: cell.Text}, cell.Count)
	}
}

func (t *texts) merge(other values) {
	o := other.(*texts)
	t.nulls += o.nulls
	for i, cell := range o.cells {
		t.cells[i].Count += cell.Count
	}
	t.novel.rest += o.novel.rest
	for text, count := range o.novel.counts {
		t.novel.add(text, count)
	}
}

func (t *texts) result() (cells []arrowbn.Cell, nulls int64, strays []arrowbn.Stray) {
	for _, cell := range t.cells {
		if cell.Count > 0 {
			cells = append(cells, cell)
		}
	}
	for _, text := range t.novel.prune() {
		if t.other < 0 {
			strays = append(strays, arrowbn.Stray{Value: arrowbn.Value{Text: text}, Count: t.novel.counts[text]})
		} else {
			cells = append(cells, arrowbn.Cell{State: t.other, Text: text, Count: t.novel.counts[text]})
		}
	}
	slices.SortFunc(cells, func(a, b arrowbn.Cell) int { return strings.Compare(a.Text, b.Text) })
	if t.other >= 0 && t.novel.rest > 0 {
		cells = append(cells, arrowbn.Cell{State: t.other, Rest: true, Count: t.novel.rest})
	}
	return cells, t.nulls, strays
}

// firstFew counts exactly the texts that come first in sorted order, and the rest together. Choosing by
// order rather than by arrival makes the result the same however the rows are shared among threads.
type firstFew struct {
	limit  int
	counts map[string]int64
	rest   int64
}

func (f *firstFew) add(text string, count int64) {
	if f.limit == 0 {
		f.rest += count
		return
	}
	f.counts[strings.Clone(text)] += count
	if len(f.counts) > 2*f.limit {
		f.prune()
	}
}

// prune moves all but the first texts to the rest, and returns those in order.
func (f *firstFew) prune() []string {
	sorted := slices.Sorted(maps.Keys(f.counts))
	keep := min(f.limit, len(sorted))
	for _, text := range sorted[keep:] {
		f.rest += f.counts[text]
		delete(f.counts, text)
	}
	return sorted[:keep]
}
