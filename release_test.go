//go:build integration

package tablebayes_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

// TestRelease installs the committed project in each way that the README offers, from a fresh clone, and
// runs the main job outside it.
func TestRelease(t *testing.T) {
	root, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	top := t.TempDir()
	run := func(t *testing.T, want string, lines ...string) {
		t.Helper()
		cmd := exec.Command("bash", "-ec", strings.Join(lines, "\n"))
		cmd.Dir, cmd.Env = t.TempDir(), append(os.Environ(), "ROOT="+root, "CLONE="+top+"/clone", "MAKEFLAGS=")
		if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), want) {
			t.Fatalf("want %q, got %v\n%s", want, err, out)
		}
	}
	const answer = "9,596 of 9,723"
	mainJob := func(program string) string {
		return `cp "$CLONE/fixtures/airlines.parquet" . && ` + program + " build --table airlines.parquet && " +
			program + ` query airlines.bn "arr_delay > 60" --given "dep_delay > 120"`
	}
	run(t, answer, `git clone -q "file://$ROOT" "$CLONE"`, `make -C "$CLONE" demo`)
	t.Run("install", func(t *testing.T) {
		run(t, answer, `make -C "$CLONE" install PREFIX="$PWD/opt"`, "test -s opt/lib/tablebayes/bn.duckdb_extension", mainJob("opt/bin/pipeline"))
	})
	t.Run("dist", func(t *testing.T) {
		run(t, answer, `make -C "$CLONE" dist`, `tar -xzf "$CLONE"/dist/*.tar.gz --strip-components 1`,
			"test -s lib/tablebayes/bn.duckdb_extension -a -s share/zsh/site-functions/_pipeline -a -s LICENSE",
			"grep -q duckdb-go share/doc/tablebayes/THIRD_PARTY_LICENSES", mainJob("bin/pipeline"))
	})
	t.Run("go install", func(t *testing.T) {
		run(t, answer, `GOBIN="$PWD" go -C "$CLONE" install -trimpath ./cmd/pipeline`, mainJob("./pipeline"))
	})
	t.Run("another module", func(t *testing.T) {
		run(t, "--- PASS: ExampleBuild_arrow", "go mod init example.test/user", `cp "$CLONE"/go.sum "$CLONE"/pipeline/example_test.go .`,
			`go mod edit -require github.com/tablebayes/tablebayes@v0.0.0 -replace github.com/tablebayes/tablebayes="$CLONE"`,
			"go test -mod=mod -trimpath -v .")
	})
}
