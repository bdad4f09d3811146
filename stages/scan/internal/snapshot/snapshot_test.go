package snapshot

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/tablebayes/tablebayes/internal/duck"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/lake"
	"github.com/tablebayes/tablebayes/internal/tabletest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A bench works in a copy of the test tables, with a database that is not in UTC.
type bench struct {
	*testing.T
	db *duck.DB
}

func newBench(t *testing.T) bench {
	t.Chdir(tabletest.Unzip(t, "testdata/tables.zip"))
	db := must(duck.Open(t.Context(), duck.Options{Threads: 4, TimeZone: "Asia/Tokyo"}))
	t.Cleanup(func() { db.Close() })
	b := bench{t, db}
	// These two were written through a catalog, so their folders do not say which metadata is current.
	for _, table := range []string{"iceberg_nights", "iceberg_typed"} {
		files := must(filepath.Glob(table + "/metadata/*.metadata.json"))
		b.write(table+"/metadata/"+versionHint, filepath.Base(files[len(files)-1]))
	}
	return b
}

func (b bench) open(name, choice string) (*Table, error) {
	return Open(b.Context(), b.db, must(lake.OpenLogged(b.Context(), name)), choice)
}

func (b bench) read(name, choice string) (query string, rows []int64, err error) {
	table, err := b.open(name, choice)
	if err != nil {
		return "", nil, err
	}
	if err := table.List(b.Context()); err != nil {
		return "", nil, err
	}
	return table.Select(b.Context(), table.Files)
}

// want compares a snapshot's names, types and rows with a query's.
func (b bench) want(name, choice, expected string) {
	b.Helper()
	query, rows, err := b.read(name, choice)
	if err != nil {
		b.Fatalf("%s: %v", name, err)
	}
	var got, want [][]string
	for _, form := range []string{"SELECT column_name, column_type FROM (DESCRIBE FROM (%s))", "FROM (%s) ORDER BY ALL"} {
		got = must(b.db.Strings(b.Context(), fmt.Sprintf(form, query)))
		want = must(b.db.Strings(b.Context(), fmt.Sprintf(form, expected)))
		if !reflect.DeepEqual(got, want) {
			b.Fatalf("%s at %q:\n got %d rows, %.600s\nwant %d rows, %.600s",
				name, choice, len(got), fmt.Sprint(got), len(want), fmt.Sprint(want))
		}
	}
	var total int64
	for _, n := range rows {
		total += n
	}
	if total != int64(len(want)) {
		b.Errorf("%s: %d rows were promised, and %d came", name, total, len(want))
	}
}

func (b bench) refuses(name, choice, words string) {
	b.Helper()
	if _, _, err := b.read(name, choice); !errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), words) {
		b.Errorf("%s: got %v, want an input error with %q", name, err, words)
	}
}

func (b bench) write(path, text string) { must(0, os.WriteFile(path, []byte(text), 0o600)) }

// edit replaces old texts with new ones in the last file that a glob matches, until undo is called.
func (b bench) edit(glob string, oldAndNew ...string) (undo func()) {
	b.Helper()
	paths := must(filepath.Glob(glob))
	path := paths[len(paths)-1]
	before := string(must(os.ReadFile(path)))
	after := strings.NewReplacer(oldAndNew...).Replace(before)
	if after == before {
		b.Fatalf("%s has none of %q", path, oldAndNew)
	}
	b.write(path, after)
	return func() { b.write(path, before) }
}

func (b bench) remove(glob string) {
	for _, path := range must(filepath.Glob(glob)) {
		must(0, os.Remove(path))
	}
}

func commit(table string, version int) string {
	return fmt.Sprintf("%s/_delta_log/%020d.json", table, version)
}

func TestTablesAreReadAsOtherProgramsReadThem(t *testing.T) {
	b := newBench(t)
	refused := map[string]string{"spark_iceberg_equality": "equality deletes", "spark_iceberg_orc": "the ORC format"}
	paths := must(filepath.Glob("rows/*.parquet"))
	if len(paths) < 17 {
		t.Fatalf("only %q", paths)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			b := bench{t, b.db}
			name, choice, _ := strings.Cut(strings.TrimSuffix(filepath.Base(path), ".parquet"), "@")
			if words := refused[name]; words != "" {
				b.refuses(name, choice, words)
			} else {
				b.want(name, choice, "FROM '"+path+"'")
			}
		})
	}
}

