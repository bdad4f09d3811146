//go:build cgo

package infer_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/stages/infer"
)

// The methods here write random expressions of each type over the columns of everyKind.

func (r predicateMaker) number(depth int) string {
	if depth == 0 {
		return oneOf(r, `"+/-"`, `"+/-"`, "f", `"Double"`, `"pri""ce"`, `"pri""ce"`, "flag::INT", "length(städte)", "zip::INT")
	}
	a, b := r.number(depth-1), r.number(r.IntN(depth))
	if r.IntN(2) == 0 {
		b = oneOf(r, "0", "2", "3", "7", "(-4)", "0.1", "0.25", "1.5", "1e-1", "NULL::INT")
	}
	switch r.IntN(10) {
	case 0:
		return fmt.Sprintf(oneOf(r, "abs(%s)", "(- %s)", "floor(%s)", "ceil(%s)", "round(%s)", "round(%s, 1)", "round(%s, -1)",
			"CAST(%s AS INT)", "(%s)::DOUBLE", "(%s)::DECIMAL(12,1)"), a)
	case 1:
		return oneOf(r, "coalesce", "nullif", "greatest", "least") + "(" + a + ", " + b + ")"
	case 2:
		part := oneOf(r, "year", "month", "day", "hour", "minute", "second", "quarter", "week", "dayofweek", "isodow",
			"dayofyear", "weekday", "isoyear", "decade")
		return fmt.Sprintf(oneOf(r, "%s(%s)", "extract(%s FROM %s)", "date_part('%s', %s)"), part, r.moment())
	case 3:
		return oneOf(r, "(wall::DATE - date) % 50", "hour(time)", "minute(time)", "(date - DATE '1970-01-01')")
	case 4, 5:
		return a + oneOf(r, " + ", " - ", " * ", " / ", " // ", " % ") + b // precedence decides
	}
	return "(" + a + oneOf(r, " + ", " - ", " * ", " / ", " // ", " % ") + b + ")"
}

func (r predicateMaker) moment() string {
	return oneOf(r, "date", "wall", "instant", "instant", "date + 15714", `date - "+/-"`, "instant::DATE",
		"coalesce(wall, date)", "date_trunc('week', wall)", "date_trunc('day', instant)", "date_trunc('quarter', date)")
}

func (r predicateMaker) text() string {
	return oneOf(r, "städte", "städte", "zip", "lower(städte)", "UPPER(städte)", "coalesce(städte, zip)",
		"coalesce(städte, 'a')", "dayname(instant)", "monthname(date)", `"+/-"::VARCHAR`)
}

func (r predicateMaker) anyCondition(depth int) string {
	not := oneOf(r, "", "", " NOT")
	operator := oneOf(r, " = ", " <> ", " < ", " <= ", " > ", " >= ", " IS DISTINCT FROM ")
	a, b := r.number(r.IntN(3)), r.number(r.IntN(2))
	switch r.IntN(10 + 6*depth) {
	case 0, 1:
		return a + operator + b
	case 2, 3:
		return a + operator + oneOf(r, "0", "1", "2", "0.3", "0.5", "1.1", "-3", "2 * 3", "0.1 + 0.2", "'1'")
	case 4:
		return oneOf(r, a, "1") + not + oneOf(r, " BETWEEN "+b+" AND 2", " IN ("+b+", 1, 0.5)", " IN (0, "+b+", NULL)")
	case 5:
		return r.text() + not + oneOf(r, " LIKE ", " ILIKE ") +
			oneOf(r, "'a%'", "'_'", "'%7'", "'É'", "'%'", "''", "'%_b'", "'S%day'", "'a.'", "'!a%' ESCAPE '!'")
	case 6:
		return oneOf(r, r.text()+operator+r.text(), r.moment()+operator+r.moment(), r.moment()+operator+"'2013-01-02'")
	case 7:
		return oneOf(r, a+" IS"+not+" NULL", "flag", "coalesce(flag, TRUE)", "flag = ("+a+" > 1)")
	case 8, 9:
		return r.condition(kindCases[r.IntN(5)], 0)
	case 10, 11:
		return "NOT (" + r.anyCondition(depth-1) + ")"
	case 12:
		return "(" + r.anyCondition(depth-1) + ") IS" + not + oneOf(r, " TRUE", " FALSE", " NULL")
	}
	return "(" + r.anyCondition(depth-1) + oneOf(r, " OR ", " OR ", " AND ", " OR flag AND ") + r.anyCondition(depth-1) + ")"
}

