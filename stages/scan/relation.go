package scan

import (
	"context"
	"slices"

	"github.com/tablebayes/tablebayes/internal/duck"
	"github.com/tablebayes/tablebayes/stages/scan/internal/source"
)

// A Relation is a table as a SELECT over typed columns. It is valid as long as its database is open.
type Relation = source.Relation

// OpenRelation reads the table that the options name into db, for a caller that streams its rows through SQL.
// Given Fields, it leaves the other columns' values as they were written.
func OpenRelation(ctx context.Context, db *duck.DB, o Options) (*Relation, error) {
	spec := o.spec()
	spec.PassThrough = o.Fields != nil
	input, err := source.Locate(ctx, db, spec)
	if err != nil {
		return nil, err
	}
	related, err := o.locateRelated(ctx, db, input)
	if err != nil {
		return nil, err
	}
	joined, err := openJoined(ctx, input, related)
	if err != nil {
		return nil, err
	}
	joined.AddMembers(slices.Concat(o.Fields, o.Members))
	return joined.Relation, nil
}
