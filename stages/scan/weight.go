package scan

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/internal/duck"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/predicate"
	"github.com/tablebayes/tablebayes/internal/suggest"
	"github.com/tablebayes/tablebayes/internal/tally"
	"github.com/tablebayes/tablebayes/stages/scan/internal/place"
	"github.com/tablebayes/tablebayes/stages/scan/internal/source"
	"github.com/tablebayes/tablebayes/stages/scan/internal/treat"
	"github.com/tablebayes/tablebayes/stages/scan/internal/weigh"
)

const (
	// maxWeightTotal keeps every count exact in a float64.
	maxWeightTotal = 1e15
	// unitsPerRow is how finely a survey's weights are counted: a row of the mean weight is this many units.
	unitsPerRow = 1 << 20
	// Survey weights whose mean is below leastMeanWeight are shares, and are scaled to a mean of 1.
	leastMeanWeight = 0.5
)

// A weighing is what one pass over a table's weight column finds.
type weighing struct {
	artifacts.Weight
	column *source.Column
	// scale is what each weight was multiplied by.
	scale    float64
	zeroRows int64
	// places and weights are those of the sample.
	places  []uint64
	weights *arrowbn.Weights
}

// weigh checks and adds up the weights, draws the sample by them, and takes the rows of weight 0 out of the relation.
func (t *table) weigh(ctx context.Context) (*weighing, error) {
	column, err := t.weightColumn(ctx)
	if err != nil {
		return nil, err
	}
	w := &weighing{column: column, scale: 1}
	sampler := weigh.NewSampler(t.options.Seed, t.options.SampleRows)
	lengths := make([]int64, len(t.relation.Rows))
	whole := true
	err = t.eachWeight(ctx, w.reading(), func(file int, weight float64) {
		if weight == 0 {
			w.zeroRows++
			return
		}
		whole = whole && weight == math.Trunc(weight)
		sampler.Add(place.Of(t.options.FirstFile+file, lengths[file]), weight)
		lengths[file]++
	})
	if err != nil {
		return nil, err
	}
	w.Weight = artifacts.Weight{
		Column: column.Name, Kind: t.options.WeightKind,
		Rows: sampler.Rows, Total: sampler.Total, EffectiveRows: sampler.EffectiveRows(),
	}
	if whole {
		w.Kind = cmp.Or(w.Kind, artifacts.WeightCounts)
	}
	w.Kind = cmp.Or(w.Kind, artifacts.WeightSurvey)
	switch {
	case w.Rows == 0:
		return nil, fault.NoRows("every weight in column %q is 0, so %s has nothing to model", column.Name, t.input.Name)
	case w.Total > maxWeightTotal:
		return nil, fault.Input("the weights in column %q add up to %.3g, and the limit is %.0e; check that it is the "+
			"right column, or divide them with %s", column.Name, w.Total, maxWeightTotal, fault.Option("sql"))
	case w.Kind == artifacts.WeightCounts && !whole:
		return nil, fault.Input("the weights in column %q are to be counts, and some have fractions; correct them, or "+
			"build with %s", column.Name, fault.Option("weight_kind").Set(string(artifacts.WeightSurvey)))
	}
	w.takeSample(sampler)
	t.relation.SQL = fmt.Sprintf("SELECT * FROM (%s) WHERE %s > 0", t.relation.SQL, duck.Quote(column.Name))
	t.relation.Rows = lengths
	return w, nil
}

func (w *weighing) takeSample(sampler *weigh.Sampler) {
	w.places, w.weights = sampler.Sample()
	if w.Kind == artifacts.WeightCounts {
		w.EffectiveRows = w.Total
		return
	}
	w.weights.Repeats = nil
	if mean := w.Total / float64(w.Rows); mean < leastMeanWeight {
		w.scale, w.Total = 1/mean, float64(w.Rows)
		for i := range w.weights.Values {
			w.weights.Values[i] *= w.scale
		}
	}
}

// weightColumn finds the column of weights, which must hold numbers.
func (t *table) weightColumn(ctx context.Context) (*source.Column, error) {
	column := t.column(t.options.Weight)
	if column == nil {
		var names []string
		for _, c := range t.relation.Columns {
			names = append(names, c.Name)
		}
		return nil, fault.Input("%s has no column %q to take the weights from%s",
			t.input.Name, t.options.Weight, suggest.Hint(t.options.Weight, names))
	}
	kind, _ := treat.KindOf(column.SQLType)
	if (kind == arrowbn.Integer || kind == arrowbn.Number) && column.SQLType != "INTERVAL" {
		return column, nil
	}
	const query = "SELECT %[1]s::VARCHAR FROM (%[2]s) " +
		"WHERE %[1]s IS NOT NULL AND TRY_CAST(%[1]s::VARCHAR AS DOUBLE) IS NULL LIMIT 1"
	words, err := t.db.Strings(ctx, fmt.Sprintf(query, duck.Quote(column.Name), t.relation.SQL))
	if err != nil {
		return nil, err
	}
	if len(words) > 0 {
		return nil, fault.Input("weights must be numbers, and column %q holds %.40q; correct it, or name another with %s",
			column.Name, words[0][0], fault.Option("weight"))
	}
	return nil, fault.Input("weights must be numbers, and column %q is empty or is stored as text; "+
		"fill it in, or set its type to number", column.Name)
}

