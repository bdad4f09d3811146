// Package layout names the parts of a model, which are the same in a directory and in an object store.
package layout

import (
	"crypto/rand"
	"encoding/hex"
	"strings"
	"time"
)

// The entries of a model, and the file that makes a directory a run.
const (
	Current  = "current"
	Runs     = "runs"
	Manifest = "manifest.json"
)

// DefaultKeepRuns is how many runs stay where the user does not say.
const DefaultKeepRuns = 3

const (
	stamp       = "20060102T150405.000Z"
	randomBytes = 3
)

// NewID returns a run id that sorts after the id last, even if the clock has gone back. last may be empty.
func NewID(now time.Time, last string) string {
	if then, ok := Time(last); ok && now.Before(then.Add(time.Millisecond)) {
		now = then.Add(time.Millisecond)
	}
	var random [randomBytes]byte
	rand.Read(random[:])
	return now.UTC().Format(stamp) + "-" + hex.EncodeToString(random[:])
}

// Time returns when a run was begun, and whether id is a run id at all.
func Time(id string) (time.Time, bool) {
	when, random, _ := strings.Cut(id, "-")
	if len(when) != len(stamp) || len(random) != 2*randomBytes || strings.Trim(random, "0123456789abcdef") != "" {
		return time.Time{}, false
	}
	t, err := time.Parse(stamp, when)
	return t, err == nil
}

// IsID reports whether a name is a run id.
func IsID(name string) bool {
	_, ok := Time(name)
	return ok
}

// IsRunFile reports whether a path inside a run, with forward slashes, is one that a build writes.
func IsRunFile(name string) bool {
	switch name {
	case Manifest, "variables.parquet", "states.parquet", "values.parquet", "edges.parquet", "cpts.parquet", "premises.parquet",
		"insights.parquet", "rows.parquet", "places.parquet", "vectors.parquet", "trace.parquet", "report.html",
		"weights.parquet", "trees.parquet", "rules.json":
		return true
	}
	return strings.HasPrefix(name, "index.bleve/")
}
