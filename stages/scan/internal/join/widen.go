package join

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/internal/duck"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/stages/scan/internal/source"
)

// A Result is the base table with the related tables' columns after its own.
type Result struct {
	*source.Relation
	// Identifiers says, by name, why a key or a like column is not modelled unless the user asks.
	Identifiers map[string]string
	// Consumed names the related tables' columns that were read and are not in the result: keys and measures.
	Consumed []string
}

// A wide is a table with whatever has been joined to it so far.
type wide struct {
	sql     string
	columns []column
}

type column struct {
	source.Column
	// leftOut says why the column is not modelled unless the user asks, and is otherwise empty.
	leftOut string
	summary summary
}

func (w *wide) find(name string) *column {
	for i := range w.columns {
		if strings.EqualFold(w.columns[i].Name, name) {
			return &w.columns[i]
		}
	}
	return nil
}

func (w *wide) names() (names []string) {
	for _, c := range w.columns {
		names = append(names, c.Name)
	}
	return names
}

// A joiner carries out a plan. It stores each table that it makes in a temporary database.
type joiner struct {
	*Plan
	result *Result
	stored int
}

const (
	catalog = "tablebayes_joins"
	// position numbers the base table's rows, since a join does not keep their order.
	position = "tablebayes_position"
)

// Widen reads the related tables, and joins them to the base table's relation.
func (p *Plan) Widen(ctx context.Context, base *source.Relation) (*Result, error) {
	relation := *base
	relation.Notes = slices.Clone(base.Notes)
	j := &joiner{Plan: p, result: &Result{Relation: &relation, Identifiers: map[string]string{}}}
	path := filepath.Join(p.db.TempDir(), catalog)
	if err := p.db.Exec(ctx, "ATTACH "+duck.Literal(path)+" AS "+catalog); err != nil {
		return nil, err
	}
	table := newWide(base, &p.root)
	table.sql = fmt.Sprintf("SELECT *, row_number() OVER () AS %s FROM (%s)", position, base.SQL)
	if err := j.joinAll(ctx, table, &p.root); err != nil {
		return nil, err
	}
	ordered := fmt.Sprintf("SELECT * EXCLUDE (%[1]s) FROM (%[2]s) ORDER BY %[1]s", position, table.sql)
	var err error
	relation.SQL, err = j.store(ctx, ordered)
	if err != nil {
		return nil, fmt.Errorf("joining the related tables: %w", err)
	}
	relation.Columns = nil
	for _, c := range table.columns {
		relation.Columns = append(relation.Columns, c.Column)
		if c.leftOut != "" {
			j.result.Identifiers[c.Name] = c.leftOut
		}
	}
	return j.result, nil
}

func newWide(relation *source.Relation, n *node) *wide {
	table := &wide{sql: relation.SQL}
	for _, c := range relation.Columns {
		table.columns = append(table.columns, column{Column: c})
	}
	table.markKeys(n.Keys)
	return table
}

// store runs a query once, and returns one that reads its result in the same order.
func (j *joiner) store(ctx context.Context, query string) (string, error) {
	j.stored++
	table := fmt.Sprintf("%s.joined_%d", catalog, j.stored)
	return "SELECT * FROM " + table, j.db.Exec(ctx, "CREATE TABLE "+table+" AS "+query)
}

// storeSerially is store on one thread, so that fractions are added up in the same order every time.
func (j *joiner) storeSerially(ctx context.Context, query string) (string, error) {
	if err := j.db.Exec(ctx, "SET threads = 1"); err != nil {
		return "", err
	}
	stored, err := j.store(ctx, query)
	restore := fmt.Sprintf("SET threads = %d", j.db.Options().Threads)
	return stored, errors.Join(err, j.db.Exec(context.WithoutCancel(ctx), restore))
}

func (j *joiner) note(format string, args ...any) {
	j.result.Notes = append(j.result.Notes, fmt.Sprintf(format, args...))
}

