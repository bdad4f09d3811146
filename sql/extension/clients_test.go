//go:build integration

package main

import (
	"bytes"
	"encoding/json"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// A checkout is a scratch copy of what the repository has after `make demo extension`.
type checkout struct{ dir string }

func (c checkout) run(stdin string, command ...string) (string, error) {
	var stdout, stderr bytes.Buffer
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = c.dir, strings.NewReader(stdin), &stdout, &stderr
	cmd.Env = append(os.Environ(), "HOME="+c.dir, "DO_NOT_TRACK=1", "DBT_SEND_ANONYMOUS_USAGE_STATS=false")
	if err := cmd.Run(); err != nil {
		return stdout.String() + stderr.String(), err
	}
	return stdout.String(), nil
}

func (c checkout) must(t *testing.T, stdin string, command ...string) string {
	t.Helper()
	out, err := c.run(stdin, command...)
	if err != nil {
		t.Fatalf("%q: %v\n%s\n%s", command, err, stdin, out)
	}
	return out
}

func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	return value
}

// figures is one row of numbers that exercises every function.
const figures = `WITH flights AS (FROM 'fixtures/airlines.parquet') SELECT
	bn_prob('airlines.bn', 'arr_delay > 60', 'dep_delay > 120') AS probability,
	(SELECT a.hits + a.low + len(a.warnings[1].message) FROM (SELECT bn_answer(bn_run('airlines.bn'), 'arr_delay > 60', 'dep_delay = 377') a)) AS answered,
	(SELECT count(bn_answer('airlines.bn', 'arr_delay > 60', if(i % 3 = 0, NULL, 'hour < ' || i % 24))) FROM range(5000) r(i)) AS with_nulls,
	(SELECT avg(bn_score('airlines.bn', 'arr_delay > 15', flights)) FROM flights) AS scored,
	(SELECT avg(bn_score('airlines.bn', 'arr_delay > 15',
		{origin: origin::ENUM('LGA', 'JFK', 'EWR'), hour: hour::DECIMAL(9, 1), carrier: NULL, time_hour: time_hour::TIMESTAMP_NS})) FROM flights) AS typed,
	(SELECT avg(bn_predict('airlines.bn', 'air_time', flights).number) FROM flights) AS predicted,
	(SELECT max(bn_surprise('airlines.bn', flights)) FROM flights) AS surprised,
	(SELECT sum(network * len(state)) FROM bn_distribution('airlines.bn', 'dest', given := 'hour = 6')) AS distributed,
	(SELECT avg(distance + len(dest) + hour(time_hour)) FROM bn_sample('airlines.bn', 5000, seed := 3)) AS sampled`

func TestStockClients(t *testing.T) {
	environments, dbt := strings.Fields(os.Getenv("DUCKDB_CLIENTS")), os.Getenv("DBT")
	if len(environments) == 0 || dbt == "" {
		t.Skip("run make integration-duckdb, which installs the clients")
	}
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	c := checkout{t.TempDir()}
	c.must(t, "", "ln", "-s", root+"/bin", root+"/fixtures", ".")
	c.must(t, "", "cp", "-R", root+"/examples", ".")
	const pipeline, extension = "bin/pipeline", "bin/bn.duckdb_extension"
	c.must(t, "", pipeline, "build", "--table", "fixtures/airlines.parquet")
	want := decode[map[string]float64](t, c.must(t, figures, pipeline, "sql", "--json"))
	asked := decode[struct{ Probability float64 }](t, c.must(t, "", pipeline, "query", "airlines.bn", "arr_delay > 60", "--given", "dep_delay > 120", "--json"))
	want["probability"] = asked.Probability
	manual, err := os.ReadFile(root + "/docs/sql.md")
	if err != nil {
		t.Fatal(err)
	}
	examples := func(language string) (all string) {
		for _, block := range regexp.MustCompile("(?ms)^```"+language+"\n(.*?)^```").FindAllSubmatch(manual, -1) {
			all += string(block[1])
		}
		return all
	}

	for _, environment := range environments {
		python := environment + "/bin/python"
		for name, client := range map[string][]string{
			"cli":    {environment + "/bin/duckdb", "-unsigned", "-json", "-bail", "-cmd", "SET autoinstall_known_extensions = false; LOAD '" + extension + "'"},
			"python": {python, root + "/sql/extension/testdata/client.py", extension},
		} {
			t.Run(filepath.Base(environment)+"/"+name, func(t *testing.T) {
				version := strings.TrimPrefix(filepath.Base(environment), "duckdb-")
				if got := c.must(t, "SELECT version()", client...); !strings.Contains(got, "v"+version) {
					t.Fatalf("the client is %s", got)
				}
				got := decode[[]map[string]float64](t, c.must(t, figures, client...))[0]
				for name, value := range want {
					if value == 0 || math.Abs(got[name]-value) > 1e-9*value {
						t.Errorf("%s is %v, want %v", name, got[name], value)
					}
				}
				c.must(t, examples("sql"), client...)
				if out, err := c.run("SELECT bn_score('airlines.bn', 'arr_delay > 9', {carier: 'UA'})", client...); err == nil || !strings.Contains(out, `did you mean "carrier"`) {
					t.Errorf("a mistyped field gave %v:\n%s", err, out)
				}
			})
		}
		c.must(t, examples("python"), python)
	}

	t.Run("dbt", func(t *testing.T) {
		if out := (checkout{c.dir + "/examples/dbt"}).must(t, "", dbt, "build"); !strings.Contains(out, "PASS risks_match_what_happened") {
			t.Error(out)
		}
	})
}
