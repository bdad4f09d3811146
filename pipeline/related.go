package pipeline

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/suggest"
	"github.com/tablebayes/tablebayes/stages/scan"
)

// withFullPaths returns the related tables as a manifest holds them, so that a later job finds them from any directory.
func withFullPaths(related scan.Related) scan.Related {
	related.Tables = slices.Clone(related.Tables)
	for i, t := range related.Tables {
		if full, err := filepath.Abs(t.Table); err == nil && t.Table != "" {
			related.Tables[i].Table, related.Tables[i].Name = full, t.Title()
		}
	}
	return related
}

// relatedAsBuilt returns the joins of a model's build, for new rows. Moved gives, by a related table's name, another
// file to read it from.
func relatedAsBuilt(built recorded, m artifacts.Manifest, moved map[string]string) (scan.Related, error) {
	related := built.Related
	related.Tables = slices.Clone(related.Tables)
	var names []string
	for _, t := range related.Tables {
		names = append(names, t.Title())
	}
	for _, name := range slices.Sorted(maps.Keys(moved)) {
		i := slices.IndexFunc(names, func(known string) bool { return strings.EqualFold(known, name) })
		if i < 0 {
			return related, fault.Input("the model's job file listed no related table %q%s", name, suggest.Hint(name, names))
		}
		t := &related.Tables[i]
		t.Name, t.Table = names[i], moved[name]
		if !strings.EqualFold(filepath.Ext(t.Table), filepath.Ext(built.Related.Tables[i].Table)) {
			t.Format, t.From = "", ""
		}
	}
	if len(m.Source.Files) > 0 {
		related.Database, related.From = m.Source.Files[0].Path, built.Dialect.From
	}
	return related, nil
}

// joinAsBuilt has a job on new rows join and weigh them as the model's build did. If its own config lists a related
// table of the same name, that says where the table now lies.
func (c *Config) joinAsBuilt(built recorded, m artifacts.Manifest) (err error) {
	moved := map[string]string{}
	for _, t := range c.Related.Tables {
		if t.Table != "" {
			moved[t.Title()] = t.Table
		}
	}
	c.Related, err = relatedAsBuilt(built, m, moved)
	c.RelatedSteps = built.RelatedSteps
	c.Weight, c.WeightKind = "", ""
	if m.Weight != nil {
		c.Weight, c.WeightKind = m.Weight.Column, m.Weight.Kind
	}
	return err
}

// relatedPaths lists the files, globs and folders of the related tables.
func relatedPaths(related scan.Related) (paths []string) {
	for _, t := range related.Tables {
		if t.Table != "" {
			paths = append(paths, t.Table)
		}
	}
	if related.Database != "" && !related.IsZero() {
		paths = append(paths, related.Database)
	}
	return paths
}

// checkAddable refuses an update whose counts, added to the model's, would not be those of a build.
func (u *update) checkAddable(counted, now artifacts.Source) error {
	if u.WeightKind == artifacts.WeightSurvey {
		return fault.Input("the model has survey weights, which are set for one sample as a whole, so rows cannot be " +
			"added to it; rebuild it from all the rows")
	}
	if changed := changedRelated(counted, now); changed != "" && !u.TrustNew {
		return fault.Input("the related table %s has changed since the model counted it, and the counted rows may now "+
			"join other values; rebuild the model, or add %s if they do not", changed, fault.Option("trust_new"))
	}
	return nil
}

// changedRelated names a related file that is new, differs or is gone, or returns "". A database that a model was
// built from is among its own files, until it serves as the related table of other rows.
func changedRelated(counted, now artifacts.Source) string {
	missing := func(files []artifacts.File, from ...[]artifacts.File) string {
		others := slices.Concat(from...)
		for _, f := range files {
			same := func(other artifacts.File) bool { return f.Digest != "" && other.Digest == f.Digest }
			if !slices.ContainsFunc(others, same) {
				return f.Path
			}
		}
		return ""
	}
	arrived := missing(now.Related, counted.Related, counted.Files)
	gone := missing(counted.Related, now.Related, counted.Files)
	return cmp.Or(arrived, gone)
}