func (w *weighing) reading() *reading {
	field := arrowbn.Field{Name: w.column.Name, Kind: arrowbn.Number}
	return &reading{field: field, raw: field, column: w.column}
}

// eachWeight visits the weights in order, each with its file's index. It fails at the first that is not a weight.
func (t *table) eachWeight(ctx context.Context, r *reading, visit func(file int, weight float64)) error {
	var weights []float64
	file, row := 0, int64(0)
	return t.stream(ctx, []*reading{r}, func(b *batch) error {
		for _, chunk := range b.chunks {
			weights = r.numbers(chunk.Vector(r.vector), weights)
			for _, weight := range weights {
				for row == t.relation.Rows[file] {
					file, row = file+1, 0
				}
				row++
				if math.IsNaN(weight) || weight < 0 {
					return t.badWeight(r.column.Name, file, row, weight)
				}
				visit(file, weight)
			}
		}
		return nil
	})
}

func (t *table) badWeight(column string, file int, row int64, weight float64) error {
	name := t.input.Name
	if len(t.input.Files) > 1 && len(t.input.Files) == len(t.relation.Rows) {
		name = t.input.Files[file].Path
	}
	what := fmt.Sprintf("negative (%v)", weight)
	if math.IsNaN(weight) {
		what = "missing, or is not a finite number"
	}
	return fault.Input("the weight in column %q, in row %d of %s, is %s; correct it, make it 0 to leave the row out, "+
		"or filter the table with %s", column, row, name, what, fault.Option("sql"))
}

// countedRows is how many rows the probability tables count. A survey's weights are scaled to add up to its rows.
func (w *weighing) countedRows() int64 {
	if w.Kind == artifacts.WeightCounts {
		return int64(w.Total)
	}
	return w.Rows
}

// units turns a vector of weights into whole numbers, in buffer's memory.
func (w *weighing) units(weights []float64, buffer tally.Weights) tally.Weights {
	perWeight := 1.0
	if w.Kind == artifacts.WeightSurvey {
		perWeight = unitsPerRow * w.scale * float64(w.Rows) / w.Total
	}
	buffer = buffer[:0]
	for _, weight := range weights {
		buffer = append(buffer, max(1, int64(math.Round(weight*perWeight))))
	}
	return buffer
}

// weighSample makes a sample's rows its weighted ones, and draws from them the plain rows that the stages learn from.
func (t *table) weighSample(s *Sample) {
	w := t.weighing
	s.TotalRows = w.countedRows()
	s.Weight, s.Weighted = new(w.Weight), s.Table
	s.Weighted.Weights = w.weights
	s.Table = Unweighted(s.Weighted, w.Kind, t.options.Seed, t.options.SampleRows)
	s.Notes = slices.Concat(w.notes(), s.Notes)
}

// Unweighted returns plain rows, about limit at most, that have the distribution of a weighted table's.
// Of a table of counts that add up to no more than limit, it is the expanded table.
func Unweighted(t *arrowbn.Table, kind artifacts.WeightKind, seed uint64, limit int) *arrowbn.Table {
	if t.Weights == nil {
		return t
	}
	return weigh.Select(t, weigh.Draw(t.Places, t.Weights.Values, kind == artifacts.WeightSurvey, seed, limit))
}

// asJudged returns a function that gives a sampled column as the rules on ids and free text should see it. A value
// that is in one row of a table of counts is still in many of the rows that the table stands for.
func (t *table) asJudged() func(*arrowbn.Column) *arrowbn.Column {
	w := t.weighing
	if w == nil || w.Kind != artifacts.WeightCounts {
		return func(c *arrowbn.Column) *arrowbn.Column { return c }
	}
	rows := weigh.Draw(w.places, w.weights.Values, false, t.options.Seed, t.options.SampleRows)
	return func(c *arrowbn.Column) *arrowbn.Column { return weigh.SelectColumn(c, rows) }
}

// suggestWeight notes a column of the table's own that looks like a weight, though none was named.
func (t *table) suggestWeight(sample *arrowbn.Table) []string {
	column := treat.LikelyWeight(sample)
	if column == nil || (t.related != nil && strings.Contains(column.Name, ".")) {
		return nil
	}
	return []string{fmt.Sprintf("column %q looks like a weight, but each row was counted once; if it says how many "+
		"a row stands for, build with --weight %s", column.Name, predicate.QuoteName(column.Name))}
}

func (w *weighing) notes() (notes []string) {
	rows, total := humanize.Comma(w.Rows), humanize.Comma(int64(math.Round(w.Total)))
	effective := humanize.Comma(int64(math.Round(w.EffectiveRows)))
	if w.Kind == artifacts.WeightCounts {
		notes = append(notes, fmt.Sprintf("the weights in %q were taken as counts, so %s rows stand for %s; "+
			"if they are a survey's, build with --weight-kind survey", w.Column, rows, total))
	} else {
		notes = append(notes, fmt.Sprintf("the weights in %q were taken as survey weights, so %s rows stand for %s, "+
			"with an effective sample size of %s", w.Column, rows, total, effective))
	}
	if w.scale != 1 {
		notes = append(notes, fmt.Sprintf("the weights in %q are small, and were scaled to a mean of 1", w.Column))
	}
	if w.zeroRows > 0 {
		notes = append(notes, fmt.Sprintf("the rows of weight 0 were left out (%s)", humanize.Comma(w.zeroRows)))
	}
	return notes
}
