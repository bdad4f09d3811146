package source

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/csv"
	"errors"
	"io"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/unicode"

	"github.com/tablebayes/tablebayes/arrowbn"
)

const (
	cleanHeader = "city,price,day\n"
	cleanBody   = "Zürich,1200.5,2024-01-13\nOslo,3,2024-02-01\nOslo,,2024-02-02\n"
	cleanCSV    = cleanHeader + cleanBody
	cleanTable  = "city VARCHAR,price DOUBLE,day DATE; Zürich,1200.5,2024-01-13; Oslo,3.0,2024-02-01; Oslo,,2024-02-02 ["
)

func encode(e encoding.Encoding, text string) string {
	encoded, _ := e.NewEncoder().String(text)
	return encoded
}

func gzipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = io.WriteString(w, text)
	w.Close()
	return packed.String()
}

func TestCSVTwins(t *testing.T) {
	b := newBench(t)
	with := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(cleanCSV) }
	for name, text := range map[string]string{
		"clean": cleanCSV, "no last line end": strings.TrimSpace(cleanCSV), "CRLF": with("\n", "\r\n"), "CR": with("\n", "\r"),
		"tabs": with(",", "\t"), "Hive": with(",", "\x01"), "bars": with(",", "|"), "sep line": "sep=:\n" + with(",", ":"),
		"German":  "city;price;day\nZürich;1.200,50 €;13.01.2024\nOslo;3,00 €;01.02.2024\nOslo;-;02.02.2024\n",
		"padded":  with(",", " , ", "Oslo", ` "Oslo" `),
		"dollars": with("1200.5", `"$1,200.50"`),
		"BOM":     "\ufeff" + cleanCSV, "gzip": gzipped(cleanCSV), "1252": encode(charmap.Windows1252, cleanCSV),
		"UTF-16":          encode(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), cleanCSV),
		"UTF-16, big end": encode(unicode.UTF16(unicode.BigEndian, unicode.UseBOM), cleanCSV),
		"title":           "Prices\n\n" + cleanCSV, "padded title": "Prices,,\n,,\n" + cleanCSV,
		"notes above": "Made by,us\nMade on,2024-03-01\n\n" + cleanCSV, "comments": "# one, two\n" + cleanCSV + "# end\n",
		"blank lines": "\n" + with("\n", "\n \n,,\n"), "last delimiter": with("\n", ",\n"),
		"last delimiter in rows": cleanHeader + strings.ReplaceAll(cleanBody, "\n", ",\n"),
		"repeated header":        with("Oslo,,", cleanHeader+"Oslo,,"),
	} {
		b.check(name, b.write("t.csv", text), cleanTable)
	}
}

