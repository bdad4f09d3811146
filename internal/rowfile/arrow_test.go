package rowfile

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/arrio"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/tablebayes/tablebayes/internal/duck"
)

func connect(t *testing.T) (*duck.DB, *duck.Conn) {
	t.Helper()
	db, err := duck.Open(t.Context(), duck.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	conn, err := db.Connect()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(conn.Close)
	return db, conn
}

// readBack writes a query's rows as Arrow, and returns their schema and each column's values as text.
func readBack(t *testing.T, format Format, sql string) (*arrow.Schema, [][]string) {
	t.Helper()
	db, conn := connect(t)
	var out bytes.Buffer
	err := Query{DB: db, Conn: conn, SQL: sql}.toArrow(t.Context(), format, &out)
	if err != nil {
		t.Fatal(err)
	}
	var reader interface {
		arrio.Reader
		Schema() *arrow.Schema
	}
	if format == ArrowFile {
		reader, err = ipc.NewFileReader(bytes.NewReader(out.Bytes()))
	} else {
		reader, err = ipc.NewReader(&out)
	}
	if err != nil {
		t.Fatal(err)
	}
	columns := make([][]string, reader.Schema().NumFields())
	for {
		record, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return reader.Schema(), columns
		}
		if err != nil {
			t.Fatal(err)
		}
		for i, column := range record.Columns() {
			for row := range column.Len() {
				columns[i] = append(columns[i], column.ValueStr(row))
			}
		}
	}
}

func TestArrowKeepsTypesAndValues(t *testing.T) {
	for _, test := range []struct{ sql, arrowType, value string }{
		{"-7::TINYINT", "int8", "-7"},
		{"18446744073709551615::UBIGINT", "uint64", "18446744073709551615"},
		{"340282366920938463463374607431768211455::UHUGEINT", "float64", "3.402823669209385e+38"},
		{"12::BIGNUM", "utf8", "12"},
		{"-1.13::DECIMAL(9, 2)", "decimal(9, 2)", "-1.13"},
		{"'東京, and more than twelve bytes'", "utf8", "東京, and more than twelve bytes"},
		{"'b'::ENUM('a', 'b')", "utf8", "b"},
		{"DATE '1969-12-31'", "date32", "1969-12-31"},
		{"TIMESTAMPTZ '2024-01-02 03:04:05+01'", "timestamp[us, tz=UTC]", "2024-01-02T02:04:05Z"},
		{"[{'name': 'x', 'shift': 0.5::DOUBLE}]", "list<l: struct<name: utf8 nullable, shift: float64 nullable>, nullable>", `[{"name":"x","shift":0.5}]`},
	} {
		const rows = 5000 // more than one chunk
		want := slices.Repeat([]string{test.value, "(null)"}, rows/2)
		for _, format := range []Format{ArrowFile, ArrowStream} {
			schema, columns := readBack(t, format, "SELECT IF(range % 2 = 0, "+test.sql+", NULL) AS é FROM range(5000)")
			field := schema.Field(0)
			if field.Name != "é" || field.Type.String() != test.arrowType || !slices.Equal(columns[0], want) {
				t.Errorf("%s as %s: %s %s, with %d rows from %q", test.sql, format, field.Name, field.Type, len(columns[0]), columns[0][:2])
			}
		}
	}
}

func TestArrowOfNoRowsHasItsSchema(t *testing.T) {
	for _, format := range []Format{ArrowFile, ArrowStream} {
		if schema, columns := readBack(t, format, "SELECT 1 AS a, 'x' AS b LIMIT 0"); schema.NumFields() != 2 || columns[0] != nil {
			t.Errorf("%s has %s and %q", format, schema, columns)
		}
	}
}
