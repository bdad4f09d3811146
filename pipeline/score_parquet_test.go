package pipeline

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"testing"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/duck"
	"github.com/tablebayes/tablebayes/stages/infer"
)

// The pages of a Parquet file are copied into the scored file. The rows of a query are encoded afresh.
func TestScoringAParquetFileAgreesWithScoringAQueryOfIt(t *testing.T) {
	db, err := duck.Open(t.Context(), duck.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	rowsOf := func(query, path string) [][]string {
		t.Helper()
		rows, err := db.Strings(t.Context(), fmt.Sprintf(query, duck.Literal(path)))
		if err != nil {
			t.Fatal(err)
		}
		return rows
	}
	dir := t.TempDir()
	table, model := filepath.Join(dir, "t.parquet"), filepath.Join(dir, "m.bn")
	err = db.Exec(t.Context(), `COPY (SELECT md5(i::VARCHAR) AS id, 'c' || i % 4 AS c, nullif(i % 6, 5) AS x,
		i % 4 + hash(i) % 3 > 3 AS y FROM range(9000) r(i)) TO `+duck.Literal(table)+" (ROW_GROUP_SIZE 2048, COMPRESSION gzip)")
	if err != nil {
		t.Fatal(err)
	}
	if _, err := Build(t.Context(), Config{Table: table, Out: model}); err != nil {
		t.Fatal(err)
	}
	options := infer.ScoreOptions{Target: "y = true", Predict: "c", Surprise: true}
	score := func(name string, c ScoreConfig) (string, error) {
		c.Table, c.Out, c.ScoreOptions = table, filepath.Join(dir, name), options
		_, err := Score(t.Context(), model, c)
		return c.Out, err
	}
	copied, err1 := score("copied.parquet", ScoreConfig{Threads: 1})
	threaded, err2 := score("threaded.parquet", ScoreConfig{Threads: 4})
	encoded, err3 := score("encoded.parquet", ScoreConfig{SQL: "FROM source"})
	if err := errors.Join(err1, err2, err3); err != nil {
		t.Fatal(err)
	}
	for _, query := range []string{"FROM %s", "DESCRIBE FROM %s"} {
		if !reflect.DeepEqual(rowsOf(query, copied), rowsOf(query, encoded)) {
			t.Errorf("the results of %q differ", query)
		}
	}
	const firstChunk = "SELECT compression, data_page_offset FROM parquet_metadata(%s) LIMIT 1"
	if codec := rowsOf(firstChunk, copied)[0][0]; codec != "GZIP" {
		t.Errorf("the table's column is now compressed by %s, so its pages were not copied", codec)
	}
	one, err1 := os.ReadFile(copied)
	four, err2 := os.ReadFile(threaded)
	if err := errors.Join(err1, err2); err != nil || !bytes.Equal(one, four) {
		t.Errorf("the number of threads changed the file (%v)", err)
	}

	// The model does not read the ids, yet damage to them must be found.
	offset, err1 := strconv.Atoi(rowsOf(firstChunk, table)[0][1])
	content, err2 := os.ReadFile(table)
	if err := errors.Join(err1, err2); err != nil {
		t.Fatal(err)
	}
	clear(content[offset:][:1000])
	if err := os.WriteFile(table, content, 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := score("damaged.parquet", ScoreConfig{}); !errors.Is(err, arrowbn.ErrInput) {
		t.Errorf("got %v, want an input error", err)
	}
}
