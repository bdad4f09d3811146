package discretize

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/parallel"
	"github.com/tablebayes/tablebayes/internal/tally"
)

const (
	// maxGuideRows is enough to place a cut within a thousandth of the rows.
	maxGuideRows = 1 << 16
	// screeningWork bounds rows times pairs of columns when partners are chosen, at about a second.
	screeningWork = 1 << 29
	// The choice of partners needs only a rough ranking, and so few rows.
	minScreeningRows, maxScreeningRows = 256, 8192
	// maxPartners is how many other columns a column's states are chosen to tell about.
	maxPartners = 12
)

// A guide holds a coarse view of every column on some rows, against which merges are judged.
type guide struct {
	columns []*column
	rows    []int     // in random order, so that any prefix is a sample
	levels  [][]uint8 // for each column, each row's coarse level; 0 is NULL
	sizes   []int     // for each column, the number of levels
	xlogx   []float64 // n ln n, up to the number of rows
}

func newGuide(ctx context.Context, columns []*column, rows []int) (*guide, error) {
	g := &guide{columns: columns, rows: pickRows(len(columns[0].Codes), rows)}
	g.levels, g.sizes = make([][]uint8, len(columns)), make([]int, len(columns))
	g.xlogx = tally.XLogX(len(g.rows))
	// Finer levels see more, but their counts are noisier.
	levels := min(max(int(math.Cbrt(float64(len(g.rows)))), 4), 32)
	return g, parallel.For(ctx, len(columns), func(_, i int) error {
		c := columns[i]
		var parts []group
		if c.Kind == arrowbn.Text {
			parts = c.commonest(3*levels, minAtomRows)
		} else {
			parts = c.rangeGroups(c.fineCuts(levels))
		}
		g.levels[i], g.sizes[i] = g.encode(c, parts), len(parts)+1
		return nil
	})
}

// pickRows draws up to maxGuideRows of the allowed rows, always the same, in random order.
func pickRows(total int, allowed []int) []int {
	if allowed != nil {
		total = len(allowed)
	}
	order := make([]int32, total)
	for i := range order {
		order[i] = int32(i)
	}
	random := rand.New(rand.NewPCG(1, 1))
	rows := make([]int, min(total, maxGuideRows))
	for i := range rows {
		j := i + random.IntN(total-i)
		rows[i], order[j] = int(order[j]), order[i]
		if allowed != nil {
			rows[i] = allowed[rows[i]]
		}
	}
	return rows
}

// encode gives each guide row the number of its part, counting from 1, or 0 for NULL.
func (g *guide) encode(c *column, parts []group) []uint8 {
	partOf := make([]uint8, c.Distinct()+1)
	for p, part := range parts {
		for _, i := range part.members {
			partOf[i+1] = uint8(p + 1)
		}
	}
	encoded := make([]uint8, len(g.rows))
	for i, row := range g.rows {
		encoded[i] = partOf[c.Codes[row]]
	}
	return encoded
}

// partners returns the other columns that depend most on c.
func (g *guide) partners(c *column) []int {
	self := slices.Index(g.columns, c)
	rows := min(max(screeningWork/(len(g.columns)*len(g.columns)), minScreeningRows), maxScreeningRows, len(g.rows))
	var others []int
	strength := make([]float64, len(g.columns))
	scratch := make([]int32, (g.sizes[self]+1)*(slices.Max(g.sizes)+1))
	for i := range g.columns {
		if i != self {
			others = append(others, i)
			strength[i] = g.dependence(self, i, rows, scratch)
		}
	}
	slices.SortStableFunc(others, func(a, b int) int { return cmp.Compare(strength[b], strength[a]) })
	return others[:min(len(others), maxPartners)]
}

// dependence is rows times the mutual information of two columns where the first is not NULL, less the
// half nat a degree of freedom that chance alone gives. Scratch has room for their table and its margins.
func (g *guide) dependence(a, b, rows int, scratch []int32) float64 {
	width := g.sizes[b]
	clear(scratch[:(g.sizes[a]+1)*(width+1)])
	joint, margins := scratch[:g.sizes[a]*width], scratch[g.sizes[a]*width:]
	tally.Cross(joint, g.levels[a][:rows], g.levels[b], width)
	first, second := margins[width:][:g.sizes[a]], margins[:width]
	var total int32
	information := 0.0
	for level := 1; level < len(first); level++ {
		var inLevel int32
		for other, n := range joint[level*width:][:width] {
			information += g.xlogx[n]
			inLevel += n
			second[other] += n
		}
		first[level] = inLevel
		total += inLevel
	}
	freedom := 1.0
	for _, margin := range [][]int32{first, second} {
		seen := 0.0
		for _, n := range margin {
			information -= g.xlogx[n]
			seen += float64(min(n, 1))
		}
		freedom *= max(seen-1, 0)
	}
	return information + g.xlogx[total] - freedom/2
}

// profiles counts each part's rows by the level of each partner.
func (g *guide) profiles(c *column, parts []group) []profile {
	encoded, profiles := g.encode(c, parts), make([]profile, len(parts)+1)
	for _, part := range encoded {
		profiles[part].rows++
	}
	for _, partner := range g.partners(c) {
		width := g.sizes[partner]
		counts := make([]int32, len(profiles)*width)
		tally.Cross(counts, encoded, g.levels[partner], width)
		for part := range profiles {
			profiles[part].counts = append(profiles[part].counts, counts[part*width:][:width])
		}
	}
	return profiles[1:] // less NULL
}