// orders has the rows that the script gave Spark.
const orders = `(SELECT i::INT AS id, if(i % 4 = 0, 'bad', 'ok') AS status, (i % 7 / 2)::FLOAT AS amount,
	['north', 'a b/c=%', NULL][i % 3 + 1] AS region, {x: (i % 5)::INT, y: (i % 2)::VARCHAR} AS point FROM range(300) t(i))`

func TestDeltaColumnsChange(t *testing.T) {
	b := newBench(t)
	b.want("spark_delta_mapped", "", "FROM "+orders+" WHERE id < 60")
	for line := range strings.Lines(string(must(os.ReadFile(commit("spark_delta_mapped", 0))))) {
		if strings.HasPrefix(line, `{"metaData"`) {
			b.write(commit("spark_delta_mapped", 1), line)
		}
	}
	table := must(b.open("spark_delta_mapped", "0"))
	must(0, table.List(t.Context()))
	b.edit(commit("spark_delta_mapped", 1), `region`, `area`, `\"x\"`, `\"z\"`, `float`, `double`,
		table.Describe().Columns["status"], "col-dropped-and-added")
	b.want("spark_delta_mapped", "", `SELECT id, NULL::VARCHAR AS status, amount::DOUBLE AS amount, region AS area,
		{z: point.x, y: point.y} AS point FROM `+orders+" WHERE id < 60")

	// In id mode, a file's own names do not matter.
	table = must(b.open("spark_delta_ids", ""))
	must(0, table.List(t.Context()))
	b.edit(commit("spark_delta_ids", 0), `\"name\":\"id\"`, `\"name\":\"file_index\"`, table.Describe().Columns["id"], "col-x",
		"T22:13:20.250000Z", " 22:13:20.25")
	b.want("spark_delta_ids", "", "SELECT * RENAME (id AS file_index) FROM 'rows/spark_delta_ids.parquet'")
}

func TestDeltaFilesDifferFromTheSchema(t *testing.T) {
	b := newBench(t)
	b.edit(commit("spark_delta_vectors", 0), `{\"name\":\"y\"`, `{\"name\":\"region\"`)
	b.want("spark_delta_vectors", "0", "SELECT * REPLACE ({x: point.x, region: NULL::VARCHAR} AS point) FROM "+orders)

	// Spark's instants are by default INT96, which has no zone. Structs within lists and maps gain fields too.
	must(0, os.MkdirAll("t/_delta_log", 0o700))
	must(0, b.db.Exec(t.Context(), `COPY (SELECT TIMESTAMP '2024-01-01 12:00:00' AS seen, [{b: 1}, NULL] AS list,
		MAP {'k': {b: 2}} AS map) TO 't/a[1].parquet'`))
	const pair = `{"type":"struct","fields":[{"name":"a","type":"long"},{"name":"b","type":"long"}]}`
	const schema = `{"type":"struct","fields":[{"name":"seen","type":"timestamp"},
		{"name":"list","type":{"type":"array","elementType":` + pair + `}},
		{"name":"map","type":{"type":"map","keyType":"string","valueType":` + pair + `}}]}`
	b.write(commit("t", 0), fmt.Sprintf(`{"protocol":{"minReaderVersion":1}} {"add":{"path":"a%%5B1%%5D.parquet"}}
		{"metaData":{"format":{"provider":"parquet"},"schemaString":%q}}`, schema))
	b.want("t", "", `SELECT TIMESTAMPTZ '2024-01-01 12:00:00+00' AS seen, [{a: NULL::BIGINT, b: 1::BIGINT}, NULL] AS list,
		MAP {'k': {a: NULL::BIGINT, b: 2::BIGINT}} AS map`)
}

