//go:build cgo

package infer_test

import (
	"database/sql"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/stages/infer"
)

// A randomAggregate is a target, and the SQL that gives its Counted as a DOUBLE.
type randomAggregate struct {
	target, sql string
	exact       bool
}

func (r predicateMaker) aggregate() randomAggregate {
	number := oneOf(r, `"+/-"`, "f", "Double", `"pri""ce"`, "flag",
		`"+/-" - Double`, `abs("+/-") * 2`, "coalesce(Double, 7)", "Double > f", "length(städte)")
	instant := oneOf(r, "date", "wall", "instant")
	anything := oneOf(r, number, instant, "städte", "zip", "lower(städte)")
	switch r.IntN(8) {
	case 0:
		return randomAggregate{"count(*)", "count(*)", true}
	case 1:
		call := "count(" + oneOf(r, "", "DISTINCT ") + anything + ")"
		return randomAggregate{call, call, true}
	case 2:
		name := oneOf(r, "min", "MAX")
		return randomAggregate{name + "(" + instant + ")", "epoch(" + name + "(" + instant + "))", true}
	case 3:
		level := oneOf(r, "0", "0.1", "0.75", "1")
		return randomAggregate{target: "quantile_cont(" + number + ", " + level + ")",
			sql: "quantile_cont((" + number + ")::DOUBLE, " + level + ")"}
	case 4:
		condition := r.conjunction(1) + oneOf(r, "", " OR Double > f")
		return randomAggregate{target: "(" + condition + ") AND 1 = 1", sql: "count(*) FILTER (" + condition + ") / count(*)"}
	}
	name := oneOf(r, "sum", "avg", "median", "min", "max")
	return randomAggregate{name + "(" + number + ")", name + "((" + number + ")::DOUBLE)", name != "avg" && name != "median"}
}

// A sqlGroup is a row of DuckDB's GROUP BY.
type sqlGroup struct {
	rows  int64
	value sql.NullFloat64
}

// groupBy returns DuckDB's groups by their values, which are written as labelOf writes them.
func groupBy(db *sql.DB, aggregate, given string, keys []string) (map[string]sqlGroup, error) {
	label := "''"
	for _, key := range keys {
		label += " || coalesce('=' || (" + key + ")::VARCHAR, 'NULL') || '|'"
	}
	rows, err := db.Query(fmt.Sprintf("SELECT %s, count(*), (%s)::DOUBLE FROM t WHERE %s GROUP BY 1", label, aggregate, given))
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	groups := map[string]sqlGroup{}
	for rows.Next() {
		var label string
		var g sqlGroup
		if err := rows.Scan(&label, &g.rows, &g.value); err != nil {
			return nil, err
		}
		groups[label] = g
	}
	return groups, rows.Err()
}

func labelOf(g infer.Group, by []string) string {
	var label strings.Builder
	for _, name := range by {
		if value := g.By[name]; value == nil {
			label.WriteString("NULL|")
		} else {
			fmt.Fprintf(&label, "=%v|", value)
		}
	}
	return label.String()
}

// groupsOf asks for groups, or for the one group that a request without keys has.
func groupsOf(t *testing.T, m *infer.Model, r infer.Request) ([]infer.Group, []string, error) {
	if len(r.By) == 0 {
		g, _, err := m.Number(infer.Question{Target: r.Target, Given: r.Given})
		if err != nil || *g.Matched == 0 {
			return nil, nil, err
		}
		return []infer.Group{g}, nil, nil
	}
	result, err := infer.As[*infer.Groups](m.Answer(t.Context(), r))
	if err != nil {
		return nil, nil, err
	}
	return result.Groups, result.By, nil
}

func TestAggregatesAndGroupsEqualDuckDBs(t *testing.T) {
	db, m := everyKind(t)
	r := predicateMaker{rand.New(rand.NewPCG(7, 8))}
	keys := []string{`"+/-"`, "flag", "städte", "zip", "year(date)", "Double > 0.5"}
	const questions = 400
	compared := 0
	for range questions {
		aggregate := r.aggregate()
		request := infer.Request{Target: aggregate.target, Order: infer.OrderAscending}
		request.Given = oneOf(r, "1 = 1", r.conjunction(1), r.conjunction(2), r.conjunction(1)+" OR "+r.conjunction(1), "f < Double")
		for _, i := range r.Perm(len(keys))[:r.IntN(4)] {
			request.By = append(request.By, keys[i])
		}
		want, err := groupBy(db, aggregate.sql, request.Given, request.By)
		if err != nil {
			continue
		}
		groups, by, err := groupsOf(t, m, request)
		// Text against numbers may be refused, as may a list of booleans of two types.
		isDoubtful := strings.Contains(strings.ToLower(request.Target+request.Given), "zip") ||
			(err != nil && strings.Contains(err.Error(), `"flag", '`))
		switch {
		case err == nil:
			compared++
		case (errors.Is(err, arrowbn.ErrNoAnswer) && len(want) == 0) || isDoubtful:
			continue
		default:
			t.Errorf("%v: %v", request, err)
			continue
		}
		if len(groups) != len(want) {
			t.Errorf("%v: %d groups; DuckDB has %d", request, len(groups), len(want))
		}
		for i, g := range groups {
			if problem := checkGroup(g, want[labelOf(g, by)], aggregate.exact); problem != "" {
				t.Errorf("%v: the group %s %s", request, labelOf(g, by), problem)
				break
			}
			if i > 0 && g.Value != nil && *g.Value < *groups[i-1].Value {
				t.Errorf("%v: group %d is out of order", request, i)
			}
		}
	}
	if compared < questions*2/3 {
		t.Errorf("only %d of %d questions were compared", compared, questions)
	}
}

// checkGroup says what is wrong with a group, if anything is.
func checkGroup(g infer.Group, want sqlGroup, exact bool) string {
	switch {
	case *g.Matched != want.rows:
		return fmt.Sprintf("has %d rows; DuckDB has %d", *g.Matched, want.rows)
	case (g.Counted != nil) != want.value.Valid:
		return fmt.Sprintf("counts %s; DuckDB has %v", g.Format(g.Counted), want.value)
	case g.Counted == nil:
		return ""
	case math.Abs(*g.Counted-want.value.Float64) > 1e-9*max(1, math.Abs(want.value.Float64)):
		return fmt.Sprintf("counts %v; DuckDB has %v", *g.Counted, want.value.Float64)
	case g.Exact() != exact:
		return "is wrong about being exact"
	case g.Low != nil && (*g.Low > *g.Value || *g.Value > *g.High):
		return fmt.Sprintf("has %v outside %v to %v", *g.Value, *g.Low, *g.High)
	}
	hasEnoughRows := g.Probability == nil && *g.Matched-*g.TargetNulls >= 50
	if (exact || hasEnoughRows) && *g.Value != *g.Counted {
		return fmt.Sprintf("is estimated at %v, though it counts %v", *g.Value, *g.Counted)
	}
	return ""
}
