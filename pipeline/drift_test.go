package pipeline

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// deliveries selects one day of a table in which the depot settles how far a parcel goes, and rain comes by the day.
func deliveries(day int) string {
	return fmt.Sprintf(`SELECT %[1]d * 10000 + i AS id, DATE '2024-01-01' + %[1]d AS sent, ['north', 'south', 'east'][1 + depot] AS depot,
		['van', 'bike', 'lorry'][1 + (depot + (hash(i, %[1]d, 4) %% 10 = 0)::INT) %% 3] AS vehicle,
		(10 + 20 * depot + hash(i * 7919 + %[1]d) %% 25)::INT AS km,
		(hash(i * 31 + %[1]d * 100003) %% (30 + 40 * (%[1]d %% 3 = 0)::INT))::INT AS wait
		FROM (SELECT i, (hash(i + %[1]d * 5000) %% 3)::INT AS depot FROM range(600 + %[1]d %% 4 * 40) r(i))`, day)
}

func TestCalibratedDriftPassesUsualDaysAndNamesFaults(t *testing.T) {
	days := t.TempDir()
	for day := range 12 {
		must(0, os.Rename(tableOf(t, deliveries(day)), filepath.Join(days, fmt.Sprintf("%02d.parquet", day))))
	}
	model := built(t, Config{Table: days}).Model
	must(0, os.Rename(tableOf(t, deliveries(0)+" LIMIT 0"), filepath.Join(days, "holiday.parquet")))
	options := must(Calibrate(t.Context(), model, Config{Table: days + "/*.parquet"}))
	if !slices.Contains(options.Ignore, "sent") || slices.Contains(options.Ignore, "wait") {
		t.Errorf("the columns that move by nature are %v", options.Ignore)
	}
	next := "(" + deliveries(13) + ")"
	swapped := "CASE depot WHEN 'north' THEN 'east' WHEN 'east' THEN 'north' ELSE depot END"
	for query, want := range map[string]string{
		deliveries(12): "",
		deliveries(13): "",
		"SELECT * REPLACE ((km * 1.609)::INT AS km) FROM " + next:                  "km",
		"SELECT * REPLACE (" + swapped + " AS depot) FROM " + next:                 "depot",
		"FROM " + next + " UNION ALL FROM " + next:                                 "duplicates",
		"FROM " + next + " UNION ALL FROM " + next + " WHERE id % 10 = 0":          "duplicates",
		"FROM " + next + " WHERE id % 20 = 0":                                      "rows",
		"FROM " + next + " LIMIT 0":                                                "rows",
		"SELECT * REPLACE (IF(id % 9 = 0, NULL, wait) AS wait) FROM " + next:       "wait",
		"SELECT * REPLACE (IF(id % 500 = 0, 'west', depot) AS depot) FROM " + next: "depot",
	} {
		r := must(Drift(t.Context(), model, Config{Table: tableOf(t, query), Drift: *options}))
		if got := append(r.Drifted, "")[0]; got != want {
			t.Errorf("%s\nfails in %v, want %q first", query, r.Drifted, want)
		}
	}
	loose := DriftOptions{Threshold: new(100.0), Ignore: []string{"sent"}}
	r := must(Drift(t.Context(), model, Config{Table: tableOf(t, "FROM "+next+" UNION ALL FROM "+next), Drift: loose}))
	if !slices.Equal(r.Drifted, []string{"duplicates"}) {
		t.Errorf("with no calibration, a doubled day fails in %v", r.Drifted)
	}
}

func TestASmallShareIsNotWordedAsNone(t *testing.T) {
	for share, want := range map[float64]string{
		0: "0%", 1.0 / 336_776: "0.00029%", 0.0004: "0.04%", 0.0025: "0.25%", 0.05: "5%", 0.0542: "5.4%", 0.9999: "99.9%",
	} {
		if got := measured(share); got != want {
			t.Errorf("%v is worded %q, want %q", share, got, want)
		}
	}
}
