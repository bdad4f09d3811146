package source

import (
	"bytes"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/parquet-go/parquet-go"
	"github.com/xuri/excelize/v2"

	"github.com/tablebayes/tablebayes/arrowbn"
)

func TestFolders(t *testing.T) {
	b := newBench(t)
	for _, folder := range []string{"lake/k=1", "lake/k=2", "lake/k=__HIVE_DEFAULT_PARTITION__", "lake/m.bn", "delta/_delta_log"} {
		b.write(folder+"/_SUCCESS", "")
	}
	b.exec(`COPY (SELECT 1 AS a, 'x' AS b) TO 'lake/k=1/p.parquet'; COPY (SELECT 'y' AS B, true AS c, 2.5::DOUBLE AS a) TO 'lake/k=2/p.parquet';
		COPY (SELECT 3 AS a) TO 'lake/k=__HIVE_DEFAULT_PARTITION__/p' (FORMAT parquet); COPY (SELECT 0 AS z) TO 'lake/m.bn/rows.parquet';
		COPY (SELECT 1 AS a) TO 'a[1].parquet'; COPY (SELECT 2 AS a) TO 'a1.parquet'`)
	b.check("a folder", Spec{Table: "lake"}, `a DOUBLE,b VARCHAR,c BOOLEAN,k BIGINT; 1.0,x,,1; 2.5,y,true,2; 3.0,,, [column "a" is DOUBLE in `)
	b.check("a glob", Spec{Table: "**/p.parq*"}, "k BIGINT; 1.0,x,,1; 2.5,y,true,2 [")
	b.check("a model's text key", Spec{Table: "lake/k=1", Fields: []arrowbn.Field{{Name: "k", Kind: arrowbn.Text}}}, "k VARCHAR; 1,x,1")
	b.check("brackets", Spec{Table: "a[1].parquet"}, "a INTEGER; 1 []")
	b.check("two layouts", Spec{Table: "**/*.parquet"}, "not partitioned by the same keys")
	b.check("Delta", Spec{Table: "delta"}, "the Delta table delta is damaged")
	b.check("no file", Spec{Table: "none.parquet"}, "does not exist")
	b.check("no match", Spec{Table: "none*"}, "holds no files")
	b.check("misnamed", b.write("t.parquet", "a,b\n"), "is not a parquet file")
	b.check("cut short", b.write("t.parquet", "PAR1\x15\x00 and no footer"), "error: cannot read t.parquet")

	b.write("csv/m=1/a.csv", "x,y\n1,a\n")
	b.write("csv/m=2/a.csv.gz", gzipped("Y;z;x\nb;2;0,5\n"))
	b.write("csv/README.md", "words")
	b.check("CSV parts", Spec{Table: "csv"}, "m BIGINT,x DOUBLE,y VARCHAR,z BIGINT; 1,1.0,a,; 2,0.5,b,2 [left out 1 file")
	b.write("csv/b.jsonl", "{}")
	b.check("two formats", Spec{Table: "csv"}, "holds both jsonl and csv files")
}

func TestHintsOnTypedColumns(t *testing.T) {
	b := newBench(t)
	b.exec(`COPY (FROM (VALUES ('1/2/2024', -999.0::DOUBLE, 7, '$1', TIMESTAMP '2024-01-02 03:04:05'), (NULL, 1.234, 8, 'NA', NULL)) v(d, x, n, p, t)) TO 't.parquet'`)
	hints := map[string]Hint{"d": {DateFormat: "mdy"}, "x": {Markers: []string{"-999"}}, "n": {Kind: arrowbn.Text}, "p": {Kind: arrowbn.Number}, "t": {Kind: arrowbn.Date}}
	b.check("hints", Spec{Table: "t.parquet", Hints: hints}, "d DATE,x DOUBLE,n VARCHAR,p DOUBLE,t DATE; 2024-01-02,,7,1.0,2024-01-02; ,1.234,8,,")
	b.check("a misfit", Spec{Table: "t.parquet", Hints: map[string]Hint{"x": {Kind: arrowbn.Integer}}}, `"1.234" on row 2 of t.parquet is not of type integer`)
}

