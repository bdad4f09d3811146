package export

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/duck"
	"github.com/tablebayes/tablebayes/internal/rowfile"
)

// typed has a column of each type, with the one value that it takes, and that value as DuckDB shows it.
var typed = []struct {
	kind    arrowbn.Kind
	sqlType string
	value   float64
	shown   string
}{
	{arrowbn.Integer, "TINYINT", -7, "-7"},
	{arrowbn.Integer, "SMALLINT", -300, "-300"},
	{arrowbn.Integer, "INTEGER", -70000, "-70000"},
	{arrowbn.Integer, "BIGINT", -1 << 50, "-1125899906842624"},
	{arrowbn.Integer, "UTINYINT", 200, "200"},
	{arrowbn.Integer, "USMALLINT", 60000, "60000"},
	{arrowbn.Integer, "UINTEGER", 4e9, "4000000000"},
	{arrowbn.Integer, "UBIGINT", 5, "5"},
	{arrowbn.Number, "FLOAT", float64(float32(0.1)), "0.1"},
	{arrowbn.Number, "DOUBLE", 0.1, "0.1"},
	{arrowbn.Number, "DECIMAL(9,2)", -1.13, "-1.13"},
	{arrowbn.Number, "DECIMAL(38,18)", 1234.56, "1234.560000000000000000"},
	{arrowbn.Boolean, "BOOLEAN", 1, "true"},
	{arrowbn.Date, "DATE", -1, "1969-12-31"},
	{arrowbn.Time, "TIME", 3_600_000_001, "01:00:00.000001"},
	{arrowbn.Timestamp, "TIMESTAMP", 1e6, "1970-01-01 00:00:01"},
	{arrowbn.Timestamp, "TIMESTAMP WITH TIME ZONE", 1e6, "1970-01-01 00:00:01+00"},
	{arrowbn.Text, "VARCHAR", 0, "=\"a\",\n東京"},
}

func typedRows(t *testing.T, count int64) Rows {
	var nodes []arrowbn.Node
	for _, c := range typed {
		v := &arrowbn.Variable{Field: arrowbn.Field{Name: c.sqlType, Kind: c.kind, SQLType: c.sqlType},
			States: []arrowbn.State{{Label: "all", Low: math.Inf(-1), High: math.Inf(1)}, {Label: "NULL", Null: true}},
			Cells:  []arrowbn.Cell{{Low: c.value, High: c.value, Text: c.shown, Count: 1}}}
		if strings.HasSuffix(c.sqlType, "ZONE") {
			v.TimeZone = "America/New_York"
		}
		nodes = append(nodes, arrowbn.Node{Variable: v, Probabilities: []float64{0.5, 0.5}})
	}
	n, err := arrowbn.NewNetwork(nodes)
	if err != nil {
		t.Fatal(err)
	}
	sampler, err := n.NewSampler(1)
	if err != nil {
		t.Fatal(err)
	}
	return Rows{n, sampler, count}
}

func writeRows(t *testing.T, name string, count int64) []byte {
	format, err := rowfile.FormatOf(name)
	if err != nil {
		t.Fatal(err)
	}
	var out bytes.Buffer
	if err := typedRows(t, count).Write(t.Context(), format, &out); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func TestDuckDBReadsTheSameRowsFromEachFormat(t *testing.T) {
	db, err := duck.Open(t.Context(), duck.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	if err := db.Exec(t.Context(), "SET GLOBAL TimeZone = 'UTC'"); err != nil {
		t.Fatal(err)
	}
	query := func(sql string) [][]string {
		rows, err := db.Strings(t.Context(), sql)
		if err != nil {
			t.Fatal(err)
		}
		return rows
	}
	file := func(name string, count int64) string {
		path := filepath.Join(t.TempDir(), name)
		if err := os.WriteFile(path, writeRows(t, name, count), 0o600); err != nil {
			t.Fatal(err)
		}
		return duck.Literal(path)
	}
	const count = 20_000 // more than one batch
	parquet := file("a.parquet", count)
	described, values := query("SELECT column_name, column_type FROM (DESCRIBE FROM "+parquet+")"), query("SELECT max(COLUMNS(*))::VARCHAR FROM " + parquet)[0]
	var types []string
	for i, c := range typed {
		if !slices.Equal(described[i], []string{c.sqlType, c.sqlType}) || values[i] != c.shown {
			t.Errorf("%s came back as %v, with the value %q", c.sqlType, described[i], values[i])
		}
		types = append(types, duck.Literal(c.sqlType)+": "+duck.Literal(c.sqlType))
	}
	columns := ", columns = {" + strings.Join(types, ", ") + "})"
	// CSV guards the text, which a spreadsheet would compute, with one quote.
	csv := `(SELECT * REPLACE (IF("VARCHAR"[1] = '''', "VARCHAR"[2:], 'unguarded' || "VARCHAR") AS "VARCHAR") FROM read_csv(` + file("a.csv", count) + ", header = true" + columns + ")"
	for _, other := range []string{csv, "read_json(" + file("a.jsonl", count) + columns} {
		if differ := query("SELECT count(*)::VARCHAR FROM (FROM " + other + " EXCEPT ALL FROM " + parquet + ")"); differ[0][0] != "0" {
			t.Errorf("%s rows differ in %s", differ[0][0], other)
		}
	}
	if got := query("SELECT (SELECT count(*) FROM " + parquet + ")::VARCHAR, count(*)::VARCHAR FROM " + file("none.parquet", 0))[0]; !slices.Equal(got, []string{"20000", "0"}) {
		t.Errorf("row counts %v", got)
	}
}

func TestArrowFormats(t *testing.T) {
	file, err := ipc.NewFileReader(bytes.NewReader(writeRows(t, "a.arrow", 100)))
	if err != nil {
		t.Fatal(err)
	}
	stream, err := ipc.NewReader(bytes.NewReader(writeRows(t, "a.arrows", 100)))
	if err != nil || !stream.Next() {
		t.Fatal(err)
	}
	if record, err := file.RecordBatch(0); err != nil || record.NumRows() != 100 || !record.Schema().Equal(stream.RecordBatch().Schema()) {
		t.Errorf("record %v, error %v", record, err)
	}
}

func TestWritingRowsStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, format := range []rowfile.Format{rowfile.Parquet, rowfile.ArrowFile, rowfile.CSV, rowfile.JSON} {
		if err := typedRows(t, math.MaxInt64).Write(ctx, format, io.Discard); !errors.Is(err, context.Canceled) {
			t.Errorf("error %v", err)
		}
	}
}
