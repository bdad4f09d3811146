package source

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/duck"
	"github.com/tablebayes/tablebayes/stages/scan/internal/treat"
)

const (
	// listRows is how many cells show whether a column holds lists.
	listRows = 2048
	// A separator is worth trying if one text in oftenSeparated has it.
	oftenSeparated = 20
	// A member is common if one row in commonMember has it. A column gives at most maxMembers variables.
	commonMember = 100
	maxMembers   = 30
)

// listSeparators are tried in order. The empty one stands for lists in brackets.
var listSeparators = [...]string{"", "|", ";", ","}

// AddMembers gives a relation a boolean column for each of a model's fields that is made from a list. A column
// that already has such a field's name stands for it.
func (r *Relation) AddMembers(fields []arrowbn.Field) {
	var members []Column
	for _, f := range fields {
		if f.List == nil || r.column(f.Name) != nil {
			continue
		}
		if list := r.column(f.List.Column); list != nil {
			members = append(members, memberColumn(f.Name, list, *f.List))
		}
	}
	r.extend(members)
}

// FindMembers gives a relation a boolean column for each common member of its columns of lists, but for those
// that fewer than least rows have.
func (in *Input) FindMembers(ctx context.Context, r *Relation, least int64) error {
	members, err := in.findMembers(ctx, r, least)
	if err != nil {
		return fmt.Errorf("cannot read %s: %w", in.Name, err)
	}
	r.extend(members)
	return nil
}

func (r *Relation) extend(members []Column) {
	if len(members) == 0 {
		return
	}
	for i := range r.Columns {
		r.Columns[i].expression = duck.Quote(r.Columns[i].Name)
	}
	r.Columns = append(r.Columns, members...)
	names := make([]string, len(r.Columns))
	for i, c := range r.Columns {
		names[i] = c.Name
	}
	for i, name := range distinctNames(names) {
		r.Columns[i].Name = name
	}
	r.SQL = selectFrom(r.Columns, "("+r.SQL+")")
}

func (r *Relation) column(name string) *Column {
	i := slices.IndexFunc(r.Columns, func(c Column) bool { return strings.EqualFold(c.Name, name) })
	if i < 0 {
		return nil
	}
	return &r.Columns[i]
}

func memberColumn(name string, list *Column, member arrowbn.ListMember) Column {
	return Column{
		Name: name, SQLType: "BOOLEAN", List: &member,
		Note:       fmt.Sprintf("whether %q lists %q", member.Column, member.Member),
		expression: fmt.Sprintf("list_contains(%s, %s)", listSQL(list, member.Separator), duck.Literal(member.Member)),
	}
}

// listSQL reads a column as lists of text. Text in brackets is JSON, or a list as Python or DuckDB prints it.
func listSQL(c *Column, separator string) string {
	name := duck.Quote(c.Name)
	if strings.HasSuffix(c.SQLType, "]") {
		return name + "::VARCHAR[]"
	}
	text := name + "::VARCHAR"
	if c.SQLType == "JSON" {
		text = "(" + name + " ->> '$')"
	}
	plain := "[" + text + "]"
	if separator != "" {
		plain = fmt.Sprintf("string_split_regex(trim(%s), %s)", text, duck.Literal(`\s*[`+separator+`]\s*`))
	}
	return fmt.Sprintf(`CASE WHEN %[1]s IS NULL THEN NULL WHEN %[1]s LIKE '[%%]' THEN coalesce(
		TRY_CAST(TRY_CAST(%[1]s AS JSON) AS VARCHAR[]), TRY_CAST(%[1]s AS VARCHAR[]), %[2]s) ELSE %[2]s END`, text, plain)
}

func (in *Input) findMembers(ctx context.Context, r *Relation, least int64) (members []Column, err error) {
	candidates, err := in.listCandidates(ctx, r)
	if err != nil {
		return nil, err
	}
	var rows int64
	for _, n := range r.Rows {
		rows += n
	}
	for _, candidate := range candidates {
		list := r.column(candidate.Column)
		if len(members) > 0 && members[len(members)-1].List.Column == list.Name {
			continue // an earlier separator has served
		}
		holdsLists, err := in.holdsLists(ctx, r, list, candidate.Separator)
		if err != nil {
			return nil, err
		}
		if !holdsLists {
			continue
		}
		common, err := in.db.Strings(ctx, fmt.Sprintf(`SELECT member FROM (SELECT unnest(list_distinct(%s)) AS member FROM (%s))
			WHERE member != '' GROUP BY 1 HAVING count(*) >= %d ORDER BY count(*) DESC, 1 LIMIT %d`,
			listSQL(list, candidate.Separator), r.SQL, max(2, least, rows/commonMember), maxMembers))
		if err != nil {
			return nil, err
		}
		for _, row := range common {
			candidate.Member = row[0]
			members = append(members, memberColumn(list.Name+"."+row[0], list, candidate))
		}
		if len(common) > 0 && !in.spec.unused(list.Name+"."+common[0][0]) {
			r.Notes = append(r.Notes, fmt.Sprintf("column %q holds lists, and gave %s, such as %q",
				list.Name, counted(int64(len(common)), "yes/no variable"), list.Name+"."+common[0][0]))
		}
	}
	return members, nil
}

