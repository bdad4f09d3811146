package join

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/duck"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/predicate"
	"github.com/tablebayes/tablebayes/internal/suggest"
	"github.com/tablebayes/tablebayes/stages/scan/internal/treat"
)

// A keyPair has the expressions that must be equal: on the host's columns, and on the other table's.
type keyPair struct{ host, other []string }

func keyColumn(i int) string { return "tablebayes_key_" + strconv.Itoa(i) }

// selectOther selects the other table's key, under the names of keyColumn.
func (k keyPair) selectOther() string {
	items := make([]string, len(k.other))
	for i, expression := range k.other {
		items[i] = expression + " AS " + keyColumn(i)
	}
	return strings.Join(items, ", ")
}

// condition compares a table called "host" with one called "other", which selectOther has made.
func (k keyPair) condition() string {
	items := make([]string, len(k.host))
	for i, expression := range k.host {
		items[i] = "host." + expression + " = other." + keyColumn(i)
	}
	return strings.Join(items, " AND ")
}

func filled(expressions []string) string {
	return strings.Join(expressions, " IS NOT NULL AND ") + " IS NOT NULL"
}

// matchKeys finds a link's columns on both sides, and how to compare them.
func matchKeys(host, other *wide, n *node) (key keyPair, err error) {
	for i := range n.Key {
		left, right := host.find(n.On[i]), other.find(n.Key[i])
		if right == nil {
			return key, fault.Input("it has no column %q for its key%s", n.Key[i], suggest.Hint(n.Key[i], other.names()))
		}
		if left == nil {
			return key, fault.Input("the table that it joins has no column %q%s; if that has another name, "+
				`give it as "on"`, n.On[i], strings.TrimSuffix(suggest.Hint(n.On[i], host.names()), "?"))
		}
		cast, ok := commonForm(left.SQLType, right.SQLType)
		if !ok {
			return key, fault.Input("its key %q is %s, and %q is %s, so they cannot be compared; "+
				"give both one type under columns", n.prefix+right.Name, right.SQLType, left.Name, left.SQLType)
		}
		key.host = append(key.host, duck.Quote(left.Name)+cast)
		key.other = append(key.other, duck.Quote(right.Name)+cast)
	}
	return key, nil
}

// commonForm returns the cast under which two keys are compared. Codes are text in one file and whole numbers in
// another as soon as one of them has a letter, and so are dates in a file that keeps them as text.
func commonForm(a, b string) (cast string, ok bool) {
	kindA, _ := treat.KindOf(a)
	kindB, _ := treat.KindOf(b)
	either := func(kind arrowbn.Kind) bool { return kindA == kind || kindB == kind }
	switch {
	case kindA == "" || kindB == "" || (a == predicate.Zoned) != (b == predicate.Zoned):
		return "", false
	case a == b:
		return "", true
	case either(arrowbn.Text):
		return "::VARCHAR", kindA == kindB || either(arrowbn.Integer) || either(arrowbn.Date)
	}
	return "", kindA == kindB || (either(arrowbn.Integer) && either(arrowbn.Number))
}

// checkUnique refuses a parent in which a key names several rows.
func (j *joiner) checkUnique(ctx context.Context, parent *wide, key keyPair, n *node) error {
	const query = "SELECT concat_ws(', ', %[1]s), count(*) FROM (%[2]s) WHERE %[3]s " +
		"GROUP BY %[1]s HAVING count(*) > 1 ORDER BY 1 LIMIT 1"
	repeated, err := j.db.Strings(ctx, fmt.Sprintf(query, strings.Join(key.other, ", "), parent.sql, filled(key.other)))
	if err != nil || len(repeated) == 0 {
		return err
	}
	return fault.Input(`its key (%s) is not unique: %.80q is in %s rows, so a join would repeat rows; add a column to `+
		`the key, remove the repeats, or list the table with "many: true" to count and sum them`,
		strings.Join(n.Key, ", "), repeated[0][0], repeated[0][1])
}

