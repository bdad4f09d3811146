package snapshot

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"slices"
	"strings"
	"testing"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/tablebayes/tablebayes/internal/lake"
)

// seed adds the test tables' files that a glob matches.
func seed(f *testing.F, glob string) {
	archive := must(zip.OpenReader("testdata/tables.zip"))
	defer archive.Close()
	for _, name := range must(fs.Glob(archive, glob)) {
		f.Add(must(fs.ReadFile(archive, name)))
	}
}

// checkColumns fails if a table was accepted with a column that has no type.
func checkColumns(t *testing.T, table *Table) {
	for _, column := range table.columns {
		if column.typeSQL() == "" {
			t.Errorf("column %q has no type", column.name)
		}
	}
}

func FuzzDeltaCommit(f *testing.F) {
	seed(f, "*delta*/_delta_log/*0.json")
	seed(f, "spark_delta_vectors/_delta_log/*1.json")
	f.Fuzz(func(t *testing.T, content []byte) {
		r := &replay{live: map[[2]string]*fileAction{}}
		table := &Table{folder: &lake.Logged{Format: lake.Delta}}
		if r.applyJSON(bytes.NewReader(content)) == nil && table.adopt(r) == nil {
			checkColumns(t, table)
		}
	})
}

func FuzzDeltaListing(f *testing.F) {
	f.Add("00000000000000000001.json 00000000000000000000.checkpoint.0000000001.0000000001.parquet")
	f.Fuzz(func(t *testing.T, text string) {
		listing := parseListing(strings.Fields(text))
		checkpoint, commits, missing := listing.segment(listing.latest)
		if (listing.latest >= 0 && missing < 0 && len(checkpoint)+len(commits) == 0) || !slices.IsSorted(commits) {
			t.Errorf("got %q and %q", checkpoint, commits)
		}
	})
}

func FuzzIcebergMetadata(f *testing.F) {
	seed(f, "iceberg_typed/metadata/*.json")
	seed(f, "spark_iceberg_[iv][m1]*/metadata/*.json")
	f.Fuzz(func(t *testing.T, content []byte) {
		m, err := parseMetadata(content)
		if err != nil {
			return
		}
		table := &Table{folder: &lake.Logged{Format: lake.Iceberg}}
		if _, err := table.adoptMetadata(m, ""); err == nil {
			checkColumns(t, table)
		}
	})
}

func FuzzManifest(f *testing.F) {
	seed(f, "spark_iceberg_v*/metadata/*m0.avro")
	f.Fuzz(func(t *testing.T, content []byte) {
		entries, err := parseManifest(content, nil)
		if err == nil && slices.ContainsFunc(entries, func(e entry) bool { return e.path == "" }) {
			t.Error("an entry has no path")
		}
	})
}

func FuzzVector(f *testing.F) {
	f.Add(vectorOf(roaring.BitmapOf(1, 2, 3, 70_000)))
	f.Add(vectorOf(roaring.Flip(roaring.New(), 5, 500)))
	f.Add([]byte("HelloWorld"))
	f.Fuzz(func(t *testing.T, content []byte) {
		if decoded, err := decodeZ85(string(content)); err == nil && encodeZ85(decoded) != string(content) {
			t.Errorf("%q was decoded as %x", content, decoded)
		}
		if vector, err := unframe(bytes.NewReader(content), 0); err == nil && len(vector)+8 > len(content) {
			t.Errorf("%d bytes came out of %d", len(vector), len(content))
		}
		positions, err := parseVector(content)
		if err != nil || positions.IsEmpty() || positions.GetCardinality() > 1<<20 {
			return
		}
		// The mask of a file's rows is sized by trusting the maximum.
		all := roaring.New()
		all.Or(positions)
		if rows := all.ToArray(); slices.Max(rows) != all.Maximum() {
			t.Errorf("the maximum of %v is said to be %d", rows, all.Maximum())
		}
	})
}
