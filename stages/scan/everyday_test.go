package scan_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/tablebayes/tablebayes/stages/scan"
)

func TestListsGiveAVariableForEachMember(t *testing.T) {
	file := func(name, content string) string { return write(t, filepath.Join(t.TempDir(), name), content) }
	want := map[string]string{"tags.red": "boolean: true|true|false|NULL", "tags.dark blue": "boolean: true|true|true|NULL"}
	tables := map[string]string{
		"bars":   file("t.csv", "n,tags\n1,red|dark blue\n1,dark blue | red\n2,dark blue\n2,\n"),
		"commas": file("t.csv", "n,tags\n1,\"red, dark blue\"\n1,\"dark blue, red\"\n2,dark blue\n2,\n"),
		"Python": file("t.csv", "n,tags\n1,\"['red', 'dark blue']\"\n1,\"['red', 'dark blue']\"\n2,['dark blue']\n2,\n"),
		"JSON": file("t.jsonl", `{"tags":["red","dark blue"]}
			{"tags":["dark blue","\u0072ed"]}
			{"tags":"dark blue"}
			{"tags":null}`),
		"Parquet": parquetOf(t, "FROM (VALUES (['red', 'dark blue']), (['red', 'dark blue']), (['dark blue']), (NULL)) t(tags)"),
	}
	for name, table := range tables {
		t.Run(name, func(t *testing.T) {
			built := sample(t, scan.Options{Table: table})
			checkColumns(t, built, want)
			members := fieldsOf(built)[len(built.Table.Columns)-2:]
			checkColumns(t, sample(t, scan.Options{Table: tables["JSON"], Fields: members}), want)
			checkColumns(t, sample(t, scan.Options{Table: table, Fields: members}), want)
		})
	}
	places := file("t.csv", "place\n"+strings.Repeat("\"Salem, OR\"\n\"Salem, MA\"\n\"Bend, OR\"\n", 5))
	if s := sample(t, scan.Options{Table: places}); len(s.Table.Columns) != 1 {
		t.Errorf("places gave %d columns", len(s.Table.Columns))
	}
}

func TestMostRowsCannotBeSkipped(t *testing.T) {
	table := write(t, filepath.Join(t.TempDir(), "t.csv"), "a,b,c\n1,2,3\n4,5,6\n1\n2,2\n3,3,3,3\n")
	refused(t, scan.Options{Table: table, Dialect: scan.Dialect{SkipBadRows: true}}, "would leave out 3 of the 5 rows")
}

func TestANamesakeDoesNotHideADerivedMonth(t *testing.T) {
	table := parquetOf(t, "SELECT DATE '2024-01-01' + i::INTEGER AS day, i % 7 AS mon FROM range(200) t(i)")
	checkTreatments(t, sample(t, scan.Options{Table: table}), map[string]string{"day_month": "derived"})
}
