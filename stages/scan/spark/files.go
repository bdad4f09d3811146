package spark

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/textutil"
	"github.com/tablebayes/tablebayes/stages/scan"
)

// A fileKind is the name of one of Spark's readers and, for CSV, the delimiter.
type fileKind struct{ format, delimiter string }

var (
	kindsByExtension = map[string]fileKind{
		".parquet": {format: "parquet"},
		".orc":     {format: "orc"},
		".json":    {format: "json"},
		".jsonl":   {format: "json"},
		".ndjson":  {format: "json"},
		".csv":     {"csv", ","},
		".tsv":     {"csv", "\t"},
		".tab":     {"csv", "\t"},
		".psv":     {"csv", "|"},
	}
	// compressions are the extensions by which Hadoop picks a codec.
	compressions = []string{".gz", ".bz2", ".zst", ".lz4", ".snappy", ".deflate"}
)

// kindOf tells a file's kind from its name, and returns the zero kind if it cannot.
func kindOf(name string) fileKind {
	name = strings.ToLower(strings.TrimSuffix(name, "/"))
	if extension := path.Ext(name); slices.Contains(compressions, extension) {
		name = strings.TrimSuffix(name, extension)
	}
	return kindsByExtension[path.Ext(name)]
}

// isPath tells a path from the name of a catalog table.
func isPath(o scan.Options) bool {
	return o.Table != "" && (o.Format != "" || strings.Contains(o.Table, "/") || kindOf(o.Table) != fileKind{})
}

// chooseKind settles how files are read: by the options, else by the table's own name, else by the files' names.
func chooseKind(o scan.Options, paths []string) (fileKind, error) {
	kind := kindOf(o.Table)
	if kind == (fileKind{}) && len(paths) > 0 {
		kind = kindOf(paths[0])
		// Hive gives its Parquet files no extension.
		formatOf := func(name string) string { return cmp.Or(o.Format, kindOf(name).format, "parquet") }
		other := slices.IndexFunc(paths, func(name string) bool { return formatOf(name) != formatOf(paths[0]) })
		if other >= 0 {
			return kind, fault.Input("%s and %s are in different formats; name one kind with a glob", paths[0], paths[other])
		}
	}
	kind.format = cmp.Or(o.Format, kind.format, "parquet")
	kind.delimiter = cmp.Or(o.Delimiter, kind.delimiter, ",")
	if kind.delimiter == "tab" || kind.delimiter == `\t` {
		kind.delimiter = "\t"
	}
	return kind, nil
}

// list returns the files that a path or a glob names, in order. They are known by their path, size and time, since
// reading them would cost a pass. Unless deep is set, Spark enters only the folders that are Hive partitions.
func (s *source) list(ctx context.Context, pattern string, deep bool) ([]artifacts.File, error) {
	const listing = "tablebayes_files"
	options := fmt.Sprintf("path %s, recursiveFileLookup '%t'", literal(pattern), deep)
	if err := s.createView(ctx, listing, "binaryFile", options); err != nil {
		return nil, err
	}
	var files []artifacts.File
	statement := "SELECT path, length, unix_millis(modificationTime) FROM " + listing + " ORDER BY path"
	err := s.session.each(ctx, statement, func(c []arrow.Array, row int) {
		f := artifacts.File{Path: strings.Clone(c[0].ValueStr(row)), Size: c[1].(*array.Int64).Value(row)}
		f.Digest = fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, f.Path, f.Size, c[2].ValueStr(row))))
		files = append(files, f)
	})
	return files, err
}

func (s *source) createView(ctx context.Context, name, format, options string) error {
	_, err := s.session.query(ctx, fmt.Sprintf("CREATE OR REPLACE TEMP VIEW %s USING %s OPTIONS (%s)", name, format, options))
	return err
}

// describePath describes a Delta table by its last commit, and any other path by its files.
func (s *source) describePath(ctx context.Context, d *artifacts.Source) error {
	commit, err := s.lastDeltaCommit(ctx)
	if err != nil {
		return err
	}
	if commit != nil {
		s.deltaVersion = strings.TrimSuffix(path.Base(commit.Path), ".json")
		d.Fingerprint = "commit " + commit.Digest
		return nil
	}
	files, err := s.list(ctx, s.options.Table, false)
	if err != nil {
		return err
	}
	for _, f := range files {
		s.paths = append(s.paths, f.Path)
	}
	if err := s.refuseLogsInPartitions(ctx); err != nil {
		return err
	}
	if err := s.refuseUnreadFolders(ctx); err != nil {
		return err
	}
	fingerprint := sha256.New()
	for _, f := range files {
		if s.options.SkipFile == nil || !s.options.SkipFile(f) {
			d.Files = append(d.Files, f)
			fingerprint.Write([]byte(f.Digest))
		}
	}
	d.Fingerprint = fmt.Sprintf("%x", fingerprint.Sum(nil))
	return nil
}

