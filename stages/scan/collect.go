package scan

import (
	"context"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/duck"
	"github.com/tablebayes/tablebayes/internal/parallel"
	"github.com/tablebayes/tablebayes/stages/scan/internal/place"
)

// A text column that nobody asked for is given up once its sample passes either bound, so that ids and
// documents cost little memory.
const (
	maxCategories    = 200_000
	maxCategoryBytes = 16 << 20
)

// A collector keeps one field's sampled values, and watches all the others.
type collector struct {
	*reading
	// wanted says that the user or a model asked for the field.
	wanted bool

	// expected is about how many rows it will keep.
	expected int
	numbers  numberSample
	texts    textSample
	buffer   []float64

	// The rest is true of every row, sampled or not.
	first   *arrowbn.Value
	varies  bool
	seen    oddities
	inexact bool // an Integer field met a value that is too large, or not whole
	givenUp bool
}

// add takes a vector, of which the listed rows are in the sample.
func (c *collector) add(v duck.Vector, rows []uint16) {
	switch {
	case c.givenUp:
	case c.field.Kind == arrowbn.Text:
		c.addTexts(v, rows)
	case c.field.Derivation != "" && c.varies && len(rows) == 0:
	default:
		c.addNumbers(v, rows)
	}
}

func (c *collector) addNumbers(v duck.Vector, rows []uint16) {
	numbers := c.rawNumbers(v, c.buffer, &c.seen)
	c.buffer = numbers
	if c.raw.Kind == arrowbn.Integer && !c.inexact {
		c.inexact = c.seen.large || (c.numberType() == "DOUBLE" && slices.ContainsFunc(numbers, isFraction))
	}
	if c.varies {
		numbers = gather(numbers, rows)
		c.derive(numbers)
	} else {
		c.derive(numbers)
		c.watchNumbers(numbers)
		numbers = gather(numbers, rows)
	}
	c.numbers.add(numbers, c.expected)
}

func isFraction(x float64) bool { return x != math.Trunc(x) && !math.IsNaN(x) }

// gather moves the listed rows, which rise, to the front, and returns them.
func gather(numbers []float64, rows []uint16) []float64 {
	if len(rows) < len(numbers) {
		for i, row := range rows {
			numbers[i] = numbers[row]
		}
	}
	return numbers[:len(rows)]
}

func (c *collector) watchNumbers(numbers []float64) {
	for row, x := range numbers {
		switch {
		case c.varies:
			return
		case row > 0 && math.Float64bits(x) == math.Float64bits(numbers[row-1]):
		case math.IsNaN(x):
			c.watch(arrowbn.Value{Null: true})
		default:
			c.watch(arrowbn.Value{Number: x})
		}
	}
}

func (c *collector) addTexts(v duck.Vector, rows []uint16) {
	for row := 0; row < v.Len() && !c.varies; row++ {
		if v.Valid(row) {
			c.watch(arrowbn.Value{Text: v.String(row)})
		} else {
			c.watch(arrowbn.Value{Null: true})
		}
	}
	c.texts.add(v, rows, c.expected)
	if !c.wanted && (c.texts.distinct() > maxCategories || c.texts.bytes > maxCategoryBytes) {
		c.givenUp, c.texts = true, textSample{}
	}
}

func (c *collector) watch(value arrowbn.Value) {
	if c.first == nil {
		c.first = &arrowbn.Value{Null: value.Null, Number: value.Number, Text: strings.Clone(value.Text)}
	}
	c.varies = value != *c.first
}

// finish returns the sampled column, and frees what gathered it.
func (c *collector) finish() *arrowbn.Column {
	column := &arrowbn.Column{Field: c.field}
	if c.field.Kind == arrowbn.Text {
		column.Texts, column.Codes = c.texts.finish()
	} else {
		column.Numbers, column.Codes = c.numbers.finish()
	}
	c.numbers, c.texts = numberSample{}, textSample{}
	column.Markers = nil
	if c.field.Derivation != "" {
		return column
	}
	column.Markers = maps.Clone(c.column.Markers)
	for i, count := range c.seen.nonFinite {
		if count > 0 {
			if column.Markers == nil {
				column.Markers = map[string]int64{}
			}
			column.Markers[nonFiniteNames[i]] += count
		}
	}
	return column
}

// A cursor follows the places of the table's rows as they are read.
type cursor struct {
	lengths []int64 // of this file and those after it
	file    int
	row     int64
}

// advance moves past n rows. It tells visit of each run of them that lies in one file: the run's position among
// the n, its length and its first place.
func (c *cursor) advance(n int, visit func(offset, length int, first uint64)) {
	for offset := 0; offset < n; {
		if c.row == c.lengths[0] {
			c.lengths = c.lengths[1:]
			c.file, c.row = c.file+1, 0
			continue
		}
		run := min(int64(n-offset), c.lengths[0]-c.row)
		visit(offset, int(run), place.Of(c.file, c.row))
		offset, c.row = offset+int(run), c.row+run
	}
}

func (t *table) cursor() *cursor { return &cursor{lengths: t.relation.Rows, file: t.options.FirstFile} }

// collect reads the table once, and returns each collector's column at the given places.
func (t *table) collect(ctx context.Context, collectors []*collector, places []uint64) ([]*arrowbn.Column, error) {
	at := t.cursor()
	return t.collectChosen(ctx, collectors, len(places), func(b *batch) ([][]uint16, error) {
		chosen := make([][]uint16, len(b.chunks))
		for i, chunk := range b.chunks {
			rows := make([]uint16, 0, min(chunk.Len(), len(places)))
			at.advance(chunk.Len(), func(offset, length int, first uint64) {
				for ; len(places) > 0 && places[0] < first+uint64(length); places = places[1:] {
					rows = append(rows, uint16(offset+int(places[0]-first)))
				}
			})
			chosen[i] = rows
		}
		return chosen, nil
	})
}

// A chooser is shown each batch in turn, and lists the rows to take from each of its chunks.
type chooser func(b *batch) ([][]uint16, error)

// collectChosen reads the table once, and returns each collector's column on the chosen rows, of which there are
// about as many as expected.
func (t *table) collectChosen(
	ctx context.Context, collectors []*collector, expected int, choose chooser,
) ([]*arrowbn.Column, error) {
	if len(collectors) == 0 {
		return nil, nil
	}
	readings := make([]*reading, len(collectors))
	for i, c := range collectors {
		readings[i] = c.reading
		c.expected = expected
	}
	err := t.stream(ctx, readings, func(b *batch) error {
		chosen, err := choose(b)
		if err != nil {
			return err
		}
		return b.inParallel(ctx, len(collectors), func(_, i int) error {
			for j, chunk := range b.chunks {
				collectors[i].add(chunk.Vector(collectors[i].vector), chosen[j])
			}
			return nil
		})
	})
	if err != nil {
		return nil, err
	}
	columns := make([]*arrowbn.Column, len(collectors))
	return columns, parallel.For(ctx, len(collectors), func(_, i int) error {
		columns[i] = collectors[i].finish()
		return nil
	})
}
