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

func TestAStatementKeepsItsRunThoughItIsClosedForRoom(t *testing.T) {
	var c cache
	dir := t.TempDir()
	model := filepath.Join(dir, "m.bn")
	expect := func(model string, began time.Time, want, why string) {
		t.Helper()
		lease, err := c.lease(model, began)
		if err != nil {
			t.Fatalf("%s: %v", why, err)
		}
		defer lease.Release()
		if got := lease.Model.Run().Path(); got != want {
			t.Fatalf("%s: got %s, want %s", why, got, want)
		}
	}
	first := publish(t, model)
	early := time.Now()
	expect(model, early, first, "at first")
	second := publish(t, model)
	for i := range maxOpen {
		other := filepath.Join(dir, fmt.Sprint(i))
		run := publish(t, other)
		expect(other, early, run, "another model")
	}
	if c.followers[model].Latest() != nil {
		t.Error("the model used longest ago is still open")
	}
	expect(model, early, first, "after being closed for room")

	manifest := filepath.Join(second, "manifest.json")
	if err := os.Rename(manifest, manifest+".away"); err != nil {
		t.Fatal(err)
	}
	if _, err := c.lease(model, time.Now()); err == nil {
		t.Error("a damaged run opened")
	}
	if err := os.Rename(manifest+".away", manifest); err != nil {
		t.Fatal(err)
	}
	expect(model, time.Now(), second, "a later statement, after a failure")
	expect(model, early, first, "the early statement, after a later one")
	publish(t, model)
	publish(t, model)
	if _, err := os.Stat(first); err == nil {
		t.Error("the old run is still open, so it was not pruned")
	}
}
