package scan

import (
	"context"
	"slices"

	"github.com/tablebayes/tablebayes/artifacts"
)

// describeSnapshot describes a Delta or Iceberg table by its log. If it is at the last run's snapshot, that takes
// only the look that found the snapshot.
func (t *table) describeSnapshot(ctx context.Context) (artifacts.Source, error) {
	snapshot, last := t.input.Snapshot, t.options.Last
	described := artifacts.Source{Table: snapshot.Name()}
	if t.input.Repeatable {
		described.Fingerprint = snapshot.Fingerprint
	}
	unchanged := described.Fingerprint != "" && described.Fingerprint == last.Fingerprint && described.Table == last.Table
	if unchanged && t.options.SkipFile == nil && t.related == nil {
		return last, nil
	}
	if err := t.input.List(ctx); err != nil {
		return artifacts.Source{}, err
	}
	described.Snapshot = snapshot.Describe()
	all := slices.Clone(t.input.Files)
	t.input.Files = nil
	for i, f := range snapshot.Files {
		file := artifacts.File{Path: f.Path, Size: f.Size, Digest: f.Digest}
		if t.options.SkipFile == nil || !t.options.SkipFile(file) {
			t.input.Files, described.Files = append(t.input.Files, all[i]), append(described.Files, file)
		}
	}
	if err := describeRelated(ctx, t.related, &described); err != nil {
		return artifacts.Source{}, err
	}
	t.described = &described
	return described, nil
}
