//go:build integration && unix

package artifacts

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// workplace returns the built program, and a directory that holds the small table t.csv.
func workplace(t *testing.T) (program, dir string) {
	t.Helper()
	if program = os.Getenv("PIPELINE"); program == "" {
		t.Skip("run make integration-faults")
	}
	var table strings.Builder
	table.WriteString("a,b,c\n")
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		a := random.IntN(4)
		fmt.Fprintf(&table, "%d,%d,x%d\n", a, a+random.IntN(3), random.IntN(3))
	}
	dir = t.TempDir()
	put(t, filepath.Join(dir, "t.csv"), table.String())
	return program, dir
}

const rebuild = "build -q --force --profile lucario --table t.csv --keep-runs 2"

func command(t *testing.T, dir, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir = dir
	return cmd
}

func succeed(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %v\n%s", cmd.Args, err, out)
	}
	return string(out)
}

func TestProgramKilledAtRandom(t *testing.T) {
	const kills = 200
	program, dir := workplace(t)
	model := filepath.Join(dir, "t.bn")
	build := func() *exec.Cmd {
		cmd := command(t, dir, program, strings.Fields(rebuild)...)
		cmd.Env = append(os.Environ(), "TMPDIR="+dir)
		return cmd
	}
	succeed(t, build())
	random := rand.New(rand.NewPCG(3, 4))
	// The window follows how long builds take: it grows with each kill, and shrinks when a build outruns it.
	window := 50 * time.Millisecond
	var killed, midway, late int
	for killed < kills {
		before, scraps := newestRun(model), names(t, model)
		cmd := build()
		must(t, cmd.Start())
		timer := time.AfterFunc(time.Duration(float64(window)*(1-random.Float64()*random.Float64())), func() { _ = cmd.Process.Kill() })
		err := cmd.Wait()
		timer.Stop()
		if cmd.ProcessState.Exited() {
			must(t, err)
			window = window * 4 / 5
			continue
		}
		killed, window = killed+1, window*21/20
		must(t, Verify(t.Context(), model))
		_, err = os.Stat(filepath.Join(model, "current", "insights.parquet"))
		must(t, err)
		if newestRun(model) != before {
			late++
		} else if !slices.Equal(names(t, model), scraps) {
			midway++
		}
	}
	t.Logf("of %d kills, %d left a draft, and %d came after the switch", killed, midway, late)
	if midway < kills/10 {
		t.Error("too few kills came while a run was being written")
	}
	succeed(t, build())
	equal(t, "the swept model", names(t, model), []string{lockFile, "current", "runs"})
	equal(t, "runs", len(runIDs(model)), 2)
	succeed(t, command(t, dir, program, "query", "t.bn", "a = 1"))
}

// squeezed builds with less and less room, and requires each build to publish a whole run or to leave the old one.
// limit is a shell function that runs its other arguments with so many KiB.
const squeezed = `
	"$PIPELINE" ` + rebuild + ` --out disk/t.bn
	for room in 1024 256 192 160 128 96 64 48 32 16 8 4; do
		before=$(readlink disk/t.bn/current)
		if limit $room "$PIPELINE" ` + rebuild + ` --out disk/t.bn; then
			test "$(readlink disk/t.bn/current)" != "$before"
		else
			echo "exit $?"
			test "$(readlink disk/t.bn/current)" = "$before"
		fi
		"$PIPELINE" verify disk/t.bn
		test "$(ls -A disk/t.bn | wc -l)" -eq 3
	done`

func checkSqueezed(t *testing.T, out, cause string) {
	t.Helper()
	if failures := strings.Count(out, "exit "); failures == 0 || strings.Count(out, "exit 1\n") != failures || !strings.Contains(out, cause) {
		t.Errorf("want some builds to exit 1 with %q, and none to fail otherwise:\n%s", cause, out)
	}
}

func TestProgramOnAFullDisk(t *testing.T) {
	_, dir := workplace(t)
	must(t, os.Mkdir(filepath.Join(dir, "disk"), 0o777))
	// The small file system exists only in the test's own mount namespace.
	const mount = `mount -t tmpfs -o size=4m tmpfs disk`
	if out, err := command(t, dir, "unshare", "-rm", "sh", "-c", mount).CombinedOutput(); err != nil {
		t.Skipf("cannot mount a small file system: %v: %s", err, out)
	}
	const limit = `
		limit() {
			head -c $(( ($(df -Pk disk | awk 'NR == 2 {print $4}') - $1) * 1024 )) /dev/zero > disk/filler
			shift; status=0; "$@" || status=$?
			rm disk/filler; return $status
		}`
	checkSqueezed(t, succeed(t, command(t, dir, "unshare", "-rm", "bash", "-ec", mount+limit+squeezed)), "no space left on device")
}

func TestProgramUnderAFileSizeLimit(t *testing.T) {
	_, dir := workplace(t)
	const limit = `limit() { (ulimit -f "$1"; shift; exec "$@"); }`
	checkSqueezed(t, succeed(t, command(t, dir, "bash", "-ec", limit+squeezed)), "file too large")
}
