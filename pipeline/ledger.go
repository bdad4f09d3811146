package pipeline

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/lake"
	"github.com/tablebayes/tablebayes/internal/textutil"
)

// A ledger pairs the files of an update's table with those that the model has counted, one to one, by content.
//
// If every counted file finds its pair, the table is the model's own, grown. Adding the other files then gives
// just what a build would count, even if some of them repeat rows. If the table should hold a counted file and
// does not, the counts cannot be corrected, and the update is refused. Any other table comes by another way, and
// its rows must be shown to be new: see checkNew.
type ledger struct {
	table extent
	// counted has an entry for each file, query or pipe that the model has counted.
	counted []artifacts.File
	// unpaired lists, by digest, the counted files that the table has not shown yet.
	unpaired map[string][]int
	// foundAt is where the table holds each counted file, or "".
	foundAt []string
	// countCopies takes a file for new, though it has the bytes of one that still lies outside the table.
	countCopies bool
}

func newLedger(counted []artifacts.File, table string) *ledger {
	l := &ledger{
		table: extentOf(table), counted: counted,
		unpaired: map[string][]int{}, foundAt: make([]string, len(counted)),
	}
	for i, f := range counted {
		if f.Digest != "" {
			l.unpaired[f.Digest] = append(l.unpaired[f.Digest], i)
		}
	}
	return l
}

// pair reports whether a file of the table is a counted one. Of several with the same content it takes the one
// from the same place, or else one from within the table.
func (l *ledger) pair(f artifacts.File) bool {
	place, candidates := l.table.locate(f.Path), l.unpaired[f.Digest]
	at := slices.IndexFunc(candidates, func(i int) bool { return placeOf(l.counted[i].Path) == place })
	if at < 0 {
		at = slices.IndexFunc(candidates, func(i int) bool { return l.table.covers(l.counted[i].Path) })
	}
	if at < 0 {
		at = slices.IndexFunc(candidates, func(i int) bool { return !l.countCopies || vanished(l.counted[i].Path) })
	}
	if at < 0 {
		return false
	}
	l.foundAt[candidates[at]] = place
	l.unpaired[f.Digest] = slices.Delete(candidates, at, at+1)
	return true
}

// whole reports whether the table holds every file that the model has counted. One file, named by itself, is
// not taken for the table that it is a copy of: it may as well be a new day with the same bytes.
func (l *ledger) whole() bool {
	loneCopy := len(l.counted) == 1 && l.foundAt[0] == l.table.root && l.copied() >= 0
	return len(l.counted) > 0 && !slices.Contains(l.foundAt, "") && !loneCopy
}

// copied returns the index of a counted file from outside the table whose bytes are in it, or -1.
func (l *ledger) copied() int {
	for i, f := range l.counted {
		if l.foundAt[i] != "" && !l.table.covers(f.Path) {
			return i
		}
	}
	return -1
}

// coversAny reports whether any counted file came from within the table.
func (l *ledger) coversAny() bool {
	return slices.ContainsFunc(l.counted, func(f artifacts.File) bool { return l.table.covers(f.Path) })
}

// check refuses a table that has lost counted rows, or that holds some of them under another name.
func (l *ledger) check(added []artifacts.File) error {
	if l.whole() {
		return nil
	}
	for i, f := range l.counted {
		if l.foundAt[i] != "" || !l.table.covers(f.Path) {
			continue
		}
		if slices.ContainsFunc(added, func(now artifacts.File) bool { return now.Path == placeOf(f.Path) }) {
			return mayRepeat("the model has counted %s before, and it has changed since, or is read in another way; "+
				"its old rows may still be there", f.Path)
		}
		return mayRepeat("%s has gone from the table since it was counted, and its rows cannot be taken out of the "+
			"counts, or told from new ones", f.Path)
	}
	if i := l.copied(); i >= 0 {
		return mayRepeat("%s has the same bytes as %s, which the model has counted", l.foundAt[i], l.counted[i].Path)
	}
	return nil
}

// checkComparable refuses a counted file that has today another kind of digest than it was stored with, as large
// Parquet files have since format 1. It may be unchanged, so not even a user's trust makes its rows new.
func (l *ledger) checkComparable(added []artifacts.File) error {
	lengths := map[int64]int{} // of the digest of a counted file of each size
	for _, f := range l.counted {
		if f.Size > 0 && f.Digest != "" {
			lengths[f.Size] = len(f.Digest)
		}
	}
	for _, f := range added {
		if length := lengths[f.Size]; length > 0 && f.Digest != "" && len(f.Digest) != length {
			return fault.Input("an earlier release counted %s, and kept too little of it to tell whether it has "+
				"changed; rebuild the model once with pipeline build", f.Path)
		}
	}
	return nil
}

