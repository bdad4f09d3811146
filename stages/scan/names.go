package scan

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/suggest"
	"github.com/tablebayes/tablebayes/internal/textutil"
)

// describe gives a field the user's words for it, and reports whether the user set its type.
func (o *Options) describe(f *arrowbn.Field) (typed bool) {
	for name, c := range o.Columns {
		if strings.EqualFold(name, f.Name) {
			f.Description, f.Unit, f.Synonyms = c.Description, cmp.Or(c.Unit, f.Unit), c.Synonyms
			if f.Labels == nil {
				f.Labels = maps.Clone(c.Labels)
			}
			maps.Copy(f.Labels, c.Labels)
			return c.Type != ""
		}
	}
	return false
}

// How closely a pattern names a column.
const (
	noMatch = iota
	byWildcard
	byParent
	byName
)

// selects applies Include and Exclude. The closer match wins, and Include wins a tie between patterns.
func (o *Options) selects(f arrowbn.Field) (included, excluded bool) {
	in, out := closest(o.Include, f.Name), closest(o.Exclude, f.Name)
	if f.Derivation != "" && in == noMatch && out < byName {
		_, excluded = o.selects(arrowbn.Field{Name: f.Source})
		return false, excluded || (out != noMatch && closest(o.Include, f.Source) == noMatch)
	}
	return in != noMatch && in >= out, out > in
}

func closest(patterns []string, name string) int {
	best := noMatch
	name = strings.ToLower(name)
	for _, pattern := range patterns {
		switch pattern = strings.ToLower(pattern); {
		case pattern == name:
			return byName
		case strings.HasPrefix(name, pattern+"."):
			best = byParent
		case textutil.MatchName(pattern, name):
			best = max(best, byWildcard)
		}
	}
	return best
}

// checkNames refuses options that name no column, since a typing slip would otherwise change nothing.
func (o *Options) checkNames(names []string, table string) error {
	var faults []error
	check := func(option string, patterns []string, least int) {
		for _, pattern := range patterns {
			if !slices.ContainsFunc(names, func(name string) bool { return closest([]string{pattern}, name) >= least }) {
				faults = append(faults, fault.Input("%s: no column %q in %s%s", option, pattern, table, suggest.Hint(pattern, names)))
			}
		}
	}
	check("include", o.Include, byWildcard)
	check("exclude", o.Exclude, byWildcard)
	described := slices.Sorted(maps.Keys(o.Columns))
	check("columns", described, byName)
	for i, name := range described {
		if closest(described[:i], name) == byName {
			faults = append(faults, fault.Input("columns: %q is listed twice, in different letter case; keep one", name))
		}
	}
	for _, name := range o.Include {
		if closest(o.Exclude, name) == byName {
			faults = append(faults, fault.Input("%q is both included and excluded; drop one", name))
		}
	}
	return errors.Join(faults...)
}
