package english

import (
	"errors"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/lookup"
)

// A corpus is a file of testdata: a table's outline, and questions about it.
type corpus struct {
	name      string
	reader    *Reader
	questions [][]string // the sentence, and its reading
}

func corpora(t testing.TB) (all []corpus) {
	paths, _ := filepath.Glob("testdata/*.txt")
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		outline, questions, _ := strings.Cut(string(text), "\n\n")
		table := readOutline(t, outline)
		table.Name = strings.TrimSuffix(filepath.Base(path), ".txt")
		c := corpus{name: table.Name, reader: NewReader(table)}
		for line := range strings.Lines(questions) {
			c.questions = append(c.questions, strings.SplitN(strings.TrimSpace(line), " ~ ", 2))
		}
		all = append(all, c)
	}
	return all
}

func readOutline(t testing.TB, outline string) Table {
	table := Table{Skipped: map[string]error{}, Terms: map[string]string{}}
	for line := range strings.Lines(outline) {
		names, rest, _ := strings.Cut(strings.TrimSpace(line), ": ")
		kind, values, _ := strings.Cut(rest, " ")
		for name := range strings.SplitSeq(names, ", ") {
			switch kind {
			case "skipped":
				table.Skipped[name] = lookup.Skipped(artifacts.Treatment{Column: name, Reason: "an id"})
			case "term":
				table.Terms[name] = values
			case "called":
				named := func(v *arrowbn.Variable) bool { return v.Name == name }
				table.Variables[slices.IndexFunc(table.Variables, named)].Synonyms = strings.Split(values, ",")
			case "config":
				configure(t, &table, values)
			default:
				table.Variables = append(table.Variables, variable(name, kind, values))
			}
		}
	}
	return table
}

func variable(name, kind, values string) *arrowbn.Variable {
	v := &arrowbn.Variable{Field: arrowbn.Field{Name: name, Kind: arrowbn.Kind(kind)}}
	if kind == "month" || kind == "weekday" || kind == "hour" {
		v.Kind, v.Derivation = arrowbn.Integer, arrowbn.Derivation(kind)
	}
	for value := range strings.SplitSeq(values, ",") {
		x, _ := strconv.ParseFloat(value, 64)
		switch value {
		case "NULL":
			v.States = append(v.States, arrowbn.State{Null: true})
		case "levels": // cut at 5 and 30
			v.States = []arrowbn.State{
				{Natural: "low", Low: math.Inf(-1), High: 5, Count: 70}, {Natural: "high", Low: 5, High: 30, Count: 20},
				{Natural: "very high", Low: 30, High: math.Inf(1), Count: 10},
			}
		default:
			v.Cells = append(v.Cells, arrowbn.Cell{Low: x, High: x, Text: value})
		}
	}
	return v
}

func configure(t testing.TB, table *Table, path string) {
	var config struct {
		Subject string
		Terms   map[string]string
		Columns map[string]arrowbn.Field
	}
	text, err := os.ReadFile(path)
	if err := errors.Join(err, yaml.Unmarshal(text, &config)); err != nil {
		t.Fatal(err)
	}
	table.Subject, table.Terms = config.Subject, config.Terms
	for _, v := range table.Variables {
		f := config.Columns[v.Name]
		v.Description, v.Unit, v.Synonyms, v.Labels = f.Description, f.Unit, f.Synonyms, f.Labels
		for _, raw := range slices.Sorted(maps.Keys(f.Labels)) {
			v.Cells = append(v.Cells, arrowbn.Cell{Text: raw})
		}
	}
}

// TestQuestions wants each reading exactly. A target of "!WORDS" wants a refusal that has those words.
func TestQuestions(t *testing.T) {
	for _, c := range corpora(t) {
		for _, q := range c.questions {
			got, err := c.reader.Read(q[0])
			if part, refused := strings.CutPrefix(q[1], "!"); refused && errors.Is(err, fault.ErrNoAnswer) &&
				mentions(err, part) {
				continue
			}
			if err != nil {
				t.Errorf("%s: %s\n    refused: %v", c.name, q[0], err)
			} else if written(got) != q[1] {
				t.Errorf("%s: %s\n    WRONG: %s", c.name, q[0], written(got))
			}
		}
	}
}

// mentions reports whether an error has each of some words, which " or " parts.
func mentions(err error, words string) bool {
	lacks := func(word string) bool { return !strings.Contains(err.Error(), word) }
	return !slices.ContainsFunc(strings.Split(words, " or "), lacks)
}

// written gives a reading as the files of testdata do.
func written(r Reading) string {
	parts := []string{r.Target}
	add := func(label, text string) {
		if text != "" && text != "0" {
			parts = append(parts, label+text)
		}
	}
	add("", r.Given)
	add("versus ", r.Versus)
	add("by ", strings.Join(r.By, ", "))
	add("", r.Order)
	add("limit ", strconv.Itoa(r.Limit))
	add("do ", strings.Join(r.Do, ", "))
	add("adjust ", strings.Join(r.Adjust, ", "))
	add("", string(r.Kind))
	return strings.Join(parts, " ~ ")
}

// TestNoWordIsDropped puts a meaningless word at a random place in each question.
func TestNoWordIsDropped(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, c := range corpora(t) {
		for _, q := range c.questions {
			words := strings.Fields(q[0])
			question := strings.Join(slices.Insert(words, random.IntN(len(words)+1), "xylophonic"), " ")
			if got, err := c.reader.Read(question); !errors.Is(err, fault.ErrNoAnswer) {
				t.Errorf("%s: read as %+v, %v", question, got, err)
			}
		}
	}
}

func checkReading(t *testing.T, reader *Reader, question string) {
	got, err := reader.Read(question)
	if err != nil {
		if !errors.Is(err, fault.ErrNoAnswer) && !errors.Is(err, fault.ErrInput) {
			t.Errorf("%q: %v", question, err)
		}
		return
	}
	if got.Target == "" {
		t.Errorf("%q has no target", question)
	}
	if _, err := arrowbn.ParsePredicate(got.Given); err != nil && got.Given != "" {
		t.Errorf("%q gives %q: %v", question, got.Given, err)
	}
}

// TestShuffledQuestions crosses questions with each other, which reaches further than random bytes do.
func TestShuffledQuestions(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, c := range corpora(t) {
		pick := func() []string { return strings.Fields(c.questions[random.IntN(len(c.questions))][0]) }
		for range 100 {
			words, others := pick(), pick()
			for range 1 + random.IntN(3) {
				words[random.IntN(len(words))] = others[random.IntN(len(others))]
			}
			checkReading(t, c.reader, strings.Join(slices.Concat(words[:1+random.IntN(len(words))],
				others[random.IntN(len(others)):]), " "))
		}
	}
}

func FuzzRead(f *testing.F) {
	all := corpora(f)
	for i, c := range all {
		for _, q := range c.questions[:5] {
			f.Add(uint8(i), q[0])
		}
	}
	f.Add(uint8(0), strings.Repeat("not 1 or ", 200))
	f.Add(uint8(0), "\xff\u0301 -")
	f.Fuzz(func(t *testing.T, table uint8, question string) {
		checkReading(t, all[int(table)%len(all)].reader, question)
	})
}
