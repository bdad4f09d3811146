// Package scan reads a raw table: it types the columns, chooses those to model, draws a sample, and
// counts every row. Its memory follows the sample, and not the table.
package scan

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/internal/duck"
	"github.com/tablebayes/tablebayes/internal/parallel"
	"github.com/tablebayes/tablebayes/stages/scan/internal/join"
	"github.com/tablebayes/tablebayes/stages/scan/internal/source"
)

// A Source is a table in some engine. It serves one goroutine.
type Source interface {
	// Describe lists and fingerprints the files without reading their rows.
	Describe(ctx context.Context) (artifacts.Source, error)
	// Sample reads the table once.
	Sample(ctx context.Context) (*Sample, error)
	// Count reads it again, and counts each variable's values and its family. The variables' fields
	// must be those of the sample.
	Count(ctx context.Context, vars []*arrowbn.Variable, parents [][]int) (*arrowbn.Counts, error)
	Close() error
}

// A Sample is the modelled columns of some or all of a table's rows, and what was learnt of the rest.
type Sample struct {
	// Table has no weights. If the source has, its rows are drawn from Weighted in proportion to them.
	Table *arrowbn.Table
	// TotalRows counts the whole table, less SkippedRows, the malformed rows that were left out. In a table of
	// counts it is their sum.
	TotalRows, SkippedRows int64
	// Weight describes the source's weights, and Weighted is its sampled rows with them. Both are nil if it has none.
	Weight   *artifacts.Weight
	Weighted *arrowbn.Table
	// Treatments has an entry for each column of the table, and for each derived from one.
	Treatments []artifacts.Treatment
	// Changes says how the table differs from Options.Fields. Columns that no field names are not changes:
	// Treatments lists them as skipped.
	Changes []Change
	Notes   []string
}

// Whole reports whether Table is all of the source, so that counting it is counting the source.
func (s *Sample) Whole() bool { return s.Weight == nil && int64(s.Table.Rows()) == s.TotalRows }

// Seen returns all the rows that were sampled. Of a weighted source, Table may lack the lighter ones.
func (s *Sample) Seen() *arrowbn.Table { return cmp.Or(s.Weighted, s.Table) }

// bufferedMemory is DuckDB's default limit, and bufferedPerThread its allowance for each thread, where it
// holds the rows itself. It would otherwise cache them until most of the machine's memory was used.
const (
	bufferedMemory    = 384 << 20
	bufferedPerThread = 64 << 20
)

// table is the Source that DuckDB reads.
type table struct {
	options   Options
	db        *duck.DB
	input     *source.Input
	described *artifacts.Source
	related   *join.Plan // nil if no table is related
	relation  *join.Result
	weighing  *weighing // nil if the rows have no weights
}

// Open finds a table's files. The caller closes the source.
func Open(ctx context.Context, o Options) (Source, error) {
	if err := o.Validate(); err != nil {
		return nil, err
	}
	o.TimeZone, o.SampleRows = cmp.Or(o.TimeZone, "UTC"), cmp.Or(o.SampleRows, MaxSampleRows)
	db, err := duck.Open(ctx, duck.Options{Threads: o.Threads, MemoryLimit: o.MemoryLimit, TimeZone: o.TimeZone})
	if err != nil {
		return nil, err
	}
	input, err := source.Locate(ctx, db, o.spec())
	var related *join.Plan
	if err == nil {
		related, err = o.locateRelated(ctx, db, input)
	}
	if err == nil && (input.Buffered() || related != nil) && o.MemoryLimit == 0 {
		err = db.Exec(ctx, fmt.Sprintf("SET memory_limit = '%dB'", bufferedMemory+bufferedPerThread*int64(db.Options().Threads)))
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return &table{options: o, db: db, input: input, related: related}, nil
}

func (t *table) Close() error { return t.db.Close() }

func (t *table) Describe(ctx context.Context) (artifacts.Source, error) {
	if t.described != nil {
		return *t.described, nil
	}
	if t.input.Snapshot != nil {
		return t.describeSnapshot(ctx)
	}
	files := make([]artifacts.File, len(t.input.Files))
	err := parallel.For(ctx, len(files), func(_, i int) error {
		f := t.input.Files[i]
		digest, err := t.input.Digest(ctx, f)
		files[i] = artifacts.File{Path: f.Path, Size: f.Size, Digest: digest}
		return err
	})
	if err != nil {
		return artifacts.Source{}, err
	}
	described := artifacts.Source{Table: cmp.Or(t.options.Table, t.options.SQL, "records")}
	var kept []source.File
	fingerprint := sha256.New()
	for i, f := range files {
		if t.options.SkipFile == nil || !t.options.SkipFile(f) {
			kept, described.Files = append(kept, t.input.Files[i]), append(described.Files, f)
			fingerprint.Write([]byte(f.Digest))
		}
	}
	if t.input.Repeatable {
		described.Fingerprint = hex.EncodeToString(fingerprint.Sum(nil))
	}
	if err := describeRelated(ctx, t.related, &described); err != nil {
		return artifacts.Source{}, err
	}
	t.input.Files, t.described = kept, &described
	return described, nil
}

// load makes the relation, the first time that rows are needed.
func (t *table) load(ctx context.Context) (err error) {
	if t.relation != nil {
		return nil
	}
	if t.options.SkipFile != nil {
		if _, err := t.Describe(ctx); err != nil {
			return err
		}
	}
	if t.options.Weight != "" {
		t.input.Need(t.options.Weight)
	}
	t.relation, err = openJoined(ctx, t.input, t.related)
	if err == nil {
		err = t.addMembers(ctx)
	}
	if err != nil || t.options.Weight == "" || t.totalRows() == 0 {
		return err
	}
	if t.weighing, err = t.weigh(ctx); err != nil {
		t.relation = nil
	}
	return err
}

// addMembers adds the columns that are made from lists: a model's, or else those that the rows suggest.
func (t *table) addMembers(ctx context.Context) error {
	if t.options.Fields != nil || t.options.WholeLists {
		t.relation.AddMembers(t.options.Fields)
		return nil
	}
	return t.input.FindMembers(ctx, t.relation.Relation, t.options.LeastShared)
}

func (t *table) totalRows() (total int64) {
	for _, rows := range t.relation.Rows {
		total += rows
	}
	return total
}
