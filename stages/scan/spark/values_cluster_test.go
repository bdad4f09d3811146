//go:build integration

package spark_test

import (
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/stages/discretize"
	"github.com/tablebayes/tablebayes/stages/scan"
	"github.com/tablebayes/tablebayes/stages/scan/internal/rarity"
	"github.com/tablebayes/tablebayes/stages/scan/spark"
)

// extremes has the values that two engines are likeliest to turn into different numbers or texts.
const extremes = `SELECT
	['9999-12-31 23:59:59.999999', '9999-12-31 23:59:59.9999', '1601-01-31 23:59:59.999999', '2024-02-29 12:00:00',
		'infinity', '-infinity', NULL][i % 7 + 1]::TIMESTAMP AS plain, plain::TIMESTAMPTZ AS zoned, plain::DATE AS dated,
	((i - 1000) / 100)::DECIMAL(9, 2)::DECIMAL(38, 18) AS price,
	(sign || digits[1:12] || '.' || digits[13:18])::DECIMAL(18, 6) AS int64_digits,
	(sign || digits[1:i % 3 + 1] || '.' || digits[4:21])::DECIMAL(38, 18) AS int128_digits,
	(sign || '0.' || repeat('0', i % 30) || digits[1:38 - i % 30])::DECIMAL(38, 38) AS fraction,
	(sign || digits[1:i % 36 + 1] || '.25')::DECIMAL(38, 2) AS vast,
	(9007199254740993 + i % 3)::DECIMAL(38, 4) AS decimal_code, 9007199254740993 + i % 3 AS code,
	(i % 256 - 128)::TINYINT AS tiny, [-1.7e308, 5e-324, 1e-320, 1.7e308][i % 4 + 1] AS far
FROM (SELECT i, IF(i % 2 = 0, '-', '') AS sign, concat(md5_number(i // 2 || 'a'), md5_number(i // 2 || 'b'))[2:] AS digits
	FROM range(2000) r(i))`

func TestExtremeValuesAreReadAsDuckDBReadsThem(t *testing.T) {
	ctx := t.Context()
	o := scan.Options{Table: filepath.Join(t.TempDir(), "t.parquet"), TimeZone: "America/New_York"}
	o.Include = []string{
		"plain", "zoned", "dated", "price", "int64_digits", "int128_digits", "fraction", "vast",
		"decimal_code", "code", "tiny", "far",
	}
	program(t, "sql", "COPY ("+extremes+") TO '"+o.Table+"'")
	local, remote := must(scan.Open(ctx, o)), must(spark.Open(ctx, url, o))
	defer local.Close()
	defer remote.Close()
	rows := must(local.Sample(ctx)).Table
	vars := must(discretize.Table(ctx, rows, discretize.Options{}))
	if len(vars) <= len(o.Include) {
		t.Fatalf("only %d variables", len(vars))
	}
	parents := make([][]int, len(vars))
	for i := 1; i < len(vars); i++ {
		parents[i] = []int{i - 1}
	}
	want, got := must(local.Count(ctx, vars, parents)), must(remote.Count(ctx, vars, parents))
	for i, node := range want.Nodes {
		if !reflect.DeepEqual(got.Nodes[i], node) {
			t.Errorf("the counts of %q differ", node.Variable.Name)
		}
	}

	// A network may have no number at all, or no text.
	for _, name := range []string{"code", "tiny"} {
		at := slices.IndexFunc(vars, func(v *arrowbn.Variable) bool { return v.Name == name })
		one, none := vars[at:at+1], [][]int{nil}
		if !reflect.DeepEqual(must(remote.Count(ctx, one, none)), must(local.Count(ctx, one, none))) {
			t.Errorf("the counts of %q alone differ", name)
		}
	}

	// Where every chance is 1, the rare rows are just those above level 0, in the table's order.
	plan := rarity.NewPlan(want, 1500)
	plan.Rate = 1
	family := rarity.Family{Members: []int{0, len(vars) - 1}}
	family.Levels = make([]uint8, len(vars[0].States)*len(vars[len(vars)-1].States))
	for i := 0; i < len(family.Levels); i += 3 {
		family.Levels[i] = 1
	}
	plan.Families = append(plan.Families, family)
	wantLevels := levelsOf(t, local, plan)
	if len(wantLevels) == 0 || len(wantLevels) == rows.Rows() {
		t.Fatalf("the plan has %d rare rows", len(wantLevels))
	}
	if gotLevels := levelsOf(t, remote, plan); !reflect.DeepEqual(gotLevels, wantLevels) {
		t.Errorf("the cluster drew %d rare rows, which are not the local engine's %d", len(gotLevels), len(wantLevels))
	}
}

func levelsOf(t *testing.T, source scan.Source, plan *scan.Plan) []uint8 {
	return must(plan.Levels(must(source.(scan.RareSource).Rare(t.Context(), plan))))
}
