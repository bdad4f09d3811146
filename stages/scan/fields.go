package scan

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/internal/duck"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/predicate"
	"github.com/tablebayes/tablebayes/stages/scan/internal/source"
	"github.com/tablebayes/tablebayes/stages/scan/internal/treat"
)

// A Change is a column that a model needs, and that a table lacks or has as another kind.
type Change struct {
	Column string `json:"column"`
	// Was is the model's SQL type. Now is the table's, and is empty if the column is missing.
	Was string `json:"was"`
	Now string `json:"now,omitempty"`
	// Detail says more where the types do not tell the cause.
	Detail string `json:"detail,omitempty"`
}

func (c Change) String() string {
	s := fmt.Sprintf("column %q was %s and is now %s", c.Column, c.Was, cmp.Or(c.Now, "missing"))
	if c.Detail != "" {
		s += " (" + c.Detail + ")"
	}
	return s
}

// A SchemaError says that a table does not have a model's columns. It is an arrowbn.ErrInput.
type SchemaError struct {
	Table   string
	Changes []Change
}

func (e *SchemaError) Error() string {
	changes := make([]string, len(e.Changes))
	for i, c := range e.Changes {
		changes[i] = c.String()
	}
	return fmt.Sprintf("%s does not fit the model: %s; fix the table, or build the model again", e.Table, strings.Join(changes, ", "))
}

// Is lets errors.Is match the error's kind.
func (e *SchemaError) Is(target error) bool { return target == fault.ErrInput }

// column finds a column of the relation in any letter case, or returns nil.
func (t *table) column(name string) *source.Column {
	for i := range t.relation.Columns {
		if c := &t.relation.Columns[i]; strings.EqualFold(c.Name, name) {
			return c
		}
	}
	return nil
}

// bind works out how to read fields that are already settled. It leaves out those that it reports.
func (t *table) bind(ctx context.Context, fields []arrowbn.Field) (readings []*reading, changes []Change, err error) {
	for _, f := range fields {
		r := &reading{field: f, raw: f, column: t.column(cmp.Or(f.Source, f.Name))}
		if f.Derivation != "" {
			r.raw = t.rawField(f, fields)
		}
		change := Change{Column: r.raw.Name, Was: r.raw.SQLType}
		if r.column != nil {
			fits, err := t.fits(ctx, r)
			if err != nil {
				return nil, nil, err
			}
			if fits {
				readings = append(readings, r)
				continue
			}
			change.Now, change.Detail = r.column.SQLType, r.column.Note
		}
		if !slices.Contains(changes, change) {
			changes = append(changes, change)
		}
	}
	return readings, changes, nil
}

// rawField returns the field that a derived one comes from, which need not be modelled itself.
func (t *table) rawField(f arrowbn.Field, fields []arrowbn.Field) arrowbn.Field {
	if i := slices.IndexFunc(fields, func(other arrowbn.Field) bool { return other.Name == f.Source }); i >= 0 {
		return fields[i]
	}
	if column := t.column(f.Source); column != nil {
		if raw := treat.Field(f.Source, column.SQLType, t.options.TimeZone); len(treat.Derived(raw)) > 0 {
			return raw
		}
	}
	return treat.Field(f.Source, "TIMESTAMP", "")
}

// fits reports whether a column can be read as the raw field's kind with no value changed. Fractions in
// an Integer field are found later, as the rows are read.
func (t *table) fits(ctx context.Context, r *reading) (fits bool, err error) {
	want, name := r.raw.Kind, duck.Quote(r.column.Name)
	got, _ := treat.KindOf(r.column.SQLType)
	numeric := func(kind arrowbn.Kind) bool { return kind == arrowbn.Number || kind == arrowbn.Integer }
	sameZone := (r.column.SQLType == predicate.Zoned) == (r.raw.TimeZone != "")
	if got == want && sameZone || numeric(got) && numeric(want) {
		return true, nil
	}
	large := "false"
	if got == arrowbn.Integer && want == arrowbn.Text {
		large = fmt.Sprintf("max(abs(%s::DOUBLE)) >= %d", name, int64(predicate.ExactIntegers))
	}
	facts, err := t.db.Strings(ctx, fmt.Sprintf("SELECT count(%s) = 0, %s FROM (%s)", name, large, t.relation.SQL))
	if err != nil {
		return false, err
	}
	r.empty = facts[0][0] == "true"
	return r.empty || facts[0][1] == "true", nil
}

// sampleFields samples a stored model's fields, whatever their values.
func (t *table) sampleFields(ctx context.Context, s *Sample) error {
	readings, changes, err := t.bind(ctx, t.options.Fields)
	if err != nil {
		return err
	}
	collectors := make([]*collector, len(readings))
	for i, r := range readings {
		collectors[i] = &collector{reading: r, wanted: true}
	}
	columns, err := t.collect(ctx, collectors, s.Table.Places)
	if err != nil {
		return err
	}
	for i, c := range collectors {
		if c.inexact {
			changes = append(changes, Change{c.field.Name, c.field.SQLType, c.column.SQLType, "it holds fractions, or integers that reach 2^53"})
			continue
		}
		s.Table.Columns = append(s.Table.Columns, columns[i])
		s.Treatments = append(s.Treatments, (&candidate{collector: *c, note: c.column.Note}).treatment())
	}
	for _, c := range t.relation.Columns {
		if s.Table.Column(c.Name) == nil {
			kind, _ := treat.KindOf(c.SQLType)
			s.Treatments = append(s.Treatments, artifacts.Treatment{
				Column: c.Name, SQLType: c.SQLType, Kind: kind,
				Action: skipped, Cause: artifacts.SkipNotInModel, Reason: "not in the model",
			})
		}
	}
	if s.Changes = changes; len(changes) > 0 && (!t.options.AllowChanges || len(s.Table.Columns) == 0) {
		return &SchemaError{Table: t.input.Name, Changes: changes}
	}
	return nil
}
