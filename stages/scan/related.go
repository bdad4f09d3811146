package scan

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/internal/duck"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/stages/scan/internal/join"
	"github.com/tablebayes/tablebayes/stages/scan/internal/source"
)

// How far declared keys are followed: by default, and at most.
const (
	defaultRelatedSteps = 2
	maxRelatedSteps     = 4
)

// Related says which tables lend their columns to the one that is modelled. In a job file it is true, for
// Declared, or the list of Tables.
type Related struct {
	// Declared follows the foreign keys of the table's SQLite or DuckDB file.
	Declared bool           `json:"declared,omitempty"`
	Tables   []RelatedTable `json:"tables,omitempty"`
	// Database and From name the table that a model was built from. New rows that do not come in a database of
	// their own are joined to that one's tables.
	Database string `yaml:"-" json:"-"`
	From     string `yaml:"-" json:"-"`
}

// IsZero reports whether no table is related.
func (r Related) IsZero() bool { return !r.Declared && len(r.Tables) == 0 }

// UnmarshalYAML reads either form.
func (r *Related) UnmarshalYAML(decode func(any) error) error {
	if decode(&r.Declared) == nil {
		return nil
	}
	return decode(&r.Tables)
}

// A RelatedTable is a table to join, and its key.
type RelatedTable struct {
	// Table is a local file, glob or folder. If it is empty, From names a table of the modelled table's database.
	Table   string `yaml:"table" json:"table,omitempty"`
	Dialect `yaml:",inline"`
	// Name goes before its columns' names. By default it is From, or else the file's stem.
	Name string `yaml:"name" json:"name,omitempty"`
	// Key has its key columns. On has the columns that they must equal, where those have other names. They are the
	// modelled table's own, or come from a table that is listed earlier.
	Key Names `yaml:"key" json:"key"`
	On  Names `yaml:"on" json:"on,omitempty"`
	// Many allows several rows for a key. They are counted, and their measures summed and averaged.
	Many bool `yaml:"many" json:"many,omitempty"`
}

// Names is a list of columns. A job file may give a single one without brackets.
type Names []string

// UnmarshalYAML reads either form.
func (n *Names) UnmarshalYAML(decode func(any) error) error {
	var name string
	if decode(&name) == nil {
		*n = Names{name}
		return nil
	}
	return decode((*[]string)(n))
}

// Title returns the name that goes before the table's columns.
func (t RelatedTable) Title() string {
	stem, _, _ := strings.Cut(filepath.Base(t.Table), ".")
	return cmp.Or(t.Name, t.From, stem)
}

func (o *Options) validateRelated() error {
	var faults fault.List
	faults.Check(0 <= o.RelatedSteps && o.RelatedSteps <= maxRelatedSteps,
		"%s is %d; use 1 to %d", fault.Option("related_steps"), o.RelatedSteps, maxRelatedSteps)
	faults.Check(o.RelatedSteps == 0 || o.Related.Declared,
		"%s says how far to follow a database's keys; add %s", fault.Option("related_steps"), fault.Option("related"))
	var dialects []error
	for i, t := range o.Related.Tables {
		which := fmt.Sprintf("related table %d", i+1)
		faults.Check(t.Table != "" || t.From != "", `%s has no "table"; give its file, or name it with "from"`, which)
		faults.Check(t.Table != "-" && !strings.Contains(t.Table, "://"),
			"%s must be a local file, glob or folder; copy it to this machine", which)
		faults.Check(t.Table == "" || (t.Title() != "" && !strings.ContainsAny(t.Title(), "*?[")),
			`%s needs a "name", to go before the names of its columns`, which)
		faults.Check(len(t.Key) > 0, `%s has no "key"; list the columns to join it by`, which)
		faults.Check(len(t.On) == 0 || len(t.On) == len(t.Key), `%s must have as many columns in "on" as in "key"`, which)
		dialects = append(dialects, t.Validate())
	}
	return errors.Join(faults.Err(), errors.Join(dialects...))
}

// locateRelated finds the related tables. It returns nil if there are none.
func (o *Options) locateRelated(ctx context.Context, db *duck.DB, base *source.Input) (*join.Plan, error) {
	if o.Related.IsZero() {
		return nil, nil
	}
	joins := join.Options{Spec: o.spec(), Database: o.Related.Database, From: o.Related.From}
	if o.Related.Declared {
		joins.Steps = cmp.Or(o.RelatedSteps, defaultRelatedSteps)
	}
	for _, t := range o.Related.Tables {
		link := join.Link{
			Name: t.Title(), Table: t.Table, Dialect: source.Dialect(t.Dialect), Key: t.Key, On: t.On, Many: t.Many,
		}
		if len(link.On) == 0 {
			link.On = link.Key
		}
		joins.Listed = append(joins.Listed, link)
	}
	return join.Locate(ctx, db, base, joins)
}

// describeRelated adds the related tables' files to a source, and to its fingerprint.
func describeRelated(ctx context.Context, plan *join.Plan, described *artifacts.Source) error {
	if plan == nil {
		return nil
	}
	fingerprint := sha256.New()
	fingerprint.Write([]byte(described.Fingerprint))
	for _, input := range plan.Inputs {
		fingerprint.Write([]byte{0}) // a file that moves from one table to the next is a change
		if err := input.List(ctx); err != nil {
			return err
		}
		if input.Snapshot != nil {
			fingerprint.Write([]byte(input.Snapshot.Fingerprint))
		}
		for _, f := range input.Files {
			digest, err := input.Digest(ctx, f)
			if err != nil {
				return err
			}
			described.Related = append(described.Related, artifacts.File{Path: f.Path, Size: f.Size, Digest: digest})
			fingerprint.Write([]byte(digest))
		}
	}
	if described.Fingerprint != "" {
		described.Fingerprint = hex.EncodeToString(fingerprint.Sum(nil))
	}
	if !plan.Repeatable {
		described.Fingerprint = ""
	}
	return nil
}

// DescribeRelated adds the listed related tables to the description of a table that has not been opened, such as
// one in a bucket.
func DescribeRelated(ctx context.Context, o Options, described *artifacts.Source) (err error) {
	if len(o.Related.Tables) == 0 {
		return nil
	}
	db, err := duck.Open(ctx, duck.Options{Threads: o.Threads, MemoryLimit: o.MemoryLimit, TimeZone: o.TimeZone})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	plan, err := o.locateRelated(ctx, db, nil)
	if err != nil {
		return err
	}
	return describeRelated(ctx, plan, described)
}

// openJoined reads a table, with the columns of its related tables if there is a plan.
func openJoined(ctx context.Context, input *source.Input, plan *join.Plan) (*join.Result, error) {
	relation, err := input.Open(ctx)
	if err != nil {
		return nil, err
	}
	if err := input.CheckOneTable(ctx, relation); err != nil {
		return nil, err
	}
	if plan == nil {
		return &join.Result{Relation: relation}, nil
	}
	return plan.Widen(ctx, relation)
}
