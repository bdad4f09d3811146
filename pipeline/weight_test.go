package pipeline

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/stages/infer"
	"github.com/tablebayes/tablebayes/stages/structure"
)

// crossTable has a row for each town, which would pass for an id, and one whose count is 0.
const crossTable = `SELECT 'town ' || i AS town, i % 3 AS band, i % 4 = 0 AS coast, (i * 37 % 50) * (1 + i % 3) AS n
	FROM range(24) t(i)`

func TestCountsAnswerAsTheirExpandedTable(t *testing.T) {
	counts := built(t, Config{Table: tableOf(t, crossTable), Weight: "N"})
	expanded := built(t, Config{Table: tableOf(t, "SELECT town, band, coast FROM (SELECT *, unnest(range(n)) FROM ("+crossTable+"))")})
	if counts.TotalRows != expanded.TotalRows || counts.KeptRows != 23 {
		t.Errorf("it counts %d rows and keeps %d; want %d and 23", counts.TotalRows, counts.KeptRows, expanded.TotalRows)
	}
	if !reflect.DeepEqual(contentsOf(t, counts.Model).Network.Nodes(), contentsOf(t, expanded.Model).Network.Nodes()) {
		t.Error("the networks differ")
	}
	for _, given := range []string{"", "band = 2", "town IN ('town 3', 'town 8')"} {
		got, want := answerOf(t, counts.Model, "coast = true", given), answerOf(t, expanded.Model, "coast = true", given)
		got.RunID = want.RunID
		if !reflect.DeepEqual(got, want) {
			t.Errorf("given %q: got %+v, want %+v", given, got, want)
		}
	}
}

func TestHeavyRowsAreNeverMissed(t *testing.T) {
	table := tableOf(t, "SELECT i % 7 AS a, i = 4321 AS b, if(i = 4321, 5000000000, 1000000) AS n FROM range(5001) t(i)")
	result := built(t, Config{Table: table, Weight: "n", SampleRows: 200})
	a := answerOf(t, result.Model, "b = true", "")
	if result.TotalRows != 1e10 || *a.Hits != 5e9 || *a.Matched != 1e10 || math.Abs(a.Network-0.5) > 1e-6 {
		t.Errorf("%d rows, %d of %d, network %v", result.TotalRows, *a.Hits, *a.Matched, a.Network)
	}
}

func TestSurveyIntervalsFollowTheEffectiveSample(t *testing.T) {
	const rows = `SELECT i %% 2 = 0 AS yes, i %% 5 AS area, sqrt(i) AS size, %v * if(i %% 10 = 0, 9.5, 1.25) AS w FROM range(2000) t(i)`
	var first *infer.Answer
	for _, scale := range []float64{1, 1000, 1e-4} {
		table := tableOf(t, fmt.Sprintf(rows, scale))
		result := built(t, Config{Table: table, Weight: "w", WeightKind: artifacts.WeightSurvey})
		// The weighted share, and its standard error by linearisation.
		truth := askDuckDB(t, `SELECT p, sqrt(sum((w * (yes::INT - p)) ^ 2)) / sum(w)
			FROM '%s', (SELECT sum(w * yes::INT) / sum(w) AS p FROM '%[1]s') GROUP BY p`, table)[0]
		share, spread := must(strconv.ParseFloat(truth[0], 64)), must(strconv.ParseFloat(truth[1], 64))
		a := answerOf(t, result.Model, "yes = true", "")
		if math.Abs(a.Probability-share) > 0.002 || math.Abs(a.Network-share) > 0.01 {
			t.Errorf("scale %v: got %v and the network's %v, want %v", scale, a.Probability, a.Network, share)
		}
		if ratio := (*a.High - *a.Low) / (2 * 1.645 * spread); ratio < 0.9 || ratio > 1.1 {
			t.Errorf("scale %v: the interval is %.2f times as wide as it should be", scale, ratio)
		}
		if first == nil {
			first = a
		}
		if math.Abs(*a.Low-*first.Low) > 0.002 || result.TotalRows != 2000 {
			t.Errorf("scale %v: the interval starts at %v, and not %v; %d rows", scale, *a.Low, *first.Low, result.TotalRows)
		}
		_, err := Update(t.Context(), result.Model, Config{Table: tableOf(t, fmt.Sprintf(rows, 2)), TrustNew: true})
		wantInputError(t, err, "survey weights")
	}
}

