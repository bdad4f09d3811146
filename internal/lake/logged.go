package lake

import (
	"context"
	"errors"
	"io"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"gocloud.dev/blob"
	"gocloud.dev/gcerrors"

	"github.com/tablebayes/tablebayes/internal/fault"
)

// Delta, Iceberg and Hudi keep the files of deleted rows, and only a table's log says which files count. This file
// finds such logs, on disk and in buckets.

// The formats of tables that have a log.
const (
	Delta   = "Delta"
	Iceberg = "Iceberg"
	Hudi    = "Hudi"
)

// A logKind says how a format's log is known: by a folder in the table's, and the name of a file in that.
type logKind struct {
	format, folder string
	file           *regexp.Regexp
}

// IcebergMetadata matches the name of an Iceberg table's metadata file, and captures its number.
var IcebergMetadata = regexp.MustCompile(`^v?(\d+)(?:-[0-9a-f-]+)?(?:\.gz)?\.metadata\.json(?:\.gz)?$`)

var anyName = regexp.MustCompile(``)

// logKinds has first the formats that may also keep a copy of their log in a later one's form, which can lag behind.
var logKinds = []logKind{
	{Hudi, ".hoodie", anyName},
	{Delta, "_delta_log", anyName},
	{Iceberg, "metadata", IcebergMetadata},
}

// ErrLogged is OpenTable's error for a URL that OpenLogged should be given.
var ErrLogged = errors.New("the table has a log")

// A Logged is the folder of a Delta or Iceberg table. Its methods take paths on the disk, or keys in the bucket.
type Logged struct {
	Format string
	Root   string
	// Metadata is the name of the Iceberg metadata file that the user chose, if any.
	Metadata string

	store *store // nil on disk
}

// OpenLogged opens the Delta or Iceberg table at a path or URL. It returns nil if there is none, and refuses
// a Hudi table. The caller closes it.
func OpenLogged(ctx context.Context, table string) (*Logged, error) {
	if !IsURL(table) {
		return openLogged(ctx, nil, filepath.ToSlash(table))
	}
	s, err := connect(ctx, table)
	if err != nil {
		return nil, err
	}
	logged, err := openLogged(ctx, s, s.key)
	if logged == nil {
		s.Close()
	}
	return logged, err
}

func openLogged(ctx context.Context, s *store, place string) (*Logged, error) {
	l := &Logged{Root: path.Clean(place), store: s}
	if name := path.Base(place); IcebergMetadata.MatchString(name) {
		l.Format, l.Metadata = Iceberg, name
		l.Root = path.Join(path.Dir(place), "..")
		return l, nil
	}
	format, err := l.formatAt(ctx, l.Root)
	if format == Hudi {
		return nil, partOf(l.Show(l.Root), Hudi, l.Show(l.Root))
	}
	if format == "" {
		return nil, err
	}
	l.Format = format
	return l, nil
}

// formatAt returns the format of the log in a folder, or "".
func (l *Logged) formatAt(ctx context.Context, dir string) (string, error) {
	for _, kind := range logKinds {
		found, err := l.holds(ctx, path.Join(dir, kind.folder), kind.file)
		if err != nil {
			return "", err
		}
		if found {
			return kind.format, nil
		}
	}
	return "", nil
}

// holds reports whether a log's folder has a file of that name. A folder that the user may not list is taken to
// have none, since rights often end at the table.
func (l *Logged) holds(ctx context.Context, dir string, file *regexp.Regexp) (found bool, err error) {
	if l.store == nil && file == anyName { // the folder says enough, even if it is empty or closed
		info, err := os.Stat(dir)
		return err == nil && info.IsDir(), nil
	}
	err = l.walk(ctx, dir, func(name string) bool {
		found = file.MatchString(name)
		return !found
	})
	if l.store == nil || l.store.denied(err) {
		err = nil
	}
	return found, err
}

func (s *store) denied(err error) bool { return s.driver.Denied != nil && s.driver.Denied(err) }

// walk visits the names in a folder, until visit returns false.
func (l *Logged) walk(ctx context.Context, dir string, visit func(name string) bool) error {
	if l.store == nil {
		entries, err := os.ReadDir(dir)
		for _, entry := range entries {
			if !visit(entry.Name()) {
				break
			}
		}
		return err
	}
	objects := l.store.List(&blob.ListOptions{Prefix: folder(dir), Delimiter: "/"})
	for {
		object, err := objects.Next(ctx)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return l.store.failed("listing", dir, err)
		}
		name, inside := strings.CutPrefix(object.Key, folder(dir))
		if inside && name != "" && !visit(name) {
			return nil
		}
	}
}

// List returns the names in a folder.
func (l *Logged) List(ctx context.Context, dir string) (names []string, err error) {
	err = l.walk(ctx, dir, func(name string) bool {
		names = append(names, name)
		return true
	})
	return names, err
}

// Show returns a file's path or URL, as messages and manifests give it.
func (l *Logged) Show(file string) string {
	switch {
	case l.store == nil:
		return file
	case file == ".":
		return l.store.at("")
	}
	return l.store.at(file)
}