func (j *joiner) joinAll(ctx context.Context, host *wide, at *node) error {
	own := host.names()
	for _, n := range at.nodes {
		if j.spec.Fields != nil && !j.suitsNewRows(host, own, n) {
			continue
		}
		if err := j.join(ctx, host, n); err != nil {
			return fmt.Errorf("the related table %q: %w", n.title(), err)
		}
	}
	return nil
}

// suitsNewRows reports whether to join a table to rows that are read for a model. Rows may come with its columns
// already, or without its key. The caller finds out if a column that it needs is then missing.
func (j *joiner) suitsNewRows(host *wide, own []string, n *node) bool {
	for _, name := range own {
		if _, ok := cutPrefixFold(name, n.Name+"."); ok {
			j.note("%q was not joined, since the table has column %q already", n.title(), name)
			return false
		}
	}
	for _, name := range n.On {
		if host.find(name) == nil {
			j.note("%q was not joined, since the table has no column %q", n.title(), name)
			return false
		}
	}
	return true
}

// join adds to the host the columns of one table, and of those that are joined to it in turn.
func (j *joiner) join(ctx context.Context, host *wide, n *node) error {
	table, err := j.read(ctx, n)
	if err != nil {
		return err
	}
	key, err := matchKeys(host, table, n)
	if err != nil {
		return err
	}
	if !n.Many {
		if err := j.checkUnique(ctx, table, key, n); err != nil {
			return err
		}
		if err := j.markLabels(ctx, table, n); err != nil {
			return err
		}
	}
	if err := j.notePartners(ctx, host, table, key, n); err != nil {
		return err
	}
	if err := j.joinAll(ctx, table, n); err != nil {
		return err
	}
	var lent loan
	if n.Many {
		lent, err = j.sumUp(ctx, table, key, n)
	} else {
		lent = lend(table, key, n)
	}
	if err != nil {
		return err
	}
	host.markKeys(identifiers(n.On))
	return host.take(lent, key, n)
}

func (j *joiner) read(ctx context.Context, n *node) (*wide, error) {
	relation, err := n.input.Open(ctx)
	if err != nil {
		return nil, err
	}
	for _, note := range relation.Notes {
		j.note("in %q, %s", n.title(), strings.Replace(note, `column "`, `column "`+n.prefix, 1))
	}
	for _, c := range relation.Columns {
		j.result.Consumed = append(j.result.Consumed, n.prefix+c.Name)
	}
	return newWide(relation, n), nil
}

// A loan is what a table gives its host: a query with at most one row for each key, and columns made from it.
type loan struct {
	// sql has the key in columns that keyColumn names.
	sql     string
	columns []column
	// expressions select the columns from the query, which is called "other".
	expressions []string
}

// lend gives all of a parent's columns but its key, which the host has.
func lend(parent *wide, key keyPair, n *node) loan {
	lent := loan{sql: fmt.Sprintf("SELECT %s, * FROM (%s)", key.selectOther(), parent.sql)}
	for _, c := range parent.columns {
		if !containsFold(n.Key, c.Name) {
			c.summary = notSummary // a parent's total is, to its children, a measure like any other
			lent.columns = append(lent.columns, c)
			lent.expressions = append(lent.expressions, "other."+duck.Quote(c.Name))
		}
	}
	return lent
}

// take joins a loan to the table.
func (w *wide) take(lent loan, key keyPair, n *node) error {
	selected := []string{"host.*"}
	for i, c := range lent.columns {
		c.Name = n.Name + "." + c.Name
		if w.find(c.Name) != nil {
			return fault.Input("it would add the column %q, which the table has already; "+
				"list it in a job file under another name", c.Name)
		}
		w.columns = append(w.columns, c)
		selected = append(selected, lent.expressions[i]+" AS "+duck.Quote(c.Name))
	}
	if len(w.columns) > source.MaxColumns {
		return fault.Input("it brings the table to more than %d columns; take fewer steps with %s",
			source.MaxColumns, fault.Option("related_steps"))
	}
	w.sql = fmt.Sprintf("SELECT %s FROM (%s) AS host LEFT JOIN (%s) AS other ON %s",
		strings.Join(selected, ", "), w.sql, lent.sql, key.condition())
	return nil
}

func containsFold(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}
