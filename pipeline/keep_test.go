package pipeline

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/tablebayes/tablebayes/internal/duck"
	"github.com/tablebayes/tablebayes/stages/infer"
)

// duckRows runs a statement, and returns a query's rows as text.
func duckRows(t *testing.T, format string, args ...any) [][]string {
	t.Helper()
	db, err := duck.Open(t.Context(), duck.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	var rows [][]string
	statement := fmt.Sprintf(format, args...)
	if strings.HasPrefix(statement, "COPY") {
		err = db.Exec(t.Context(), statement)
	} else {
		rows, err = db.Strings(t.Context(), statement)
	}
	if err != nil {
		t.Fatal(err)
	}
	return rows
}

// writeTall writes rows that hold a rare thing of each kind, beside columns of noise.
func writeTall(t *testing.T, path string, from, to int) {
	t.Helper()
	var noise []string
	for i := range 12 {
		noise = append(noise, fmt.Sprintf("hash(i, 'n%d') %% 100000 / 7 AS noise%[1]d", i))
	}
	duckRows(t, `COPY (SELECT 'p' || md5_number_lower('p' || i) %% 5 AS plant,
		md5_number_lower('f' || i) %% 1000 = 0 AS failed,
		if(md5_number_lower('c' || i) %% 1000 = 0, 'odd', 'c' || i %% 7) AS code,
		if(md5_number_lower('m' || i) %% 1000 = 0, NULL, i %% 11) AS meter,
		1e6 / (1 + md5_number_lower('a' || i) %% 1000000) AS amount,
		md5_number_lower('l' || i) %% if(plant = 'p0', 300, 3) = 0 AS late,
		%s FROM range(%d, %d) t(i)) TO '%s'`, strings.Join(noise, ", "), from, to, path)
}

func checkRareEvents(t *testing.T, model, table string, keptRows int64) {
	t.Helper()
	m, err := infer.Open(model)
	if err != nil {
		t.Fatal(err)
	}
	defer m.Close()
	questions := []infer.Question{{Target: "late = true", Given: "code = 'odd'"}, {Target: "noise0 < 7000", Given: "meter IS NULL"}}
	for plant := range 5 {
		for _, target := range []string{"failed = true", "code = 'odd'", "meter IS NULL", "amount > 1000", "late = true"} {
			questions = append(questions, infer.Question{Target: target, Given: fmt.Sprintf("plant = 'p%d'", plant)})
		}
	}
	var counts []string
	for _, q := range questions {
		counts = append(counts, fmt.Sprintf("count_if((%s) AND %s), count_if(%[2]s)", q.Target, q.Given))
	}
	truth := duckRows(t, "SELECT %s FROM '%s'", strings.Join(counts, ", "), table)[0]
	for i, q := range questions {
		hits, _ := strconv.ParseFloat(truth[2*i], 64)
		matched, _ := strconv.ParseFloat(truth[2*i+1], 64)
		a, err := m.Query(q)
		if err != nil {
			t.Fatal(err)
		}
		want := hits / matched
		worst := max(math.Abs(a.Probability/want-1), math.Abs(float64(*a.Hits)/hits-1), math.Abs(float64(*a.Matched)/matched-1))
		if worst > 0.15 || a.KeptRows != keptRows {
			t.Errorf("%v: got %v (%d of %d) from %d rows, want %v of %v", q, a.Probability, *a.Hits, *a.Matched, a.KeptRows, hits, matched)
		}
		if *a.High > 2*want || *a.Low < want/2 {
			t.Errorf("%v: the interval %v to %v is too wide for %v hits", q, *a.Low, *a.High, hits)
		}
	}
	all, err := m.Query(infer.Question{Target: "failed = true"})
	if err != nil || *all.Matched != all.TotalRows {
		t.Errorf("the weights do not add up to the table's rows: %+v, %v", all, err)
	}
}

func TestRareEventsAgreeWithGroupBy(t *testing.T) {
	dir := t.TempDir()
	table := filepath.Join(dir, "*.parquet")
	writeTall(t, filepath.Join(dir, "a.parquet"), 0, 120_000)
	c := Config{Table: table, SampleRows: 20_000, HoldOut: new(0.0)}
	build := func(threads int) (kept string) {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(threads))
		c.Out, c.Threads = filepath.Join(t.TempDir(), "m.bn"), threads
		if _, err := Build(t.Context(), c); err != nil {
			t.Fatal(err)
		}
		for _, name := range []string{"rows.parquet", "weights.parquet"} {
			content, err := os.ReadFile(filepath.Join(c.Out, "current", name))
			if err != nil {
				t.Fatal(err)
			}
			kept += string(content)
		}
		return kept
	}
	if one, three := build(1), build(3); one != three {
		t.Error("the kept rows differ on 1 and 3 threads")
	}
	checkRareEvents(t, c.Out, table, 20_000)

	// One update that is sampled itself, and one that is read whole.
	for i, part := range [][2]int{{120_000, 170_000}, {170_000, 180_000}} {
		writeTall(t, filepath.Join(dir, fmt.Sprintf("b%d.parquet", i)), part[0], part[1])
		if _, err := Update(t.Context(), c.Out, Config{Table: table}); err != nil {
			t.Fatal(err)
		}
		checkRareEvents(t, c.Out, table, 20_000)
	}

	c.SampleRows, c.KeepRows = 0, new(25_000)
	build(2)
	checkRareEvents(t, c.Out, table, 25_000)
}
