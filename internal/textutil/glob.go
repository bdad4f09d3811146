package textutil

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Wildcards are the characters that make a path a glob.
const Wildcards = "*?["

// literalBraces keeps doublestar from reading {a,b} as a choice, since folders do have such names.
var literalBraces = strings.NewReplacer("{", `\{`, "}", `\}`)

// CheckGlob returns what is wrong with a pattern for paths, or nil.
func CheckGlob(pattern string) error {
	if !doublestar.ValidatePattern(literalBraces.Replace(pattern)) {
		return doublestar.ErrBadPattern
	}
	return nil
}

// MatchPath reports whether the table that a pattern names includes a path. Both are written with slashes, and
// may be an object store's keys or URLs. ** is any depth of folders, a pattern that matches a folder takes all
// beneath it, and a hidden name is taken only where the pattern spells it out.
func MatchPath(pattern, path string) bool {
	pattern = literalBraces.Replace(strings.TrimSuffix(pattern, "/"))
	matches := pattern == "" ||
		doublestar.MatchUnvalidated(pattern, path) ||
		doublestar.MatchUnvalidated(pattern+"/**", path)
	if !matches {
		return false
	}
	parts := strings.Split(pattern, "/")
	for name := range strings.SplitSeq(path, "/") {
		spellsOut := func(part string) bool { return Hidden(part) && doublestar.MatchUnvalidated(part, name) }
		if Hidden(name) && !slices.ContainsFunc(parts, spellsOut) {
			return false
		}
	}
	return true
}

// Hidden reports whether a name lies beside a table's data: Hadoop's _SUCCESS and .crc files, or a model.
func Hidden(name string) bool {
	isPartition := strings.Contains(name, "=")
	return strings.HasPrefix(name, ".") || strings.HasSuffix(name, ".bn") || (strings.HasPrefix(name, "_") && !isPartition)
}

// Glob lists the local files and folders that a pattern names, by the rules of MatchPath.
// Links to folders are followed up to the first **, and not by it, so that a loop of links cannot repeat files.
func Glob(pattern string) ([]string, error) {
	pattern = filepath.Clean(pattern)
	parts := strings.Split(literalBraces.Replace(pattern), "/")
	deep := slices.Index(parts, "**")
	if deep < 0 {
		deep = len(parts)
	}
	roots, err := doublestar.FilepathGlob(filepath.Clean(strings.Join(parts[:deep], "/")), doublestar.WithFailOnIOErrors())
	if err != nil {
		return nil, err
	}
	paths := roots
	if deep < len(parts) {
		paths, err = globBeneath(roots, strings.Join(parts[deep:], "/"))
	}
	return slices.DeleteFunc(paths, func(path string) bool { return !MatchPath(pattern, path) }), err
}

func globBeneath(roots []string, pattern string) ([]string, error) {
	var paths []string
	for _, root := range roots {
		if info, _ := os.Stat(root); info == nil || !info.IsDir() {
			continue
		}
		found, err := doublestar.Glob(os.DirFS(root), pattern, doublestar.WithNoFollow(), doublestar.WithFailOnIOErrors())
		if err != nil {
			return nil, err
		}
		for _, path := range found {
			paths = append(paths, filepath.Join(root, path))
		}
	}
	return paths, nil
}

// MatchName reports whether a pattern names a column, in any letter case. * is any text, and every other
// character stands for itself, since names hold brackets, slashes and question marks.
func MatchName(pattern, name string) bool {
	parts := strings.Split(strings.ToLower(pattern), "*")
	rest, ok := strings.CutPrefix(strings.ToLower(name), parts[0])
	if !ok || len(parts) == 1 {
		return ok && rest == ""
	}
	for _, part := range parts[1 : len(parts)-1] {
		if _, rest, ok = strings.Cut(rest, part); !ok {
			return false
		}
	}
	return strings.HasSuffix(rest, parts[len(parts)-1])
}
