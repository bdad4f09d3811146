//go:build cgo

package infer_test

import (
	"database/sql"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	_ "github.com/duckdb/duckdb-go/v2"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/stages/infer"
)

func openDuckDB(t testing.TB, setup string) *sql.DB {
	t.Helper()
	db, err := sql.Open("duckdb", "?autoinstall_known_extensions=false")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	db.SetMaxOpenConns(1)
	if _, err := db.Exec(setup); err != nil {
		t.Fatal(err)
	}
	return db
}

func sqlName(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// fetchColumn reads a column of the table t.
func fetchColumn(t testing.TB, db *sql.DB, field arrowbn.Field) *arrowbn.Column {
	t.Helper()
	number := map[arrowbn.Kind]string{arrowbn.Text: "length(%s)", arrowbn.Date: "(%s - DATE '1970-01-01')",
		arrowbn.Timestamp: "epoch_us(%s)", arrowbn.Time: "epoch_us(%s)"}[field.Kind]
	if number == "" {
		number = "%s"
	}
	name := sqlName(field.Name)
	rows, err := db.Query(fmt.Sprintf("SELECT "+number+"::DOUBLE, %s::VARCHAR FROM t ORDER BY rowid", name, name))
	if err != nil {
		t.Fatal(err)
	}
	defer rows.Close()
	var values []arrowbn.Value
	for rows.Next() {
		var x sql.NullFloat64
		var text sql.NullString
		if err := rows.Scan(&x, &text); err != nil {
			t.Fatal(err)
		}
		if field.Kind == arrowbn.Text {
			values = append(values, arrowbn.Value{Null: !text.Valid, Text: text.String})
		} else {
			values = append(values, arrowbn.Value{Null: !x.Valid, Number: x.Float64})
		}
	}
	return columnOf(field, values)
}

// A kindCase is a column, the SQL that makes it from a random whole number h, and what to compare it with.
type kindCase struct {
	field    arrowbn.Field
	sql      string
	literals string // separated by |
	casts    []string
}

var kindCases = []kindCase{
	{arrowbn.Field{Name: "+/-", Kind: arrowbn.Integer, SQLType: "SMALLINT"}, "h % 41 - 20",
		"0|-3|+7|1_0|2.5|-2.5|'2.5'|' 4 '|1e1|2.5::INT|2.5e0::INT|CAST('7' AS BIGINT)|TRUE|99|(5)|- -5|3::FLOAT", []string{"DOUBLE", "FLOAT", "BIGINT", "DECIMAL(9,1)"}},
	{arrowbn.Field{Name: "f", Kind: arrowbn.Number, SQLType: "FLOAT"}, "h % 30 / 10",
		"0.1|0.7|1.1|2|'0.3'|1e-1|0.7::DOUBLE|0.7::REAL|.5|'inf'", []string{"DOUBLE", "INTEGER"}},
	{arrowbn.Field{Name: "Double", Kind: arrowbn.Number, SQLType: "DOUBLE"}, "(h % 300 - 100) / 100",
		"0.1|-0.7|0|-0.0|1|1.5|'0.3'|1e-1|0.7::FLOAT|0.104::DECIMAL(4,2)|'-infinity'", []string{"FLOAT", "INT"}},
	{arrowbn.Field{Name: `pri"ce`, Kind: arrowbn.Number, SQLType: "DECIMAL(9,2)"}, "h % 200 / 100",
		"0.10|0.104|'0.104'|'1.005'|1|1.01|1e-1|0.1::FLOAT|1.25::DECIMAL(3,1)|1.5::NUMERIC", []string{"DOUBLE", "INT", "DECIMAL(9,1)"}},
	{arrowbn.Field{Name: "flag", Kind: arrowbn.Boolean, SQLType: "BOOLEAN"}, "h % 3 = 0", "TRUE|false|'t'|'no'|1|0|2|'true'::BOOLEAN", []string{"INT"}},
	{arrowbn.Field{Name: "städte", Kind: arrowbn.Text, SQLType: "VARCHAR"}, "['', 'a', 'A', 'ab', 'it''s', 'é', '東京', 'NULL', 'a b'][h % 9 + 1]",
		"''|'a'|'A'|'ab'|'it''s'|'é'|'東京'|'NULL'|'a b'::VARCHAR", []string{"TEXT"}},
	{arrowbn.Field{Name: "zip", Kind: arrowbn.Text, SQLType: "VARCHAR"}, "['007', '7', '010', '25', '-3'][h % 5 + 1]",
		"'007'|'7'|'010'|'25'|7|10|25.0|-3|7::VARCHAR", []string{"INT"}},
	{arrowbn.Field{Name: "date", Kind: arrowbn.Date, SQLType: "DATE"}, "DATE '1969-12-20' + (h % 40)::INT",
		"'1970-01-05'|DATE '1969-12-31'|'1970/1/2'|'1970-01-05 10:00'|TIMESTAMP '1970-01-05 10:00:00'|'1969-12-25'::TIMESTAMP|'infinity'|'1970-01-09 23:00'::TIMESTAMP::DATE", []string{"TIMESTAMP"}},
	{arrowbn.Field{Name: "wall", Kind: arrowbn.Timestamp, SQLType: "TIMESTAMP"}, "TIMESTAMP '2013-01-01' + to_microseconds(h % 50 * 7200000000 - h % 7 // 6)",
		"'2013-01-02'|DATE '2013-01-03'|'2013-01-02T04:00:00'|'2013-01-02 04:00:00+02'|'2013-01-01 23:59:59.9999999'|TIMESTAMP WITHOUT TIME ZONE '2013-01-04 06:00'", []string{"DATE"}},
	{arrowbn.Field{Name: "instant", Kind: arrowbn.Timestamp, SQLType: "TIMESTAMP WITH TIME ZONE", TimeZone: "America/New_York"},
		"to_timestamp([1362873600, 1383436800][h % 2 + 1] + h // 2 % 30 * 1800)",
		"'2013-03-10 02:30:00'|'2013-11-03 01:30:00'|'2013-11-03 00:30'|DATE '2013-11-03'|'2013-03-10'|TIMESTAMP '2013-03-10 03:00:00'|'2013-11-03 05:30:00Z'|" +
			"TIMESTAMPTZ '2013-03-10 12:00:00+05:30'|'2013-03-10 09:00:00 Europe/Paris'|TIMESTAMP WITH TIME ZONE '2013-11-03 01:00:00-0400'", []string{"DATE"}},
	{arrowbn.Field{Name: "time", Kind: arrowbn.Time, SQLType: "TIME"}, "TIME '00:00' + to_minutes(h % 48 * 30)",
		"'10:00'|TIME '23:30:00'|'24:00:00'|'0:00'|'12:00:00.5'|'9:30:00'::TIME", nil},
}

type predicateMaker struct{ *rand.Rand }

func oneOf(r predicateMaker, choices ...string) string { return choices[r.IntN(len(choices))] }

func (r predicateMaker) literal(c kindCase) string {
	if r.IntN(25) == 0 {
		return "NULL"
	}
	return oneOf(r, strings.Split(c.literals, "|")...)
}

func (r predicateMaker) condition(c kindCase, depth int) string {
	column, not := sqlName(c.field.Name), oneOf(r, "", "", " NOT")
	if !strings.ContainsAny(c.field.Name, `+"`) {
		column = oneOf(r, column, c.field.Name, strings.ToUpper(c.field.Name[:1])+c.field.Name[1:])
	}
	if c.casts != nil && r.IntN(6) == 0 {
		column = fmt.Sprintf(oneOf(r, "%s::%s", "CAST(%s AS %s)"), column, oneOf(r, c.casts...))
	}
	operator := oneOf(r, " = ", " == ", " <> ", " != ", " < ", " <= ", " > ", " >= ", " IS DISTINCT FROM ")
	switch r.IntN(8 + 4*depth) {
	case 0, 1, 2:
		return column + operator + r.literal(c)
	case 3:
		return r.literal(c) + operator + column
	case 4:
		return column + not + " BETWEEN " + r.literal(c) + " AND " + r.literal(c)
	case 5:
		return column + not + " in (" + r.literal(c) + ", " + r.literal(c) + ", " + r.literal(c) + ")"
	case 6:
		return column + " IS" + not + " NULL"
	case 7:
		if c.field.Kind == arrowbn.Boolean {
			return not + " (flag OR FALSE)"
		}
		return "(" + column + operator + r.literal(c) + ") IS" + not + oneOf(r, " TRUE", " FALSE", " NULL")
	case 8, 9:
		return "NOT " + r.condition(c, depth-1)
	}
	return "(" + r.condition(c, depth-1) + oneOf(r, " OR ", " or ", " AND ") + r.condition(c, depth-1) + ")"
}

func (r predicateMaker) conjunction(n int) string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = r.condition(kindCases[r.IntN(len(kindCases))], r.IntN(3))
	}
	return strings.Join(parts, " AND ")
}

