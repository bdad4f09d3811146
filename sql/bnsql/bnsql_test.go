package bnsql_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tablebayes/tablebayes/internal/duck"
	"github.com/tablebayes/tablebayes/pipeline"
	"github.com/tablebayes/tablebayes/sql/bnsql"
	"github.com/tablebayes/tablebayes/sql/internal/capi"
	"github.com/tablebayes/tablebayes/stages/infer"
)

// The numbers are worked out from the tables in asia.bif.
func TestAnswersOnAsia(t *testing.T) {
	needAsia()
	s := open(t)
	s.want(`SELECT round(bn_prob('asia.bn', 'lung = ''yes'''), 9), round(bn_prob('asia.bn', 'smoke = ''yes''', 'lung = ''yes'''), 6)`, "0.055|0.909091")
	s.want(`SELECT round(bn_score('asia.bn', 'smoke = ''yes''', {LUNG: x}), 6) FROM (VALUES ('yes'), (NULL), ('never seen')) t(x)`, "0.909091;0.5;0.5")
	s.want(`SELECT round(bn_score('asia.bn', 'lung = ''yes'' AND bronc = ''yes''', {smoke: true}), 6)`, "0.06")
	s.want(`SELECT p.state, round(p.probability, 6), p.value, p.number FROM (SELECT bn_predict('asia.bn', 'bronc', {smoke: 'yes'}) p)`, "yes|0.6|yes|NULL")
	s.same(`bn_surprise('asia.bn', {smoke: 'yes', lung: 'yes'})`, "-ln(0.05)", "range(3)")
	s.want(`SELECT bn_surprise('asia.bn', {smoke: 'yes', lung: 'maybe'}) > bn_surprise('asia.bn', {smoke: 'yes', lung: 'yes'})`, "true")
	s.want(`SELECT state, round(probability, 6), round(network, 6) FROM bn_distribution('asia.bn', 'lung', given := 'smoke = ''yes''')`, "yes|0.1|0.1;no|0.9|0.9")
	s.want(`SELECT count(*), round(avg((lung = 'yes')::INT), 2), min(smoke) FROM bn_sample('asia.bn', 50000, given := 'smoke = ''yes''', seed := 3)`, "50000|0.1|yes")
	s.want(`SELECT count(*) FROM (FROM bn_sample('asia.bn', 99) EXCEPT ALL FROM bn_sample('asia.bn', 99))`, "0")
	s.same(`bn_prob(bn_run('asia.bn'), 'lung = ''yes''', '')`, "0.055", "range(5000)")
}

func TestNullsAndWhatCannotHappen(t *testing.T) {
	needAsia()
	s := open(t)
	const never, row = `'either = ''yes'' AND lung = ''no'' AND tub = ''no'''`, `{either: 'yes', lung: 'no', tub: 'no'}`
	s.want(`SELECT bn_prob('asia.bn', 'asia = ''yes''', `+never+`), bn_score('asia.bn', 'xray = ''yes''', `+row+`),
		bn_predict('asia.bn', 'xray', `+row+`).state, bn_surprise('asia.bn', `+row+`)`, "NULL|NULL|NULL|inf")
	s.want(`SELECT a.probability, a.warnings[1].code FROM (SELECT bn_answer('asia.bn', 'asia = ''yes''', `+never+`) a)`, "NULL|impossible_given")
	s.want(`SELECT bn_prob(NULL, 'x'), bn_answer('asia.bn', NULL), bn_score('asia.bn', 'x', NULL), bn_run(NULL)`, "NULL|NULL|NULL|NULL")
	s.want(`SELECT count(*) FROM bn_distribution('asia.bn', 'lung', given := NULL)`, "0")
	s.want(`SELECT count(*) FROM bn_sample('asia.bn', NULL)`, "0")
	// Arguments that differ from row to row, over several chunks.
	s.exec(`CREATE TABLE t AS SELECT if(i % 7 = 0, NULL, 'asia.bn') m, ['lung = ''yes''', 'bronc = ''yes''', NULL][i % 3 + 1] AS target,
		if(i % 5 = 0, NULL, {smoke: 'yes'}) r, if(i % 5 = 0, NULL, 'smoke = ''yes''') given,
		if(i % 7 = 0 OR i % 5 = 0, NULL, [0.1, 0.6, NULL][i % 3 + 1])::DOUBLE want FROM range(9000) r(i)`)
	for _, call := range []string{"bn_prob(m, target, given)", "bn_answer(m, target, given).network", "bn_score(m, target, r)"} {
		s.want("SELECT count(*) FROM t WHERE round("+call+", 9) IS DISTINCT FROM want", "0")
	}
	s.want(`SELECT count(*) FROM t WHERE (bn_predict(m, 'lung', r).state IS NULL) <> (m IS NULL OR r IS NULL)`, "0")
	s.want(`SELECT sum(len(bn_answer('asia.bn', 'asia = ''yes''', if(i % 2 = 0, `+never+`, '')).warnings)) FROM range(9000) r(i)`, "4500")
}

