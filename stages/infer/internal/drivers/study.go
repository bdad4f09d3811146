// Package drivers finds the columns that bear on an outcome, and the groups of rows in which it is highest.
//
// It describes what it finds in SQL, and leaves the counting of those conditions to its caller. The same rows always
// give the same findings.
package drivers

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/parallel"
)

const (
	// falseAlarms is the chance that each search may take of finding something in pure noise.
	falseAlarms = 0.01
	// A search reads about searchCells values, from between leastSearchRows and mostSearchRows rows.
	searchCells     = 3_000_000
	leastSearchRows = 20_000
	mostSearchRows  = 120_000
	// outlierShare is the part of an outcome's values, at each end, that the search pulls in to the next one.
	outlierShare = 0.001
)

// A Row is one row of a table, with its outcome: a number, or 1 and 0 for whether a condition holds.
type Row struct {
	Place   int32
	Outcome float64
	// Weight is how many rows it stands for, and Variance what it adds to the variance of a weighted count.
	Weight, Variance float64
	// Unknown marks a row on which the condition is NULL. Its Outcome is 0.
	Unknown bool
}

// A Candidate is a column that may bear on the outcome.
type Candidate struct {
	Values *arrowbn.Column
	// SQL is the expression that gives its values.
	SQL string
}

// A Study holds rows and columns in the form that the searches read.
type Study struct {
	all []Row
	// rows is the sample of them that is searched.
	rows    []Row
	columns []*column
	isRate  bool
}

// New prepares a study of one or more rows. isRate says that each outcome is 0 or 1.
func New(ctx context.Context, rows []Row, candidates []Candidate, isRate bool) (*Study, error) {
	size := min(max(searchCells/max(1, len(candidates)), leastSearchRows), mostSearchRows)
	s := &Study{all: rows, rows: thin(rows, size, isRate), columns: make([]*column, len(candidates)), isRate: isRate}
	if !isRate {
		winsorize(s.rows)
		rescale(s.rows)
	}
	err := parallel.For(ctx, len(candidates), func(_, i int) error {
		s.columns[i] = newColumn(candidates[i], s.all, s.rows)
		return nil
	})
	return s, err
}

// thin draws about size rows, with weights that make up for the rest. For a rate, the rarer outcome gets up to half
// of the sample, since it holds most of the information.
func thin(rows []Row, size int, isRate bool) []Row {
	if len(rows) <= size {
		return slices.Clone(rows)
	}
	stratumOf := func(row Row) int {
		if isRate {
			return int(row.Outcome)
		}
		return 0
	}
	var counts [2]int
	for _, row := range rows {
		counts[stratumOf(row)]++
	}
	quota := size - min(counts[0], counts[1], size/2)
	random := rand.New(rand.NewPCG(1, 1))
	sample := make([]Row, 0, size+size/16)
	for _, row := range rows {
		chance := min(1, float64(quota)/float64(counts[stratumOf(row)]))
		if random.Float64() >= chance {
			continue
		}
		row.Weight /= chance
		row.Variance = row.Variance/chance + row.Weight*row.Weight*(1-chance)
		sample = append(sample, row)
	}
	return sample
}

// winsorize pulls in the most extreme outcomes, so that one mistyped amount does not hide every pattern.
func winsorize(rows []Row) {
	sorted := make([]float64, len(rows))
	for i, row := range rows {
		sorted[i] = row.Outcome
	}
	slices.Sort(sorted)
	extreme := min(1+int(outlierShare*float64(len(rows))), (len(rows)-1)/2)
	low, high := sorted[extreme], sorted[len(rows)-1-extreme]
	if low == high {
		return // the extremes are all that varies
	}
	for i := range rows {
		rows[i].Outcome = min(max(rows[i].Outcome, low), high)
	}
}

// rescale brings the outcomes to between -1 and 1, so that their squares neither overflow nor vanish.
func rescale(rows []Row) {
	greatest := math.SmallestNonzeroFloat64
	for _, row := range rows {
		greatest = max(greatest, math.Abs(row.Outcome))
	}
	for i := range rows {
		rows[i].Outcome /= greatest
	}
}

// deviations returns how far each searched row's outcome is from their mean.
func (s *Study) deviations() []float64 {
	var total moments
	for _, row := range s.rows {
		total.add(row, row.Outcome)
	}
	deviations := make([]float64, len(s.rows))
	for i, row := range s.rows {
		deviations[i] = row.Outcome - total.mean()
	}
	return deviations
}

// moments adds up a value x over some rows, which have weights w and variances v.
type moments struct {
	weight   float64 // Σ w
	variance float64 // Σ v
	sum      float64 // Σ w·x
	squares  float64 // Σ v·x², which is the variance of sum if x has the mean 0
}

func (m *moments) add(row Row, x float64) {
	m.weight += row.Weight
	m.variance += row.Variance
	m.sum += row.Weight * x
	m.squares += row.Variance * x * x
}

func (m *moments) merge(other moments) {
	m.weight += other.weight
	m.variance += other.variance
	m.sum += other.sum
	m.squares += other.squares
}

func (m moments) mean() float64 { return m.sum / m.weight }

// size is the effective number of rows.
func (m moments) size() float64 {
	if m.variance == 0 {
		return 0
	}
	return m.weight * m.weight / m.variance
}

// noise is the variance of a part's sum by chance. It is never taken as less than the whole suggests, for a few rows
// with no rare outcome among them vary very little, and would look certain. A part with many rare outcomes varies
// more just because its rate is high, so a rate's noise goes only halfway to the part's own.
func (s *Study) noise(part, whole moments) float64 {
	pooled := part.variance * whole.squares / whole.variance
	if s.isRate {
		return max(pooled, (pooled+part.squares)/2)
	}
	return max(pooled, part.squares)
}

func totalOf(parts []moments) (total moments) {
	for _, part := range parts {
		total.merge(part)
	}
	return total
}
