package ask_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/internal/llm"
	"github.com/tablebayes/tablebayes/internal/llm/llmtest"
	"github.com/tablebayes/tablebayes/stages/ask"
	"github.com/tablebayes/tablebayes/stages/infer"
)

// The LLM in these tests is a scripted server. They show what is done with a reply, and not how well a model reads.

const ward = clinic + `
variable region { type discrete [4] { north, south, east, west }; }
probability (region) { table 0.1, 0.2, 0.3, 0.4; }`

func modelOf(t *testing.T, bif string, manifest artifacts.Manifest) *infer.Model {
	t.Helper()
	network, err := arrowbn.ReadBIF(strings.NewReader(bif))
	if err != nil {
		t.Fatal(err)
	}
	model, err := infer.New(&artifacts.Contents{Network: network, Manifest: manifest})
	if err != nil {
		t.Fatal(err)
	}
	return model
}

func askScripted(t *testing.T, model *infer.Model, question string, replies ...string) (*ask.Result, []llmtest.Request, error) {
	t.Helper()
	server := llmtest.Say(t, replies...)
	result, err := ask.New(model, ask.Options{LLM: server.Client(t)}).Ask(t.Context(), question)
	return result, server.Requests(), err
}

// cancerGiven is a reply that asks for the chance of cancer, with any further fields.
func cancerGiven(given string, fields ...string) string {
	return "{" + strings.Join(append(fields, fmt.Sprintf(`"given":%q,"target":"cancer = 'yes'"`, given)), ",") + "}"
}

func TestLLMReadingThatFitsIsKept(t *testing.T) {
	model := modelOf(t, ward, artifacts.Manifest{Command: "import"})
	for _, c := range []struct{ question, reply, reading string }{
		{"Cancer rate by region", cancerGiven("", `"by":["region"]`), "P(cancer = 'yes') by region"},
		{
			"Which 2 regions have the lowest cancer rate?", cancerGiven("", `"by":["region"],"order":"asc","limit":2`),
			"P(cancer = 'yes') by region, the 2 lowest",
		},
		{
			"Is cancer likelier in the north than in the south?", cancerGiven("region = 'north'", `"versus":"region = 'south'"`),
			"P(cancer = 'yes' | region = 'north') versus region = 'south'",
		},
		{"What drives cancer?", cancerGiven("", `"asks":"why"`), "what drives P(cancer = 'yes')"},
		{
			"What if everyone were a smoker: how likely is cancer?", cancerGiven("", `"do":["smoker = 'yes'"],"adjust":[""]`),
			"P(cancer = 'yes' | do(smoker = 'yes'))",
		},
		{"Where do smokers live, by region?", `{"given":"smoker = 'yes'","target":"region"}`, "P(region | smoker = 'yes')"},
		{
			"How likely is cancer for smokers or those in the north?", cancerGiven("smoker = 'yes' OR region = 'north'"),
			"P(cancer = 'yes' | smoker = 'yes' OR region = 'north')",
		},
		{
			"How likely is cancer if the region is not north?", cancerGiven("region IN ('south', 'east', 'west')"),
			"P(cancer = 'yes' | region IN ('south', 'east', 'west'))",
		},
		{
			"How likely is cancer in the north or where the sun sets?",
			cancerGiven("region IN ('north', 'west')", `"inferred":[{"words":"where the sun sets","column":"region"}]`),
			"P(cancer = 'yes' | region IN ('north', 'west'))",
		},
	} {
		got, sent, err := askScripted(t, model, c.question, c.reply)
		if err != nil || got.Reading() != c.reading || len(sent) != 1 {
			t.Errorf("%s: got %+v, %v after %d calls", c.question, got, err, len(sent))
		}
	}
}

