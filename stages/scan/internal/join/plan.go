package join

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/duck"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/stages/scan/internal/source"
)

// maxLinks bounds the joins of one table. Their number grows as a power of the steps.
const maxLinks = 200

// Options says which tables to join.
type Options struct {
	// Spec is that of the base table. Its hints and fields reach the other tables' columns by their joined names.
	Spec source.Spec
	// Steps is how far declared keys are followed, and 0 if they are not.
	Steps int
	// Database and From are the table that a model was built from. Its keys then serve a base table from elsewhere.
	Database, From string
	// Listed has the user's own links, which follow the declared ones.
	Listed []Link
}

// A Plan is the tables to join, found and not yet read.
type Plan struct {
	// Inputs has the tables that lie outside the base table's own files.
	Inputs []*source.Input
	// Repeatable says that the files settle all the tables' rows.
	Repeatable bool

	db       *duck.DB
	spec     source.Spec
	base     *source.Input
	database *source.Input
	root     node
	links    int
}

// A node is a link whose table has been found.
type node struct {
	Link
	input *source.Input
	// prefix is what goes before its columns' names in the result: "Customer.Employee.".
	prefix string
	nodes  []*node
}

// Locate finds the related tables. If base is nil, it finds only the listed ones that have files of their own.
func Locate(ctx context.Context, db *duck.DB, base *source.Input, o Options) (*Plan, error) {
	p := &Plan{Repeatable: true, db: db, spec: o.Spec, base: base, root: node{input: base}}
	links := o.Listed
	if base == nil {
		links = slices.DeleteFunc(slices.Clone(links), func(link Link) bool { return link.Table == "" })
		return p, p.locate(ctx, &p.root, links)
	}
	ofDatabase := func(link Link) bool { return link.Table == "" }
	if o.Steps > 0 || slices.ContainsFunc(links, ofDatabase) {
		if err := p.findDatabase(ctx, o); err != nil {
			return nil, err
		}
	}
	if o.Steps > 0 {
		declared, err := p.declared(ctx, o)
		if err != nil {
			return nil, err
		}
		links = append(declared, links...)
	}
	return p, p.locate(ctx, &p.root, links)
}

// findDatabase chooses the base table's own database, or else the one that the model was built from.
func (p *Plan) findDatabase(ctx context.Context, o Options) (err error) {
	switch {
	case p.base.IsDatabase():
		p.database = p.base
		return nil
	case o.Database == "":
		return fault.Input("only a table of a SQLite or DuckDB file has related tables of its own, and %s is not "+
			"read as one; list each related table, with its file and key, under related in a job file", p.base.Name)
	}
	p.database, err = source.Locate(ctx, p.db, source.Spec{Table: o.Database, Dialect: source.Dialect{From: o.From}})
	if err != nil {
		return fmt.Errorf("reading the database of the model's related tables: %w", err)
	}
	if !p.database.IsDatabase() {
		return fault.Input("%s held the model's related tables, and is no longer a database", o.Database)
	}
	p.Inputs = append(p.Inputs, p.database)
	return nil
}

func (p *Plan) declared(ctx context.Context, o Options) ([]Link, error) {
	schema, err := p.database.Schema(ctx)
	if err != nil {
		return nil, err
	}
	graph := newKeyGraph(schema)
	table := cmp.Or(graph.table(o.From), p.database.Chosen(schema))
	links := graph.links(table, o.Steps, noStep)
	if len(links) == 0 {
		return nil, fault.Input("%s declares no foreign key from or to %s; list each related table, with its key, "+
			"under related in a job file", p.database.Name, cmp.Or(table, "a view"))
	}
	p.root.Keys = identifiers(graph.keysOf(table)...)
	return links, nil
}

func (p *Plan) locate(ctx context.Context, host *node, links []Link) error {
	for _, link := range links {
		if p.links++; p.links > maxLinks {
			return fault.Input("there are more than %d related tables to join; take fewer steps with %s, "+
				"or list the tables in a job file", maxLinks, fault.Option("related_steps"))
		}
		if slices.ContainsFunc(host.nodes, func(n *node) bool { return strings.EqualFold(n.Name, link.Name) }) {
			return fault.Input("two related tables are called %q; give each its own name", link.Name)
		}
		n := &node{Link: link, prefix: host.prefix + link.Name + "."}
		var err error
		if n.input, err = p.find(ctx, n); err != nil {
			return fault.Input("the related table %q: %w", n.title(), err)
		}
		n.input.Need(link.Key...)
		if host.input != nil {
			host.input.Need(link.On...)
		}
		p.Repeatable = p.Repeatable && n.input.Repeatable
		host.nodes = append(host.nodes, n)
		if err := p.locate(ctx, n, link.Links); err != nil {
			return err
		}
	}
	return nil
}

func (n *node) title() string { return strings.TrimSuffix(n.prefix, ".") }

func (p *Plan) find(ctx context.Context, n *node) (*source.Input, error) {
	spec := p.specOf(n)
	if n.Table == "" {
		return p.database.Sibling(ctx, spec)
	}
	for _, open := range append([]*source.Input{p.base}, p.Inputs...) {
		if open != nil && open.IsIn(n.Table) {
			return open.Sibling(ctx, spec)
		}
	}
	input, err := source.Locate(ctx, p.db, spec)
	p.Inputs = append(p.Inputs, input)
	return input, err
}

// specOf takes from the base table's spec what concerns one related table, under that table's own names.
func (p *Plan) specOf(n *node) source.Spec {
	spec := source.Spec{Table: n.Table, Dialect: n.Dialect, Hints: map[string]source.Hint{}}
	if n.Table == "" {
		spec.Decimal = cmp.Or(spec.Decimal, p.spec.Decimal)
		spec.DateOrder = cmp.Or(spec.DateOrder, p.spec.DateOrder)
	}
	spec.Unused = func(column string) bool { return p.spec.Unused(n.prefix + column) }
	for name, hint := range p.spec.Hints {
		if own, ok := cutPrefixFold(name, n.prefix); ok {
			spec.Hints[own] = hint
		}
	}
	if p.spec.Fields == nil {
		return spec
	}
	spec.Fields = []arrowbn.Field{}
	for _, f := range p.spec.Fields {
		column, ok := cutPrefixFold(cmp.Or(f.Source, f.Name), n.prefix)
		if !ok {
			continue
		}
		f.Name, _ = cutPrefixFold(f.Name, n.prefix)
		f.Source = column
		spec.Fields = append(spec.Fields, f)
		for _, suffix := range []string{sumSuffix, meanSuffix} {
			if measure, ok := strings.CutSuffix(column, suffix); ok {
				spec.Fields = append(spec.Fields, arrowbn.Field{Name: measure, Source: measure, Kind: arrowbn.Number})
			}
		}
	}
	return spec
}

func cutPrefixFold(name, prefix string) (rest string, found bool) {
	if len(name) < len(prefix) || !strings.EqualFold(name[:len(prefix)], prefix) {
		return name, false
	}
	return name[len(prefix):], true
}