func everyKind(t *testing.T) (*sql.DB, *infer.Model) {
	var columns []string
	for i, c := range kindCases {
		value := strings.ReplaceAll(" "+strings.NewReplacer("(h ", "( h ", "[h ", "[ h ").Replace(c.sql), " h ", fmt.Sprintf(" (hash(i * 16 + %d) >> 20)::BIGINT ", i))
		columns = append(columns, fmt.Sprintf("CASE WHEN i %% %d > 0 THEN (%s)::%s END AS %s", 7+i, value, c.field.SQLType, sqlName(c.field.Name)))
	}
	db := openDuckDB(t, "SET threads = 1; SET TimeZone = 'America/New_York'; CREATE TABLE t AS SELECT "+strings.Join(columns, ", ")+" FROM range(1500) r(i)")
	table := &arrowbn.Table{}
	for _, c := range kindCases {
		table.Columns = append(table.Columns, fetchColumn(t, db, c.field))
	}
	return db, modelOf(t, contentsOf(t, table, map[int][]int{1: {0}, 2: {1, 4}, 6: {5}}))
}

func TestCountsEqualDuckDBs(t *testing.T) {
	db, m := everyKind(t)
	r := predicateMaker{rand.New(rand.NewPCG(1, 2))}
	const questions = 2000
	answered := 0
	for range questions {
		q := infer.Question{Target: r.conjunction(1 + r.IntN(4)/3), Given: "1 = 1"}
		if n := r.IntN(3); n > 0 {
			q.Given = r.conjunction(n)
		}
		var matched, hits, nulls int64
		if db.QueryRow(fmt.Sprintf("SELECT count(*), count(*) FILTER (%s), count(*) FILTER ((%[1]s) IS NULL) FROM t WHERE %s", q.Target, q.Given)).
			Scan(&matched, &hits, &nulls) != nil {
			continue
		}
		a, err := m.Query(q)
		switch {
		case err == nil:
			answered++
			if *a.Matched != matched || *a.Hits != hits || *a.TargetNulls != nulls {
				t.Errorf("%+v: counted %d, %d, %d; DuckDB has %d, %d, %d", q, *a.Matched, *a.Hits, *a.TargetNulls, matched, hits, nulls)
			}
			if !(0 <= *a.Low && *a.Low <= a.Probability && a.Probability <= *a.High && *a.High <= 1) {
				t.Errorf("%+v: %v is not within %v and %v", q, a.Probability, *a.Low, *a.High)
			}
		case errors.Is(err, arrowbn.ErrNoAnswer) && matched == 0:
		case errors.Is(err, arrowbn.ErrInput) && strings.Contains(err.Error(), `"flag", '`): // as in flag IN (1, 't')
		case !strings.Contains(strings.ToLower(q.Target+q.Given), "zip"): // text against numbers may be refused
			t.Errorf("%+v: %v; DuckDB has %d rows", q, err, matched)
		}
	}
	if answered < questions*2/3 {
		t.Errorf("only %d of %d questions were compared", answered, questions)
	}
}