func TestDeltaCheckpoints(t *testing.T) {
	b := newBench(t)
	const log, rows = "delta_nights/_delta_log/", "FROM 'rows/delta_nights.parquet'"
	const stem = log + "00000000000000000001.checkpoint"
	b.remove(log + "*0[01].json")
	b.want("delta_nights", "", rows)
	b.want("delta_nights", "1", "FROM 'rows/delta_nights@1.parquet'")
	b.refuses("delta_nights", "0", "cleaned from its log")
	b.refuses("delta_nights", "9", "a number up to 4")

	must(0, os.Rename(stem+".parquet", "whole.parquet"))
	for part := range 2 {
		b.refuses("delta_nights", "", "commit 1 is missing")
		must(0, b.db.Exec(t.Context(), fmt.Sprintf("COPY (FROM 'whole.parquet' WHERE file_row_number %% 2 = %d) TO '%s.%010d.%010d.parquet'",
			part, stem, part+1, 2)))
	}
	b.want("delta_nights", "", rows)

	// Spark's V2 checkpoint is JSON with a sidecar. The same may be written as Parquet.
	b.want("spark_delta_vectors", "1", "FROM "+orders+" WHERE id % 10 <> 1")
	b.remove("spark_delta_vectors/_delta_log/*0[012].json")
	const left = "FROM " + orders + " WHERE id % 10 <> 1 AND id NOT BETWEEN 100 AND 149"
	b.want("spark_delta_vectors", "", left)
	top := must(filepath.Glob("spark_delta_vectors/_delta_log/*.checkpoint.*.json"))[0]
	must(0, b.db.Exec(t.Context(), fmt.Sprintf("COPY (FROM read_json('%s', columns = {protocol: '%s', metaData: '%s', sidecar: '%s'})) TO '%s'", top,
		"STRUCT(minReaderVersion INT, readerFeatures TEXT[])",
		"STRUCT(id TEXT, format STRUCT(provider TEXT), schemaString TEXT, partitionColumns TEXT[], configuration MAP(TEXT, TEXT))",
		"STRUCT(path TEXT)", strings.TrimSuffix(top, "json")+"parquet")))
	b.remove(top)
	b.want("spark_delta_vectors", "", left)
}

func TestDeltaRefusals(t *testing.T) {
	b := newBench(t)
	for _, c := range [][3]string{
		{`"minReaderVersion":3`, `"minReaderVersion":4`, "reader version 4"},
		{`"readerFeatures":[`, `"readerFeatures":["catalogManaged",`, `the feature "catalogManaged"`},
		{`\"float\"`, `\"variant\"`, `the type "variant", in column "amount"`},
		{`"provider":"parquet"`, `"provider":"orc"`, `the format "orc"`},
		{`"path":"`, `"path":"s3://elsewhere/`, "outside its own disk"},
		{`"path":"`, `"path":"gone/`, "is missing from its Delta table"},
		{`{"add"`, `{"add`, "cannot be read"},
	} {
		undo := b.edit(commit("spark_delta_vectors", 0), c[0], c[1])
		b.refuses("spark_delta_vectors", "0", c[2])
		undo()
	}
	undo := b.edit(commit("spark_delta_vectors", 1), `"cardinality":10`, `"cardinality":11`)
	b.refuses("spark_delta_vectors", "1", "and the log says 11")
	undo()
	for _, path := range must(filepath.Glob("spark_delta_vectors/deletion_vector_*")) {
		b.edit(path, "\xd1\xd3", "\xd1\xd4")
	}
	b.refuses("spark_delta_vectors", "", "checksum is wrong")
}

func vectorOf(positions *roaring.Bitmap) []byte {
	header := []byte("\xd1\xd3\x39\x64\x01\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00")
	return append(header, must(positions.ToBytes())...)
}

func encodeZ85(data []byte) string {
	const digits = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#"
	var text []byte
	for data = append(data, 0, 0, 0); len(data) >= 4; data = data[4:] {
		word := binary.BigEndian.Uint32(data)
		for unit := uint32(85 * 85 * 85 * 85); unit > 0; unit /= 85 {
			text = append(text, digits[word/unit%85])
		}
	}
	return string(text)
}

// Places in a table are counted through its files in order, so the rows must come so, on any number of threads.
func TestRowsKeepTheirOrder(t *testing.T) {
	b := newBench(t)
	must(0, os.MkdirAll("t/_delta_log", 0o700))
	log := `{"protocol":{"minReaderVersion":3,"readerFeatures":["deletionVectors"]}}
		{"metaData":{"format":{"provider":"parquet"},"schemaString":"{\"type\":\"struct\",\"fields\":[{\"name\":\"n\",\"type\":\"long\"}]}"}}`
	const files, each = 8, 20_000
	odd := roaring.New()
	for row := uint32(1); row < each; row += 2 {
		odd.Add(row)
	}
	for file := range files {
		must(0, b.db.Exec(t.Context(), fmt.Sprintf(
			"COPY (SELECT i::%s AS N, 0 AS file_row_number FROM range(%d, %d) t(i)) TO 't/%d.parquet' (ROW_GROUP_SIZE 4096)",
			[]string{"INT", "BIGINT"}[file/2%2], file*each, (file+1)*each, file)))
		vector := "null"
		if file%3 == 0 {
			vector = fmt.Sprintf(`{"storageType":"i","pathOrInlineDv":%q,"cardinality":%d}`, encodeZ85(vectorOf(odd)), each/2)
		}
		log += fmt.Sprintf(`{"add":{"path":"%d.parquet","deletionVector":%s}}`, file, vector)
	}
	b.write(commit("t", 0), log)
	query, _, err := b.read("t", "")
	got := must(b.db.Strings(t.Context(), must(query, err)))
	want := must(b.db.Strings(t.Context(), fmt.Sprintf("FROM range(%d) t(i) WHERE i // %d %% 3 > 0 OR i %% 2 = 0", files*each, each)))
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %d rows, and want %d in order", len(got), len(want))
	}
}