func TestDatabasesAndSQL(t *testing.T) {
	b := newBench(t)
	b.exec(`ATTACH 'd.db' AS d; USE d; CREATE TABLE a AS FROM (VALUES (1, 'x'), (2, 'y')) v(k, s); CREATE VIEW v AS SELECT sum(k) AS n FROM a; USE memory; DETACH d`)
	b.check("a choice", Spec{Table: "d.db"}, "has 2 tables: a, v; choose one with `from`")
	b.check("a table", Spec{Table: "d.db", Dialect: Dialect{From: "A"}}, "k INTEGER,s VARCHAR; 1,x; 2,y")
	b.check("a view", Spec{Table: "d.db", Dialect: Dialect{From: "v"}}, "n HUGEINT; 3")
	b.check("a join", Spec{Table: "d.db", SQL: "SELECT s, n FROM a JOIN v ON n > k + 1; "}, "s VARCHAR,n HUGEINT; x,3")
	b.write("prices.csv", cleanCSV)
	b.check("nothing to choose", Spec{Table: "prices.csv", Dialect: Dialect{From: "a"}}, "prices.csv is none of those")
	b.check("by its stem", Spec{Table: "prices.csv", SQL: "SELECT count(*) AS n FROM Prices"}, "n BIGINT; 3")
	b.check("past the file", Spec{Table: "prices.csv", SQL: "SELECT 1 AS resource FROM 'prices.csv'"}, "error: the query does not read prices.csv")
	b.check("over a file", Spec{Table: "prices.csv", SQL: "SELECT count(*) AS n FROM source JOIN prices USING (city) -- both"}, "n BIGINT; 5")
	b.check("not a query", Spec{SQL: "COPY (SELECT 1) TO 'out.csv'"}, "error: the query failed")
	b.check("a bad query", Spec{SQL: "SELECT nope"}, "nope")

	db, err := sql.Open("sqlite3", "s 100%.db")
	b.must(err)
	defer db.Close()
	_, err = db.Exec(`CREATE TABLE "w x"(day DATE, rain REAL, code TEXT); INSERT INTO "w x" VALUES ('8/29/2013', 1.234, '01'), ('9/1/2013', 'T', NULL)`)
	b.must(err)
	b.check("SQLite", Spec{Table: "s 100%.db"}, "day DATE,rain DOUBLE,code VARCHAR; 2013-08-29,1.234,01; 2013-09-01,,")
	b.check("SQLite's SQL", Spec{Table: "s 100%.db", SQL: `SELECT a.code, b.code FROM "w x" a JOIN "w x" b USING (code);`}, "code VARCHAR,code_2 VARCHAR; 01,01 []")
	b.check("a change", Spec{Table: "s 100%.db", SQL: `DELETE FROM "w x"`}, "error: ")
}

func TestArrow(t *testing.T) {
	b := newBench(t)
	field := func(name string, t arrow.DataType) arrow.Field {
		return arrow.Field{Name: name, Type: t, Nullable: true}
	}
	schema := arrow.NewSchema([]arrow.Field{
		field("u", arrow.PrimitiveTypes.Uint64), field("f", arrow.PrimitiveTypes.Float32),
		field("m", &arrow.Decimal128Type{Precision: 9, Scale: 2}), field("d", arrow.FixedWidthTypes.Date64),
		field("t", &arrow.TimestampType{Unit: arrow.Nanosecond, TimeZone: "UTC"}), field("w", arrow.FixedWidthTypes.Duration_s),
		field("c", &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: arrow.BinaryTypes.String}),
		field("s", arrow.StructOf(field("b", arrow.FixedWidthTypes.Boolean), field("l", arrow.ListOf(arrow.PrimitiveTypes.Int8)))),
	}, nil)
	batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(
		`[{"u": "18446744073709551615", "f": 0.1, "m": "-1.05", "d": "1969-12-31", "t": "2024-01-02T03:04:05Z", "w": 90, "c": "x", "s": {"b": true, "l": [1]}}, {}]`))
	b.must(err)
	const row = "; 18446744073709551615,0.1,-1.05,1969-12-31,2024-01-02 03:04:05+00,00:01:30,x,true,[1]; ,,,,,,,,"
	const table = "u UBIGINT,f FLOAT,m DECIMAL(9,2),d DATE,t TIMESTAMP WITH TIME ZONE,w INTERVAL,c VARCHAR,s.b BOOLEAN,s.l JSON" + row

	var stream, file bytes.Buffer
	streamWriter := ipc.NewWriter(&stream, ipc.WithSchema(schema))
	fileWriter, err := ipc.NewFileWriter(&file, ipc.WithSchema(schema), ipc.WithZstd())
	b.must(errors.Join(err, streamWriter.Write(batch), streamWriter.Close(), fileWriter.Write(batch), fileWriter.Close()))
	records, err := array.NewRecordReader(schema, []arrow.RecordBatch{batch, batch})
	b.must(err)
	b.check("records", Spec{Records: records}, table+row+" []")
	b.check("a pipe", Spec{Table: "-", Stdin: bytes.NewReader(stream.Bytes())}, table+" []")
	b.check("a file", b.write("parts/k=1/t.arrow", file.String()), ",true,[1],1; ")
	b.write("parts/k=2/t.arrow", stream.String())
	b.check("parts", Spec{Table: "parts"}, "[1],1; ,,,,,,,,,1; 18446744073709551615,")
	b.check("cut short", b.write("t.arrow", stream.String()[:stream.Len()-30]), "error: cannot read t.arrow")
}