func TestCountsOfAnyConditionEqualDuckDBs(t *testing.T) {
	db, m := everyKind(t)
	// Its optimizer moves constants across comparisons, and so does not always give what its own functions do.
	if _, err := db.Exec("PRAGMA disable_optimizer"); err != nil {
		t.Fatal(err)
	}
	r := predicateMaker{rand.New(rand.NewPCG(7, 8))}
	const questions = 300
	answered := 0
	for range questions {
		q := infer.Question{Target: r.anyCondition(r.IntN(3)) + " AND TRUE", Given: "1 = 1"}
		if r.IntN(3) == 0 {
			q.Given = r.anyCondition(r.IntN(2))
		}
		var matched, hits, nulls int64
		statement := "SELECT count(*), count(*) FILTER (%s), count(*) FILTER ((%[1]s) IS NULL) FROM t WHERE %s"
		if db.QueryRow(fmt.Sprintf(statement, q.Target, q.Given)).Scan(&matched, &hits, &nulls) != nil {
			continue
		}
		a, err := m.Query(q)
		if errors.Is(err, arrowbn.ErrNoAnswer) && matched == 0 {
			continue
		}
		if err != nil {
			t.Errorf("%+v: %v; DuckDB has %d rows", q, err, matched)
			continue
		}
		answered++
		if *a.Matched != matched || *a.Hits != hits || *a.TargetNulls != nulls {
			t.Errorf("%+v: counted %d, %d, %d; DuckDB has %d, %d, %d",
				q, *a.Matched, *a.Hits, *a.TargetNulls, matched, hits, nulls)
		}
		if !(0 <= *a.Low && *a.Low <= a.Probability && a.Probability <= *a.High && *a.High <= 1) {
			t.Errorf("%+v: %v is not within %v and %v", q, a.Probability, *a.Low, *a.High)
		}
		// The columns are independent but for where their NULLs fall, so even this sparse network is close.
		if frequency := float64(hits) / float64(matched); q.Given == "1 = 1" && math.Abs(a.Network-frequency) > 0.1 {
			t.Errorf("%+v: the network has %v, and the rows %v", q, a.Network, frequency)
		}
	}
	if answered < questions*3/4 {
		t.Errorf("only %d of %d questions were compared", answered, questions)
	}
}

func TestSharesOfAFunctionAddUpToDuckDBsCount(t *testing.T) {
	db, m := everyKind(t)
	for text := range strings.SplitSeq(`abs("+/-") > 7|"+/-" // 3 = -2|"pri""ce" * 3 = 0.3|round("Double", 1) = 0.5|`+
		`coalesce(f, 0) < 0.7|städte ILIKE 'a%'|length(städte) = 2 OR städte IS NULL|dayofweek(date) = 0|`+
		`hour(instant) < 3|(day(wall) = 2) IS NOT TRUE`, "|") {
		var want float64
		if err := db.QueryRow("SELECT count(*) FROM t WHERE " + text).Scan(&want); err != nil {
			t.Fatal(err)
		}
		p, err := arrowbn.ParsePredicate(text)
		if err != nil {
			t.Fatal(err)
		}
		conditions, err := p.Bind(m.Network())
		if err != nil {
			t.Fatal(err)
		}
		got, finding := 0.0, conditions[0].Finding()
		for state, share := range finding.Weights {
			got += share * float64(m.Network().Nodes()[finding.Variable].Variable.States[state].Count)
		}
		if math.Abs(got-want) > 1e-6 {
			t.Errorf("%s covers %v rows; DuckDB has %v", text, got, want)
		}
	}
}