func TestCSVCases(t *testing.T) {
	b := newBench(t)
	for text, want := range map[string]string{
		"a,A,,a_2\n1,2,3,4\n":                                         "a BIGINT,A_3 BIGINT,column_3 BIGINT,a_2 BIGINT; 1,2,3,4",
		",x\n0,5\n1,6\n":                                              "column_1 BIGINT,x BIGINT; 0,5; 1,6",
		"\"a,\"\"b\"\"\n名\",select\n5\" disk,=1\n":                    "a,\"b\"\n名 VARCHAR,select VARCHAR; 5\" disk,=1",
		"x\n1\n\n2\n\n":                                               "x BIGINT; 1; ; 2 []",
		"name,2019,2020\na,7,3\nb,1,2\n":                              "name VARCHAR,2019 BIGINT,2020 BIGINT; a,7,3",
		"a b\n1 100\n2 250\n":                                         "1,100; 2,250 [t.csv was split at its spaces",
		"a,b\nTotal,1\nx,2\n":                                         "Total,1; x,2",
		"a,b\n\"x\ny\",1\n2\n3,4\n":                                   "error: line 4 of t.csv has 1 field where the table has 2",
		"a,b\n1,2\n1,2,3\n1,2\n":                                      "error: line 3 of t.csv has 3 fields",
		"a,b\n1,2,3\n4,5,6\n":                                         "error: ",
		"a,b\n1,\"2\n3,4\n":                                           "error: line 2 of t.csv has a quote that is never closed",
		"a,b\n1,2\n\"x\"y,3\n":                                        "error: line 3 of t.csv has text after a closing quote",
		cleanCSV + "Total,1203.5,\n":                                  "error: line 5 of t.csv looks like a row of totals",
		cleanCSV + "Total,1203.5,\n,,\nFrom the till,,\n":             "error: line 5 of t.csv looks like a row of totals",
		cleanCSV + "Sum,1203.5,\nGrand total,1203.5,\n":               "error: line 5 of t.csv looks like a row of totals",
		cleanHeader + strings.Repeat(cleanBody, 7) + "Average,601,\n": "error: line 23 of t.csv looks like a row of totals",
		"a,b\nGood,1\nAverage,2\n":                                    "Good,1; Average,2",
		cleanCSV + "Source: the till,,\n":                             "error: line 5 of t.csv looks like a note",
		cleanCSV + "\nPrices include tax,,\n":                         "error: line 6 of t.csv looks like a note",
		cleanCSV + "New York,,\n":                                     "; New York,, [",
		"a,b\nx,1\n\nNew York,\ny,2\n":                                "x,1; New York,; y,2",
		cleanCSV + "price,city,day\n4,Rome,2024-03-01\n":              "error: line 5 of t.csv repeats the header with the columns in another order",
		cleanHeader + ",EUR,\n" + cleanBody:                           "error: line 2 of t.csv looks like a second header",
		cleanHeader + ",-,\n" + cleanBody:                             "error: line 2 of t.csv looks like a second header",
		"a,b\nx,-\ny,1\nz,2\n":                                        "a VARCHAR,b BIGINT; x,; y,1",
		cleanBody:                                                     "error: line 1 of t.csv looks like data",
		"yes,no\nno,no\nyes,yes\nyes,no\n":                            "error: line 1 of t.csv looks like data",
		"a,b\n01/02/2024,1\n":                                         `error: column "a": "01/02/2024" on line 2 of t.csv may have the day or the month first`,
		"\n\n":                                                        "error: t.csv is empty",
		strings.Repeat("\x00\x01\x00\x00\x02", 200):                   "error: t.csv is neither text",
		gzipped(cleanCSV)[:40]:                                        "error: cannot read t.csv",
		strings.Repeat("a,", MaxColumns) + "a\n":                      "error: t.csv has more than 10000 columns",
	} {
		b.check(text[:min(len(text), 60)], b.write("t.csv", text), want)
	}
}

func TestDialects(t *testing.T) {
	b := newBench(t)
	for _, c := range []struct {
		dialect    Dialect
		text, want string
	}{
		{Dialect{NoHeader: true}, "1,x\n2,y\n", "column_1 BIGINT,column_2 VARCHAR; 1,x; 2,y"},
		{Dialect{HeaderLine: 2}, "p,q\n7,3\n1,2\nTotal,3\n", "7 VARCHAR,3 BIGINT; 1,2; Total,3"},
		{Dialect{HeaderLine: 1}, "red,blue\nblue,red\n", "red VARCHAR,blue VARCHAR; blue,red"},
		{Dialect{Delimiter: " "}, "a b\n1 2\n", "a BIGINT,b BIGINT; 1,2"},
		{Dialect{Encoding: "shift_jis"}, encode(japanese.ShiftJIS, "名,b\n東京,1\n"), "名 VARCHAR,b BIGINT; 東京,1 []"},
		{Dialect{SkipBadRows: true}, "a,b\n1,2\n3\n\"4,5\n6,7\n", "; 1,2; 6,7 [left out 2 malformed rows; the first: line 3 "},
		{Dialect{SkipBadRows: true}, "a,b\n1,2\n\"3,4\n5,6\n7,8\"\n9,0\n", "; 1,2; 9,0 [left out 3 malformed rows"},
		{Dialect{SkipBadRows: true}, "a,b\nx,2\ny,3\nTotal,5\nNote: made up,\n", "; x,2; y,3 [left out 2 malformed rows"},
		{Dialect{Format: "orc", Decimal: ";"}, "a\n1\n", "error: format is \"orc\""},
	} {
		spec := b.write("t.csv", c.text)
		spec.Dialect = c.dialect
		b.check(c.text, spec, c.want)
	}
	spec := b.write("t.csv", "a,b\n01/02/2024,1.0\n")
	spec.Hints = map[string]Hint{"B": {Kind: arrowbn.Text}}
	spec.Unused = func(column string) bool { return column == "a" }
	b.check("hints", spec, "a VARCHAR,b VARCHAR; 01/02/2024,1.0")
}