func TestArrowDecimalsKeepEveryDigit(t *testing.T) {
	b := newBench(t)
	for _, c := range []struct {
		kind        arrow.DataType
		given, want string
	}{
		{&arrow.Decimal32Type{Precision: 5, Scale: 2}, "999.99", "999.99"},
		{&arrow.Decimal64Type{Precision: 18, Scale: 6}, "-0.000012", "-0.000012"},
		{&arrow.Decimal128Type{Precision: 3, Scale: 2}, "0", "0.00"},
		{&arrow.Decimal128Type{Precision: 2, Scale: 2}, "-0.99", "-.99"},
		{&arrow.Decimal128Type{Precision: 38, Scale: 18}, "-873.487387689304328564", "-873.487387689304328564"},
		{&arrow.Decimal128Type{Precision: 4, Scale: 0}, "1234", "1234"},
		{&arrow.Decimal256Type{Precision: 60, Scale: 40}, "5e-40", "0.0000000000000000000"},
	} {
		schema := arrow.NewSchema([]arrow.Field{{Name: "x", Type: c.kind}}, nil)
		batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(`[{"x": "`+c.given+`"}]`))
		b.must(err)
		records, err := array.NewRecordReader(schema, []arrow.RecordBatch{batch})
		b.must(err)
		b.check(c.kind.String(), Spec{Records: records}, "); "+c.want+" []")
	}
}

func TestArrowTimesMayBeInfinite(t *testing.T) {
	b := newBench(t)
	schema := arrow.NewSchema([]arrow.Field{
		{Name: "d", Type: arrow.FixedWidthTypes.Date32},
		{Name: "t", Type: &arrow.TimestampType{Unit: arrow.Microsecond}},
		{Name: "z", Type: &arrow.TimestampType{Unit: arrow.Microsecond, TimeZone: "UTC"}},
		{Name: "n", Type: &arrow.TimestampType{Unit: arrow.Nanosecond}},
		{Name: "s", Type: &arrow.TimestampType{Unit: arrow.Second}},
	}, nil)
	builder := array.NewRecordBuilder(memory.DefaultAllocator, schema)
	builder.Field(0).(*array.Date32Builder).AppendValues([]arrow.Date32{math.MaxInt32, -math.MaxInt32, 0}, nil)
	for _, column := range builder.Fields()[1:] {
		column.(*array.TimestampBuilder).AppendValues([]arrow.Timestamp{math.MaxInt64, -math.MaxInt64, 0}, nil)
	}
	records, err := array.NewRecordReader(schema, []arrow.RecordBatch{builder.NewRecordBatch()})
	b.must(err)
	b.check("infinite times", Spec{Records: records}, "d DATE,t TIMESTAMP,z TIMESTAMP WITH TIME ZONE,n TIMESTAMP,s TIMESTAMP; "+
		"infinity,infinity,infinity,infinity,infinity; -infinity,-infinity,-infinity,-infinity,-infinity; 1970-01-01,")
}

