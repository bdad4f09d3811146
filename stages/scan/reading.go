package scan

import (
	"math"
	"math/bits"
	"slices"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/duck"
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
	switch r.raw.Kind {
	case arrowbn.Integer, arrowbn.Number, arrowbn.Boolean:
		return name + "::" + r.numberType()
	default:
		return name + "::" + treat.SQLType(r.raw.Kind)
	}
}

// numberType is the type in which numbers and booleans are fetched. Integers stay integers, which spares DuckDB a cast.
func (r *reading) numberType() string {
	switch r.column.SQLType {
	case "BOOLEAN", "TINYINT", "UTINYINT", "SMALLINT", "USMALLINT", "INTEGER":
		return "INTEGER"
	case "UINTEGER", "BIGINT":
		return "BIGINT"
	}
	return "DOUBLE"
}

// exactBits is the width of the integers that a float64 holds exactly.
const exactBits = 53

// oddities records the numbers that are not what they seem.
type oddities struct {
	// nonFinite counts the values read as NULL, in the order of nonFiniteNames.
	nonFinite [3]int64
	// large says that some finite value reached 2^53, past which a float64 lacks some integers.
	large bool
}

var nonFiniteNames = [3]string{"NaN", "Infinity", "-Infinity"}

// numbers decodes a vector into the field's values, in buffer's memory, with NaN for NULL.
func (r *reading) numbers(v duck.Vector, buffer []float64) []float64 {
	numbers := r.rawNumbers(v, buffer, new(oddities))
	r.derive(numbers)
	return numbers
}

// rawNumbers is numbers for the raw field. It adds to seen.
func (r *reading) rawNumbers(v duck.Vector, buffer []float64, seen *oddities) []float64 {
	numbers := slices.Grow(buffer[:0], v.Len())[:v.Len()]
	var ordinary bool
	switch kind := r.raw.Kind; {
	case kind == arrowbn.Date:
		ordinary = convertInstants(numbers, duck.Values[int32](v), math.MaxInt32)
	case kind == arrowbn.Timestamp || kind == arrowbn.Time:
		ordinary = convertInstants(numbers, duck.Values[int64](v), math.MaxInt64)
	case r.numberType() == "INTEGER":
		ordinary = convertIntegers(numbers, duck.Values[int32](v), exactBits)
	case r.numberType() == "BIGINT":
		ordinary = convertIntegers(numbers, duck.Values[int64](v), exactBits)
	default:
		ordinary = convertDoubles(numbers, duck.Values[float64](v))
	}
	if !ordinary {
		seen.add(v, numbers)
	}
	for row := range v.Nulls {
		numbers[row] = math.NaN()
	}
	return numbers
}

// convertIntegers reports whether all the values would fit signed integers of safeBits bits.
func convertIntegers[T int32 | int64](numbers []float64, values []T, safeBits int) (ordinary bool) {
	numbers = numbers[:len(values)]
	half := int64(1) << (safeBits - 1)
	var offsets int64 // of the values from -half, all ORed together
	for row, value := range values {
		numbers[row] = float64(value)
		offsets |= int64(value) + half
	}
	return offsets>>safeBits == 0
}

// convertInstants converts dates or timestamps, of which DuckDB keeps the extremes for the infinities.
func convertInstants[T int32 | int64](numbers []float64, values []T, infinity T) (ordinary bool) {
	if convertIntegers(numbers, values, min(bits.Len64(uint64(infinity)), exactBits)) {
		return true
	}
	for row, value := range values {
		numbers[row] = predicate.Micros(int64(value))
		if value == infinity || value == -infinity {
			numbers[row] *= math.Inf(1)
		}
	}
	return false
}

// convertDoubles reports whether all the values are finite, and smaller in size than 2^53.
func convertDoubles(numbers, values []float64) (ordinary bool) {
	numbers = numbers[:len(values)]
	var greatest uint64 // sizes have the order of their bits, in which NaN comes last
	for row, x := range values {
		numbers[row] = x + 0 // which turns -0 into 0
		greatest = max(greatest, math.Float64bits(x)<<1)
	}
	return greatest < math.Float64bits(predicate.ExactIntegers)<<1
}

// add records what is odd among a vector's numbers, and replaces the infinities by NaN.
func (o *oddities) add(v duck.Vector, numbers []float64) {
	for row, x := range numbers {
		switch {
		case math.Abs(x) < predicate.ExactIntegers || !v.Valid(row):
		case math.IsNaN(x):
			o.nonFinite[0]++
		case math.IsInf(x, 1):
			o.nonFinite[1]++
			numbers[row] = math.NaN()
		case math.IsInf(x, -1):
			o.nonFinite[2]++
			numbers[row] = math.NaN()
		default:
			o.large = true
		}
	}
}

// derive turns the raw field's values into the field's own, in place. The calendar is slow, and instants often
// recur among neighbouring rows, so recent results are remembered.
func (r *reading) derive(numbers []float64) {
	if r.field.Derivation == "" {
		return
	}
	const rememberedBits = 8
	var recent [1 << rememberedBits]struct {
		instant, part float64
		filled        bool
	}
	for row, x := range numbers {
		if math.IsNaN(x) {
			continue
		}
		known := &recent[uint64(int64(x))*golden>>(64-rememberedBits)]
		if !known.filled || known.instant != x {
			known.instant, known.part = x, r.field.Derivation.Of(r.raw.Instant(x))
			known.filled = true
		}
		numbers[row] = known.part
	}
}