func TestRowsForAModel(t *testing.T) {
	b := newBench(t)
	for _, c := range []struct{ unit, text, want string }{
		{"kg", "w\n1200 g\n", `error: column "w": "1200 g" on line 2 of t.csv is not in the model's unit, kg`},
		{"EUR", "w\n$5\n", "is not in the model's unit"},
		{"USD", "w\n$5\n", "w DOUBLE; 5.0 []"},
		{"kilograms", "w\n5 kg\n", "w DOUBLE; 5.0 []"},
		{"", "w\tx\n1.200\ta\n", `"1.200" on line 2 of t.csv was read as a decimal mark`},
		{"", "w,ref\n" + strings.Repeat("1,7\n", 20) + "2,PENDING\n", "; 2.0,PENDING []"},
	} {
		spec := b.write("t.csv", c.text)
		spec.Fields = []arrowbn.Field{{Name: "w", Kind: arrowbn.Number, Unit: c.unit}}
		b.check(c.text, spec, c.want)
	}
}

// What settles a column's type or encoding may first show after many batches.
func TestLateEvidence(t *testing.T) {
	b := newBench(t)
	spec := b.write("t.csv", "day,n,name\n"+strings.Repeat("01/02/2024,1,é\n", 100_000)+"13/02/2024,0.5,\xe9\n")
	r, err := Open(t.Context(), b.db, spec)
	b.must(err)
	got, err := b.db.Strings(t.Context(), "SELECT min(day), sum(n), count(DISTINCT name), count(*) FROM ("+r.SQL+")")
	if want := [][]string{{"2024-02-01", "100000.5", "1", "100001"}}; err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}

func TestJSON(t *testing.T) {
	b := newBench(t)
	const first, second = `{"a": 1.234, "s": {"x": "\u00e9\"", "l": [1, "]"]}}`, `{"s": {"x": null}, "A": 2, "b": true}`
	const table = `a DOUBLE,s.x VARCHAR,s.l JSON,b BOOLEAN; 1.234,é",[1, "]"],; 2.0,,,true []`
	for text, want := range map[string]string{
		first + "\n\n" + second:                      table,
		first + "\r" + second + "\r":                 table,
		"[\n" + first + ",\n" + second + "\n]":       table,
		"{\n" + first[1:] + "\n" + second:            table,
		`{"a": NaN, "b": "NaN"}` + "\n" + `{"a": 1}`: "a BIGINT,b VARCHAR; ,NaN; 1,",
		`{"a": 9007199254740993, "A": 1}`:            "a VARCHAR,A_2 BIGINT; 9007199254740993,1",
		first + "\n" + second[:9] + "\n":             "error: line 2 of t.jsonl is not valid JSON",
		first + "\n7\n":                              "error: line 2 of t.jsonl is not a JSON object",
		`{"a": 1, "a": 2}`:                           `error: line 1 of t.jsonl has the key "a" twice`,
		"[" + first + ",":                            "error: cannot read t.jsonl: the JSON breaks off at object 2",
	} {
		b.check(text, b.write("t.jsonl", text), want)
	}
	b.check("a pipe", Spec{Table: "-", Stdin: strings.NewReader(gzipped(first + "\n" + second))}, table)
}