func TestLLMMisreadingIsSentBackOnce(t *testing.T) {
	model := modelOf(t, ward, artifacts.Manifest{})
	const both = "smoker = 'yes' AND region = 'north'"
	quote := func(words string) string { return fmt.Sprintf(`"inferred":[{"words":%q,"column":"region"}]`, words) }
	for _, c := range []struct{ question, wrong, told, right string }{
		{"How likely is cancer for smokers in the north?", cancerGiven("smoker = 'yes'"), `leaves out "north"`, cancerGiven(both)},
		{"Ballpark cancer odds for diehard smokers in the north?", cancerGiven("smoker = 'yes'"), `"north"`, cancerGiven(both)},
		{"How likely is cancer for smokers?", cancerGiven(both), "ask for region", cancerGiven("smoker = 'yes'")},
		{"How likely is cancer for smokers?", cancerGiven(both, quote("up north")), "ask for region", cancerGiven("smoker = 'yes'")},
		{"How likely is cancer for smokers?", cancerGiven(both, quote("for smokers")), "ask for region", cancerGiven("smoker = 'yes'")},
		{
			"How likely is cancer in the north or south?", cancerGiven("region = 'north'"), "south",
			cancerGiven("region IN ('north', 'south')"),
		},
		{"How likely is cancer in the north?", cancerGiven("region IN ('north', 'east')"), "north", cancerGiven("region = 'north'")},
		{"How likely is cancer for non-smokers?", cancerGiven("smoker = 'yes'"), "smoker = 'no'", cancerGiven("smoker = 'no'")},
		{"Cancer rate by region", cancerGiven(""), `leaves out "region"`, cancerGiven("", `"by":["region"]`)},
	} {
		_, sent, err := askScripted(t, model, c.question, c.wrong)
		if !errors.Is(err, arrowbn.ErrNoAnswer) || len(sent) != 2 || !strings.Contains(err.Error(), c.told) {
			t.Errorf("%s, %s: got %v after %d calls", c.question, c.wrong, err, len(sent))
		}
		_, sent, err = askScripted(t, model, c.question, c.wrong, c.right)
		if err != nil || len(sent) != 2 || !strings.Contains(sent[1].Last(), c.told) {
			t.Errorf("%s, corrected: got %v after %d calls", c.question, err, len(sent))
		}
	}
}

func TestLLMChoosesAmongUnclearValues(t *testing.T) {
	model := modelOf(t, clinic+`
variable grade { type discrete [4] { Senior_Clerk, Sen_Manager, Trainee, Porter }; }
probability (grade) { table 0.2, 0.3, 0.4, 0.1; }
variable home { type discrete [3] { Leeds, York, Hull }; }
probability (home) { table 0.2, 0.3, 0.5; }
variable work { type discrete [3] { Leeds, York, Hull }; }
probability (work) { table 0.2, 0.3, 0.5; }`, artifacts.Manifest{})
	for _, c := range []struct {
		question, given string
		kept            bool
	}{
		{"How likely is cancer for a senior manager?", "grade = 'Sen_Manager'", true},
		{"How likely is cancer for a senior manager?", "grade = 'Trainee'", false},
		{"How likely is cancer for a Leeds zebra with a York giraffe?", "home = 'Leeds' AND work = 'York'", true},
		{"How likely is cancer for a Leeds zebra with a York giraffe?", "work = 'York'", false},
	} {
		if _, _, err := askScripted(t, model, c.question, cancerGiven(c.given)); (err == nil) != c.kept {
			t.Errorf("%s, %s: got %v", c.question, c.given, err)
		}
	}
}

func TestLLMInferenceIsShown(t *testing.T) {
	reply := cancerGiven("smoker = 'yes'", `"inferred":[{"words":"lights up","column":"smoker"}]`)
	got, _, err := askScripted(t, modelOf(t, ward, artifacts.Manifest{}), "How likely is cancer if a zebra lights up?", reply)
	if err != nil || math.Abs(got.Probability-0.2) > 1e-12 {
		t.Fatalf("got %+v, %v", got, err)
	}
	want := []infer.Warning{{Code: "assumption", Message: `the LLM took "lights up" to be about smoker`}}
	if !slices.Equal(got.Warnings, want) || !slices.Equal(got.PassedOver, []string{"zebra"}) {
		t.Errorf("got %v, and passed over %q", got.Warnings, got.PassedOver)
	}
}

func TestLLMMayNotObserveWhatItCouldNotImpose(t *testing.T) {
	_, _, err := askScripted(t, modelOf(t, ward, artifacts.Manifest{}), "What if everyone were a smoker: how likely is cancer?",
		cancerGiven("", `"do":["smoker > 'no'"]`), cancerGiven("smoker = 'yes'"))
	if !errors.Is(err, arrowbn.ErrNoAnswer) || !strings.Contains(err.Error(), "do(") {
		t.Errorf("got %v", err)
	}
}

