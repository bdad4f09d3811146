package atomicfile

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/internal/access"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/layout"
	"github.com/tablebayes/tablebayes/internal/textutil"
)

// Inputs is what a command reads, which its output must leave alone.
type Inputs struct {
	// Paths has files, folders, globs and models, and "-" for standard input. What does not exist is passed over.
	Paths []string
	// SQL is searched for the files and models that it names.
	SQL string
}

// Write is Check and then Write, to a file that is no more readable than the inputs.
func (in Inputs) Write(out string, write func(*os.File) error) error {
	if err := in.Check(out); err != nil {
		return err
	}
	limit := access.Of(out, in.list().read...)
	return Write(out, func(file *os.File) error {
		if err := limit.Apply(file.Name()); err != nil {
			return err
		}
		return write(file)
	})
}

// Check refuses an output that lies in a run, that is an input or an input model's source under any name, or that
// would become a part of such a table.
func (in Inputs) Check(out string) error {
	if out == "" || out == "-" {
		return nil
	}
	if err := CheckOutsideRuns(out); err != nil {
		return err
	}
	old, err := os.Stat(out)
	if err == nil && !old.Mode().IsRegular() {
		return nil // a device or a pipe loses nothing, and Write refuses a directory
	}
	found := in.list()
	for _, file := range slices.Concat(found.read, found.sources) {
		if info, err := os.Stat(file); err == nil && old != nil && os.SameFile(old, info) {
			return fault.Input("the output %s would replace %s, which is an input or the model's source; name another file", out, file)
		}
	}
	if stdin, err := os.Stdin.Stat(); err == nil && old != nil && slices.Contains(in.Paths, "-") && os.SameFile(old, stdin) {
		return fault.Input("the output %s would replace the file on standard input; name another file", out)
	}
	for _, table := range found.tables {
		if includes(table, Resolve(out)) {
			return fault.Input("the output %s would become part of the table %s, and be read with it next time; "+
				"name a file outside it", out, table)
		}
	}
	return nil
}

// CheckOutsideRuns refuses a path in a run, or among the entries by which a model finds its runs.
func CheckOutsideRuns(out string) error {
	for path := Resolve(out); path != filepath.Dir(path); path = filepath.Dir(path) {
		isRun := exists(path, layout.Manifest) && exists(path, "cpts.parquet")
		isEntry := filepath.Base(path) == layout.Current || filepath.Base(path) == layout.Runs
		if isRun || (isEntry && exists(filepath.Dir(path), layout.Runs) && isModel(filepath.Dir(path))) {
			return fault.Input("the output %s lies in a model's runs, which never change; name a path outside them", out)
		}
	}
	return nil
}

func exists(parts ...string) bool {
	_, err := os.Stat(filepath.Join(parts...))
	return err == nil
}

func isModel(dir string) bool {
	run, err := artifacts.Current(dir)
	return err == nil && exists(run, "cpts.parquet")
}

// Resolve returns a path from the root and through no link. Its last parts need not exist.
func Resolve(path string) string {
	if !filepath.IsAbs(path) {
		if dir, err := os.Getwd(); err == nil {
			path = dir + string(filepath.Separator) + path // Join would drop "link/.." before the link is followed
		}
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	dir, name := filepath.Split(strings.TrimRight(path, string(filepath.Separator)))
	if dir == "" {
		return path
	}
	return filepath.Join(Resolve(dir), name)
}

// includes reports whether a folder or a glob takes in a resolved path.
func includes(table, path string) bool {
	root, pattern := Resolve(table), ""
	for !exists(root) && root != filepath.Dir(root) {
		root, pattern = filepath.Dir(root), filepath.Join(filepath.Base(root), pattern)
	}
	relative, err := filepath.Rel(root, path)
	return err == nil && filepath.IsLocal(relative) && textutil.MatchPath(filepath.ToSlash(pattern), filepath.ToSlash(relative))
}

// A listing is what the inputs come to.
type listing struct {
	// read has the files that are read, and sources those from which the models were built.
	read, sources []string
	// tables has the folders and globs, which take in new files.
	tables []string
}

// sqlWord matches a string, a quoted name, or a bare name such as t.parquet.
var sqlWord = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`'(?:[^']|'')*'|"(?:[^"]|"")*"|\$\$.*?\$\$|--.*|[\pL\pN_.]+`)
})

// pathLike tells a path from a separator or a pattern, such as '/' or '*', and from a column's name.
var pathLike = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\.\pL|[\pL\pN]/`)
})

func (in Inputs) list() *listing {
	found := new(listing)
	for _, path := range in.Paths {
		found.add(path)
	}
	for _, word := range slices.Compact(slices.Sorted(slices.Values(sqlWord().FindAllString(in.SQL, -1)))) {
		path := strings.NewReplacer(`''`, `'`, `""`, `"`).Replace(strings.Trim(word, `'"$`))
		if pathLike().MatchString(path) && (!isFolder(path) || isModel(path)) {
			found.add(path)
		}
	}
	return found
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func (l *listing) add(path string) {
	switch {
	case isFolder(path) && isModel(path):
		l.addModel(path)
	case isFolder(path):
		l.tables = append(l.tables, path)
		l.addFiles(path, map[string]bool{})
	case exists(path):
		l.read = append(l.read, path)
	case strings.ContainsAny(path, textutil.Wildcards):
		l.tables = append(l.tables, path)
		matches, _ := textutil.Glob(path) // the table's reader reports what cannot be listed
		for _, match := range matches {
			l.addFiles(match, map[string]bool{})
		}
	}
}

// addFiles adds a file, or those beneath a folder, following links.
func (l *listing) addFiles(path string, seen map[string]bool) {
	if !isFolder(path) {
		l.read = append(l.read, path)
		return
	}
	if seen[Resolve(path)] {
		return
	}
	seen[Resolve(path)] = true
	entries, _ := os.ReadDir(path) // the table's reader reports what cannot be listed
	for _, entry := range entries {
		if !textutil.Hidden(entry.Name()) {
			l.addFiles(filepath.Join(path, entry.Name()), seen)
		}
	}
}

// addModel adds a model's source and its related tables. A relative path in a manifest starts from wherever the
// build ran, which is sought here and beside the model.
func (l *listing) addModel(path string) {
	run, err := artifacts.Open(path)
	if err != nil {
		return // the command reports it, when it opens the model
	}
	defer run.Close()
	l.read = append(l.read, filepath.Join(run.Path(), layout.Manifest))
	source := run.Manifest().Source
	model := filepath.Dir(filepath.Dir(Resolve(run.Path())))
	for _, base := range []string{".", filepath.Dir(model)} {
		from := func(path string) string {
			if filepath.IsAbs(path) {
				return path
			}
			return filepath.Join(base, path)
		}
		before := len(l.sources)
		for _, file := range slices.Concat(source.Files, source.Related) {
			if exists(from(file.Path)) {
				l.sources = append(l.sources, from(file.Path))
			}
		}
		if len(l.sources) > before {
			l.tables = append(l.tables, from(source.Table))
		}
	}
}
