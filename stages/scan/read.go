package scan

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/duck"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/parallel"
	"github.com/tablebayes/tablebayes/internal/predicate"
	"github.com/tablebayes/tablebayes/stages/scan/internal/source"
	"github.com/tablebayes/tablebayes/stages/scan/internal/treat"
)

// A reading says how one field's values come out of the relation.
type reading struct {
	field arrowbn.Field
	// column is the relation's, and raw the field that holds its values: field itself, unless derived.
	column *source.Column
	raw    arrowbn.Field
	// empty marks a column of another kind that holds only NULL.
	empty bool
	// vector is the column's position in the query.
	vector int
}

// expression selects the column as the type that the raw field's kind is decoded from.
func (r *reading) expression() string {
	name := duck.Quote(r.column.Name)
	switch sqlType := r.column.SQLType; {
	case r.empty:
		name = "NULL"
	case sqlType == predicate.Zoned && r.raw.Kind == arrowbn.Timestamp, sqlType == "BLOB":
		return name
	case sqlType == "INTERVAL":
		return "epoch(" + name + ")"
	}
	if r.raw.Kind == arrowbn.Integer || r.raw.Kind == arrowbn.Boolean {
		return name + "::DOUBLE"
	}
	return name + "::" + treat.SQLType(r.raw.Kind)
}

// nonFinite counts the values read as NULL, in the order of nonFiniteNames.
type nonFinite [3]int64

var nonFiniteNames = [3]string{"NaN", "Infinity", "-Infinity"}

// numbers decodes a vector into buffer's memory, with NaN for NULL.
func (r *reading) numbers(v duck.Vector, buffer []float64, seen *nonFinite) []float64 {
	numbers := slices.Grow(buffer[:0], v.Len())[:v.Len()]
	switch r.raw.Kind {
	case arrowbn.Date:
		widen(numbers, duck.Values[int32](v), math.MaxInt32)
	case arrowbn.Timestamp, arrowbn.Time:
		widen(numbers, duck.Values[int64](v), math.MaxInt64)
	default:
		copy(numbers, duck.Values[float64](v))
	}
	for row, x := range numbers {
		switch {
		case !v.Valid(row):
			numbers[row] = math.NaN()
		case x == 0:
			numbers[row] = 0 // and not -0
		case x-x == 0: // finite
		case x > 0:
			seen[1]++
			numbers[row] = math.NaN()
		case x < 0:
			seen[2]++
			numbers[row] = math.NaN()
		default:
			seen[0]++
		}
	}
	if r.field.Derivation != "" {
		r.derive(numbers)
	}
	return numbers
}

// widen converts dates or timestamps, of which DuckDB keeps the extremes for the infinities.
func widen[T int32 | int64](numbers []float64, values []T, infinity T) {
	for row, value := range values {
		numbers[row] = predicate.Micros(int64(value))
		if value == infinity || value == -infinity {
			numbers[row] *= math.Inf(1)
		}
	}
}

func (r *reading) derive(numbers []float64) {
	last, part := math.NaN(), math.NaN()
	for row, x := range numbers {
		if math.IsNaN(x) {
			continue
		}
		if x != last {
			last, part = x, r.field.Derivation.Of(r.raw.Instant(x))
		}
		numbers[row] = part
	}
}

// query selects what the readings need, each column once, and tells them where it is.
func (t *table) query(readings []*reading) string {
	var expressions []string
	for _, r := range readings {
		expression := r.expression()
		if r.vector = slices.Index(expressions, expression); r.vector < 0 {
			r.vector, expressions = len(expressions), append(expressions, expression)
		}
	}
	// The buffer lets DuckDB's threads work ahead while a batch is being visited.
	return "SET streaming_buffer_size = '16MB'; SELECT " + strings.Join(expressions, ", ") + " FROM (" + t.relation.SQL + ")"
}

// batchCells is about how many values are visited at once: enough to repay waking the workers.
const batchCells = 1 << 19

// stream passes the whole table to visit, in order, a few chunks at a time.
func (t *table) stream(ctx context.Context, readings []*reading, visit func([]*duck.Chunk) error) error {
	rows, err := t.db.Query(ctx, t.query(readings))
	if err != nil {
		return fmt.Errorf("cannot read %s: %w", t.input.Name, err)
	}
	defer rows.Close()
	size := max(batchCells/2048/len(readings), 2*parallel.Workers())
	var done int64
	for total := t.totalRows(); ; {
		batch, n, err := fetch(rows, size)
		done += n
		switch {
		case err != nil:
			err = fmt.Errorf("cannot read %s: %w", t.input.Name, err)
		case done > total || (n == 0 && done < total):
			err = fault.Input("%s does not hold the %d rows that it did at first; it is damaged or is being written", t.input.Name, total)
		case n > 0:
			err = visit(batch)
		}
		for _, chunk := range batch {
			chunk.Close()
		}
		if err != nil || n == 0 {
			return err
		}
		if t.options.Progress != nil {
			t.options.Progress(done, total)
		}
	}
}

func fetch(rows *duck.Rows, chunks int) (batch []*duck.Chunk, n int64, err error) {
	for range chunks {
		chunk, err := rows.Next()
		if chunk == nil {
			return batch, n, err
		}
		batch, n = append(batch, chunk), n+int64(chunk.Len())
	}
	return batch, n, nil
}
