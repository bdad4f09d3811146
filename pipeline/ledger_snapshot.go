package pipeline

import (
	"maps"
	"slices"

	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/internal/fault"
)

// sameTable reports whether two snapshots are of one Delta or Iceberg table, wherever it lies.
func sameTable(a, b *artifacts.Snapshot) bool {
	return a != nil && b != nil && a.TableID == b.TableID
}

// checkSnapshot refuses a later snapshot of the model's own table unless it has only gained files. A table's files
// need not lie beneath its folder, so here every counted file must be found.
func (u *update) checkSnapshot(counted *artifacts.Snapshot) error {
	now := u.snapshot
	if !sameTable(counted, now) {
		return nil
	}
	const rebuild = "rebuild the model with pipeline build"
	for _, name := range slices.Sorted(maps.Keys(counted.Columns)) {
		if key, found := now.Columns[name]; found && key != counted.Columns[name] {
			return fault.Input("column %q of the %s table has been replaced by another of that name since "+
				"snapshot %s, so the counted rows have other values now; %s", name, now.Format, counted.ID, rebuild)
		}
	}
	added := map[string]bool{}
	for _, f := range u.added {
		added[f.Path] = true
	}
	for i, f := range u.ledger.counted {
		switch {
		case u.ledger.foundAt[i] != "":
		case added[f.Path]: // the rest of its rows are counted ones, whatever the user says
			return fault.Input("rows have been deleted from the %s table between snapshots %s and %s, and cannot be "+
				"taken out of the counts; %s", now.Format, counted.ID, now.ID, rebuild)
		case !u.TrustNew:
			return fault.Input("snapshot %s of the %s table lacks %s, which the model has counted: rows have been "+
				"deleted or changed, or files compacted, and old rows cannot be taken out of the counts; %s",
				now.ID, now.Format, f.Path, rebuild)
		}
	}
	return nil
}
