package source

import (
	"context"

	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/lake"
	"github.com/tablebayes/tablebayes/stages/scan/internal/snapshot"
)

// findSnapshot sets Snapshot if the table is a Delta or Iceberg one, on disk or in a bucket.
func (in *Input) findSnapshot(ctx context.Context) error {
	if in.spec.Table == "-" {
		return in.checkNoSnapshot()
	}
	folder, err := lake.OpenLogged(ctx, in.spec.Table)
	if err != nil {
		return err
	}
	if folder == nil {
		return in.checkNoSnapshot()
	}
	in.db.OnClose(folder.Close)
	in.Name = lake.Name(in.spec.Table)
	if format := in.spec.Format; format != "" && format != formatParquet {
		return fault.Input("%s is a %s table, so it cannot be read as %s; leave out %s",
			in.Name, folder.Format, format, fault.Option("format"))
	}
	in.Format, in.Repeatable = formatParquet, true
	in.Snapshot, err = snapshot.Open(ctx, in.db, folder, in.spec.Snapshot)
	return err
}

func (in *Input) checkNoSnapshot() error {
	if in.spec.Snapshot == "" {
		return nil
	}
	return fault.Input("%s chooses a state of a Delta or Iceberg table, and %s is not the folder of one",
		fault.Option("snapshot"), lake.Name(in.Name))
}

// checkPlain refuses files that belong to a table with a log, which alone says which of their rows count.
func (in *Input) checkPlain(ctx context.Context) error {
	paths := make([]string, len(in.Files))
	for i, f := range in.Files {
		paths[i] = f.local
	}
	return lake.CheckPlain(ctx, in.Name, paths)
}

// List fills in the Files of a snapshot, which takes its whole log. Any other input has them from the start.
func (in *Input) List(ctx context.Context) error {
	if in.Snapshot == nil || in.listed {
		return nil
	}
	if err := in.Snapshot.List(ctx); err != nil {
		return err
	}
	for _, f := range in.Snapshot.Files {
		in.Files = append(in.Files, File{Path: f.Path, Size: f.Size, logged: f})
	}
	in.listed = true
	return nil
}

func (in *Input) openSnapshot(ctx context.Context) (*Relation, error) {
	files := make([]*snapshot.File, len(in.Files))
	for i, f := range in.Files {
		files[i] = f.logged
	}
	query, rows, err := in.Snapshot.Select(ctx, files)
	if err != nil {
		return nil, err
	}
	read := in.Snapshot.Describe()
	in.note("the %s table was read at snapshot %s", read.Format, read.ID)
	in.notes = append(in.notes, in.Snapshot.Notes...)
	return in.typed(ctx, "("+query+")", rows)
}