func TestErrorsNameTheCause(t *testing.T) {
	needAsia()
	needFlights()
	s := open(t)
	for query, message := range map[string]string{
		`SELECT bn_prob('nowhere.bn', 'a = 1')`:                                    "bn_prob: no model at",
		`SELECT bn_prob('asia.bn', 'lung =')`:                                      "bn_prob: ",
		`SELECT bn_answer('asia.bn', 'lungs = ''yes''')`:                           `did you mean "lung"`,
		`SELECT bn_score('asia.bn', 'lung', {smoke: 'yes'})`:                       "only a column's name",
		`SELECT bn_score('asia.bn', 'lung = ''yes''', 'yes')`:                      "must be a STRUCT",
		`SELECT bn_score('asia.bn', 'lung = ''yes''', ('yes', 'no'))`:              "must be a STRUCT",
		`SELECT bn_score('asia.bn', 'lung = ''yes''', {colour: 'red'})`:            "no field of the row",
		`SELECT bn_score('airlines.bn', 'arr_delay > 9', {carier: 'UA', day: 1})`:  `did you mean "carrier"`,
		`SELECT bn_score('airlines.bn', 'arr_delay > 9', {dep_delay: 'late'})`:     "'late' is not",
		`SELECT bn_score('airlines.bn', 'arr_delay > 9', {carrier: 7})`:            `"carrier" holds`,
		`SELECT bn_score('airlines.bn', 'arr_delay > 9', {hour: DATE '2013-1-1'})`: `"hour" holds a date`,
		`SELECT bn_score('airlines.bn', 'arr_delay > 9', {hour: [1]})`:             "cannot be scored",
		`SELECT bn_predict('airlines.bn', 'tailnum', {hour: 9})`:                   "was skipped",
		`FROM bn_distribution('asia.bn', 'lungs')`:                                 `did you mean "lung"`,
		`FROM bn_sample('asia.bn', -1)`:                                            "0 or more",
	} {
		s.fails(query, message)
	}
	s.want("SELECT 1", "1")
}

func TestFlights(t *testing.T) {
	needFlights()
	s := open(t)
	s.exec(`CREATE TABLE flights AS FROM 'fixtures/airlines.parquet' USING SAMPLE 60 ROWS (reservoir, 1)
		UNION ALL (FROM 'fixtures/airlines.parquet' WHERE dep_time IS NULL LIMIT 5)`)
	model := must(infer.Open("airlines.bn"))
	defer model.Close()
	answer := must(model.Query(infer.Question{Target: "arr_delay > 60", Given: "dep_delay > 120"}))
	s.want(`SELECT a.probability, a.low, a.matched, a.hits, a.run_id FROM (SELECT bn_answer('airlines.bn', 'arr_delay > 60', 'dep_delay > 120') a)`,
		fmt.Sprintf("%v|%v|%v|%v|%v", answer.Probability, *answer.Low, *answer.Matched, *answer.Hits, answer.RunID))

	columns := strings.Fields("month day dep_time sched_dep_time dep_delay arr_time sched_arr_time carrier flight origin air_time distance hour minute time_hour")
	random := rand.New(rand.NewPCG(4, 4))
	for round := range 2 * len(columns) {
		random.Shuffle(len(columns), func(i, j int) { columns[i], columns[j] = columns[j], columns[i] })
		given := columns[:1+round/2]
		var conditions []string
		for _, c := range given {
			conditions = append(conditions, fmt.Sprintf("coalesce('%s = ''' || %[1]s || '''', '%[1]s IS NULL')", c))
			if c == "time_hour" {
				conditions = append(conditions, "'time_hour_weekday = ' || isodow(time_hour)")
			}
		}
		target := duck.Literal([]string{"arr_delay > 15", "arr_delay BETWEEN -3 AND 41 AND dest <> 'ATL'"}[round%2])
		s.same("bn_score('airlines.bn', "+target+", struct_pack("+strings.Join(given, ", ")+"))",
			"bn_answer('airlines.bn', "+target+", concat_ws(' AND ', "+strings.Join(conditions, ", ")+")).network", "flights")
	}
	// A whole row gives what it gives without the target's column and those that were skipped.
	s.same("bn_score('airlines.bn', 'arr_delay > 15', struct_insert(flights, extra := [1]))",
		"bn_score('airlines.bn', 'arr_delay > 15', struct_pack(dest, "+strings.Join(columns, ", ")+"))", "flights")
}

