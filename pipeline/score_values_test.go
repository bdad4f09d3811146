package pipeline

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"testing"

	"github.com/tablebayes/tablebayes/stages/infer"
)

// goods has three kinds, each with its own range of prices, its own shop and its own week. One price is wild.
const goods = `SELECT ['a', 'b', 'c'][1 + i % 3] AS kind, ['x', 'y', 'z'][1 + i % 3] AS shop,
	CASE WHEN i = 2 THEN 1e12 ELSE 10 + i % 3 * 40 + hash(i) % 3000 / 100 END::DOUBLE AS price,
	DATE '2024-03-01' + (i % 3 * 7 + hash(i || 'x') % 3)::INT AS day, i % 3 = 0 AS fresh FROM range(9000) r(i)`

func TestSurpriseGrowsWithDistanceAndNamesItsColumn(t *testing.T) {
	model := built(t, Config{Table: tableOf(t, goods)}).Model
	surprises := ScoreConfig{ScoreOptions: infer.ScoreOptions{Surprise: true}}
	for _, prices := range []string{
		"25, 55, 115, 1150, 1e12, 1e15, 1e308", // 55 and 115 are ordinary for the other kinds
		"25, 0, -25, -25000, -1e308",
	} {
		rows := "SELECT 'a' AS kind, 'x' AS shop, unnest([" + prices + "]::DOUBLE[]) AS price"
		last := 0.0
		for i, row := range askDuckDB(t, "SELECT surprise, surprise_column, price FROM %s", scored(t, model, rows, surprises)) {
			surprise := must(strconv.ParseFloat(row[0], 64))
			if surprise < last+0.5 || math.IsInf(surprise, 0) || (i > 0 && row[1] != "price") {
				t.Errorf("after a surprise of %v comes %v", last, row)
			}
			last = surprise
		}
	}
	rows := `SELECT * REPLACE (price::DOUBLE AS price) FROM (VALUES ('a', 'x', 25, true, DATE '2024-03-02'),
		('a', 'z', 25, true, '2024-03-02'), ('a', 'x', 25, true, '1924-03-02'), ('a', 'new', 25, true, '2024-03-02')
		) t(kind, shop, price, fresh, day)`
	got := askDuckDB(t, "SELECT surprise_column FROM %s OFFSET 1", scored(t, model, rows, surprises))
	if fmt.Sprint(got) != "[[shop] [day] [shop]]" {
		t.Errorf("the columns blamed are %v", got)
	}
}

func TestPredictedNumberIsTheMedian(t *testing.T) {
	// The commonest value is far from the median.
	table := tableOf(t, `SELECT i % 2 = 0 AS even, CASE WHEN i % 10 < 3 THEN 0 WHEN i % 10 = 9 THEN NULL
		ELSE (hash(i) % 1000 + i % 2 * 500)::INT END AS n FROM range(20000) r(i)`)
	predictions := ScoreConfig{ScoreOptions: infer.ScoreOptions{Predict: "n"}}
	file := scored(t, built(t, Config{Table: table}).Model, "FROM '"+table+"'", predictions)
	for _, row := range askDuckDB(t, "SELECT abs(median(n) - max(prediction_number)) < 8, median(n), max(prediction_number) "+
		"FROM %s GROUP BY even", file) {
		if row[0] != "true" {
			t.Errorf("the median is %s, and the prediction %s", row[1], row[2])
		}
	}
}

func TestImputeTakesOtherNullsAsUnknown(t *testing.T) {
	// In the model's table, only kind c lacks its shop. That must not count against a price of kind a.
	table := tableOf(t, "SELECT * REPLACE (CASE WHEN kind <> 'c' OR price < 105 THEN shop END AS shop) FROM ("+goods+")")
	rows := `FROM (VALUES (1, NULL, NULL, 25.5::DOUBLE, NULL::DATE, NULL::BOOLEAN, NULL::INT), (2, 'b', NULL, NULL, NULL, NULL, 7),
		(3, 'c', 'x', 1, '2001-01-01', true, NULL)) t(id, kind, shop, price, day, fresh, other)`
	file := scored(t, built(t, Config{Table: table}).Model, rows, ScoreConfig{Impute: true})
	got := askDuckDB(t, "SELECT concat_ws(' ', id, kind, shop, round(price / 5) * 5, day, fresh, other) FROM %s", file)
	want := []string{"1 a x 25.0 2024-03-02 true", "2 b y 65.0 2024-03-09 false 7", "3 c x 0.0 2001-01-01 true"}
	if !slices.Equal(slices.Concat(got...), want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
