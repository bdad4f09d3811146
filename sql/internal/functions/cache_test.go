package functions

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/artifacts"
)

func publish(t *testing.T, model string) string {
	t.Helper()
	network, err := arrowbn.ReadBIF(strings.NewReader("network n {} variable c { type discrete [2] {a, b}; } probability (c) { table 0.5, 0.5; }"))
	if err != nil {
		t.Fatal(err)
	}
	run, err := artifacts.Write(t.Context(), model, &artifacts.Contents{Network: network}, 3)
	if err != nil {
		t.Fatal(err)
	}
	return run
}

func TestCache(t *testing.T) {
	now, dir := time.Unix(0, 0), t.TempDir()
	c, model := newCache(func() time.Time { return now }), filepath.Join(dir, "m.bn")
	expect := func(model, want, why string) {
		t.Helper()
		var got string
		if err := c.use(model, func(r *run) error { got = r.model.Run().Path(); return nil }); err != nil || got != want {
			t.Fatalf("%s: got %s, %v; want %s", why, got, err, want)
		}
	}
	first := publish(t, model)
	expect(model, first, "at first")
	second := publish(t, model)
	for range 5 {
		now = now.Add(idleGap / 2)
		expect(model, first, "in steady use")
	}

	held, err := c.hold(model)
	if err != nil {
		t.Fatal(err)
	}
	for i := range maxRuns + 2 {
		now = now.Add(idleGap)
		other := filepath.Join(dir, fmt.Sprint(i))
		expect(other, publish(t, other), "another model")
	}
	if len(c.runs) != maxRuns || c.runs[first] != nil {
		t.Errorf("%d runs are open; the oldest is among them: %v", len(c.runs), c.runs[first] != nil)
	}
	expect(model, first, "held, though closed for room")
	c.release(held)

	now = now.Add(idleGap)
	manifest := filepath.Join(second, "manifest.json")
	if err := os.Rename(manifest, manifest+".away"); err != nil {
		t.Fatal(err)
	}
	if err := c.use(model, nil); err == nil {
		t.Error("a damaged run opened")
	}
	if err := os.Rename(manifest+".away", manifest); err != nil {
		t.Fatal(err)
	}
	expect(model, second, "after a gap and a failure")
	if c.runs[first] != nil {
		t.Error("the old run is still open, so it cannot be pruned")
	}
}