func TestSharesOfStatesAddUpToDuckDBsCount(t *testing.T) {
	db, m := everyKind(t)
	r := predicateMaker{rand.New(rand.NewPCG(3, 4))}
	for range 600 {
		text := r.conjunction(1)
		p, err := arrowbn.ParsePredicate(text)
		if err != nil {
			t.Fatal(err)
		}
		var want, got float64
		conditions, err := p.Bind(m.Network())
		if err != nil || db.QueryRow("SELECT count(*) FROM t WHERE "+text).Scan(&want) != nil {
			continue
		}
		finding := conditions[0].Finding()
		for state, share := range finding.Weights {
			got += share * float64(m.Network().Nodes()[finding.Variable].Variable.States[state].Count)
		}
		if math.Abs(got-want) > 1e-6 {
			t.Errorf("%s covers %v rows; DuckDB has %v", text, got, want)
		}
	}
}

// flightQuestions draws questions with three conditions, on any columns, at values that rows have.
func flightQuestions(table *arrowbn.Table, n int) []infer.Question {
	r := predicateMaker{rand.New(rand.NewPCG(5, 6))}
	questions := make([]infer.Question, n)
	for i := range questions {
		var parts []string
		for _, column := range r.Perm(len(table.Columns))[:4] {
			c := table.Columns[column]
			a, b := max(1, c.Codes[r.IntN(len(c.Codes))]), max(1, c.Codes[r.IntN(len(c.Codes))])
			low, high := c.Format(c.Value(min(a, b))), c.Format(c.Value(max(a, b)))
			if c.Kind == arrowbn.Text {
				parts = append(parts, c.Name+oneOf(r, " = '"+low+"'", " IN ('"+low+"', '"+high+"')"))
			} else {
				parts = append(parts, c.Name+oneOf(r, " >= "+low, " <= "+high, " BETWEEN "+low+" AND "+high))
			}
		}
		questions[i] = infer.Question{Target: parts[0], Given: strings.Join(parts[1:], " AND ")}
	}
	return questions
}