// wideModel has a thousand columns of sensors, a column of 200 stations, and then the ward's.
func wideModel(t *testing.T) *infer.Model {
	t.Helper()
	var bif strings.Builder
	var stations []string
	for i := range 1000 {
		fmt.Fprintf(&bif, "variable sensor_%d { type discrete [2] { calm, tripped }; }\n", i)
		fmt.Fprintf(&bif, "probability (sensor_%d) { table 0.5, 0.5; }\n", i)
		if i < 200 {
			stations = append(stations, fmt.Sprintf("ZQ%03d", i))
		}
	}
	fmt.Fprintf(&bif, "variable station { type discrete [200] { %s }; }\n", strings.Join(stations, ", "))
	fmt.Fprintf(&bif, "probability (station) { table %s0.005; }\n", strings.Repeat("0.005, ", 199))
	opening, rest, _ := strings.Cut(ward, "\n")
	return modelOf(t, opening+"\n"+bif.String()+rest, artifacts.Manifest{})
}

func checkShort(t *testing.T, sent []llmtest.Request) {
	t.Helper()
	for _, request := range sent {
		tokens := 0
		for _, message := range request.Messages {
			tokens += llm.Tokens(message.Content)
		}
		if tokens >= 3000 {
			t.Errorf("a prompt has %d tokens", tokens)
		}
	}
}

func TestLLMPromptIsShortOnAWideTable(t *testing.T) {
	const question = "How likely is cancer at station ZQ187 if sensor_987 is tripped?"
	_, sent, err := askScripted(t, wideModel(t), question,
		strings.Repeat("1 2 ", 2000), cancerGiven("station = 'ZQ187' AND sensor_987 = 'tripped'"))
	if err != nil {
		t.Fatal(err)
	}
	checkShort(t, sent)
	prompt := sent[0].Messages[0].Content
	for _, needed := range []string{`"column":"cancer"`, `"column":"sensor_987"`, "'ZQ187'"} {
		if !strings.Contains(prompt, needed) {
			t.Errorf("the prompt lacks %s", needed)
		}
	}
	if strings.Contains(prompt, "ZQ150") {
		t.Error("the prompt lists a value that the question does not need")
	}
}

func TestDescribeKeepsWhatFits(t *testing.T) {
	model := modelOf(t, ward, artifacts.Manifest{Terms: map[string]string{"ill": "cancer = 'yes'"}})
	server := llmtest.Say(t, "No.", `{"subject":"patient","columns":[
		{"column":"SMOKER","description":"uses\ntobacco","synonyms":["puffer","status","region"]},
		{"column":"cancer","description":"has a tumour","synonyms":["status"]},
		{"column":"region","labels":[{"value":"'north'","label":"Highlands"},{"value":"centre","label":"Midlands"}]},
		{"column":"diet","description":"what is eaten"}],
		"terms":[{"term":"Northerner","condition":"region = 'north'"},{"term":"ill","condition":"cancer = 'no'"},
		{"term":"vegan","condition":"diet = 'plants'"},{"term":"central","condition":"region = 'centre'"},
		{"term":"odd","condition":"region ="},{"term":"all","condition":""},{"term":"south","condition":"region = 'east'"},
		{"term":"torn","condition":"region = 'north' AND region = 'south'"}]}`)
	draft, err := ask.Describe(t.Context(), model, server.Client(t))
	if err != nil {
		t.Fatal(err)
	}
	notes := draft.Notes
	draft.Notes = nil
	want := `{"subject":"patient","terms":{"ill":"cancer = 'yes'","northerner":"region = 'north'"},"columns":{` +
		`"cancer":{"description":"has a tumour"},"region":{"labels":{"north":"Highlands"}},` +
		`"smoker":{"description":"uses tobacco","synonyms":["puffer"]}},"notes":null}`
	if got := llm.JSON(draft); got != want || len(notes) != 11 {
		t.Errorf("got %s with the notes %q", got, notes)
	}
}

func TestDescribeSendsAWideTableInParts(t *testing.T) {
	server := llmtest.Say(t, `{"columns":[{"column":"cancer","description":"has a tumour"}]}`)
	if _, err := ask.Describe(t.Context(), wideModel(t), server.Client(t)); err != nil {
		t.Fatal(err)
	}
	checkShort(t, server.Requests())
	var all strings.Builder
	for _, request := range server.Requests() {
		all.WriteString(request.Last())
	}
	if got := strings.Count(all.String(), `"column":`); got != 1004 {
		t.Errorf("%d columns were sent", got)
	}
}