// Where encoding/csv accepts a text, the splitter must agree with it, however the text is cut into blocks.
func FuzzSplitter(f *testing.F) {
	for _, seed := range []string{"a,b\n1,2", "\"a\"\"\n\",\n,x\n", "\"a\"b,\r\n\"", "a,\"\"\r\nb,c\r\n"} {
		f.Add(seed, uint8(2))
	}
	f.Fuzz(func(t *testing.T, text string, block uint8) {
		split := func(blockSize int) (records []record) {
			s := splitter{r: strings.NewReader(text), delimiter: ',', blockSize: blockSize}
			for {
				r, err := s.next()
				if errors.Is(err, io.EOF) {
					return records
				}
				r.fields = slices.Clone(r.fields)
				records = append(records, r)
			}
		}
		records := split(int(block) + 1)
		if whole := split(len(text) + 1); !reflect.DeepEqual(records, whole) {
			t.Fatalf("in blocks: %+v; whole: %+v", records, whole)
		}
		reader := csv.NewReader(strings.NewReader(text))
		reader.FieldsPerRecord = -1
		want, err := reader.ReadAll()
		if err != nil || strings.ContainsAny(text, "\r \t") {
			return
		}
		var got [][]string
		for _, r := range records {
			got = append(got, r.fields)
		}
		blank := func(fields []string) bool { return len(fields) == 1 && fields[0] == "" }
		if got, want = slices.DeleteFunc(got, blank), slices.DeleteFunc(want, blank); !slices.EqualFunc(got, want, slices.Equal) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

// Any text gives whole batches or an error, as CSV and as JSON, and never a panic.
func FuzzText(f *testing.F) {
	for _, seed := range textSeeds {
		f.Add(seed, false)
		f.Add(seed, true)
	}
	f.Fuzz(checkText)
}

var textSeeds = []string{
	cleanCSV, "T\n\na;b\nkg;m\n1;2\n3;4\nTotal;6", `{"a":{"b":[1]},"c":NaN}` + "\n{}", `[{"a":"\""}]`,
	`{"a":{"0":1,"1":{}},"b":{"1":"x"}}`, `{"columns":["a",{"name":1}],"data":[[1,[]],[]]}`, `{"a":[1,2],"b":[{},null]}`,
	`[["a"],[1],2]`, `{"r":{"s":[{"a":1}]},"t":[]}`, "a b\n1  'x' 2\n2 \"y\" 3\n3 z 4\n", "a,b\n'x\\'',1\nc\\,d,2\n",
	"a,b,\n,Response,c\n1,2,3\n\n* note,,\n",
}

// The seeds, with a few pieces cut out or put in, stand in for a long run of the fuzzer.
func TestDamagedText(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 8000 {
		text := textSeeds[random.IntN(len(textSeeds))]
		for range 1 + random.IntN(3) {
			other := textSeeds[random.IntN(len(textSeeds))]
			piece := other[random.IntN(len(other)):]
			at := random.IntN(len(text) + 1)
			text = text[:at] + piece[:min(len(piece), random.IntN(4))] + text[min(len(text), at+random.IntN(6)):]
		}
		checkText(t, text, random.IntN(2) == 0)
	}
}

func checkText(t *testing.T, text string, skip bool) {
	for _, isJSON := range []bool{false, true} {
		in := &Input{spec: Spec{Dialect: Dialect{SkipBadRows: skip}}}
		g := &grid{in: in, byName: map[string]int{}}
		_, _ = g.pass(t.Context(), []File{{}}, func(ctx context.Context, f File, g *grid) error {
			var file textFile
			if file.wrap(strings.NewReader(text)); isJSON {
				return in.readJSON(ctx, f, &file, g)
			}
			return in.readCSV(ctx, f, &file, g)
		}, func() error {
			for _, c := range g.columns {
				if len(c.fields) != len(g.lines) {
					t.Fatalf("column %q has %d fields in %d rows", c.name, len(c.fields), len(g.lines))
				}
			}
			return nil
		})
	}
}