// hadoopSchemes gives the scheme of our URLs for each that a log may have.
var hadoopSchemes = map[string]string{
	"s3": "s3", "s3a": "s3", "s3n": "s3", "gs": "gs",
	"az": "az", "abfs": "az", "abfss": "az", "wasb": "az", "wasbs": "az",
}

// Resolve finds a file that the log names by an absolute path or a URL. It must be on the table's own disk or in
// its own bucket, since a log must not lead the program to a place that the user did not name.
func (l *Logged) Resolve(uri string) (string, error) {
	if local := LocalPath(uri); l.store == nil && path.IsAbs(local) {
		return local, nil
	}
	scheme, rest, _ := strings.Cut(uri, "://")
	host, key, _ := strings.Cut(rest, "/")
	bucket, _, _ := strings.Cut(host, "@") // Azure's container@account
	if l.store != nil && hadoopSchemes[scheme] == l.store.scheme && bucket == l.store.bucket {
		return key, nil
	}
	return "", fault.Input("%s has a file outside its own disk or bucket, %s, which is not read; copy the table whole",
		l.Show(l.Root), fault.HideSecrets(uri))
}

// LocalPath turns file:/a and file:///a into /a, and leaves anything else as it is.
func LocalPath(uri string) string {
	if rest, ok := strings.CutPrefix(uri, "file://"); ok {
		return rest
	}
	return strings.TrimPrefix(uri, "file:")
}

// Fetch returns the absolute local path of each file. Those in a bucket are downloaded to beneath dir, once.
func (l *Logged) Fetch(ctx context.Context, dir string, files ...string) ([]string, error) {
	locals := make([]string, len(files))
	for i, file := range files {
		if l.store != nil {
			locals[i] = filepath.Join(dir, filepath.FromSlash(file))
			continue
		}
		local, err := filepath.Abs(file)
		if err != nil {
			return nil, err
		}
		locals[i] = local
	}
	distinct := slices.Compact(slices.Sorted(slices.Values(files)))
	return locals, each(ctx, distinct, func(ctx context.Context, file string) error {
		err := l.fetch(ctx, dir, file)
		if errors.Is(err, os.ErrNotExist) || gcerrors.Code(err) == gcerrors.NotFound {
			return fault.Input("%s is missing from its %s table; an old snapshot may have been cleaned away",
				l.Show(file), l.Format)
		}
		return err
	})
}

func (l *Logged) fetch(ctx context.Context, dir, file string) error {
	if l.store == nil {
		info, err := os.Stat(file)
		if err == nil && !info.Mode().IsRegular() {
			return fault.Input("%s, which a %s table's log names, is not a file", file, l.Format)
		}
		return err
	}
	if _, err := os.Stat(filepath.Join(dir, file)); err == nil && filepath.IsLocal(file) {
		return nil
	}
	return l.store.download(ctx, file, dir, file)
}

// Close ends the connection to the bucket, if there is one.
func (l *Logged) Close() {
	if l.store != nil {
		l.store.Close()
	}
}

// CheckPlain refuses a table of local files if any of them belongs to a table with a log.
func CheckPlain(ctx context.Context, table string, files []string) error {
	var places []string
	for _, file := range files {
		places = append(places, filepath.ToSlash(file))
		if target, err := filepath.EvalSymlinks(file); err == nil && target != file {
			places = append(places, filepath.ToSlash(target))
		}
	}
	disk := &Logged{}
	return disk.checkPlain(table, places, func(dir string) (string, error) { return disk.formatAt(ctx, dir) })
}

// dataExtensions are those that a logged table's data files may have.
var dataExtensions = []string{".parquet", ".parq", ".pq", ".orc", ".avro", ""}

// checkPlain asks formatAt about each folder above the files that could be a logged table's data.
func (l *Logged) checkPlain(table string, files []string, formatAt func(dir string) (string, error)) error {
	seen := map[string]bool{}
	for _, file := range files {
		if !slices.Contains(dataExtensions, strings.ToLower(path.Ext(file))) {
			continue
		}
		for dir := path.Dir(file); !seen[dir]; dir = path.Dir(dir) {
			seen[dir] = true
			format, err := formatAt(dir)
			if err != nil {
				return err
			}
			if format != "" {
				return partOf(table, format, l.Show(dir))
			}
			if strings.HasSuffix(dir, ".bn") {
				break // a model may lie in its table's folder
			}
		}
	}
	return nil
}

// logOf returns the format of the log that a key is a file of, and the table's folder.
func logOf(key string) (format, root string) {
	for _, kind := range logKinds {
		if dir := path.Dir(key); path.Base(dir) == kind.folder && kind.file.MatchString(path.Base(key)) {
			return kind.format, path.Dir(dir)
		}
	}
	return "", ""
}

func partOf(table, format, root string) error {
	if format == Hudi {
		return fault.Input("%s holds files of the Hudi table %s, which may hold deleted rows; Hudi's log is "+
			"not read, so give the table's name in a catalog, with %s",
			table, root, fault.Option("engine").Set("spark"))
	}
	return fault.Input("%s holds files of the %s table %s, which may hold deleted rows; "+
		"give that folder as %s, and choose rows with %s",
		table, format, root, fault.Option("table"), fault.Option("sql"))
}
