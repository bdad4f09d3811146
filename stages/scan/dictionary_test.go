package scan_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/tablebayes/tablebayes/internal/duck"
	"github.com/tablebayes/tablebayes/stages/scan"
)

// A value's code is its rank among the distinct values, which DuckDB can give too.
func TestCodesAgreeWithDuckDB(t *testing.T) {
	expressions := []string{
		"(h % 200)::UTINYINT",
		"(h % 9000)::INTEGER - 4500",
		"(h % 5000 - 2500) * (1::BIGINT << 41)",
		"h % 3 = 0",
		"(h % 7000) / 8 - 400",
		"(h % 7000) * 1e-300",
		"(h % 7000) * 1e300",
		"h / 7", // too many to be coded as they come
		"DATE '1960-01-01' + (h % 30000)::INTEGER",
		"TIMESTAMP '2300-01-01' + to_seconds(h % 3000)",
		"(h % 40000)::VARCHAR",
		"repeat('a', h % 16) || (h // 16 % 500)", // on both sides of the longest text that a vector holds in place
		"repeat(chr(0), h % 20)",
	}
	var selected, ranks []string
	for i, expression := range expressions {
		selected = append(selected, fmt.Sprintf("CASE WHEN hash(i, %d) %% 20 > 0 THEN %s END AS c%[1]d", i, expression))
		ranks = append(ranks, fmt.Sprintf("if(c%d IS NULL, 0, dense_rank() OVER (ORDER BY c%[1]d NULLS LAST))", i))
	}
	table := parquetOf(t, "SELECT i, "+strings.Join(selected, ", ")+
		" FROM (SELECT i, (hash(i) >> 20)::BIGINT AS h FROM range(75000) r(i))")
	db, err := duck.Open(t.Context(), duck.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	want, err := db.Strings(t.Context(), "SELECT "+strings.Join(ranks, ", ")+" FROM "+duck.Literal(table)+" ORDER BY i")
	if err != nil {
		t.Fatal(err)
	}
	got := sample(t, scan.Options{Table: table, Include: []string{"c10", "c11"}}).Table
	for i, expression := range expressions {
		for row, code := range got.Column(fmt.Sprint("c", i)).Codes {
			if strconv.Itoa(int(code)) != want[row][i] {
				t.Fatalf("%s has code %d in row %d, want %s", expression, code, row, want[row][i])
			}
		}
	}
}

func TestOddNumbersOutsideTheSampleAreSeen(t *testing.T) {
	s := sample(t, scan.Options{SampleRows: 100, Table: parquetOf(t, `SELECT
		if(i = 9000, -9007199254740992, i % 3) AS large, if(i = 9000, 9007199254740991, i % 3) AS exact,
		if(i = 9000, 'inf'::DOUBLE, i % 3) AS x FROM range(10000) r(i)`)})
	checkTreatments(t, s, map[string]string{"large": "modelled: read as text"})
	if kind := s.Table.Column("exact").Kind; kind != "integer" {
		t.Errorf("integers below 2^53 were read as %s", kind)
	}
	if markers := s.Table.Column("x").Markers; markers["Infinity"] != 1 {
		t.Errorf("markers are %v, want one Infinity", markers)
	}
}