// typed is a table in which each of many types tells something of its own about y.
const typed = `SELECT (i % 4 = 0 OR i % 7 = 0) AS y, (i % 4)::TINYINT AS small, (i % 4 * 0.1)::DECIMAL(9, 2) AS price, (i % 4 * 0.1)::FLOAT AS ratio,
	i % 4 = 0 AS flag, ['zero', 'a long category, 東京', 'it''s', '=1'][i % 4 + 1] AS "odd ""name""", '0' || (i % 4) AS zip,
	(9007199254740992 + i % 4)::BIGINT AS account, to_hours(i % 4) AS span, TIME '01:00' + to_hours(i % 4) AS clock,
	('00000000-0000-0000-0000-00000000000' || i % 4)::UUID AS key, {size: i % 4} AS box,
	DATE '2024-01-01' + (i % 700)::INT AS day, TIMESTAMPTZ '2024-01-01 00:00:00+00' + to_hours(i * 5) AS seen FROM range(3000) r(i)`

func TestFieldsOfEveryType(t *testing.T) {
	s := open(t)
	s.exec("SET TimeZone = 'Asia/Tokyo'; CREATE TABLE t AS " + typed + "; COPY t TO 'typed.parquet'; CREATE TABLE few AS FROM t LIMIT 50")
	build(pipeline.Config{Table: "typed.parquet", TimeZone: "America/New_York", HoldOut: new(0.0)})
	// Each field must score as its question does, and be as surprising as the question is unlikely.
	check := func(field, given string) {
		t.Helper()
		s.same("bn_score('typed.bn', 'y = true', {"+field+"})", "bn_answer('typed.bn', 'y = true', "+given+").network", "few")
		if !strings.HasPrefix(field, "day") && !strings.HasPrefix(field, "seen") { // their states are ranges
			s.same("bn_surprise('typed.bn', {"+field+"})", "-ln(bn_answer('typed.bn', "+given+").network)", "few")
		}
	}
	for _, cast := range strings.Fields("TINYINT SMALLINT INTEGER BIGINT HUGEINT UTINYINT USMALLINT UINTEGER UBIGINT UHUGEINT FLOAT DOUBLE DECIMAL(4,1) DECIMAL(18,3) DECIMAL(38,5) VARCHAR") {
		check("small: small::"+cast, "'small = ' || small")
	}
	for _, cast := range []string{"DECIMAL(9, 2)", "DOUBLE", "VARCHAR"} {
		check("price: price::"+cast, "'price = ' || price")
		check("ratio: price::"+cast, "'ratio = ' || price")
	}
	for _, cast := range []string{"BOOLEAN", "INTEGER", "VARCHAR"} {
		check("flag: flag::"+cast, "'flag = ' || flag")
	}
	for _, cast := range []string{"VARCHAR", "INTEGER", "ENUM('03', '02', '01', '00')", "BLOB"} {
		check("zip: zip::"+cast, "'zip = ''' || zip || ''''")
	}
	check(`"odd ""name""": "odd ""name"""`, `'"odd ""name""" = ''' || replace("odd ""name""", '''', '''''') || ''''`)
	check("zip: ' ' || zip || ' '", "'zip = ''' || zip || ''''")
	check("account: account", "'account = ''' || account || ''''")
	check("span: span", "'span = ' || epoch(span)")
	check("clock: clock", "'clock = ''' || clock || ''''")
	check("key: key", "'key = ''' || key || ''''")
	check("box: box", `'"box.size" = ' || box.size`)
	for _, cast := range []string{"DATE", "TIMESTAMP", "TIMESTAMP_S", "TIMESTAMP_MS", "TIMESTAMP_NS", "VARCHAR"} {
		check("day: day::TIMESTAMP::"+cast+", day_month: 12", "format('day = ''{}'' AND day_month = {} AND day_weekday = {}', day, month(day), isodow(day))")
	}
	const local = "timezone('America/New_York', seen)"
	for _, value := range []string{"seen", local, "seen::VARCHAR"} {
		check("seen: "+value, "format('seen = ''{}'' AND seen_month = {} AND seen_weekday = {} AND seen_hour = {}', seen::VARCHAR, month("+local+"), isodow("+local+"), hour("+local+"))")
	}
	check("seen_hour: seen", "'seen_hour = ' || hour("+local+")")
	for _, field := range []string{"zip: NULL", "day: NULL", "price: 'nan'::DOUBLE", "day: 'infinity'::DATE"} {
		s.same("bn_score('typed.bn', 'y = true', {"+field+"})", "bn_answer('typed.bn', 'y = true').network", "range(1)")
	}
	// What is derived from the target would give it away.
	s.same("bn_score('typed.bn', 'day < ''2024-02-01''', {day: day, day_month: 1})", "bn_answer('typed.bn', 'day < ''2024-02-01''').network", "few")

	s.want("SELECT DISTINCT typeof(small), typeof(price), typeof(ratio), typeof(flag), typeof(clock), typeof(day), typeof(seen) FROM bn_sample('typed.bn', 9)",
		"TINYINT|DECIMAL(9,2)|FLOAT|BOOLEAN|TIME|DATE|TIMESTAMP WITH TIME ZONE")
	for _, column := range []string{"small", "price", "ratio", "flag", `"odd ""name"""`, "clock", "day"} {
		s.want("SELECT count(*) FROM bn_sample('typed.bn', 3000) WHERE "+column+" NOT IN (SELECT "+column+" FROM t)", "0")
	}
}

