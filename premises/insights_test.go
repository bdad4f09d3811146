package premises

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/tally"
)

// insightsOn draws rows of categories, and returns the insights of a network that has no edges.
func insightsOn(t *testing.T, o Options, header string, draw func(r *rand.Rand) []string) []string {
	t.Helper()
	const rows = 4000
	random := rand.New(rand.NewPCG(7, 7))
	names := strings.Fields(header)
	columns := make([][]string, len(names))
	for range rows {
		for i, value := range draw(random) {
			columns[i] = append(columns[i], value)
		}
	}
	data := &arrowbn.Data{}
	var nodes []arrowbn.Node
	for i, column := range columns {
		labels := slices.Compact(slices.Sorted(slices.Values(column)))
		v := categorical(names[i], labels...)
		states := make([]uint8, rows)
		for row, value := range column {
			states[row] = uint8(slices.Index(labels, value))
			v.States[states[row]].Count++
			v.Cells[states[row]].Count++
		}
		data.Variables, data.States = append(data.Variables, v), append(data.States, states)
		counts := tally.Family(data, i, nil)
		nodes = append(nodes, arrowbn.Node{Variable: v, Counts: counts, Probabilities: normalized(floats(counts))})
	}
	net, err := arrowbn.NewNetwork(nodes)
	if err != nil {
		t.Fatal(err)
	}
	return sentences(t, net, data, o)
}

func sentences(t *testing.T, net *arrowbn.Network, data *arrowbn.Data, o Options) (texts []string) {
	t.Helper()
	insights, err := Insights(t.Context(), net, data, o)
	if err != nil {
		t.Fatal(err)
	}
	for i, p := range insights {
		if p.Rank != i+1 || p.ID != "i"+strconv.Itoa(i+1) {
			t.Errorf("%s is out of order", p.ID)
		}
		if o.ByDivergence && i > 0 && p.KL > insights[i-1].KL {
			t.Errorf("%s diverges more than the one before", p.ID)
		}
		texts = append(texts, p.TextNumeric)
	}
	return texts
}

func pick(r *rand.Rand, values ...string) string { return values[r.IntN(len(values))] }

func chance(r *rand.Rand, p float64) string {
	if r.Float64() < p {
		return "yes"
	}
	return "no"
}

const shop = "plan plan_code left line extra region weekend"

// shopRow plants a cause of leaving, beside a recoded column, a column that does not always apply, and a lesser tie.
func shopRow(r *rand.Rand) []string {
	plan, line, region := pick(r, "monthly", "yearly", "fixed"), pick(r, "fibre", "copper", "none"), pick(r, "n", "s", "e")
	extra := pick(r, "taken", "declined")
	if line == "none" {
		extra = "no line"
	}
	left := chance(r, map[string]float64{"monthly": 0.5, "yearly": 0.1, "fixed": 0.1}[plan])
	weekend := chance(r, map[string]float64{"n": 0.4, "s": 0.25, "e": 0.25}[region])
	return []string{plan, strings.ToUpper(plan), left, line, extra, region, weekend}
}

func TestAPlantedCauseLeadsAndIdentitiesAreLeftOut(t *testing.T) {
	got := insightsOn(t, Options{}, shop, shopRow)
	want := []string{"When plan is monthly, left is yes in ", "When region is n, weekend is yes in "}
	if !slices.EqualFunc(got, want, strings.HasPrefix) {
		t.Errorf("got %q", got)
	}
}

func TestADeclaredOutcomeLeads(t *testing.T) {
	got := insightsOn(t, Options{Outcomes: []string{"weekend = 'no'"}}, shop, shopRow)
	if len(got) != 2 || !strings.Contains(got[0], ", weekend is no in ") {
		t.Errorf("got %q", got)
	}
}

func TestNoiseHasNoInsights(t *testing.T) {
	got := insightsOn(t, Options{}, "a b c d e f g h i j k l", func(r *rand.Rand) (row []string) {
		for column := range 12 {
			row = append(row, fmt.Sprint(r.IntN(2+column%5)))
		}
		return row
	})
	if len(got) > 0 {
		t.Errorf("got %q", got)
	}
}

func TestTwoCausesAreToldTogether(t *testing.T) {
	got := insightsOn(t, Options{}, "shift line broke", func(r *rand.Rand) []string {
		shift, line, risk := pick(r, "day", "late", "night"), pick(r, "new", "old", "spare"), 0.05
		if shift == "night" && line == "old" {
			risk = 0.6
		}
		return []string{shift, line, chance(r, risk)}
	})
	both := func(text string) bool { return strings.Contains(text, "is night") && strings.Contains(text, "is old") }
	if len(got) != 3 || !slices.ContainsFunc(got, both) {
		t.Errorf("got %q", got)
	}
}

func TestThePapersRankingKeepsImplications(t *testing.T) {
	net, data := weather(t)
	const want = "When sky is storm, code is s in 100% of 100 rows, against 10% overall."
	for _, data := range []*arrowbn.Data{data, nil} {
		if got := sentences(t, net, data, Options{ByDivergence: true}); !slices.Contains(got, want) {
			t.Errorf("got %q", got)
		}
	}
}

func TestATableOfImplicationsKeepsThem(t *testing.T) {
	net, data := weather(t)
	for _, data := range []*arrowbn.Data{data, nil} {
		got := sentences(t, net, data, Options{})
		if len(got) == 0 || strings.Contains(strings.Join(got, " "), "coin") {
			t.Errorf("got %q", got)
		}
	}
}
