package source

import (
	"context"
	"errors"
	"strings"

	"github.com/tablebayes/tablebayes/internal/fault"
)

// CheckOneTable refuses files that are different tables, and not parts of one. A part may lack columns that were
// added later, or have one renamed. But if each of two files has columns that the other lacks, and they share no
// more than half, then their rows are different things. A query is taken to know what it stacks.
func (in *Input) CheckOneTable(ctx context.Context, stacked *Relation) error {
	if len(in.Files) < 2 || in.spec.SQL != "" || in.Snapshot != nil {
		return nil
	}
	var first File
	var known map[string]bool
	for _, f := range in.Files {
		columns, err := in.columnsOf(ctx, f)
		if err != nil {
			return err
		}
		if len(known) == 0 {
			first, known = f, columns
			if len(known) >= len(stacked.Columns) {
				return nil // no other file has a column of its own
			}
			continue
		}
		shared := 0
		for name := range columns {
			if known[name] {
				shared++
			}
		}
		nested := shared == min(len(known), len(columns))
		if !nested && 2*shared <= max(len(known), len(columns)) {
			return fault.Input("%s and %s are different tables, with %s in common; name one with %s, and list the "+
				"others under related in a job file (docs/related.md), or stack them all the same with %s",
				first.Path, f.Path, counted(int64(shared), "column"), fault.Option("table"),
				fault.Option("sql").Set("FROM source"))
		}
	}
	return nil
}

// errSeenEnough ends the reading of a file whose first rows have named its columns.
var errSeenEnough = errors.New("the columns are known")

// columnsOf returns the names of one file's columns, in lower case.
func (in *Input) columnsOf(ctx context.Context, f File) (map[string]bool, error) {
	alone := *in
	alone.Files, alone.notes = []File{f}, nil
	alone.spec.Hints = nil
	names := map[string]bool{}
	if in.Format != formatCSV && in.Format != formatJSON {
		relation, err := alone.openTable(ctx)
		if err != nil {
			return nil, ctx.Err() // what one file leaves unclear, all of them together have settled
		}
		for _, c := range relation.Columns {
			names[strings.ToLower(c.Name)] = true
		}
		return names, nil
	}
	g := &alone.newTypist(alone.Files, alone.readText, alone.spec.hint).grid
	_, err := g.pass(ctx, alone.Files, alone.readText, func() error { return errSeenEnough })
	if err != nil && !errors.Is(err, errSeenEnough) {
		return nil, ctx.Err()
	}
	for _, c := range g.columns {
		if !c.nameless {
			names[strings.ToLower(c.name)] = true
		}
	}
	return names, nil
}
