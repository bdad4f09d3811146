package scan

import (
	"context"
	"maps"
	"math"
	"strings"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/duck"
	"github.com/tablebayes/tablebayes/internal/parallel"
	"github.com/tablebayes/tablebayes/internal/predicate"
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

	numbers numberSample
	texts   textSample
	buffer  []float64

	// The rest is true of every row, sampled or not.
	first     *arrowbn.Value
	varies    bool
	nonFinite nonFinite
	inexact   bool // an Integer field met a value that is too large, or not whole
	givenUp   bool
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
	c.buffer = c.reading.numbers(v, c.buffer, &c.nonFinite)
	for row := 0; row < v.Len() && !c.varies; row++ {
		if x := c.buffer[row]; math.IsNaN(x) {
			c.watch(arrowbn.Value{Null: true})
		} else {
			c.watch(arrowbn.Value{Number: x})
		}
	}
	if c.raw.Kind == arrowbn.Integer {
		for _, x := range c.buffer {
			if math.Abs(x) >= predicate.ExactIntegers || x != float64(int64(x)) && !math.IsNaN(x) {
				c.inexact = true
			}
		}
	}
	c.numbers.add(c.buffer, rows)
}

func (c *collector) addTexts(v duck.Vector, rows []uint16) {
	for row := 0; row < v.Len() && !c.varies; row++ {
		if v.Valid(row) {
			c.watch(arrowbn.Value{Text: v.String(row)})
		} else {
			c.watch(arrowbn.Value{Null: true})
		}
	}
	for _, row := range rows {
		var code uint32
		if v.Valid(int(row)) {
			code = c.texts.code(v.String(int(row)))
		}
		c.texts.codes = append(c.texts.codes, code)
	}
	if !c.wanted && (len(c.texts.values) > maxCategories || c.texts.bytes > maxCategoryBytes) {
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
	for i, count := range c.nonFinite {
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
	return t.collectChosen(ctx, collectors, len(places), func(batch []*duck.Chunk) ([][]uint16, error) {
		chosen := make([][]uint16, len(batch))
		for i, chunk := range batch {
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
type chooser func(batch []*duck.Chunk) ([][]uint16, error)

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
		codes := make([]uint32, 0, expected)
		if c.field.Kind == arrowbn.Text {
			c.texts.codes = codes
		} else {
			c.numbers.codes = codes
		}
	}
	err := t.stream(ctx, readings, func(batch []*duck.Chunk) error {
		chosen, err := choose(batch)
		if err != nil {
			return err
		}
		return parallel.For(ctx, len(collectors), func(_, i int) error {
			for j, chunk := range batch {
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
