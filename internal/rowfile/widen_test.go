package rowfile

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/tablebayes/tablebayes/internal/duck"
	"github.com/tablebayes/tablebayes/internal/fault"
)

// A widenTest has a database, and a Parquet file to widen.
type widenTest struct {
	*testing.T
	db   *duck.DB
	conn *duck.Conn
	file string
}

func newWidenTest(t *testing.T) *widenTest {
	t.Helper()
	db, conn := connect(t)
	return &widenTest{T: t, db: db, conn: conn, file: filepath.Join(t.TempDir(), "in.parquet")}
}

func (t *widenTest) save(query, options string) {
	t.Helper()
	if err := t.db.Exec(t.Context(), fmt.Sprintf("COPY (%s) TO %s (%s)", query, duck.Literal(t.file), options)); err != nil {
		t.Fatal(err)
	}
}

func (t *widenTest) rows(query string) [][]string {
	t.Helper()
	rows, err := t.db.Strings(t.Context(), query)
	if err != nil {
		t.Fatal(err)
	}
	return rows
}

// addedSQL selects two columns from one named i.
const addedSQL = "if(i % 7 = 0, NULL, i / 3) AS p, if(i % 5 = 0, NULL, repeat('é', i % 11)) AS s"

// widen adds those columns, as some rows give them. It returns no bytes if the file's pages cannot be copied.
func (t *widenTest) widen(from string) ([]byte, error) {
	w := &Widening{File: t.file, SQL: "SELECT " + addedSQL + ", 1 FROM " + from, Added: 2}
	for _, column := range t.rows("SELECT column_name FROM (DESCRIBE FROM " + duck.Literal(t.file) + ")") {
		w.Columns = append(w.Columns, column[0])
	}
	var out bytes.Buffer
	written, err := w.write(t.Context(), t.conn, &out)
	if err == nil && written != (out.Len() > 0) {
		t.Errorf("written is %v, with %d bytes", written, out.Len())
	}
	return out.Bytes(), err
}

// check compares the widened file with the query that it stands for.
func (t *widenTest) check(conditions ...string) {
	t.Helper()
	widened, err := t.widen(duck.Literal(t.file))
	path := filepath.Join(t.TempDir(), "out.parquet")
	if err := errors.Join(err, os.WriteFile(path, widened, 0o600)); err != nil {
		t.Fatal(err)
	}
	got, want := "FROM "+duck.Literal(path), "SELECT *, "+addedSQL+" FROM "+duck.Literal(t.file)
	queries := []string{"SELECT column_name, column_type FROM (DESCRIBE %s)", "%s"}
	for _, condition := range conditions {
		queries = append(queries, "SELECT count(*) FROM (%s) WHERE "+condition) // these go by the statistics
	}
	for _, query := range queries {
		if !reflect.DeepEqual(t.rows(fmt.Sprintf(query, got)), t.rows(fmt.Sprintf(query, want))) {
			t.Errorf("the results of %q differ", query)
		}
	}
	if _, err := parquet.OpenFile(bytes.NewReader(widened), int64(len(widened))); err != nil {
		t.Errorf("a second reader refuses the file: %v", err)
	}
}

func TestWideningKeepsTypesValuesAndOrder(t *testing.T) {
	for _, options := range []string{"ROW_GROUP_SIZE 2048", "COMPRESSION zstd, PARQUET_VERSION v2, FIELD_IDS 'auto'"} {
		test := newWidenTest(t)
		test.save(`SELECT i, nullif(i % 3, 0)::UTINYINT AS small, repeat('x', i % 2) AS text, (i / 8)::DECIMAL(30, 3) AS money,
			TIMESTAMPTZ '2024-01-01' + to_hours(i) AS moment, md5(i::VARCHAR)::UUID AS id, i % 2 = 0 AS flag,
			to_days(i::INTEGER) AS span, NULL::FLOAT AS empty FROM range(7000) r(i)`, options)
		test.check("small IS NULL", "text = ''", "i > 6990", "p > 2300", "p IS NULL", "s = 'é'", "money < 1")
	}
}

func TestWideningCutsTheAddedColumnsAtTheFilesRowGroups(t *testing.T) {
	type record struct {
		I    int64  `parquet:"i"`
		Name string `parquet:"name,dict"`
	}
	records := make([]record, 5000)
	for i := range records {
		records[i] = record{int64(i), fmt.Sprint("n", i%9)}
	}
	test := newWidenTest(t)
	if err := parquet.WriteFile(test.file, records, parquet.MaxRowsPerRowGroup(777)); err != nil {
		t.Fatal(err)
	}
	test.check("name = 'n3'", "i BETWEEN 770 AND 780")
}

func TestWideningDeclinesWhatItCannotCopy(t *testing.T) {
	for query, options := range map[string]string{
		"SELECT 1 AS i, [2] AS list": "FORMAT parquet",
		"SELECT 1 AS i LIMIT 0":      "FORMAT parquet",
		"SELECT 1 AS i":              `KV_METADATA {geo: '{"version": "1.0.0", "primary_column": "g", "columns": {}}'}`,
	} {
		test := newWidenTest(t)
		test.save(query, options)
		if widened, err := test.widen(duck.Literal(test.file)); err != nil || len(widened) > 0 {
			t.Errorf("%s: got %d bytes and %v, want neither", query, len(widened), err)
		}
	}
}

func TestWideningRefusesRowsOfAnotherLength(t *testing.T) {
	test := newWidenTest(t)
	test.save("FROM range(2048) r(i)", "FORMAT parquet")
	for _, from := range []string{"range(2047) r(i)", "range(2049) r(i)"} {
		if _, err := test.widen(from); !errors.Is(err, fault.ErrInput) {
			t.Errorf("%s: got %v, want an input error", from, err)
		}
	}
}
