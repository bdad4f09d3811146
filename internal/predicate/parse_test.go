package predicate

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tablebayes/tablebayes/internal/fault"
)

func TestParseSplitsConjuncts(t *testing.T) {
	for text, want := range map[string][]string{
		" -- nothing\n":                        nil,
		"1 = 1 AND TRUE and a > 1":             {"a > 1"},
		"(a > 1 AND (b < 2 AND c)) AND NOT d":  {"a > 1", "b < 2", "c", "NOT d"},
		"a BETWEEN 1 AND 2 AND b IN [1, 2,]":   {"a BETWEEN 1 AND 2", "b IN [1, 2,]"},
		"(a = 1 OR A = 2) /* c */ AND 5 < b":   {"(a = 1 OR A = 2)", "5 < b"},
		"date >= date '2013-01-01' AND time":   {"date >= date '2013-01-01'", "time"},
		`"a ""b""" = 'x AND y' AND e NOT NULL`: {`"a ""b""" = 'x AND y'`, "e NOT NULL"},
		"a > 1 AND b BETWEEN 1 AND 2":          {"a > 1", "b BETWEEN 1 AND 2"},
	} {
		conjuncts, err := Parse(text)
		var got []string
		for _, c := range conjuncts {
			got = append(got, c.Text)
		}
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %q, %v", text, got, err)
		}
	}
}

func TestParseSaysWhatIsWrong(t *testing.T) {
	for text, want := range map[string]string{
		"a >":                     "character 4 of `a >`: expected a column or a value",
		"'a' LIKE 'b' OR c":       "needs a column",
		"a = 1 OR 2 IN (2, 3)":    "needs a column",
		"'carrier' = 'UA'":        "needs a column",
		"a = 'x":                  "never closed",
		"a = 1 /*":                "never closed",
		"1 < a < 5":               "use BETWEEN",
		"a + 1":                   "is a value and no condition",
		"lengtth(a) > 2":          `did you mean "length"`,
		"count(*) > 2":            "count is not supported",
		"extract(eon FROM a) > 2": "'eon' is not supported",
		"year(a, b) > 2":          "one argument",
		"CASE WHEN a THEN b END":  "CASE is not supported",
		"a SIMILAR TO 'x'":        "use LIKE",
		strings.Repeat("a + ", 100_000) + "a > 1":                               "more than 500 terms",
		strings.Repeat("a = 1 OR b = 2 OR ", 200) + "c":                         "more than 500 terms",
		strings.Repeat("a BETWEEN 1 AND (", 50) + "b" + strings.Repeat(")", 50): "more than 500 terms",
		strings.Repeat("(", 50) + "a OR b" + strings.Repeat(") IS NULL", 50):    "more than 500 terms",
		"a > 5min":                             "5min is not a number",
		"a > 1e999":                            "too large",
		"a > 1,000":                            "but found ,",
		"s. > 1":                               "expected a field's name",
		"a IN ()":                              "expected a column or a value",
		"a = 1 && b = 2":                       "write AND",
		"a = 1; DROP TABLE t":                  "unexpected ';'",
		"a > DATE '2013-02-30'":                "'2013-02-30' is not a date",
		"a > DATE '01/02/03'":                  "not a date",
		"a > INTERVAL 1 DAY":                   "intervals",
		"a > 1::BLOB":                          "BLOB is not supported",
		"FALSE":                                "names no column",
		"a" + strings.Repeat("::INT", 99):      "casts in a row",
		strings.Repeat("(", MaxDepth+1) + "a":  "nested more than",
		strings.Repeat("NOT ", 100_000) + "a":  "nested more than",
		"a > " + strings.Repeat("- ", 100_000): "nested more than",
		strings.Repeat(" ", MaxLength+1):       "the limit is",
	} {
		if _, err := Parse(text); !errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", Shorten(text), err, want)
		}
	}
}

func TestConstantsAreComputedAtOnce(t *testing.T) {
	for text, want := range map[string]float64{
		"a > 1 + 2 * 3": 7, "a > -7 // 2": -3, "a > 0.1 + 0.2": 0.3, "a > DATE '1970-01-05' - 1": 3,
		"a > 0.100000000000000000 * 3": 0.3, "a > 7.700000000000000000 % 2": 1.7,
	} {
		conjuncts, err := Parse(text)
		if err != nil || conjuncts[0].Column != "a" || conjuncts[0].Expr.Args[1].Value.Number != want {
			t.Errorf("%s: got %+v, %v", text, conjuncts, err)
		}
	}
	if IsLiteral("2013-01-01") || IsLiteral("a") || !IsLiteral("-5") || !IsLiteral("DATE '2013-01-01'") {
		t.Error("a literal is one value, with no arithmetic")
	}
}

func TestJoinKeepsPrecedence(t *testing.T) {
	got := Join("a or b", "(c OR d)", "e = ' OR '")
	if want := "(a or b) AND (c OR d) AND e = ' OR '"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestFieldsOfStructs(t *testing.T) {
	for text, want := range map[string]string{"s.a > .5": "s.a", `s."b c".end IS NULL`: "s.b c.end", `"s".date = DATE '2024-01-01'`: "s.date"} {
		if conjuncts, err := Parse(text); err != nil || conjuncts[0].Column != want || conjuncts[0].Text != text {
			t.Errorf("%s: got %v, %v", text, conjuncts, err)
		}
	}
}

func TestQuotedNamesReadBack(t *testing.T) {
	for _, name := range []string{"a", "+/-", "null", "date", "two words", `q"q`, "東京", "1st", "a\nb", "between"} {
		conjuncts, err := Parse(QuoteName(name) + " = " + Quote(name))
		if err != nil || conjuncts[0].Column != name || conjuncts[0].Expr.Args[1].Value.Text != name {
			t.Errorf("%q: got %+v, %v", name, conjuncts, err)
		}
	}
}

func TestSetsFollowBooleanLogic(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	draw := func() Set[int] {
		edges := random.Perm(12)[:random.IntN(5)]
		slices.Sort(edges)
		return Set[int]{random.IntN(2) == 0, edges}
	}
	for range 2000 {
		s, u := draw(), draw()
		var within [12]bool
		for from, to := range s.Within(2, 9) {
			for x := from; x < to; x++ {
				within[x] = true
			}
		}
		for x := range 12 {
			if s.And(u).Has(x) != (s.Has(x) && u.Has(x)) || s.Or(u).Has(x) != (s.Has(x) || u.Has(x)) ||
				s.Not().Has(x) == s.Has(x) || within[x] != (s.Has(x) && 2 <= x && x < 9) {
				t.Fatalf("%v and %v go wrong at %d", s, u, x)
			}
		}
	}
}
