package source

import (
	"archive/zip"
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tablebayes/tablebayes/arrowbn"
)

// sales is the table that most of these files hold.
const sales = "g VARCHAR,x BIGINT; n,1; s,20; n,3 ["

func zipped(t *testing.T, namesAndTexts ...string) string {
	t.Helper()
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for pair := range slices.Chunk(namesAndTexts, 2) {
		member, err := archive.Create(pair[0])
		if err == nil {
			_, err = io.WriteString(member, pair[1])
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	return packed.String()
}

func TestZips(t *testing.T) {
	b := newBench(t)
	const csv = "g,x\nn,1\ns,20\nn,3\n"
	b.exec("COPY (FROM (VALUES ('n', 1::BIGINT), ('s', 20), ('n', 3)) t(g, x)) TO 't.parquet'")
	parquet, err := os.ReadFile("t.parquet")
	b.must(err)
	for name, archive := range map[string]string{
		"one file":     zipped(t, "t.csv", csv),
		"from a Mac":   zipped(t, "d/", "", "d/t.csv", csv, "__MACOSX/d/._t.csv", "\x00", "d/.DS_Store", "\x00"),
		"with notes":   zipped(t, "README.txt", "Read me", "t.names", "About", "t.data", csv),
		"Parquet":      zipped(t, "t.parquet", string(parquet)),
		"JSON":         zipped(t, "t.json", `{"g":["n","s","n"],"x":[1,20,3]}`),
		"a path above": zipped(t, "../../t.csv", csv),
	} {
		b.check(name, b.write("t.zip", archive), sales)
	}
	spec := b.write("t.zip", zipped(t, "a.csv", "y\n1\n", "b.csv", csv))
	b.check("two tables", spec, "error: t.zip has 2 files: a.csv, b.csv; choose one")
	spec.From = "b.csv"
	b.check("one of two", spec, sales)
	b.write("d/t.zip", zipped(t, "t.csv", csv))
	b.write("d/t.csv", csv)
	b.check("beside its content", Spec{Table: "d"}, "which may be the same rows")
}

func TestJSONDocuments(t *testing.T) {
	b := newBench(t)
	const rows = `[{"g":"n","x":1},{"g":"s","x":20},{"g":"n","x":3}]`
	for text, want := range map[string]string{
		`{"count": 3, "next": null, "results": ` + rows + `}`:                     sales,
		"{\n \"response\": {\n \"docs\": " + rows + "}\n}\n":                      sales,
		`{"schema":{"fields":[{"name":"g"},{"name":"x"}]},"data":` + rows + `}`:   sales,
		`{"g":{"0":"n","1":"s","2":"n"},"x":{"2":3,"0":1,"1":20}}`:                sales,
		`{"0":{"g":"n","x":1},"1":{"g":"s","x":20},"2":{"g":"n","x":3}}`:          sales,
		`{"g":["n","s","n"],"x":[1,20,3]}`:                                        sales,
		`{"columns":["g","x"],"index":[0,1,2],"data":[["n",1],["s",20],["n",3]]}`: sales,
		`[["g","x"],["n",1],["s",20],["n",3]]`:                                    sales,
		`{"ann":{"g":"n","x":1},"bo":{"g":"s","x":NaN}}`:                          "index VARCHAR,g VARCHAR,x BIGINT; ann,n,1; bo,s,",
		`{"g":{"ann":"n","bo":"s"},"x":{"ann":1,"bo":2}}`:                         "index VARCHAR,g VARCHAR,x BIGINT; ann,n,1; bo,s,2",
		`{"a":` + rows + `,"b":` + rows + `}`:                                     "error: t.json has 2 lists: a, b; choose one",
		`{"g":["n","s"],"x":[1]}`:                                                 `error: t.json has 2 values under "g" and 1 under "x"`,
		`{"g":"n","x":1}` + "\n" + `{"g":"s","x":2}`:                              "; n,1; s,2",
	} {
		b.check(text, b.write("t.json", text), want)
	}
	spec := b.write("t.json", `{"a":[{"y":1}],"b":`+rows+`}`)
	spec.From = "a"
	b.check("a chosen list", spec, "y BIGINT; 1 [")
	spec = b.write("t.json", `{"g":"n","x":1,"items":`+rows+`}`)
	spec.Fields = []arrowbn.Field{{Name: "g", Kind: arrowbn.Text}, {Name: "x", Kind: arrowbn.Integer}}
	b.check("one row for a model", spec, "g VARCHAR,x BIGINT,items JSON; n,1,")
}

func TestLayoutsOfOtherPrograms(t *testing.T) {
	b := newBench(t)
	answers := strings.Repeat("yes,red\nno,blue\n", 20)
	for text, want := range map[string]string{
		"g x\nn 1\ns 20\nn 3\n":                                         sales,
		"  g    x\n  n    1  \n  s   20\n  n\t   3\n":                   sales,
		"Sales by the region\n\ng   x\n--- ---\nn   1\ns  20\nn   3\n":  sales,
		"g y x\nn  1\ns a 20\n":                                         "; n,,1; s,a,20",
		"g x\nn 1,5\ns 2,25\n":                                          "; n,1.5; s,2.25",
		"test\na = b\nx > 1\ny > 2\nz > 3\n":                            "test VARCHAR; a = b; x > 1",
		"street address\n12 Main St\n7 High St\n9 Low Rd\n":             "street address VARCHAR; 12 Main St",
		"full name\nAnn Lee\nBo Chan\n":                                 "full name VARCHAR; Ann Lee; Bo Chan",
		"net weight\n5 kg\n7 kg\n":                                      "net weight BIGINT; 5; 7",
		"seen at\n2024-01-02 10:00\n2024-01-03 11:00\n":                 "seen at TIMESTAMP",
		"\"g\" \"x\"\n\"1\" \"n n\" 1\n\"2\" \"s\" 20\n\"3\" \"n\" 3\n": "row_name BIGINT,g VARCHAR,x BIGINT; 1,n n,1",
		"g\tx\nTP53\tn\t1\nMYC\ts\t20\nEGFR\tn\t3\n":                    "row_name VARCHAR,g VARCHAR,x BIGINT; TP53,n,1",
		"item,price\na,1,50\nb,2,25\nc,3,10\n":                          "error: ",
		`"g";"x"` + "\n" + `"12\" pipe";1` + "\n" + `"a\\";2` + "\n":    `; 12" pipe,1; a\,2`,
		"g,x\na\\,b,1\nc,\\N\nd,2\n":                                    "; a,b,1; c,; d,2",
		"g,x\nC:\\,1\n\"D:\\\",2\n":                                     `; C:\,1; D:\,2`,
		"g,x\n'a, b',1\n'it''s',2\nc,3\n":                               "; a, b,1; it's,2; c,3",
		"'g','x'\n'n',1\n's',20\n'n',3\n":                               sales,
		"g,x\n'tis,1\n'001,2\n":                                         "; 'tis,1; '001,2",
		"g\tx\n\"Heroes\" live\t1\nplain\t2\n":                          `; "Heroes" live,1; plain,2`,
		"g,x,note\nn,1\ns,2,late\nn,3,\n":                               "`pad_rows` reads the missing ones as NULL",
		"g,x\nWhere?,How many?\n\"{\"\"ImportId\"\":\"\"QID1\"\"}\",\"{\"\"ImportId\"\":\"\"QID2\"\"}\"\nn,1\ns,20\nn,3\n": sales,
		"id,Ride?,Pets,\n,Response,Cat,Dog\n1,Yes,Cat,\n2,No,,Dog\n":                                                       "id BIGINT,Ride? VARCHAR,Pets.Cat VARCHAR,Pets.Dog VARCHAR; 1,Yes,Cat,;",
		"q1,q2\nDo you ride?,Which colour?\n" + answers:                                                                    "error: line 2 of t.txt looks like a second header",
		"g,x\nn,1\ns,2\n* provisional,\n":                                                                                  "error: line 4 of t.txt looks like a note",
		"g,x,y\nn,1,1\ns,2,2\n,,\n1,Figures are provisional,\nDraft,,\n":                                                   "error: line 5 of t.txt looks like a note",
		"g,x\nn,\" 1,200.50 \"\ns, -   \nn,(3.00)\n":                                                                       "; n,1200.5; s,0.0; n,-3.0",
		"g,x\nNA,1\nnorth,NA\nNone,3\n":                                                                                    "; ,1; north,; None,3",
		"g,x\n?,1\nnorth,?\nNA,3\n":                                                                                        "; ,1; north,; NA,3",
		"g,x\nNA,1\nnorth,2\n":                                                                                             "; NA,1; north,2",
		"g,x\nNA,1\nUS,NA\n":                                                                                               `; NA,1; US, [column "g": "NA" was kept`,
	} {
		b.check(text, b.write("t.txt", text), want)
	}
	spec := b.write("t.csv", "g,x,note\nn\nn,1\ns,2,late\nn,3\n")
	spec.PadRows = true
	b.check("short rows", spec, "; n,,; n,1,; s,2,late; n,3, [")
	spec = b.write("t.csv", "g,x\nWhere,count\nof sale,units\n"+strings.Repeat("n,1\ns,20\nn,3\n", 4))
	spec.SkipBadRows = true
	b.check("three headers", spec, "g VARCHAR,x BIGINT; n,1; s,20")
	spec = b.write("t.csv", "g,x\nNA,1\nnorth,2\n")
	spec.Fields = []arrowbn.Field{{Name: "g", Kind: arrowbn.Text}}
	spec.Hints = map[string]Hint{"g": {Spelling: "null: NA"}}
	b.check("the markers of a model's table", spec, "; ,1; north,2")
}

func TestFilesOfOtherPrograms(t *testing.T) {
	testdata, err := filepath.Abs("testdata")
	b := newBench(t)
	b.must(err)
	const types = "wait INTERVAL,short INTERVAL,month DATE,week DATE,level VARCHAR,tags "
	const first = "; 00:01:30,00:00:01,2024-01-01,2024-01-01,high,"
	for _, name := range []string{"pandas_types.parquet", "pandas_types.arrow"} {
		spec := Spec{Table: filepath.Join(testdata, name)}
		b.check(name, spec, types)
		b.check(name, spec, first)
		r, err := Open(t.Context(), b.db, spec)
		b.must(err)
		if got := r.column("level").Order; !slices.Equal(got, []string{"low", "medium", "high"}) {
			t.Errorf("%s: the order is %q", name, got)
		}
	}
	for name, want := range map[string]string{
		"workbook_at_root.xlsx":  "region VARCHAR,x BIGINT; east,87; north,4;",
		"durations.xlsx":         "x DOUBLE; a,43200.0; a,18000.0; b,108000.0;",
		"dates_1900.xlsx":        "x DATE; a,2020-05-05; a,1900-01-01;",
		"uncalculated.xlsx":      "has formulas that were never calculated",
		"footnotes_counted.xlsx": "looks like a note below the table",
	} {
		b.check(name, Spec{Table: filepath.Join(testdata, name)}, want)
	}
	spec := Spec{Table: filepath.Join(testdata, "uncalculated.xlsx"), Unused: func(name string) bool { return name == "total" }}
	b.check("formulas that are left out", spec, "; b,1,")
}

func TestOwnColumnOutranksAFolder(t *testing.T) {
	b := newBench(t)
	b.must(errors.Join(os.MkdirAll("env=prod/k=1", 0o755), os.MkdirAll("env=prod/k=2", 0o755)))
	b.exec("COPY (SELECT 'dev' AS env) TO 'env=prod/k=1/t.parquet'; COPY (SELECT 'test' AS env) TO 'env=prod/k=2/t.parquet'")
	b.check("both have it", Spec{Table: "env=prod"}, "env VARCHAR,k BIGINT; dev,1; test,2")
	b.exec("COPY (SELECT 1 AS x) TO 'env=prod/k=2/t.parquet'")
	b.check("one has it", Spec{Table: "env=prod"}, `error: "env" is a column of 1 of the 2 files`)
}
