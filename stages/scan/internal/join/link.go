// Package join widens a table with related ones, and keeps its rows: one for one, and in their order.
//
// A plain SQL join to a table of children repeats each row once for every child, and so changes what a share of
// rows means. Here a parent, of which a row has at most one, lends its columns. Children are first summed up into
// one row for each key.
package join

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/stages/scan/internal/source"
)

// A Link joins one table to another, its host.
type Link struct {
	// Name goes before the names of the columns that the table gives.
	Name string
	// Table is a file, a glob or a folder. If it is empty, Dialect.From is a table of the plan's database.
	Table   string
	Dialect source.Dialect
	// Key has columns of the table, and On the host's columns that they must equal.
	Key, On []string
	// Many is set for children, of which a row of the host may have any number.
	Many bool
	// Keys has the table's other columns that are known to be keys.
	Keys []string
	// Links are those of which this table is the host.
	Links []Link
}

// A keyGraph is a database's tables, joined by their foreign keys.
type keyGraph struct{ *source.Schema }

// newKeyGraph spells each parent as the database lists it, and fills in its columns. It drops a key that is
// declared twice, and one whose parent does not exist, as SQLite allows.
func newKeyGraph(schema *source.Schema) keyGraph {
	g := keyGraph{&source.Schema{Primary: schema.Primary}}
	for _, key := range schema.Foreign {
		key.Parent = g.table(key.Parent)
		if len(key.ParentColumns) == 0 {
			key.ParentColumns = schema.Primary[key.Parent]
		}
		repeated := slices.ContainsFunc(g.Foreign, func(other source.ForeignKey) bool {
			return other.Child == key.Child && other.Parent == key.Parent && slices.Equal(other.Columns, key.Columns)
		})
		if key.Parent != "" && len(key.ParentColumns) == len(key.Columns) && !repeated {
			g.Foreign = append(g.Foreign, key)
		}
	}
	return g
}

// table returns the table that has a name in any letter case, or "".
func (g keyGraph) table(name string) string {
	for _, table := range slices.Sorted(maps.Keys(g.Primary)) {
		if strings.EqualFold(table, name) {
			return table
		}
	}
	return ""
}

// keysOf lists the columns of a table's primary and foreign keys.
func (g keyGraph) keysOf(table string) [][]string {
	keys := [][]string{g.Primary[table]}
	for _, key := range g.Foreign {
		if key.Child == table {
			keys = append(keys, key.Columns)
		}
	}
	return keys
}

// A step goes along one foreign key, given by its index: up to the parent, or down to the children.
type step struct {
	key  int
	down bool
}

// noStep is how the first table is reached.
var noStep = step{key: -1}

// links follows the keys from a table for so many steps: to its parents first, and then to its children. It never
// turns back along the key that it came by, which would lead to the row itself.
func (g keyGraph) links(table string, steps int, came step) (links []Link) {
	if steps == 0 {
		return nil
	}
	for _, down := range []bool{false, true} {
		for i, key := range g.Foreign {
			from, to := key.Child, key.Parent
			link := Link{Key: key.ParentColumns, On: key.Columns, Many: down}
			if down {
				from, to = to, from
				link.Key, link.On = link.On, link.Key
			}
			if from != table || came == (step{i, !down}) {
				continue
			}
			link.Name, link.Dialect.From = g.nameOf(key, down), to
			link.Keys = identifiers(g.keysOf(to)...)
			link.Links = g.links(to, steps-1, step{i, down})
			links = append(links, link)
		}
	}
	return nameApart(links)
}

// idSuffix matches the end of origin_id or SupportRepId.
var idSuffix = regexp.MustCompile(`(?i:[_ ](id|key|code))$|(Id|ID)$`)

// nameOf names a link after its table. Where that would not say which key is meant, the key's own columns do: the
// airports of origin_id are "origin", and the flights that refer to an airport so are "flights_by_origin".
func (g keyGraph) nameOf(key source.ForeignKey, down bool) string {
	between := 0
	for _, other := range g.Foreign {
		forth := other.Child == key.Child && other.Parent == key.Parent
		back := other.Child == key.Parent && other.Parent == key.Child
		if forth || back {
			between++
		}
	}
	var parts []string
	for _, column := range key.Columns {
		if stem := idSuffix.ReplaceAllString(column, ""); stem != "" {
			column = stem
		}
		parts = append(parts, column)
	}
	role := strings.Join(parts, "_")
	ambiguous := between > 1 || key.Child == key.Parent
	switch {
	case ambiguous && down:
		return withoutSchema(key.Child) + "_by_" + role
	case ambiguous:
		return role
	case down:
		return withoutSchema(key.Child)
	}
	return withoutSchema(key.Parent)
}

func withoutSchema(table string) string { return table[strings.LastIndex(table, ".")+1:] }

// nameApart adds the table and the key to names that are still the same.
func nameApart(links []Link) []Link {
	uses := map[string]int{}
	for _, link := range links {
		uses[strings.ToLower(link.Name)]++
	}
	for i, link := range links {
		key := link.On
		if link.Many {
			key = link.Key
		}
		if uses[strings.ToLower(link.Name)] > 1 {
			links[i].Name = link.Dialect.From + "_by_" + strings.Join(key, "_")
		}
	}
	return links
}