func TestIcebergMetadata(t *testing.T) {
	b := newBench(t)
	const last, rows = "iceberg_nights/metadata/*.metadata.json", "FROM 'rows/iceberg_nights.parquet'"
	b.want("iceberg_nights", "main", rows)
	b.refuses("iceberg_nights", "second", "one of: first, main, ")
	files := must(filepath.Glob(last))
	b.want(files[2], "", "FROM 'rows/iceberg_nights@first.parquet'")

	before := must(b.open("iceberg_nights", "")).Fingerprint
	undo := b.edit(last, `{"id":3,"name":"weight"`, `{"id":9,"initial-default":7,"name":"weight"`)
	b.want("iceberg_nights", "", "SELECT * REPLACE (7::BIGINT AS weight) "+rows)
	if must(b.open("iceberg_nights", "")).Fingerprint == before {
		t.Error("a change of columns kept the fingerprint")
	}
	undo()
	for _, c := range [][3]string{
		{`"format-version":2`, `"format-version":4`, "format version 4"},
		{`"type":"long"`, `"type":"geometry"`, `the type "geometry"`},
		{`"manifest-list"`, `"key-id":"k","manifest-list"`, "encryption"},
	} {
		undo := b.edit(last, c[0], c[1])
		b.refuses("iceberg_nights", "", c[2])
		undo()
	}
	b.edit("spark_iceberg_imported/metadata/*.metadata.json", "schema.name-mapping.default", "other")
	b.refuses("spark_iceberg_imported", "", "neither field ids nor a name mapping")
}

func TestAFailedCommitOfACatalogIsNeverRead(t *testing.T) {
	b := newBench(t)
	const folder, rows = "iceberg_nights/metadata/", "FROM 'rows/iceberg_nights.parquet'"
	files := must(filepath.Glob(folder + "*.metadata.json"))
	current := strings.TrimSuffix(filepath.Base(files[6]), ".metadata.json")
	otherRows := string(must(os.ReadFile(files[2])))

	// A rival that lost has the same number as the file that the hint names.
	b.write(folder+"00006-ff.metadata.json", otherRows)
	b.write(folder+versionHint, current+"\n")
	b.want("iceberg_nights", "", rows)

	b.write(folder+"00007-ff.metadata.json", otherRows)
	b.refuses("iceberg_nights", "", "either "+current+".metadata.json or 00007-ff.metadata.json")
	b.write(folder+versionHint, "gone")
	b.refuses("iceberg_nights", "", "metadata_location")
	b.remove(folder + versionHint)
	b.refuses("iceberg_nights", "", "metadata_location")
	b.want(files[6], "", rows)
}

func TestTheLastRenameOfAFileSystemTableIsCurrent(t *testing.T) {
	b := newBench(t)
	const table = "spark_iceberg_vectors"
	const folder, rows = table + "/metadata/", "FROM 'rows/" + table + ".parquet'"
	b.write(folder+versionHint, "3")
	b.write(folder+"0b7a1c52-8f0e-4d11-9c3a-5e2f6d7a8b90.metadata.json", "a commit that was never renamed")
	b.want(table, "", rows)

	for name, words := range map[string]string{
		"v9.gz.metadata.json":    "the file that its catalog names", // a rival with another codec
		"v0.metadata.json":       "the file that its catalog names", // a newer table in the same folder
		"00000-ff.metadata.json": "metadata_location",               // a catalog has taken the table over
	} {
		b.write(folder+name, `{"table-uuid": "new", "last-updated-ms": 9000000000000}`)
		b.refuses(table, "", words)
		b.remove(folder + name)
	}
}
