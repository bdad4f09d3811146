package pipeline

import (
	"crypto/sha256"
	"fmt"

	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/internal/fault"
)

// A ledger keeps an update from counting the same rows twice. It knows a file by its content, so a copy
// under another name is still the same file.
type ledger struct {
	counted map[string]bool // by digest
	paths   map[string]bool
	sql     string
	skipped int
}

func newLedger(files []artifacts.File, sql string) *ledger {
	l := &ledger{counted: map[string]bool{}, paths: map[string]bool{}, sql: sql}
	for _, f := range files {
		l.counted[f.Digest], l.paths[f.Path] = f.Digest != "", true
	}
	return l
}

// skip reports whether a file has been counted, and notes that it now is. A query needs all its files.
func (l *ledger) skip(f artifacts.File) bool {
	if l.sql != "" {
		return false
	}
	if l.counted[f.Digest] {
		l.skipped++
		return true
	}
	l.counted[f.Digest] = f.Digest != ""
	return false
}

// admit returns the entries that a source adds to the ledger: none, if all of it has been counted.
func (l *ledger) admit(source artifacts.Source, force bool) ([]artifacts.File, error) {
	if len(source.Files) == 0 && l.skipped > 0 {
		return nil, nil
	}
	entries := entriesOf(source, l.sql)
	if whole := l.sql != "" || len(source.Files) == 0; whole && l.counted[entries[0].Digest] {
		return nil, nil
	}
	for _, f := range entries {
		// A file that has grown still holds its old rows. A pipe has no place of its own.
		if l.paths[f.Path] && source.Table != "-" && source.Table != "records" && !force {
			return nil, fault.Input("the model has counted %s before, and its old rows may still be there; rebuild the model, or add --force if they are all new", f.Path)
		}
	}
	return entries, nil
}

// entriesOf lists a source's files, or one entry that stands for a query's result or a table with no files.
func entriesOf(source artifacts.Source, sql string) []artifacts.File {
	switch {
	case sql != "" && source.Fingerprint != "":
		return []artifacts.File{{Path: sql, Digest: fmt.Sprintf("%x", sha256.Sum256([]byte(source.Fingerprint+sql)))}}
	case sql != "":
		return []artifacts.File{{Path: sql}}
	case len(source.Files) == 0:
		return []artifacts.File{{Path: source.Table, Digest: source.Fingerprint}}
	default:
		return source.Files
	}
}
