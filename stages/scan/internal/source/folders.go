package source

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tablebayes/tablebayes/internal/duck"
	"github.com/tablebayes/tablebayes/internal/fault"
)

// readParquet writes the table that reads a list of files, with a column for each of their key=value folders. A
// column that the files have themselves outranks a folder of its name, which DuckDB would put in its place.
func (in *Input) readParquet(ctx context.Context, list string) (string, error) {
	read := func(folders bool, options string) string {
		return fmt.Sprintf("read_parquet(%s, union_by_name = %t, hive_partitioning = %t%s)", list, len(in.Files) > 1, folders, options)
	}
	keys := in.Files[0].partition
	if len(keys) == 0 {
		return read(false, ""), nil
	}
	own, err := in.db.Strings(ctx, "SELECT lower(column_name) FROM (DESCRIBE FROM "+read(false, "")+")")
	if err != nil {
		return "", fmt.Errorf("cannot read %s: %w", in.Name, err)
	}
	var others []string
	outranked := false
	for _, key := range keys {
		name := strings.ToLower(key.name)
		if !slices.ContainsFunc(own, func(row []string) bool { return row[0] == name }) {
			others = append(others, duck.Quote(key.name))
			continue
		}
		outranked = true
		if err := in.checkAllHave(ctx, list, name); err != nil {
			return "", err
		}
	}
	withFolders := read(true, in.textKeys())
	switch {
	case !outranked:
		return withFolders, nil
	case len(others) == 0:
		return read(false, ""), nil
	}
	others = slices.Compact(slices.Sorted(slices.Values(others)))
	return fmt.Sprintf("(FROM %s POSITIONAL JOIN (SELECT %s FROM %s))", read(false, ""), strings.Join(others, ", "), withFolders), nil
}

// checkAllHave refuses files of which some have a column, and the rest only a folder of its name.
func (in *Input) checkAllHave(ctx context.Context, list, column string) error {
	having, err := in.db.Strings(ctx, "SELECT count(DISTINCT file_name) FROM parquet_schema("+list+") WHERE lower(name) = "+duck.Literal(column))
	if err != nil {
		return fmt.Errorf("cannot read %s: %w", in.Name, err)
	}
	if having[0][0] != strconv.Itoa(len(in.Files)) {
		return fault.Input("%q is a column of %s of the %d files of %s, and only a folder for the rest; choose one layout with a glob",
			column, having[0][0], len(in.Files), in.Name)
	}
	return nil
}
