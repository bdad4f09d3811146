package spark

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/textutil"
	"github.com/tablebayes/tablebayes/stages/scan"
)

// Delta, Hudi and Iceberg keep the files of deleted rows, and only a table's log says which files count. Spark's
// file readers ignore the log, so it is looked for at a path, above it and in its partitions before any is used.

// logFiles is a glob, relative to a table's folder, for the files that show it to have a log.
const logFiles = "{_delta_log/*.json,.hoodie/hoodie.properties,metadata/*.metadata.json}"

var deltaCommit = regexp.MustCompile(`/_delta_log/\d+\.json$`)

// logsIn lists the logs of the folders that a pattern names.
func (s *source) logsIn(ctx context.Context, folders string) ([]artifacts.File, error) {
	logs, err := s.list(ctx, folders+"/"+logFiles, true)
	if err == nil {
		return logs, nil
	}
	// The second is how HDFS answers when the folder is a file.
	if strings.Contains(err.Error(), "PATH_NOT_FOUND") || strings.Contains(err.Error(), "not a directory") {
		return nil, nil
	}
	return nil, err
}

// lastDeltaCommit returns the newest commit if the table's path is a Delta table's, and nil if it names plain files.
// It refuses a part of a table that has a log.
func (s *source) lastDeltaCommit(ctx context.Context) (*artifacts.File, error) {
	table := strings.TrimRight(s.options.Table, "/")
	logs, err := s.logsIn(ctx, table)
	if err != nil {
		return nil, err
	}
	if len(logs) == 0 {
		return nil, s.refuseLogsAbove(ctx, table)
	}
	isGlob := strings.ContainsAny(table, textutil.Wildcards+"{")
	for _, f := range slices.Backward(logs) { // a commit's name is its version, padded with zeros
		if deltaCommit.MatchString(f.Path) && !isGlob {
			return &f, nil
		}
	}
	return nil, s.hasLog(logs[0])
}

func (s *source) refuseLogsAbove(ctx context.Context, table string) error {
	for _, folder := range foldersAbove(table) {
		// Rights often end at the table's own folder, so a folder that cannot be listed is taken to have no log.
		if logs, _ := s.logsIn(ctx, folder); len(logs) > 0 {
			return s.hasLog(logs[0])
		}
	}
	return ctx.Err()
}

// foldersAbove lists the folders that hold a path, from the nearest up to its bucket.
func foldersAbove(name string) []string {
	var folders []string
	for {
		slash := strings.LastIndex(name, "/")
		name = strings.TrimRight(name[:max(slash, 0)], "/")
		if name == "" || strings.HasSuffix(name, ":") {
			return folders
		}
		folders = append(folders, name)
	}
}

func (s *source) refuseLogsInPartitions(ctx context.Context) error {
	deepest := 0
	for _, name := range s.paths {
		depth := 0
		for folder := path.Dir(name); strings.Contains(path.Base(folder), "="); folder = path.Dir(folder) {
			depth++
		}
		deepest = max(deepest, depth)
	}
	folders := strings.TrimRight(s.options.Table, "/")
	for range deepest {
		folders += "/*=*"
		logs, err := s.logsIn(ctx, folders)
		if err != nil {
			return err
		}
		if len(logs) > 0 {
			return s.hasLog(logs[0])
		}
	}
	return nil
}

// filesInQuery matches the form in which a SELECT reads a path with a plain file reader, and captures the path.
var filesInQuery = regexp.MustCompile("(?i)\\b(?:parquet|orc|avro)`?\\s*\\.\\s*`((?:[^`]|``)+)`")

// pathsIn lists the paths that a query reads as plain files.
func pathsIn(query string) (paths []string) {
	for _, match := range filesInQuery.FindAllStringSubmatch(query, -1) {
		paths = append(paths, strings.ReplaceAll(match[1], "``", "`"))
	}
	return paths
}

// refuseLogsInQuery refuses a query that reads the files of a table with a log as plain files.
func (s *source) refuseLogsInQuery(ctx context.Context) error {
	for _, name := range pathsIn(s.options.SQL) {
		named := &source{options: scan.Options{Table: name, SQL: s.options.SQL}, session: s.session}
		commit, err := named.lastDeltaCommit(ctx)
		if err != nil {
			return err
		}
		if commit != nil {
			return named.hasLog(*commit)
		}
		files, err := named.list(ctx, name, false)
		if err != nil {
			continue // it may be a table in a schema named parquet; if not, the query will say what is wrong
		}
		for _, f := range files {
			named.paths = append(named.paths, f.Path)
		}
		if err := named.refuseLogsInPartitions(ctx); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// hasLog is the refusal to read the files of the table that a log's file belongs to.
func (s *source) hasLog(log artifacts.File) error {
	root := log.Path[:strings.LastIndex(log.Path, "/"+path.Base(path.Dir(log.Path))+"/")]
	isDelta := strings.Contains(log.Path, "/_delta_log/")
	if isDelta && s.options.SQL != "" {
		return fault.Input("the query reads %s as plain files of the Delta table %s, which may hold deleted rows; "+
			"select from delta.%s", s.options.Table, root, quote(root))
	}
	if isDelta {
		return fault.Input("%s names files of the Delta table %s, which may hold deleted rows; "+
			"name that table's own folder, or choose its rows with %s", s.options.Table, root, fault.Option("sql"))
	}
	return fault.Input("%s names files of the Hudi or Iceberg table %s, which may hold deleted rows; "+
		"give the table's name in the cluster's catalog", s.options.Table, root)
}

// openDelta makes a view of the version that was described, so that every pass sees the same rows.
func (s *source) openDelta(ctx context.Context, name string) error {
	err := s.createView(ctx, name, "delta", "path "+literal(s.options.Table)+", versionAsOf "+literal(s.deltaVersion))
	if err == nil || ctx.Err() != nil {
		return err
	}
	return fault.Input("%s is a Delta table, and the cluster cannot read it as one; check that Delta Lake is set up there: %v",
		s.options.Table, err)
}
