package artifacts

import (
	"path/filepath"
	"runtime"
	"testing"
)

func TestEveryFieldRoundTrips(t *testing.T) {
	model, c := filepath.Join(t.TempDir(), "m.bn"), sampleContents(t)
	path := publish(t, model, c, 0)
	run := open(t, model)
	sameContents(t, run, c)
	got, want := run.Manifest(), c.Manifest
	want.FormatVersion, want.RunID = FormatVersion, filepath.Base(path)
	want.KeptRows = 5
	want.Checksums, want.Seal = got.Checksums, got.Seal
	equal(t, "manifest", got, want)
	equal(t, "path", run.Path(), path)
	must(t, run.Verify(t.Context()))
}

func TestOptionalPartsMayBeAbsent(t *testing.T) {
	c := &Contents{Network: sampleContents(t).Network}
	run := open(t, publish(t, t.TempDir(), c, 0))
	sameContents(t, run, c)
	if column, err := run.Column("Delay"); column != nil || err != nil {
		t.Errorf("Column = %v, %v without kept rows", column, err)
	}
}

func TestThreadsChangeNoByte(t *testing.T) {
	c := largeContents(t, 2*pageRows+5)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	one := open(t, publish(t, t.TempDir(), c, 0))
	runtime.GOMAXPROCS(4)
	four := open(t, publish(t, t.TempDir(), c, 0))
	equal(t, "checksums", four.Manifest().Checksums, one.Manifest().Checksums)
	got, err := four.Contents()
	must(t, err)
	equal(t, "rows", got.Rows, c.Rows)
	equal(t, "nodes", got.Network.Nodes(), c.Network.Nodes())
}
