package artifacts

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/tablebayes/tablebayes/arrowbn"
)

// typedColumns lists a column of each type, with the Parquet type that it should get.
var typedColumns = []struct {
	kind    arrowbn.Kind
	sqlType string
	numbers []float64
	stored  string
}{
	{arrowbn.Integer, "TINYINT", []float64{-128, 0, 127}, "INT(8,true)"},
	{arrowbn.Integer, "SMALLINT", []float64{-32768, 32767}, "INT(16,true)"},
	{arrowbn.Integer, "INTEGER", []float64{math.MinInt32, math.MaxInt32}, "INT(32,true)"},
	{arrowbn.Integer, "BIGINT", []float64{-1 << 53, 1 << 53}, "INT(64,true)"},
	{arrowbn.Integer, "UTINYINT", []float64{0, 255}, "INT(8,false)"},
	{arrowbn.Integer, "UINTEGER", []float64{0, math.MaxUint32}, "INT(32,false)"},
	{arrowbn.Integer, "UBIGINT", []float64{0, 1 << 53}, "INT(64,false)"},
	{arrowbn.Integer, "HUGEINT", []float64{-1, 1 << 53}, "INT(64,true)"},
	{arrowbn.Integer, "DOUBLE", []float64{1, 2}, "DOUBLE"},
	{arrowbn.Number, "FLOAT", []float64{float64(float32(0.1)), 3}, "FLOAT"},
	{arrowbn.Number, "DOUBLE", []float64{-math.MaxFloat64, 5e-324, 0.1}, "DOUBLE"},
	{arrowbn.Number, "DECIMAL(4,2)", []float64{-99.99, 0.07, 1.15}, "DECIMAL(4,2)"},
	{arrowbn.Number, "DECIMAL(18,6)", []float64{-0.000001, 123456789012.125}, "DECIMAL(18,6)"},
	{arrowbn.Number, "DECIMAL(38,18)", []float64{-12345.678, 0, 0.1, 1e19}, "DECIMAL(38,18)"},
	{arrowbn.Boolean, "BOOLEAN", []float64{0, 1}, "BOOLEAN"},
	{arrowbn.Boolean, "BOOLEAN", []float64{1}, "BOOLEAN"},
	{arrowbn.Date, "DATE", []float64{-719162, 0, 20000}, "DATE"},
	{arrowbn.Time, "TIME", []float64{0, 86399999999}, "TIME(isAdjustedToUTC=false,unit=MICROS)"},
	{arrowbn.Timestamp, "TIMESTAMP", []float64{-1, 253402214400000000}, "TIMESTAMP(isAdjustedToUTC=false,unit=MICROS)"},
	{arrowbn.Integer, "BIGINT", nil, "INT(64,true)"},
	{arrowbn.Text, "VARCHAR", nil, "STRING"},
	// Values that their type cannot hold exactly are never rounded into it.
	{arrowbn.Integer, "TINYINT", []float64{128}, "DOUBLE"},
	{arrowbn.Number, "FLOAT", []float64{0.1}, "DOUBLE"},
	{arrowbn.Number, "DECIMAL(4,2)", []float64{0.125}, "DOUBLE"},
	{arrowbn.Number, "DECIMAL(4,2)", []float64{100}, "DOUBLE"},
}

// typedTable has runs of NULLs and of one value, which fill whole pages once rows are many.
func typedTable(rows int) *arrowbn.Table {
	random := rand.New(rand.NewPCG(uint64(rows), 1))
	table := new(arrowbn.Table)
	for i, typed := range typedColumns {
		c := &arrowbn.Column{Field: arrowbn.Field{Name: fmt.Sprint("c", i), Kind: typed.kind, SQLType: typed.sqlType}, Numbers: typed.numbers}
		for row := range rows {
			code := random.IntN(c.Distinct() + 1)
			if row < 5 {
				code = min(row, c.Distinct())
			}
			c.Codes = append(c.Codes, uint32(code))
		}
		if rows > 2*pageRows {
			c.Codes = slices.Concat(make([]uint32, pageRows), slices.Repeat([]uint32{uint32(min(1, c.Distinct()))}, pageRows), c.Codes[:rows-2*pageRows])
		}
		table.Columns = append(table.Columns, c)
	}
	return table
}

func TestRowsKeepTheirTypes(t *testing.T) {
	network := sampleContents(t).Network
	for _, rows := range []int{5, 8, 9, 1000, pageRows, 3*pageRows + 1} {
		table := typedTable(rows)
		run := open(t, publish(t, t.TempDir(), &Contents{Network: network, Rows: table}, 0))
		got, err := run.Rows()
		must(t, err)
		must(t, run.decode(rowsFile, func(file *parquet.File) error {
			for i, column := range file.Root().Columns() {
				equal(t, fmt.Sprint(rows, " rows of ", typedColumns[i]), got.Columns[i], table.Columns[i])
				equal(t, "the type of "+typedColumns[i].sqlType, column.Type().String(), typedColumns[i].stored)
			}
			return nil
		}))
	}
}

func TestCodesOfEveryWidthRoundTrip(t *testing.T) {
	const rows = 1<<17 + 3
	random := rand.New(rand.NewPCG(3, 4))
	table := new(arrowbn.Table)
	for bits := range 18 {
		c := &arrowbn.Column{Field: arrowbn.Field{Name: fmt.Sprint("c", bits), Kind: arrowbn.Number}}
		for x := range 1<<bits + 1 {
			c.Numbers = append(c.Numbers, float64(x)/4)
		}
		for len(c.Codes) < rows {
			c.Codes = append(c.Codes, slices.Repeat([]uint32{random.Uint32N(1<<bits + 2)}, 1+random.IntN(20)*random.IntN(2))...)
		}
		c.Codes = c.Codes[:rows]
		table.Columns = append(table.Columns, c)
	}
	got, err := open(t, publish(t, t.TempDir(), &Contents{Network: sampleContents(t).Network, Rows: table}, 0)).Rows()
	must(t, err)
	equal(t, "rows", got, table)
}

func TestColumnIgnoresLetterCase(t *testing.T) {
	c := sampleContents(t)
	run := open(t, publish(t, t.TempDir(), c, 0))
	got, err := run.Column("DELAY")
	must(t, err)
	equal(t, "column", got, c.Rows.Columns[1])
	_, err = run.Column("absent")
	refused(t, err, `no column "absent"`)
}