// listCandidates names the columns that have a type of list, and those whose first rows often have a separator.
func (in *Input) listCandidates(ctx context.Context, r *Relation) (candidates []arrowbn.ListMember, err error) {
	var texts []string
	for _, c := range r.Columns {
		element, isList := strings.CutSuffix(c.SQLType, "[]")
		kind, _ := treat.KindOf(element)
		switch {
		case in.spec.hint(c.Name).Kind != "":
		case c.SQLType == "JSON", isList && (kind == arrowbn.Text || kind == arrowbn.Integer):
			candidates = append(candidates, arrowbn.ListMember{Column: c.Name})
		case c.SQLType == "VARCHAR":
			texts = append(texts, c.Name)
		}
	}
	if len(texts) == 0 {
		return candidates, nil
	}
	counts, err := in.countSeparators(ctx, r, texts)
	if err != nil {
		return nil, err
	}
	for i, count := range counts {
		for j, separator := range listSeparators {
			if count.having[j] > 0 && count.having[j]*oftenSeparated >= count.filled {
				candidates = append(candidates, arrowbn.ListMember{Column: texts[i], Separator: separator})
			}
		}
	}
	return candidates, nil
}

// A separatorCount counts a column's texts, and those that have each of listSeparators.
type separatorCount struct {
	filled int
	having [len(listSeparators)]int
}

func (c *separatorCount) add(text string) {
	c.filled++
	for i, separator := range listSeparators {
		has := strings.Contains(text, separator)
		if separator == "" {
			has = strings.HasPrefix(text, "[") && strings.HasSuffix(text, "]")
		}
		if has {
			c.having[i]++
		}
	}
}

// countSeparators reads the first rows of some columns of text.
func (in *Input) countSeparators(ctx context.Context, r *Relation, columns []string) ([]separatorCount, error) {
	selected := make([]string, len(columns))
	for i, name := range columns {
		selected[i] = duck.Quote(name) + "::VARCHAR"
	}
	rows, err := in.db.Query(ctx, fmt.Sprintf("SELECT %s FROM (%s) LIMIT %d", strings.Join(selected, ", "), r.SQL, listRows))
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	counts := make([]separatorCount, len(columns))
	err = rows.Each(func(chunk *duck.Chunk) error {
		for i := range counts {
			v := chunk.Vector(i)
			for row := range v.Len() {
				if v.Valid(row) {
					counts[i].add(v.String(row))
				}
			}
		}
		return nil
	})
	return counts, err
}

// holdsLists judges a column by its first cells. Members must be plain values that recur. Where only a separator
// suggests a list, they must also turn up both first and later, as the parts of "Portland, OR" do not.
func (in *Input) holdsLists(ctx context.Context, r *Relation, c *Column, separator string) (bool, error) {
	found, err := in.db.Strings(ctx, fmt.Sprintf(`
		SELECT sum(n), sum(n) FILTER (n > 1), sum(n) FILTER (earliest = 1 AND latest > 1), sum(n) FILTER (nested)
		FROM (SELECT count(*) AS n, min(place) AS earliest, max(place) AS latest, member[1] IN ('[', '{') AS nested
			FROM (SELECT unnest(list) AS member, generate_subscripts(list, 1) AS place
				FROM (SELECT %s AS list FROM (%s) WHERE %s IS NOT NULL LIMIT %d))
			WHERE member != '' GROUP BY member)`, listSQL(c, separator), r.SQL, duck.Quote(c.Name), listRows))
	if err != nil {
		return false, err
	}
	count := func(i int) int {
		n, _ := strconv.Atoi(found[0][i]) // NULL is 0
		return n
	}
	all, recurring := count(0), count(1)
	moving, nested := count(2), count(3)
	return all > 0 && nested == 0 && 2*recurring >= all && (separator == "" || 3*moving >= all), nil
}