func medianOf(b *testing.B, questions []infer.Question, ask func(infer.Question) error) {
	var took []time.Duration
	for b.Loop() {
		start := time.Now()
		if err := ask(questions[len(took)%len(questions)]); err != nil {
			b.Fatal(err)
		}
		took = append(took, time.Since(start))
	}
	slices.Sort(took)
	b.ReportMetric(float64(took[len(took)/2]), "median-ns")
}

// BenchmarkFlights sets full answers, from a network with few edges, beside DuckDB's counts of a table in memory.
func BenchmarkFlights(b *testing.B) {
	db := openDuckDB(b, "CREATE TABLE t AS FROM '../../fixtures/airlines.parquet'")
	table := &arrowbn.Table{}
	for name := range strings.FieldsSeq("dep_delay arr_delay month day dep_time sched_dep_time arr_time sched_arr_time flight air_time distance hour minute") {
		table.Columns = append(table.Columns, fetchColumn(b, db, arrowbn.Field{Name: name, Kind: arrowbn.Integer, SQLType: "INTEGER"}))
	}
	for name := range strings.FieldsSeq("carrier origin dest") {
		table.Columns = append(table.Columns, fetchColumn(b, db, arrowbn.Field{Name: name, Kind: arrowbn.Text, SQLType: "VARCHAR"}))
	}
	m, questions := modelOf(b, contentsOf(b, table, map[int][]int{1: {0}, 0: {11}, 15: {13}})), flightQuestions(table, 1000)
	answer := func(q infer.Question) error { _, err := m.Query(q); return err }
	for _, q := range questions {
		if err := answer(q); err != nil {
			b.Fatal(err)
		}
	}
	b.Run("answer", func(b *testing.B) { medianOf(b, questions, answer) })
	b.Run("duckdb", func(b *testing.B) {
		medianOf(b, questions, func(q infer.Question) error {
			var matched, hits int64
			return db.QueryRow("SELECT count(*), count(*) FILTER ("+q.Target+") FROM t WHERE "+q.Given).Scan(&matched, &hits)
		})
	})
}
