package pipeline

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/internal/fault"
)

// A ledger keeps an update from counting the same rows twice. It knows a file by its content, so a copy
// under another name is still the same file.
type ledger struct {
	files   []artifacts.File
	counted map[string]string // the place of each digest
	places  map[string]bool
	sql     string
	// listed holds the place and the digest of each file of the new table.
	listed map[string]bool
	// copies names the files that were passed over though they are new by name.
	copies []string
}

func newLedger(files []artifacts.File, sql string) *ledger {
	l := &ledger{files: files, counted: map[string]string{}, places: map[string]bool{}, listed: map[string]bool{}, sql: sql}
	for _, f := range files {
		l.counted[f.Digest], l.places[placeOf(f.Path)] = f.Path, true
	}
	return l
}

func (l *ledger) has(f artifacts.File) bool { return f.Digest != "" && l.counted[f.Digest] != "" }

// skip reports whether a file has been counted, and notes that it now is. A query needs all its files.
func (l *ledger) skip(f artifacts.File) bool {
	place := placeOf(absolute(f.Path))
	l.listed[place], l.listed[f.Digest] = true, true
	switch {
	case l.sql != "":
		return false
	case !l.has(f):
		l.counted[f.Digest] = f.Path
		return false
	case !l.places[place]:
		l.copies = append(l.copies, f.Path+" (the same as "+l.counted[f.Digest]+")")
	}
	return true
}

// admit returns the entries that a source adds to the ledger: none, if all of it has been counted.
func (l *ledger) admit(source artifacts.Source, trusted bool) ([]artifacts.File, error) {
	if len(source.Files) == 0 && len(l.listed) > 0 {
		return nil, nil
	}
	entries := entriesOf(source, l.sql)
	whole := l.sql != "" || len(source.Files) == 0 // skip has not sifted these
	if whole && source.Fingerprint != "" && !slices.ContainsFunc(entries, func(f artifacts.File) bool { return !l.has(f) }) {
		return nil, nil
	}
	if trusted {
		return entries, nil
	}
	const wayOut = "rebuild the model, or add --trust-new if the rows are all new"
	// A pipe or a record reader has no place of its own.
	piped := source.Table == "-" || (!whole && source.Fingerprint == "")
	gone := l.gone(source.Table)
	for _, f := range entries {
		place := placeOf(f.Path)
		if (whole && l.has(f)) || (l.places[place] && !piped) {
			return nil, fault.Input("the model has counted %s before, and its old rows may still be there; %s", f.Path, wayOut)
		}
		if old := gone[filepath.Dir(place)]; old != "" && !piped {
			return nil, fault.Input("%s is new, and %s has gone from beside it since it was counted, so it may hold the same rows; %s", f.Path, old, wayOut)
		}
	}
	return entries, nil
}

// gone returns, by folder, a counted file that the table should list and does not. That is what a compaction
// or a rewritten partition leaves: the old rows in files with new names.
func (l *ledger) gone(table string) map[string]string {
	root, pattern := placeOf(absolute(table)), strings.ContainsAny(table, "*?[")
	gone := map[string]string{}
	for _, f := range l.files {
		place := placeOf(f.Path)
		if l.listed[place] || l.listed[f.Digest] {
			continue
		}
		missing := strings.HasPrefix(place, strings.TrimSuffix(root, "/")+"/")
		if pattern {
			missing, _ = filepath.Match(root, place)
		}
		if missing && filepath.IsAbs(place) { // the listing leaves out some kinds of file
			_, err := os.Stat(place)
			missing = errors.Is(err, fs.ErrNotExist)
		}
		if missing {
			gone[filepath.Dir(place)] = f.Path
		}
	}
	return gone
}

// entriesOf lists a source's files, or one entry that stands for a query or a table with no files.
func entriesOf(source artifacts.Source, sql string) []artifacts.File {
	switch {
	case sql != "" && (source.Table == sql || len(source.Files) == 0):
		return []artifacts.File{{Path: strings.Join(strings.Fields(sql), " ")}}
	case len(source.Files) == 0:
		return []artifacts.File{{Path: source.Table, Digest: source.Fingerprint}}
	}
	files := slices.Clone(source.Files)
	for i := range files {
		files[i].Path = absolute(files[i].Path)
	}
	return files
}

// absolute gives a local file the one name that it has from any working directory and through any link.
// It leaves anything else as it is.
func absolute(path string) string {
	if folder, pattern := filepath.Split(path); strings.ContainsAny(pattern, "*?[") || strings.ContainsAny(folder, "*?[") {
		if _, err := os.Lstat(path); err != nil && !strings.Contains(path, ":/") {
			return filepath.Join(absolute(filepath.Clean(folder)), pattern)
		}
	}
	whole, err := filepath.Abs(path)
	if err == nil {
		whole, err = filepath.EvalSymlinks(whole)
	}
	if err != nil {
		return path
	}
	return whole
}

// placeOf spells a path as DuckDB's engine does where Spark spells it otherwise.
func placeOf(path string) string {
	if local, ok := strings.CutPrefix(path, "file:"); ok {
		return filepath.Clean(local)
	}
	if key, ok := strings.CutPrefix(path, "s3a://"); ok {
		return "s3://" + key
	}
	return path
}
