package duck

import "strings"

// FileLiteral writes a path so that DuckDB does not take it for a glob.
func FileLiteral(path string) string {
	return Literal(strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]").Replace(path))
}
