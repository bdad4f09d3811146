package bnsql_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/tablebayes/tablebayes/pipeline"
)

// Each column but the noise raises the chance that an account is lost. Their names and values need quotes in SQL.
const accountsSQL = `SELECT *, hash(10 * i) % 100 < 3 +
		30 * ("order" = 'it''s')::INT + 20 * ("load %" >= 0.7)::INT +
		15 * (isodow(opened) = 7)::INT + 22 * (seats IS NULL)::INT + 12 * paid::INT AS lost
	FROM (SELECT i, ['a', 'b', 'it''s'][1 + (hash(10 * i + 1) % 3)::INT] AS "order",
		(hash(10 * i + 2) % 1000 / 1000)::FLOAT AS "load %",
		DATE '2020-01-01' + (hash(10 * i + 3) % 700)::INT AS opened, nullif(hash(10 * i + 4) % 5, 0)::INT AS seats,
		hash(10 * i + 5) % 4 = 0 AS paid,
		hash(10 * i + 6) % 2 AS n1, hash(10 * i + 7) % 3 AS n2, hash(10 * i + 8) % 4 AS n3, hash(10 * i + 9) % 5 AS n4
		FROM range(9000) AS r(i))`

var needAccounts = sync.OnceFunc(func() {
	table := "SELECT * EXCLUDE (i) FROM (" + accountsSQL + ")"
	build(pipeline.Config{SQL: table, Out: "accounts.bn"})
	build(pipeline.Config{SQL: table, Out: "declared.bn", Targets: []pipeline.Target{
		{Condition: "lost = true"},
		{Name: "gone and paid", Condition: "lost AND paid", Evidence: []string{"seats", "n1"}},
	}})
})

func openAccounts(t *testing.T) session {
	needAccounts()
	s := open(t)
	s.exec("CREATE TABLE accounts AS SELECT * EXCLUDE (i) FROM (" + accountsSQL + ")")
	return s
}

func TestGroupByConfirmsWhy(t *testing.T) {
	s := openAccounts(t)
	s.want(`SELECT list("column" ORDER BY "column") FROM bn_why('accounts.bn', 'lost') WHERE kind = 'driver'`,
		"[load %, opened_weekday, order, paid, seats]")
	for _, c := range []struct{ target, given, number string }{
		{"lost", "true", "lost::INT"},
		{"lost AND NOT paid", "n1 = 0", "(lost AND NOT paid)::INT"},
		{`avg("load %")`, "lost", `"load %"`},
	} {
		s.exec(fmt.Sprintf("CREATE OR REPLACE TABLE why AS FROM bn_why('accounts.bn', '%s', given := '%s')",
			c.target, c.given))
		claims, err := s.text(`SELECT condition, rate, rows FROM why WHERE kind = 'segment'
			UNION ALL SELECT highest, highest_rate, NULL FROM why WHERE kind = 'driver'
			UNION ALL SELECT lowest, lowest_rate, NULL FROM why WHERE kind = 'driver'
			UNION ALL SELECT DISTINCT 'true', overall, NULL FROM why`)
		if err != nil || strings.Count(claims, ";") < 3 {
			t.Fatalf("%s gave %q, %v", c.target, claims, err)
		}
		for claim := range strings.SplitSeq(claims, ";") {
			parts := strings.Split(claim, "|")
			s.want(fmt.Sprintf(`SELECT abs(avg(%s) - %s) < 1e-9, coalesce(count(*) = %s, true)
				FROM accounts WHERE %s AND %s`, c.number, parts[1], parts[2], c.given, parts[0]), "true|true")
		}
	}
}

func TestWhyArguments(t *testing.T) {
	s := openAccounts(t)
	s.want(`SELECT "column" FROM bn_why('accounts.bn', 'lost', only_columns := 'paid, seats, n1', exclude := 'seats')
		WHERE kind = 'driver'`, "paid")
	s.want(`SELECT "column", outcome FROM bn_why('declared.bn', 'gone and paid') WHERE kind = 'driver'`,
		"seats|lost AND paid")
	s.want("SELECT count(*) FROM bn_why('accounts.bn', NULL)", "0")
	s.want("SELECT count(*) FROM bn_why('accounts.bn', 'n1 = 1')", "0")
	s.fails("FROM bn_why('accounts.bn', 'lots')", `did you mean "lost"`)
}

func TestReasonsAreShapleyValuesOfScores(t *testing.T) {
	s := openAccounts(t)
	score := func(row string) string { return "bn_score('accounts.bn', 'lost = true', {" + row + "})" }
	const baseline, both = "bn_answer('accounts.bn', 'lost = true').network", "paid: paid, seats: seats"
	shapley := fmt.Sprintf("(%s - %s + %s - %s) / 2", score("paid: paid"), baseline, score(both), score("seats: seats"))
	reason := "[r FOR r IN bn_explain('accounts.bn', 'lost = true', {" + both + "}) IF r.column = 'paid'][1]"
	s.same(reason+".contribution", shapley, "accounts")
	s.want("SELECT bool_and("+reason+".value = paid::VARCHAR) FROM accounts", "true")
	s.want("SELECT bn_explain('accounts.bn', NULL, {paid: true})", "NULL")
	s.want("SELECT bn_explain('accounts.bn', 'lost = true', {\"order\": 'new', seats: NULL})[2]",
		"{'column': order, 'value': new, 'contribution': 0.0}")
}

func TestReasonsAddUpToTheServedScore(t *testing.T) {
	s := openAccounts(t)
	// A category that was never seen sends a row of a declared target back to the network.
	s.exec(`CREATE TABLE some_rows AS FROM accounts LIMIT 300; UPDATE some_rows SET "order" = 'new' WHERE n4 = 0`)
	for _, model := range []string{"accounts.bn", "declared.bn"} {
		for _, target := range []string{"lost = true", "NOT lost"} {
			arguments := fmt.Sprintf("('%s', '%s', some_rows)", model, target)
			s.exec("CREATE OR REPLACE TABLE scored AS SELECT *, bn_score" + arguments + " AS p, " +
				"bn_explain" + arguments + " AS reasons FROM some_rows")
			s.same("list_sum([r.contribution FOR r IN reasons])",
				fmt.Sprintf("p - bn_answer('%s', '%s').network", model, target), "scored")
			s.want(`SELECT bool_and(sizes = list_reverse_sort(sizes))
				FROM (SELECT [abs(r.contribution) FOR r IN reasons] AS sizes FROM scored)`, "true")
			s.want(`SELECT mode(reasons[1].column), mode(reasons[1].contribution > 0)
				FROM scored WHERE "order" = 'it''s'`, fmt.Sprint("order|", target != "NOT lost"))
		}
	}
}
