package scan

import (
	"context"
	"slices"
	"sync"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/internal/duck"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/parallel"
	"github.com/tablebayes/tablebayes/internal/tally"
)

func (t *table) Count(ctx context.Context, vars []*arrowbn.Variable, parents [][]int) (*arrowbn.Counts, error) {
	if len(vars) == 0 || len(parents) != len(vars) {
		return nil, fault.Input("cannot count %d variables with %d lists of parents", len(vars), len(parents))
	}
	readings, err := t.bindVariables(ctx, vars)
	if err != nil {
		return nil, err
	}
	selected := readings
	if t.weighing != nil {
		selected = append(slices.Clip(readings), t.weighing.reading())
	}
	workers := make([]*counter, parallel.Workers())
	err = t.stream(ctx, selected, func(b *batch) error {
		return b.inParallel(ctx, len(b.chunks), func(w, i int) error {
			if workers[w] == nil {
				workers[w] = &counter{Counter: tally.New(vars, parents)}
			}
			c := workers[w]
			vectors := c.decode(selected, b.chunks[i])
			if t.weighing != nil {
				c.weights = t.weighing.units(vectors[len(readings)].Numbers, c.weights)
				c.units += c.weights.Total(b.chunks[i].Len())
			}
			c.AddWeighted(b.chunks[i].Len(), vectors, c.weights)
			return nil
		})
	})
	if err != nil {
		return nil, err
	}
	total := tally.New(vars, parents)
	for _, w := range workers {
		if w != nil {
			total.Merge(w.Counter)
		}
	}
	counts := total.Counts()
	if t.weighing != nil && t.weighing.Kind == artifacts.WeightSurvey {
		tally.Scale(counts, float64(t.weighing.Rows)/float64(unitsOf(workers)))
	}
	return counts, nil
}

// bindVariables works out how to read each variable, or returns a *SchemaError.
func (t *table) bindVariables(ctx context.Context, vars []*arrowbn.Variable) ([]*reading, error) {
	if err := t.load(ctx); err != nil {
		return nil, err
	}
	fields := make([]arrowbn.Field, len(vars))
	for i, v := range vars {
		fields[i] = v.Field
	}
	readings, changes, err := t.bind(ctx, fields)
	if err != nil {
		return nil, err
	}
	if len(changes) > 0 {
		return nil, &SchemaError{Table: t.input.Name, Changes: changes}
	}
	return readings, nil
}

// A counter is one worker's counts and scratch space.
type counter struct {
	*tally.Counter
	decoder
	weights tally.Weights
	// units adds up the weights of all the rows, those with strays included.
	units int64
}

func unitsOf(workers []*counter) (units int64) {
	for _, w := range workers {
		if w != nil {
			units += w.units
		}
	}
	return units
}

// A decoder turns chunks into vectors, in memory that it uses again. It serves one goroutine.
type decoder struct {
	vectors []tally.Vector
	texts   []textIndex
}

func (d *decoder) decode(readings []*reading, chunk *duck.Chunk) []tally.Vector {
	if d.vectors == nil {
		d.vectors, d.texts = make([]tally.Vector, len(readings)), make([]textIndex, len(readings))
	}
	for i, r := range readings {
		v, out := chunk.Vector(r.vector), &d.vectors[i]
		if r.field.Kind == arrowbn.Text {
			encodeTexts(v, &d.texts[i], out)
		} else {
			out.Numbers = r.numbers(v, out.Numbers)
		}
	}
	return d.vectors
}

// everyRow lists the rows of a full chunk.
var everyRow = sync.OnceValue(func() []uint16 {
	rows := make([]uint16, duck.ChunkRows)
	for row := range rows {
		rows[row] = uint16(row)
	}
	return rows
})

// encodeTexts lists a vector's distinct texts, which stay in DuckDB's memory.
func encodeTexts(v duck.Vector, index *textIndex, out *tally.Vector) {
	index.reset()
	out.Codes = out.Codes[:0]
	index.encode(v, everyRow()[:v.Len()], extend(&out.Codes, v.Len()))
	out.Texts = index.values[1:]
}
