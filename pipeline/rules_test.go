package pipeline

import (
	"testing"

	"github.com/tablebayes/tablebayes/stages/infer"
)

// stays has a hotel that settles its town, a stay of one to nine nights, and a fee that is never above the bill.
const stays = `SELECT 'h' || hotel AS hotel, 't' || (hotel * 7 % 45) AS town, arrives, arrives + 1 + (hash(i, 3) % 9)::INT AS leaves,
	bill, (hash(i, 5) % (bill + 1))::INT AS fee
	FROM (SELECT i, hash(i, 1) % 150 AS hotel, DATE '2023-01-01' + (hash(i, 2) % 500)::INT AS arrives, (hash(i, 4) % 900)::INT AS bill
	FROM range(3000) r(i))`

func TestSyntheticRowsKeepTheTablesRules(t *testing.T) {
	table := tableOf(t, stays)
	towns := map[string]string{}
	for _, pair := range askDuckDB(t, "SELECT DISTINCT hotel, town FROM '%s'", table) {
		towns[pair[0]] = pair[1]
	}
	for _, keep := range []*int{nil, new(0)} {
		model := must(infer.Open(built(t, Config{Table: table, KeepRows: keep, Include: []string{"hotel"}}).Model))
		defer model.Close()
		at := model.Network().Index
		for _, given := range []string{"", "town = 't7' AND leaves >= '2023-09-01'"} {
			sampler, hotels := must(model.Sampler(given, 1)), map[string]bool{}
			for range 2000 {
				row := must(sampler.Next())
				hotel, town := row[at("hotel")].Text, row[at("town")].Text
				nights := row[at("leaves")].Number - row[at("arrives")].Number
				tooLong := keep == nil && nights > 9
				if towns[hotel] != town || nights < 1 || tooLong || row[at("fee")].Number > row[at("bill")].Number {
					t.Fatalf("given %q, the row %v breaks a rule", given, row)
				}
				if given != "" && town != "t7" {
					t.Fatalf("the row %v breaks the given", row)
				}
				hotels[hotel] = true
			}
			if given == "" && len(hotels) < 140 {
				t.Errorf("only %d of 150 hotels were drawn", len(hotels))
			}
		}
	}
}