// refuseUnreadFolders fails if the table has files in a folder that Spark would silently pass over.
func (s *source) refuseUnreadFolders(ctx context.Context) error {
	all, err := s.list(ctx, s.options.Table, true)
	if err != nil {
		return err
	}
	named := strings.Split(s.options.Table, "/")
	isAside := func(name string) bool { return textutil.Hidden(name) && !slices.Contains(named, name) }
	for _, f := range all {
		_, read := slices.BinarySearch(s.paths, f.Path)
		if !read && !slices.ContainsFunc(strings.Split(f.Path, "/"), isAside) {
			return fault.Input("Spark would leave out %s, since it enters only folders that are named key=value; "+
				"name the files with a glob, such as %s/*/*", f.Path, strings.TrimSuffix(s.options.Table, "/"))
		}
	}
	return nil
}

// fileQuery returns the query that reads a path's rows, without those of the files that are passed over.
func (s *source) fileQuery(ctx context.Context) (string, error) {
	const files = "tablebayes_read"
	if s.deltaVersion != "" {
		return "SELECT * FROM " + files, s.openDelta(ctx, files)
	}
	kind, err := chooseKind(s.options, s.paths)
	if err != nil {
		return "", err
	}
	options := "path " + literal(s.options.Table) + ", mergeSchema 'true', mode 'FAILFAST'"
	if kind.format == "csv" {
		if err := s.checkHeaders(ctx, kind.delimiter); err != nil {
			return "", err
		}
		options += `, header 'true', inferSchema 'true', escape '"', multiLine 'true', sep ` + literal(kind.delimiter)
	}
	query := "SELECT * FROM " + files
	if wanted := s.described.Files; len(wanted) < len(s.paths) {
		names := []string{"NULL"} // the list may not be empty
		for _, f := range wanted {
			names = append(names, literal(f.Path))
		}
		query += " WHERE " + pathOfRow + " IN (" + strings.Join(names, ", ") + ")"
	}
	return query, s.createView(ctx, files, quote(kind.format), options)
}

// pathOfRow is the file that a row is from, spelled as a listing spells it.
const pathOfRow = "regexp_replace(url_decode(replace(input_file_name(), '+', '%2B')), '^file:/+', 'file:/')"

// checkHeaders refuses CSV files that Spark would misread: it joins files by the position of their columns, and
// never guesses a delimiter. Its own check, enforceSchema, also fails on equal headers with a blank or repeated name.
func (s *source) checkHeaders(ctx context.Context, delimiter string) error {
	const lines = "tablebayes_lines"
	if err := s.createView(ctx, lines, "text", "path "+literal(s.options.Table)); err != nil {
		return err
	}
	statement := fmt.Sprintf(`SELECT min(file) AS first, header FROM (
		SELECT file, lower(replace(min_by(value, place), '"')) AS header
		FROM (SELECT %s AS file, input_file_block_start() AS start, monotonically_increasing_id() AS place, value FROM %s)
		WHERE start = 0 AND trim(value) <> '' GROUP BY file
	) GROUP BY header ORDER BY first LIMIT 2`, pathOfRow, lines)
	var files, headers []string
	err := s.session.each(ctx, statement, func(c []arrow.Array, row int) {
		files = append(files, strings.Clone(c[0].ValueStr(row)))
		headers = append(headers, strings.Clone(c[1].ValueStr(row)))
	})
	if err != nil || len(files) == 0 {
		return err
	}
	if len(files) > 1 {
		return fault.Input("%s and %s have different headers, and Spark joins CSV files by the position of their columns; "+
			"read each kind apart and join them with %s", files[0], files[1], fault.Option("sql"))
	}
	at := strings.IndexAny(headers[0], ",;|\t")
	if at >= 0 && s.options.Delimiter == "" && !strings.Contains(headers[0], delimiter) {
		found := strings.Replace(headers[0][at:at+1], "\t", "tab", 1)
		return fault.Input("the header of %s is not split by %q; give %s", files[0], delimiter, fault.Option("delimiter").Set(found))
	}
	return nil
}
