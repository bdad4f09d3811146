package scan_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/duck"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/stages/scan"
)

// run runs SQL in a fresh DuckDB, for the files that it writes.
func run(t testing.TB, statements string) {
	t.Helper()
	db, err := duck.Open(t.Context(), duck.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	if err := db.Exec(t.Context(), statements); err != nil {
		t.Fatal(err)
	}
}

// parquetOf saves a query's result.
func parquetOf(t testing.TB, query string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "t.parquet")
	run(t, "COPY ("+query+") TO "+duck.Literal(path))
	return path
}

func write(t *testing.T, path, content string) string {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
		t.Fatal(err)
	}
	return path
}

func open(t *testing.T, o scan.Options) scan.Source {
	t.Helper()
	source, err := scan.Open(t.Context(), o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { source.Close() })
	return source
}

func sample(t *testing.T, o scan.Options) *scan.Sample {
	t.Helper()
	s, err := open(t, o).Sample(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// failure returns the error that opening or sampling a table gives.
func failure(t *testing.T, o scan.Options) error {
	source, err := scan.Open(t.Context(), o)
	if err == nil {
		defer source.Close()
		_, err = source.Sample(t.Context())
	}
	return err
}

// refused checks that a scan blames the input, in so many words.
func refused(t *testing.T, o scan.Options, words string) {
	t.Helper()
	if err := failure(t, o); !errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want an input error with %q", err, words)
	}
}

// show writes a column's kind and values.
func show(c *arrowbn.Column) string {
	if c == nil {
		return "absent"
	}
	values := make([]string, len(c.Codes))
	for row, code := range c.Codes {
		values[row] = c.Format(c.Value(code))
	}
	return fmt.Sprintf("%s: %s", c.Kind, strings.Join(values, "|"))
}

func checkColumns(t *testing.T, s *scan.Sample, want map[string]string) {
	t.Helper()
	for name, values := range want {
		if got := show(s.Table.Column(name)); got != values {
			t.Errorf("column %s is %s, want %s", name, got, values)
		}
	}
}

// checkTreatments compares the start of each "action: reason".
func checkTreatments(t *testing.T, s *scan.Sample, want map[string]string) {
	t.Helper()
	got := map[string]string{}
	for _, treatment := range s.Treatments {
		got[treatment.Column] = treatment.Action + ": " + treatment.Reason
		if modelled := s.Table.Column(treatment.Column) != nil; modelled == (treatment.Action == "skipped") {
			t.Errorf("column %s is %s, yet in the sample = %v", treatment.Column, treatment.Action, modelled)
		}
	}
	for name, start := range want {
		if !strings.HasPrefix(got[name], start) {
			t.Errorf("column %s is %q, want %q", name, got[name], start)
		}
	}
}

func fieldsOf(s *scan.Sample) (fields []arrowbn.Field) {
	for _, c := range s.Table.Columns {
		fields = append(fields, c.Field)
	}
	return fields
}
