package boost

import (
	"cmp"
	"slices"
	"sort"

	"github.com/tablebayes/tablebayes/arrowbn"
)

// The bins that every feature has. Bin i+2 begins at cut i, or holds category i.
const (
	NullBin = 0
	// FirstBin holds the numbers below the first cut, or the categories that are not listed.
	FirstBin = 1
	// MaxValues is the most cuts or categories that a feature has.
	MaxValues = 254
)

// leastBinRows is the fewest rows that get a bin of their own.
const leastBinRows = 5

// A Feature puts one variable's values into bins.
type Feature struct {
	Variable    string
	Categorical bool
	// Cuts, or Categories if the feature is categorical, is in rising order.
	Cuts       []float64
	Categories []string
}

// NewFeature makes bins of a counted variable's cells. It therefore holds no value that the variable does not.
func NewFeature(v *arrowbn.Variable) Feature {
	f := Feature{Variable: v.Name, Categorical: v.Kind == arrowbn.Text}
	if f.Categorical {
		f.Categories = commonCategories(v.Cells)
		return f
	}
	var rows int64
	for _, cell := range v.Cells {
		rows += cell.Count
	}
	// The bins are the smallest of which there are few enough.
	extra := sort.Search(int(rows), func(extra int) bool {
		return len(cutsFor(v.Cells, leastBinRows+int64(extra))) <= MaxValues
	})
	f.Cuts = cutsFor(v.Cells, leastBinRows+int64(extra))
	return f
}

func commonCategories(cells []arrowbn.Cell) (categories []string) {
	cells = slices.DeleteFunc(slices.Clone(cells), func(c arrowbn.Cell) bool { return c.Rest || c.Count < leastBinRows })
	slices.SortStableFunc(cells, func(a, b arrowbn.Cell) int { return cmp.Compare(b.Count, a.Count) })
	for _, cell := range cells[:min(len(cells), MaxValues)] {
		categories = append(categories, cell.Text)
	}
	slices.Sort(categories)
	return categories
}

// cutsFor joins cells into bins of about so many rows. A cell with that many has a bin to itself.
func cutsFor(cells []arrowbn.Cell, rows int64) (cuts []float64) {
	var held int64
	for i, cell := range cells {
		full := held >= rows || cell.Count >= rows
		if i > 0 && full {
			cuts, held = append(cuts, cell.Low), 0
		}
		held += cell.Count
	}
	return cuts
}

// Size returns the number of bins.
func (f *Feature) Size() int { return 2 + len(f.Cuts) + len(f.Categories) }

// Bin returns a value's bin.
func (f *Feature) Bin(v arrowbn.Value) uint8 {
	if v.Null {
		return NullBin
	}
	if !f.Categorical {
		return uint8(FirstBin + sort.Search(len(f.Cuts), func(i int) bool { return v.Number < f.Cuts[i] }))
	}
	if i, listed := slices.BinarySearch(f.Categories, v.Text); listed {
		return uint8(FirstBin + 1 + i)
	}
	return FirstBin
}

// Encode returns the bin of each of a column's rows.
func (f *Feature) Encode(column *arrowbn.Column) []uint8 {
	binOf := make([]uint8, column.Distinct()+1)
	for code := range binOf {
		binOf[code] = f.Bin(column.Value(uint32(code)))
	}
	bins := make([]uint8, len(column.Codes))
	for row, code := range column.Codes {
		bins[row] = binOf[code]
	}
	return bins
}