func wantInputError(t *testing.T, err error, text string) {
	t.Helper()
	if !errors.Is(err, arrowbn.ErrInput) || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want an input error with %q", err, text)
	}
}

func TestUpdateAddsCounts(t *testing.T) {
	dir := t.TempDir()
	write := func(name, rows string) {
		must(0, os.WriteFile(filepath.Join(dir, name), []byte("kind,sold,n\n"+rows), 0o600))
	}
	write("1.csv", "a,yes,1\na,no,1\nb,yes,1\nb,no,1\n")
	c := Config{Table: dir, Weight: "n", Structure: structure.Options{Search: "none"}}
	model := built(t, c).Model
	write("2.csv", "a,yes,30\nc,no,0\nb,no,12\n")
	must(Update(t.Context(), model, Config{Table: dir}))
	got, want := contentsOf(t, model), contentsOf(t, built(t, c).Model)
	if !reflect.DeepEqual(got.Rows.Weights, want.Rows.Weights) || *got.Manifest.Weight != *want.Manifest.Weight {
		t.Errorf("got %+v and %+v, want %+v", got.Rows.Weights, got.Manifest.Weight, want.Rows.Weights)
	}
	if a := answerOf(t, model, "sold = 'yes'", "kind = 'a'"); *a.Hits != 31 || *a.Matched != 32 {
		t.Errorf("counted %d of %d, want 31 of 32", *a.Hits, *a.Matched)
	}
	if report := must(Drift(t.Context(), model, Config{Table: dir})); report.Rows != 46 || report.Err() != nil {
		t.Errorf("drift saw %d rows: %v", report.Rows, report.Err())
	}
	write("3.csv", "a,yes,0.5\n")
	_, err := Update(t.Context(), model, Config{Table: dir})
	wantInputError(t, err, "fractions")
}

func TestBadWeights(t *testing.T) {
	for weights, want := range map[string]string{
		"[1, -2, 3]":               "row 2 of",
		"[1, 2, NULL]":             "is missing",
		"[1, 'inf'::DOUBLE, 2]":    "not a finite number",
		"['1', 'many', '2']":       `holds "many"`,
		"[0, 0, 0]":                "every weight",
		"[1e300, 1e300, 1]":        "the limit is",
		"[true, false, true]":      "must be numbers",
		"[NULL, NULL, NULL::TEXT]": "is empty",
	} {
		table := tableOf(t, "SELECT unnest(['a', 'b', 'a']) AS x, unnest("+weights+") AS w")
		_, err := Build(t.Context(), Config{Table: table, Weight: "w", Out: filepath.Join(t.TempDir(), "m.bn")})
		wantInputError(t, err, want)
	}
}

func TestLikelyWeightsAreNoted(t *testing.T) {
	for query, want := range map[string]bool{
		"SELECT i % 2 AS a, i // 2 AS b, i * i % 7 AS Freq FROM range(8) t(i)":       true,
		"SELECT i % 2 AS a, 100.5 * (1 + i % 7) AS sample_weight FROM range(8) t(i)": true,
		"SELECT i % 2 AS a, i % 4 AS b, i * i % 7 AS count FROM range(8) t(i)":       false,
		"SELECT i % 2 AS a, i // 2 AS b, 60.5 + i % 5 AS weight FROM range(8) t(i)":  false,
	} {
		notes := strings.Join(built(t, Config{Table: tableOf(t, query)}).Notes, "\n")
		if strings.Contains(notes, "looks like a weight") != want {
			t.Errorf("%s: the notes are %q", query, notes)
		}
	}
}

func TestSurveyTotalsAreThePopulations(t *testing.T) {
	table := tableOf(t, "SELECT i % 2 AS x, i % 3 AS y, 900.5 + 200 * (i % 2) AS w FROM range(600) t(i)")
	for _, kept := range []int{600, 300, 0} {
		m := must(infer.Open(built(t, Config{Table: table, Weight: "w", KeepRows: &kept}).Model))
		t.Cleanup(func() { m.Close() })
		sum := must(infer.As[*infer.Aggregate](m.Answer(t.Context(), infer.Request{Target: "sum(x)"})))
		if want := 300 * 1100.5; math.Abs(*sum.Value/want-1) > 0.1 {
			t.Errorf("with %d rows kept the sum is %v, want %v", kept, *sum.Value, want)
		}
	}
}
