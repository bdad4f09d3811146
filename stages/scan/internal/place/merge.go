package place

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/tablebayes/tablebayes/arrowbn"
)

// Merge returns the sample of two sources together, given the sample of each under the same seed and at
// least the same limit. It has a's fields; b must have a column of the same name and kind for each. With a
// nil b, it thins a to limit rows.
func Merge(seed uint64, limit int, a, b *arrowbn.Table) (*arrowbn.Table, error) {
	if b == nil {
		b = &arrowbn.Table{}
		for _, c := range a.Columns {
			b.Columns = append(b.Columns, &arrowbn.Column{Field: c.Field})
		}
	}
	if len(a.Places) != a.Rows() || len(b.Places) != b.Rows() {
		return nil, errors.New("a sample lacks its rows' places")
	}
	places := slices.Concat(a.Places, b.Places)
	keep := keeper(seed, places, limit)
	var rows []int // indexes into a's rows followed by b's
	for row, p := range places {
		if keep(p) {
			rows = append(rows, row)
		}
	}
	slices.SortFunc(rows, func(i, j int) int { return cmp.Compare(places[i], places[j]) })
	merged := &arrowbn.Table{Places: make([]uint64, len(rows))}
	for i, row := range rows {
		if merged.Places[i] = places[row]; i > 0 && places[row] == merged.Places[i-1] {
			return nil, fmt.Errorf("both samples hold file number %d", places[row]>>rowBits)
		}
	}
	for _, first := range a.Columns {
		second := b.Column(first.Name)
		if second == nil || second.Kind != first.Kind {
			return nil, fmt.Errorf("the second sample has no %s column %q", first.Kind, first.Name)
		}
		c := &arrowbn.Column{Field: first.Field}
		if c.Kind == arrowbn.Text {
			c.Texts, c.Codes = mergeColumn(rows, first.Texts, second.Texts, first.Codes, second.Codes)
		} else {
			c.Numbers, c.Codes = mergeColumn(rows, first.Numbers, second.Numbers, first.Codes, second.Codes)
		}
		merged.Columns = append(merged.Columns, c)
	}
	return merged, nil
}

// mergeColumn recodes the chosen rows of two columns against the values that those rows hold.
func mergeColumn[T cmp.Ordered](rows []int, aValues, bValues []T, aCodes, bCodes []uint32) (values []T, codes []uint32) {
	both := slices.Concat(aValues, bValues)
	codes = make([]uint32, len(rows))
	recode := make([]uint32, len(both)+1)
	for i, row := range rows {
		if row < len(aCodes) {
			codes[i] = aCodes[row]
		} else if code := bCodes[row-len(aCodes)]; code != 0 {
			codes[i] = code + uint32(len(aValues))
		}
		if code := codes[i]; code != 0 && recode[code] == 0 {
			recode[code] = 1
			values = append(values, both[code-1])
		}
	}
	slices.Sort(values)
	values = slices.Compact(values)
	for i, value := range both {
		position, _ := slices.BinarySearch(values, value)
		recode[i+1] = uint32(position + 1)
	}
	for i, code := range codes {
		codes[i] = recode[code]
	}
	return values, codes
}