func TestRegisterTwice(t *testing.T) {
	needAsia()
	s := open(t)
	if err := bnsql.Register(s.conn); err != nil {
		t.Fatal(err)
	}
	s.same(`bn_prob('asia.bn', 'lung = ''yes''')`, "0.055", "range(1)")
}

func TestPanicBecomesAnError(t *testing.T) {
	db := must(duck.Open(t.Context(), duck.Options{}))
	defer db.Close()
	conn := must(db.Connect())
	defer conn.Close()
	must(0, bnsql.RegisterHandle(conn.Handle()))
	handle, integer := capi.Connection(conn.Handle().Ptr), capi.Type{ID: capi.Integer}
	must(0, (&capi.Scalar{Name: "scalar", Signatures: [][]capi.ID{{capi.BigInt}}, Result: integer, Run: func(*capi.Call) error { panic("boom") }}).Register(handle))
	must(0, (&capi.Table{Name: "rows_of", Bind: func(capi.Arguments) ([]capi.Field, capi.Start, error) {
		return []capi.Field{{Name: "i", Type: integer}}, func() (capi.Fill, error) {
			return func([]*capi.Vector, int) (int, error) { panic("boom") }, nil
		}, nil
	}}).Register(handle))
	for _, query := range []string{"SELECT sum(scalar(i)) FROM range(500000) r(i)", "FROM rows_of()"} {
		if err := conn.Exec(t.Context(), query); err == nil || !strings.Contains(err.Error(), "internal error: boom") {
			t.Errorf("%s gave %v", query, err)
		}
	}
}

func TestManualExamples(t *testing.T) {
	needFlights()
	s := open(t)
	blocks := regexp.MustCompile("(?ms)^```sql\n(.*?)^```").FindAllSubmatch(must(os.ReadFile(filepath.Join(root, "docs/sql.md"))), -1)
	if len(blocks) < 5 {
		t.Fatalf("found %d examples", len(blocks))
	}
	for _, block := range blocks {
		s.exec(string(block[1]))
	}
}
