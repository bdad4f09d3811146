package artifacts

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"strconv"

	"github.com/parquet-go/parquet-go"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/predicate"
)

// A storage is the Parquet type that holds a kept column.
type storage struct {
	node parquet.Node
	// scale is a decimal's digits after the point, and least and most bound a whole number.
	scale       int
	least, most float64
}

const (
	// decimalBytes holds 38 digits, the most that DuckDB and Spark have.
	decimalBytes  = 16
	decimalDigits = 38
	// exactTens is the greatest power of ten, and exactWhole the greatest run of whole numbers, that a float64 holds.
	exactTens  = 22
	exactWhole = 1 << 53
)

// asDouble holds any number.
func asDouble() storage { return storage{node: parquet.Leaf(parquet.DoubleType)} }

func signed(node parquet.Node, bits int) storage {
	return storage{node: node, least: -math.Ldexp(1, bits-1), most: math.Nextafter(math.Ldexp(1, bits-1), 0)}
}

// storageOf returns the source's own type, or the nearest that Parquet has.
func storageOf(f *arrowbn.Field) storage {
	switch f.Kind {
	case arrowbn.Text:
		return storage{node: parquet.String()}
	case arrowbn.Boolean:
		return storage{node: parquet.Leaf(parquet.BooleanType)}
	case arrowbn.Date:
		return signed(parquet.Date(), 32)
	case arrowbn.Timestamp:
		return signed(parquet.TimestampAdjusted(parquet.Microsecond, f.TimeZone != ""), 64)
	case arrowbn.Time:
		return signed(parquet.TimeAdjusted(parquet.Microsecond, false), 64)
	}
	if t := predicate.ColumnType(f.SQLType); t.Bits > 0 && t.Bits <= 64 {
		if t.Unsigned {
			return storage{node: parquet.Uint(t.Bits), most: min(math.Ldexp(1, t.Bits)-1, exactWhole)}
		}
		return signed(parquet.Int(t.Bits), t.Bits)
	}
	var precision, scale int
	if _, err := fmt.Sscanf(f.SQLType, "DECIMAL(%d,%d)", &precision, &scale); err == nil {
		return decimal(precision, scale)
	}
	switch {
	case f.SQLType == "FLOAT":
		return storage{node: parquet.Leaf(parquet.FloatType)}
	case f.Kind == arrowbn.Integer && f.SQLType != "DOUBLE":
		return signed(parquet.Int(64), 64)
	}
	return asDouble()
}

func decimal(precision, scale int) storage {
	physical := parquet.FixedLenByteArrayType(decimalBytes)
	switch {
	case precision < 1 || precision > decimalDigits || scale < 0 || scale > precision:
		return asDouble()
	case precision <= 9:
		physical = parquet.Int32Type
	case precision <= 18:
		physical = parquet.Int64Type
	}
	most := math.Nextafter(math.Pow10(precision-scale), 0)
	return storage{node: parquet.Decimal(scale, precision, physical), scale: scale, least: -most, most: most}
}

// plain writes numbers in Parquet's plain encoding. It reports false unless each would be read back exactly.
func (s storage) plain(numbers []float64) ([]byte, bool) {
	kind := s.node.Type().Kind()
	data := make([]byte, 0, 8*len(numbers))
	for _, x := range numbers {
		var value parquet.Value
		switch {
		case kind == parquet.Double:
			value = parquet.DoubleValue(x)
		case kind == parquet.Float:
			value = parquet.FloatValue(float32(x))
		case !(s.least <= x && x <= s.most):
			return nil, false
		case kind == parquet.FixedLenByteArray:
			value = parquet.FixedLenByteArrayValue(s.wide(x))
		case kind == parquet.Int32:
			value = parquet.Int32Value(int32(s.narrow(x)))
		default:
			value = parquet.Int64Value(s.narrow(x))
		}
		if s.number(value) != x {
			return nil, false
		}
		data = value.AppendBytes(data)
	}
	return data, true
}

// narrow returns x without its decimal point.
func (s storage) narrow(x float64) int64 {
	if scaled := math.Round(x * math.Pow10(s.scale)); s.scale == 0 || math.Abs(scaled) < exactWhole/16 {
		return int64(scaled)
	}
	return s.unscaled(x).Int64()
}

// unscaled moves the point in x's shortest decimal, so that 0.1 does not become 0.1000000000000000055.
func (s storage) unscaled(x float64) *big.Int {
	r, _ := new(big.Rat).SetString(strconv.FormatFloat(x, 'f', -1, 64) + "e" + strconv.Itoa(s.scale))
	return new(big.Int).Quo(r.Num(), r.Denom())
}

func wideRange() *big.Int { return new(big.Int).Lsh(big.NewInt(1), 8*decimalBytes) }

// wide returns x without its decimal point, in big-endian two's complement.
func (s storage) wide(x float64) []byte {
	n := s.unscaled(x)
	return n.Mod(n, wideRange()).FillBytes(make([]byte, decimalBytes))
}

// number is the inverse of plain, for one value.
func (s storage) number(value parquet.Value) float64 {
	var whole int64
	switch value.Kind() {
	case parquet.Double:
		return value.Double()
	case parquet.Float:
		return float64(value.Float())
	case parquet.FixedLenByteArray:
		n := new(big.Int).SetBytes(value.ByteArray())
		if n.Bit(8*decimalBytes-1) == 1 {
			n.Sub(n, wideRange())
		}
		return s.parse(n.String())
	case parquet.Int32:
		if whole = int64(value.Int32()); s.least == 0 {
			whole = int64(uint32(whole))
		}
	default:
		whole = value.Int64()
	}
	if s.scale == 0 || (s.scale <= exactTens && -exactWhole <= whole && whole <= exactWhole) {
		return float64(whole) / math.Pow10(s.scale)
	}
	return s.parse(strconv.FormatInt(whole, 10))
}

func (s storage) parse(digits string) float64 {
	x, _ := strconv.ParseFloat(digits+"e-"+strconv.Itoa(s.scale), 64) // 38 digits are in range
	return x
}

func plainTexts(texts []string) []byte {
	var data []byte
	for _, text := range texts {
		data = append(binary.LittleEndian.AppendUint32(data, uint32(len(text))), text...)
	}
	return data
}
