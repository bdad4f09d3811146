package duck

import "strings"

// OutOfMemory reports whether a statement failed at DuckDB's memory limit.
func OutOfMemory(err error) bool {
	return err != nil && strings.HasPrefix(err.Error(), "Out of Memory")
}
