package scan

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/parallel"
	"github.com/tablebayes/tablebayes/stages/scan/internal/place"
	"github.com/tablebayes/tablebayes/stages/scan/internal/treat"
)

// MaxColumns bounds the columns that are sampled. The search's work grows with their square.
const MaxColumns = 2000

// The actions of a treatment.
const (
	modelled = "modelled"
	derived  = "derived"
	skipped  = "skipped"
)

func (t *table) Sample(ctx context.Context) (*Sample, error) {
	if err := t.load(ctx); err != nil {
		return nil, err
	}
	s := &Sample{TotalRows: t.totalRows(), SkippedRows: t.relation.Skipped, Notes: slices.Clone(t.relation.Notes)}
	if s.SkippedRows > s.TotalRows {
		return nil, fault.Input("%s would leave out %d of the %d rows of %s, and the rest cannot stand for the table; %s",
			fault.Option("skip_bad_rows"), s.SkippedRows, s.SkippedRows+s.TotalRows, t.input.Name, strings.Join(s.Notes, "; "))
	}
	if s.TotalRows == 0 {
		return nil, fault.NoRows("%s has no rows, so there is nothing to model", t.input.Name)
	}
	if t.options.FirstFile+len(t.relation.Rows) > place.MaxFiles {
		return nil, fault.Input("a model counts at most %d files; compact those of %s", place.MaxFiles, t.input.Name)
	}
	places, err := t.pick(ctx)
	if err != nil {
		return nil, err
	}
	s.Table = &arrowbn.Table{Places: places}
	fill := t.sampleAll
	if t.options.Fields != nil {
		fill = t.sampleFields
	}
	if err := fill(ctx, s); err != nil {
		return nil, err
	}
	if t.weighing != nil {
		t.weighSample(s)
	} else if t.options.Fields == nil {
		s.Notes = append(s.Notes, t.suggestWeight(s.Table)...)
	}
	for _, c := range s.Table.Columns {
		if len(c.Markers) > 0 {
			s.Notes = append(s.Notes, fmt.Sprintf("column %q has markers that were read as NULL: %s", c.Name, listMarkers(c.Markers)))
		}
	}
	return s, nil
}

// pick returns the places of the sample's rows.
func (t *table) pick(ctx context.Context) ([]uint64, error) {
	if t.weighing != nil {
		return t.weighing.places, nil
	}
	return place.Pick(ctx, t.options.Seed, t.options.FirstFile, t.relation.Rows, t.options.SampleRows)
}

func listMarkers(markers map[string]int64) string {
	var items []string
	for _, marker := range slices.Sorted(maps.Keys(markers)) {
		items = append(items, fmt.Sprintf("%q (%s)", marker, treat.Thousands(int(markers[marker]))))
	}
	return strings.Join(items, ", ")
}

// A candidate is a column of the table, or one derived from it, that may be modelled.
type candidate struct {
	collector
	sampled *arrowbn.Column
	// cause is why it is not modelled, and reason says so in words.
	cause  artifacts.SkipCause
	reason string
	// note says how it was read.
	note string
}

func (c *candidate) skip(cause artifacts.SkipCause, reason string) { c.cause, c.reason = cause, reason }

// sampleAll samples every column that might be modelled, and then keeps those that are.
func (t *table) sampleAll(ctx context.Context, s *Sample) error {
	candidates, err := t.candidates()
	if err != nil {
		return err
	}
	if err := t.collectCandidates(ctx, candidates, s.Table.Places); err != nil {
		return err
	}
	if err := t.judgeAll(ctx, candidates); err != nil {
		return err
	}
	for _, c := range candidates {
		if c.cause != "" && c.field.List != nil {
			continue // it is no column of the table, and its name would tell a value of the list
		}
		s.Treatments = append(s.Treatments, c.treatment())
		if c.cause != "" {
			continue
		}
		s.Table.Columns = append(s.Table.Columns, c.sampled)
		if remark := treat.Remark(c.sampled); remark != "" {
			s.Notes = append(s.Notes, fmt.Sprintf("column %q %s", c.field.Name, remark))
		}
	}
	if len(s.Table.Columns) == 0 {
		return t.nothingToModel(s)
	}
	return nil
}

// candidates lists the table's columns, each followed by those derived from it.
func (t *table) candidates() ([]*candidate, error) {
	var candidates []*candidate
	var names []string
	for i := range t.relation.Columns {
		column := &t.relation.Columns[i]
		raw := treat.Field(column.Name, column.SQLType, t.options.TimeZone)
		raw.Unit = cmp.Or(raw.Unit, column.Unit)
		raw.Order, raw.List = column.Order, column.List
		for _, field := range append([]arrowbn.Field{raw}, treat.Derived(raw)...) {
			isTaken := field.Derivation != "" && t.column(field.Name) != nil
			if isTaken || (field.Derivation == arrowbn.Weekday && column.Monthly) {
				continue
			}
			c := &candidate{collector: collector{reading: &reading{field: field, raw: raw, column: column}}}
			if field.Derivation == "" {
				if _, reason := treat.KindOf(column.SQLType); reason != "" {
					c.skip(artifacts.SkipType, reason)
				}
				c.note = column.Note
			}
			c.wanted = t.options.describe(&c.field)
			if included, excluded := t.options.selects(c.field); excluded {
				c.skip(artifacts.SkipExcluded, "excluded")
			} else if included {
				c.wanted = true
			}
			t.skipByRole(c)
			candidates, names = append(candidates, c), append(names, field.Name)
		}
	}
	return candidates, t.options.checkNames(append(names, t.relation.Consumed...), t.input.Name)
}