// checkMoved refuses a file that has the name and size of a counted one from another store, or from the other
// engine. Each of those has its own digests, so the two may be one file, and not even a user's trust makes it new.
func (l *ledger) checkMoved(added []artifacts.File, otherEngine bool) error {
	type likeness struct {
		name string
		size int64
	}
	lookalikes := map[likeness][]string{}
	for i, f := range l.counted {
		if f.Size > 0 && l.foundAt[i] == "" {
			key := likeness{path.Base(f.Path), f.Size}
			lookalikes[key] = append(lookalikes[key], f.Path)
		}
	}
	for _, f := range added {
		for _, counted := range lookalikes[likeness{path.Base(f.Path), f.Size}] {
			if otherEngine || storeOf(counted) != storeOf(f.Path) {
				return fault.Input("%s has the name and size of %s, which the model counted in another store or engine, "+
					"so their content cannot be compared; rebuild the model from the table where it now is", f.Path, counted)
			}
		}
	}
	return nil
}

// storeOf returns a file's scheme and bucket, or "" if it is local.
func storeOf(file string) string {
	scheme, rest, remote := strings.Cut(placeOf(file), "://")
	if !remote {
		return ""
	}
	bucket, _, _ := strings.Cut(rest, "/")
	return scheme + "://" + bucket
}

// with returns the ledger's entries, each at the place where it now is, and then the added ones.
func (l *ledger) with(added []artifacts.File) []artifacts.File {
	files := slices.Concat(l.counted, added)
	for i, place := range l.foundAt {
		if place != "" {
			files[i].Path = place
		}
	}
	return files
}

// mayRepeat words the refusal of rows that the model may have counted.
func mayRepeat(format string, args ...any) error {
	return fault.Input(format+"; rebuild the model from the whole table, or add %s if the rows are all new",
		append(args, fault.Option("trust_new"))...)
}

// queryEntry stands for a query's rows in the ledger. The query itself may hold a secret.
const queryEntry = "(a query)"

// entriesOf lists a source's files, or one entry that stands for a query or a table with no files.
func entriesOf(source artifacts.Source, sql string) []artifacts.File {
	switch {
	case sql != "" && (source.Table == sql || len(source.Files) == 0):
		return []artifacts.File{{Path: queryEntry}}
	case len(source.Files) == 0:
		return []artifacts.File{{Path: source.Table, Digest: source.Fingerprint}}
	}
	table := extentOf(source.Table)
	files := slices.Clone(source.Files)
	for i := range files {
		files[i].Path = table.locate(files[i].Path)
	}
	return files
}

// An extent is the places that a table's name stands for.
type extent struct {
	// written is the name up to the first part with a wildcard, and pattern is the rest.
	written, pattern string
	// root is the one name that written has from any working directory and through any link.
	root string
}

func extentOf(table string) extent {
	table = placeOf(filepath.ToSlash(table))
	remote := strings.Contains(table, "://")
	if remote {
		table = lake.Name(table)
	}
	e := extent{written: strings.TrimSuffix(table, "/")}
	if wildcard := strings.IndexAny(table, textutil.Wildcards); wildcard >= 0 && (remote || vanished(table)) {
		folder, _ := path.Split(table[:wildcard])
		e.written, e.pattern = strings.TrimSuffix(folder, "/"), table[len(folder):]
	}
	e.root = e.written
	if remote || table == "" || table == "-" {
		return e
	}
	e.written = filepath.Clean(e.written)
	e.root = filepath.ToSlash(absolute(e.written))
	return e
}

// absolute gives a local file the one name that it has from any working directory and through any link.
// It leaves anything else as it is.
func absolute(path string) string {
	whole, err := filepath.Abs(path)
	if err == nil {
		whole, err = filepath.EvalSymlinks(whole)
	}
	if err != nil {
		return path
	}
	return whole
}

// locate returns the ledger's name for one of the table's files. Links beneath the root are not followed, so
// that a file which is reached through one still lies within the table.
func (e extent) locate(file string) string {
	file = placeOf(file)
	if !filepath.IsAbs(e.root) {
		return file
	}
	rest, err := filepath.Rel(e.written, file)
	if err != nil || !filepath.IsLocal(rest) {
		return file
	}
	return filepath.ToSlash(filepath.Join(e.root, rest))
}

// covers reports whether the table would list a file at that place.
func (e extent) covers(file string) bool {
	place := placeOf(file)
	rest, beneath := strings.CutPrefix(place, e.root+"/")
	if e.root == "" || !beneath {
		return place == e.root && e.pattern == ""
	}
	return textutil.MatchPath(e.pattern, rest)
}

// vanished reports whether a local path is known not to exist.
func vanished(file string) bool {
	_, err := os.Lstat(placeOf(file))
	return errors.Is(err, fs.ErrNotExist) && !strings.Contains(placeOf(file), "://")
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