func TestWideParquetDecimalsAreReadRightlyOrRefused(t *testing.T) {
	b := newBench(t)
	for size, want := range map[int]string{
		17: `error: column "x" of t.parquet is a decimal of 39 digits`,
		31: `error: column "x" of t.parquet is a decimal of 39 digits`,
		24: "x DOUBLE; 2.5 []",
		32: "x DOUBLE; 2.5 []",
	} {
		schema := parquet.NewSchema("t", parquet.Group{"x": parquet.Decimal(2, 39, parquet.FixedLenByteArrayType(size))})
		value := parquet.FixedLenByteArrayValue(append(make([]byte, size-1), 250))
		var file strings.Builder
		writer := parquet.NewWriter(&file, schema)
		_, err := writer.WriteRows([]parquet.Row{{value.Level(0, 0, 0)}})
		b.must(errors.Join(err, writer.Close()))
		b.check(fmt.Sprint(size, " bytes"), b.write("t.parquet", file.String()), want)
		b.check(fmt.Sprint(size, " bytes in a query"), Spec{SQL: "FROM 't.parquet'"},
			strings.Replace(want, "t.parquet", "the query's input", 1))
	}
}

func TestPartsOfTwoPrecisions(t *testing.T) {
	b := newBench(t)
	b.exec("COPY (SELECT 0.1::FLOAT x) TO 'a.parquet'; COPY (SELECT 0.1::DOUBLE x) TO 'b.parquet'")
	b.check("parts", Spec{Table: "*.parquet"}, `column "x" is DOUBLE in `)
}

func TestWorkbook(t *testing.T) {
	b := newBench(t)
	book := excelize.NewFile()
	style := func(cells string, s excelize.Style) {
		id, err := book.NewStyle(&s)
		first, last, _ := strings.Cut(cells, ":")
		b.must(errors.Join(err, book.SetCellStyle("Data", first, last, id)))
	}
	_, err := book.NewSheet("Data")
	b.must(errors.Join(err, book.SetCellValue("Sheet1", "A1", "Read me"), book.SetCellValue("Data", "B1", "A title"),
		book.SetSheetRow("Data", "B3", &[]any{"day", "x", "share", "zip", "paid", "at"}),
		book.SetSheetRow("Data", "B4", &[]any{45293, 1.234, 0.07, 1089, true, time.Date(2024, 1, 2, 3, 4, 5, 0, time.UTC)}),
		book.SetSheetRow("Data", "B6", &[]any{45294, "n/a", 0.5, 94107})))
	dayFormat, zipFormat := `dd"."mm\.yyyy`, "00000"
	style("B4:B6", excelize.Style{CustomNumFmt: &dayFormat})
	style("D4:D6", excelize.Style{NumFmt: 9})
	style("E4:E6", excelize.Style{CustomNumFmt: &zipFormat})
	b.must(book.SaveAs("t.xlsx"))
	b.check("a workbook", Spec{Table: "t.xlsx"},
		`day DATE,x DOUBLE,share BIGINT,zip VARCHAR,paid BOOLEAN,at TIMESTAMP; 2024-01-02,1.234,7,01089,true,2024-01-02 03:04:05; 2024-01-03,,50,94107,, [read sheet "Data"`)
	b.check("a wrong sheet", Spec{Table: "t.xlsx", Dialect: Dialect{From: "Dato"}}, `did you mean "Data"`)
	b.must(errors.Join(book.MergeCell("Data", "B1", "D1"), book.MergeCell("Data", "F4", "F6"), book.SaveAs("t.xlsx")))
	b.check("merged cells", Spec{Table: "t.xlsx"}, "merged across rows, such as F4:F6")
	b.must(errors.Join(book.SetCellFormula("Data", "H4", "1+1"), book.SaveAs("t.xlsx")))
	b.check("a formula", Spec{Table: "t.xlsx"}, "never calculated")
	saved, err := os.ReadFile("t.xlsx")
	b.must(err)
	b.check("cut short", b.write("t.xlsx", string(saved[:len(saved)/2])), "error: cannot read t.xlsx")
}