// skipByRole skips the column of weights, and a key unless the user asked for it.
func (t *table) skipByRole(c *candidate) {
	if t.weighing != nil && c.column == t.weighing.column {
		c.skip(artifacts.SkipWeight, "the weight")
	}
	if reason := t.relation.Identifiers[c.field.Name]; reason != "" && c.cause == "" && !c.wanted {
		c.skip(artifacts.SkipDistinct, reason)
	}
}

func (t *table) collectCandidates(ctx context.Context, candidates []*candidate, places []uint64) error {
	pending := slices.DeleteFunc(slices.Clone(candidates), func(c *candidate) bool { return c.cause != "" })
	if len(pending) > MaxColumns {
		return fault.Input("%s has %d columns to model, and the limit is %d; leave some out with %s",
			t.input.Name, len(pending), MaxColumns, fault.Option("exclude"))
	}
	for len(pending) > 0 {
		collectors := make([]*collector, len(pending))
		for i, c := range pending {
			collectors[i] = &c.collector
		}
		columns, err := t.collect(ctx, collectors, places)
		if err != nil {
			return err
		}
		var again []*candidate
		for i, c := range pending {
			if c.sampled = columns[i]; c.inexact {
				c.field.Kind, c.field.SQLType = arrowbn.Text, treat.SQLType(arrowbn.Text)
				c.raw, c.collector = c.field, collector{reading: c.reading, wanted: c.wanted}
				c.note, again = treat.TooLarge, append(again, c)
			}
		}
		pending = again
	}
	return nil
}

// judgeAll skips the sampled columns that are not to be modelled, and finishes the description of the others.
func (t *table) judgeAll(ctx context.Context, candidates []*candidate) error {
	eachRemaining := func(work func(*candidate)) error {
		return parallel.For(ctx, len(candidates), func(_, i int) error {
			if candidates[i].cause == "" {
				work(candidates[i])
			}
			return nil
		})
	}
	asJudged := t.asJudged()
	if err := eachRemaining(func(c *candidate) { c.judge(asJudged) }); err != nil {
		return err
	}
	var own []*arrowbn.Column
	for _, c := range candidates {
		if c.cause == "" && c.field.Derivation == "" {
			own = append(own, c.sampled)
		}
	}
	err := eachRemaining(func(c *candidate) {
		if c.field.Derivation == "" || c.wanted {
			return
		}
		if like := treat.Like(c.sampled, own); like != nil {
			c.skip(artifacts.SkipDuplicate, fmt.Sprintf("the table has %q", like.Name))
		}
	})
	if err != nil {
		return err
	}
	return eachRemaining(func(c *candidate) {
		isUnordered := func(text string) bool { return !slices.Contains(c.sampled.Order, text) }
		if slices.ContainsFunc(c.sampled.Texts, isUnordered) {
			c.sampled.Order = nil // the files do not agree on the categories
		}
		c.sampled.Doubts = treat.Doubts(c.sampled, t.options.LeastShared)
	})
}

// judge skips a sampled column that cannot be modelled, or is not worth it.
func (c *candidate) judge(asJudged func(*arrowbn.Column) *arrowbn.Column) {
	switch {
	case c.givenUp:
		c.skip(artifacts.SkipTooLarge, "an id or free text: too many distinct values to hold")
	case c.column.SQLType == "BLOB" && treat.Binary(c.sampled):
		c.skip(artifacts.SkipType, "binary data")
	case !c.varies && c.sampled.Distinct() == 0:
		c.cause = artifacts.SkipAllNull
	case !c.varies:
		c.cause = artifacts.SkipConstant
	case !c.wanted:
		if reason := treat.Skip(asJudged(c.sampled)); reason != "" {
			c.skip(artifacts.SkipDistinct, reason)
		}
	}
}

// enumType matches an enum's type, which lists its values.
var enumType = regexp.MustCompile(`ENUM\((?:'[^']*'|, )*\)`)

func (c *candidate) treatment() artifacts.Treatment {
	t := artifacts.Treatment{Column: c.field.Name, SQLType: c.column.SQLType, Kind: c.field.Kind, Action: modelled, Reason: c.note}
	if c.field.Derivation == "" {
		t.Spelling = c.column.Spelling
	} else {
		t.SQLType, t.Action, t.Reason = c.field.SQLType, derived, fmt.Sprintf("the %s of %q", c.field.Derivation, c.field.Source)
	}
	t.SQLType = enumType.ReplaceAllString(t.SQLType, "ENUM")
	if c.cause != "" {
		t.Action = skipped
		t.Cause, t.Reason = c.cause, c.reason
	}
	if c.cause == artifacts.SkipConstant {
		t.Constant = treat.Constant(c.sampled)
	}
	return t.Reworded()
}

func (t *table) nothingToModel(s *Sample) error {
	if s.TotalRows == 1 {
		return fault.Input("%s has only one row, so there is nothing to model", t.input.Name)
	}
	const shown = 12
	var reasons []string
	for _, treatment := range s.Treatments[:min(shown, len(s.Treatments))] {
		reasons = append(reasons, fmt.Sprintf("%q (%s)", treatment.Column, treatment.Reason))
	}
	if more := len(s.Treatments) - shown; more > 0 {
		reasons = append(reasons, fmt.Sprintf("and %d more", more))
	}
	return fault.Input("%s has nothing to model, since every column was skipped: %s; %s keeps ids and free text",
		t.input.Name, strings.Join(reasons, ", "), fault.Option("include"))
}
