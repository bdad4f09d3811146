package batch

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"golang.org/x/text/encoding/unicode"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/stages/infer"
)

func asia(t testing.TB) *infer.Model {
	text, err := os.ReadFile("../../../../fixtures/networks/asia.bif")
	if err != nil {
		t.Fatal(err)
	}
	network, err := arrowbn.ReadBIF(bytes.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	m, err := infer.New(&artifacts.Contents{Network: network})
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// run gives a word for each answer.
func run(t *testing.T, m *infer.Model, content string) (string, error) {
	r, err := Open(t.Context(), "-", strings.NewReader(content))
	if err != nil {
		return "", err
	}
	defer r.Close()
	var out strings.Builder
	err = Run(t.Context(), m, r, infer.Request{}, func(_ infer.Request, result any) ([]byte, error) {
		switch r := result.(type) {
		case *infer.Answer:
			return fmt.Appendf(nil, "%.3f ", r.Probability), nil
		case *infer.Distribution:
			return []byte("states "), nil
		case *infer.Groups:
			return fmt.Appendf(nil, "%d%v ", len(r.Groups), r.Groups[0].Labels), nil
		case *infer.Comparison:
			return fmt.Appendf(nil, "%+.3f ", *r.Difference.Value), nil
		}
		return []byte("error "), nil
	}, &out)
	return out.String(), err
}

const plainCSV = "id,target,given\n1,lung = 'yes',\"\"\"smoke\"\" IN ('yes', 'yes')\"\n2,lung = 'yes',\n3,lung,\n"

func parquetQuestions(t testing.TB) string {
	type row struct {
		Tags   []int32
		Given  *string
		Target string
	}
	var file bytes.Buffer
	if err := parquet.Write(&file, []row{{[]int32{1, 2}, new("smoke = 'yes'"), "lung = 'yes'"}, {nil, nil, "lung = 'yes'"}, {nil, new(""), "lung"}}); err != nil {
		t.Fatal(err)
	}
	return file.String()
}

func TestEveryFormatGivesTheSameAnswers(t *testing.T) {
	var zipped bytes.Buffer
	zip := gzip.NewWriter(&zipped)
	_, writeErr := zip.Write([]byte(plainCSV))
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plainCSV)
	if err := errors.Join(writeErr, zip.Close(), err); err != nil {
		t.Fatal(err)
	}
	for name, content := range map[string]string{
		"csv": plainCSV, "gzip": zipped.String(), "utf-16": wide, "parquet": parquetQuestions(t),
		"spreadsheet": "\ufeffTarget; Given\r\nlung = 'yes';smoke IN ('yes', 'yes')\r\n\r\nlung = 'yes';\r\nlung;\r\n",
		"json lines":  `{"target": "lung = 'yes'", "given": "smoke", "n": [1]}` + "\n\n" + `{"target": "lung = 'yes'", "given": null}` + "\n" + `{"target": "lung"}`,
	} {
		if got, err := run(t, asia(t), content); err != nil || got != "0.100 0.055 states " {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestRowsCanGroupAndCompare(t *testing.T) {
	const lung = `{"target": "lung = 'yes'", `
	for name, content := range map[string]string{
		"csv": "target,given,by,versus,order,limit\n" +
			"lung = 'yes',,\"smoke,asia\",,,3\nlung = 'yes',,smoke,,asc,\nlung = 'yes',smoke,,NOT smoke,,\n" +
			"lung = 'yes',,smoke,,,few\nlung = 'yes',,,,,\n",
		"json lines": lung + `"by": ["smoke", "asia"], "limit": 3}` + "\n" + lung + `"by": "smoke", "order": "asc"}` + "\n" +
			lung + `"given": "smoke", "versus": "NOT smoke"}` + "\n" + lung + `"by": 7}` + "\n" + lung + `"by": []}`,
		"json lists": lung + `"by": ["smoke", "asia"], "limit": 3}` + "\n" + lung + `"by": ["smoke"], "order": "asc"}` + "\n" +
			lung + `"given": "smoke", "versus": "NOT smoke"}` + "\n" + lung + `"limit": 2}` + "\n" + lung + `"by": null}`,
	} {
		got, err := run(t, asia(t), content)
		got = strings.Replace(got, "[yes yes]", "[yes no]", 1) // the two tie, but for rounding
		if want := "3[yes no] 2[no] +0.090 error 0.055 "; got != want || !errors.Is(err, arrowbn.ErrNoAnswer) {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, want)
		}
	}
}

// In asia.bif, cancer is seen with smoking and does not cause it.
func TestRowsCanImposeAndAdjust(t *testing.T) {
	const smokes = `{"target": "smoke = 'yes'", `
	for name, content := range map[string]string{
		"csv": "target,do,adjust\nsmoke = 'yes',lung=yes,\n" + `dysp = 'yes',"[""either=no"", ""bronc=no""]",` +
			"\nsmoke = 'yes',lung=yes,lung\nsmoke = 'yes',[lung,\n",
		"json lines": smokes + `"do": ["lung=yes"]}` + "\n" + `{"target": "dysp = 'yes'", "do": ["either=no", "bronc=no"]}` +
			"\n" + smokes + `"do": ["lung=yes"], "adjust": ["lung"]}` + "\n" + smokes + `"adjust": ["asia"]}`,
	} {
		if got, _ := run(t, asia(t), content); got != "0.500 0.100 error error " {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestFailuresKeepTheirPlace(t *testing.T) {
	const repeats = blockSize
	for header, rows := range map[string]string{
		"target,given\n": "lung = ,\nlung = 'yes',\ntotal > 5,\n,smoke\n",
		"":               `{"target": 5}` + "\n" + `{"target": "lung = 'yes'"}` + "\n" + strings.Repeat(`{"given": "smoke"}`+"\n", 2),
	} {
		got, err := run(t, asia(t), header+strings.Repeat(rows, repeats))
		if !errors.Is(err, arrowbn.ErrNoAnswer) || got != strings.Repeat("error 0.055 error error ", repeats) {
			t.Errorf("got %.60q, %v", got, err)
		}
	}
}

func TestUnreadableFiles(t *testing.T) {
	for content, want := range map[string]string{
		"":                "empty",
		"traget,given\n":  `did you mean "traget"`,
		"target,givens\n": `rename "givens"`,
		"target,TARGET\n": "two columns",
		"target,given\nlung,smoke IN ('yes', 'no')\n":                                         "line 2",
		`{"target": "lung", "given": "smoke"}` + "\n" + `{"target": "lung", "gven": "smoke"}`: `rename "gven"`,
		"target\n\"lung\nsmoke\ntub\n":                                                        "line 2",
		parquetQuestions(t)[:100]:                                                             "cannot read",
	} {
		if _, err := run(t, asia(t), content); !errors.Is(err, arrowbn.ErrInput) || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30q: got %v, want %q", content, err, want)
		}
	}
}
