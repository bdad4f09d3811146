package index

import (
	"errors"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/premises"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// publish stores the texts as a model's premises, and the first also as its insight.
func publish(t *testing.T, texts ...string) string {
	t.Helper()
	var list []premises.Premise
	for i, text := range texts {
		target, _, _ := strings.Cut(text, " ")
		list = append(list, premises.Premise{ID: "p" + string(rune('1'+i)), Target: target, TextNumeric: text})
	}
	return publishPremises(t, list)
}

func publishPremises(t testing.TB, list []premises.Premise) string {
	t.Helper()
	const variable = "variable NAME { type discrete [ 2 ] { x, y }; } probability ( NAME ) { table 0.5, 0.5; } "
	bif := "network n {} "
	for _, name := range []string{"arr_delay", "dep_delay"} {
		bif += strings.ReplaceAll(variable, "NAME", name)
	}
	net, err := arrowbn.ReadBIF(strings.NewReader(bif))
	check(t, err)
	c := &artifacts.Contents{Network: net, Premises: list}
	c.Insights = []premises.Premise{{ID: "i1", Rank: 1, Target: list[0].Target, TextNumeric: list[0].TextNumeric}}
	model := filepath.Join(t.TempDir(), "m.bn")
	draft, err := artifacts.Begin(t.Context(), model)
	check(t, err)
	check(t, errors.Join(draft.Write(t.Context(), c), Write(t.Context(), draft.Dir(), c.Insights, c.Premises)))
	_, err = draft.Publish(t.Context(), c.Manifest, 0)
	check(t, err)
	return model
}

func TestSearch(t *testing.T) {
	x, err := Open(publish(t, "arr_delay storm", "dep_delay storms late night", "+/- 12,000 (12%)"))
	check(t, err)
	defer x.Close()
	for want, q := range map[string]Query{
		"i1 p1 p2": {Text: "Storm?"}, "p1 p2": {Text: "storm", Kind: Premise}, "p2": {Text: "storm", Target: "DEP_DELAY"},
		"p2 i1 p1": {Text: "dep delays", AsTyped: true}, "i1": {Text: "arr_delay", Limit: 1}, "p3": {Text: "+/- 12000"}, "": {Text: "12"},
	} {
		hits, err := x.Search(t.Context(), q)
		check(t, err)
		var ids []string
		for _, hit := range hits {
			ids = append(ids, hit.ID)
		}
		if got := strings.Join(ids, " "); got != want {
			t.Errorf("%+v found %q, want %q", q, got, want)
		}
	}
	for want, q := range map[string]Query{
		"no text": {}, "did you mean": {Text: "x", Target: "arr_dealy"}, "no search mode": {Text: "x", Mode: "fuzzy"}, "`embed: MODEL`": {Text: "x", Mode: Vector},
	} {
		if _, err := x.Search(t.Context(), q); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v gave %v, want %q", q, err, want)
		}
	}
}

func TestSearchFavoursInsightsAndSupport(t *testing.T) {
	insight, many, none := &premises.Premise{Rank: 1}, &premises.Premise{Support: 5000}, &premises.Premise{}
	if weightOf(insight) <= weightOf(many) || weightOf(many) <= 1.5*weightOf(none) {
		t.Errorf("weights %v, %v and %v", weightOf(insight), weightOf(many), weightOf(none))
	}
}

func TestTermsStandForTheirColumns(t *testing.T) {
	net, err := arrowbn.ReadBIF(strings.NewReader("variable a { type discrete [ 2 ] { x, y }; } probability ( a ) { table 0.5, 0.5; }"))
	check(t, err)
	net.Nodes()[0].Variable.Synonyms = []string{"come late"}
	v := vocabularyOf(artifacts.Manifest{Subject: "parcel", Terms: map[string]string{"held up": "wait > 3"}}, net)
	for text, want := range map[string]string{"parcels held up": "held up wait", "up north": "up north", "parcels": "parcel", "late parcels": "a"} {
		if got := strings.Join(v.expand(termsOf(text)), " "); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}

// BM25's length term is 1 + k1*(1 - b + b*length/average), so two scores show the average that was used.
func TestScoresUseTheTrueAverageLength(t *testing.T) {
	x, err := Open(publish(t, "p q r", "storm", "storm u v w x"))
	check(t, err)
	defer x.Close()
	hits, err := x.Search(t.Context(), Query{Text: "storm"})
	check(t, err)
	term := func(length float64) float64 { return 1 + 1.2*(0.25+0.75*length/3) }
	if got, want := hits[0].Score/hits[1].Score, term(5)/term(1); math.Abs(got-want) > 1e-6 {
		t.Errorf("the scores' ratio is %v, want %v", got, want)
	}
}

func TestDamagedIndexIsRefused(t *testing.T) {
	model := publish(t, "a b")
	segments, err := filepath.Glob(model + "/current/index.bleve/store/*.zap")
	check(t, err)
	check(t, os.Truncate(segments[0], 40))
	if _, err := Open(model); err == nil || !strings.Contains(err.Error(), ".zap") {
		t.Errorf("got %v", err)
	}
}