// notePartners reports the rows that find no partner: the host's, and a child table's too.
func (j *joiner) notePartners(ctx context.Context, host, other *wide, key keyPair, n *node) error {
	const query = `SELECT count(*), count(*) FILTER (other.%[1]s IS NULL), count(*) FILTER (NOT (%[2]s)),
		(SELECT count(*) FROM (%[5]s)) - coalesce(sum(other.partners) FILTER (host.tablebayes_first), 0)
		FROM (SELECT *, %[7]s AS tablebayes_first FROM (%[3]s)) AS host
		LEFT JOIN (SELECT %[4]s, count(*) AS partners FROM (%[5]s) GROUP BY ALL) AS other ON %[6]s`
	first := "false"
	if n.Many {
		first = "row_number() OVER (PARTITION BY " + strings.Join(key.host, ", ") + ") = 1"
	}
	found, err := j.db.Strings(ctx, fmt.Sprintf(query,
		keyColumn(0), filled(key.host), host.sql, key.selectOther(), other.sql, key.condition(), first))
	if err != nil {
		return err
	}
	counts, err := numbers(found[0])
	if err != nil {
		return err
	}
	rows, alone, keyless, orphans := counts[0], counts[1], counts[2], counts[3]
	whose := "rows"
	if hostName := strings.TrimSuffix(n.prefix, n.Name+"."); hostName != "" {
		whose = fmt.Sprintf("rows of %q", strings.TrimSuffix(hostName, "."))
	}
	share := fmt.Sprintf("%s of the %s %s", humanize.Comma(alone), humanize.Comma(rows), whose)
	switch {
	case alone == 0:
	case n.Many:
		j.note("%s found no partner in %q, whose count is 0 there", share, n.title())
	case keyless > 0:
		j.note("%s found no partner in %q, whose columns are NULL there; the key is missing in %s of them",
			share, n.title(), humanize.Comma(keyless))
	default:
		j.note("%s found no partner in %q, whose columns are NULL there", share, n.title())
	}
	// New rows are a part of the table, so most children belong to others.
	if n.Many && orphans > 0 && j.spec.Fields == nil {
		j.note("%q has rows that belong to none of the %s, and were left out (%s)", n.title(), whose, humanize.Comma(orphans))
	}
	return nil
}

func numbers(texts []string) (counts []int64, err error) {
	for _, text := range texts {
		count, err := strconv.ParseInt(text, 10, 64)
		if err != nil {
			return nil, err
		}
		counts = append(counts, count)
	}
	return counts, nil
}

// identifiers returns those of the keys' columns whose numbers have no order. The year in a key is still a year.
func identifiers(keys ...[]string) (names []string) {
	for _, key := range keys {
		for _, name := range key {
			if !treat.NamedAsQuantity(name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// markKeys marks the named columns if they hold numbers. A key that is text, such as an airport's code, is a
// category like any other.
func (w *wide) markKeys(names []string) {
	for _, name := range names {
		c := w.find(name)
		if c == nil {
			continue
		}
		if kind, _ := treat.KindOf(c.SQLType); kind == arrowbn.Integer || kind == arrowbn.Number {
			c.leftOut = "a key"
		}
	}
}

// markLabels marks a parent's text columns that differ in nearly every row, such as addresses and phone numbers.
// Once joined they repeat, and would pass for categories. A column that gives the rows their names is spared: one
// called name or title, or the only such column.
func (j *joiner) markLabels(ctx context.Context, parent *wide, n *node) error {
	const test = "count(%[1]s) >= 20 AND count(DISTINCT %[1]s) >= 0.95 * count(%[1]s)"
	var texts, unique []*column
	var tests []string
	for i, c := range parent.columns {
		if c.SQLType == "VARCHAR" && !containsFold(n.Key, c.Name) {
			texts = append(texts, &parent.columns[i])
			tests = append(tests, fmt.Sprintf(test, duck.Quote(c.Name)))
		}
	}
	if len(texts) < 2 || j.spec.Fields != nil {
		return nil
	}
	found, err := j.db.Strings(ctx, fmt.Sprintf("SELECT %s FROM (%s)", strings.Join(tests, ", "), parent.sql))
	if err != nil {
		return err
	}
	for i, c := range texts {
		if found[0][i] == "true" {
			unique = append(unique, c)
		}
	}
	for _, c := range unique {
		if len(unique) > 1 && !containsFold([]string{"name", "title"}, c.Name) {
			c.leftOut = "an id in its own table"
		}
	}
	return nil
}
