//go:build unix

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// TestExamples runs the cron line and then the DAG's commands, as they are written, on a few days of flights.
func TestExamples(t *testing.T) {
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	script := `set -e; mkdir -p tablebayes/lake/flights; cd tablebayes; cp "$ROOT/examples/cron/nightly.yaml" .
		rows="FROM '$ROOT/fixtures/airlines.parquet' WHERE month = 6 AND day < 15 AND origin = 'LGA' AND carrier IN ('AA', 'DL')"
		pipeline sql "COPY ($rows AND day <> 5) TO 'lake/flights/a.parquet'; COPY ($rows AND day = 5) TO 'b.parquet'"
`
	for _, part := range [][3]string{
		{"cron/crontab", `(?m)^30 2 \* \* \* (.*)`, "$1\n"},
		{"airflow/tablebayes_nightly.py", `(?m)^ +"([A-Z]+)": (".*"),`, "$1=$2; MODEL=flights.bn; PARTITION=b.parquet\n"},
		{"airflow/tablebayes_nightly.py", `(?m)^[A-Z]+ = '(pipeline .*)'`, "$1\n"},
	} {
		text, err := os.ReadFile(filepath.Join(root, "examples", part[0]))
		pattern := regexp.MustCompile(part[1])
		if err != nil || !pattern.Match(text) {
			t.Fatalf("%s has no %s: %v", part[0], part[1], err)
		}
		for _, match := range pattern.FindAllSubmatchIndex(text, -1) {
			script += string(pattern.Expand(nil, []byte(part[2]), text, match))
		}
	}
	cmd := exec.CommandContext(t.Context(), "sh", "-c", script) // TestMain has put the program on the PATH
	cmd.Dir = t.TempDir()
	cmd.Env = append(os.Environ(), "HOME="+cmd.Dir, "ROOT="+root)
	if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), `"drifted":[]`) || !strings.Contains(string(out), "the last update added") {
		t.Errorf("%v from\n%s\n%s", err, script, out)
	}
}
