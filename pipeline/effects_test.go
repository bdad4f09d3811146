package pipeline

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/stages/infer"
	"github.com/tablebayes/tablebayes/stages/structure"
)

// patients are treated more often when they are frail, and those of ward 0 never are. Treatment adds 0.1 to the chance
// of recovery and takes two days off the stay, though the treated seem to do worse.
const patients = `SELECT frail, ward, treated, hash(i, 3) % 100 < 70 - 50 * frail::INT + 10 * treated::INT AS recovered,
	(5 + 8 * frail::INT - 2 * treated::INT + hash(i, 4) % 5)::INT AS days, frail AS weak
	FROM (SELECT *, ward > 0 AND hash(i, 2) % 100 < 20 + 60 * frail::INT AS treated
	FROM (SELECT i, i % 2 = 0 AS frail, (i // 2 % 5)::INT AS ward FROM range(20000) r(i)))`

func hasWarning(result infer.Result, code string) bool {
	return slices.ContainsFunc(result.Support().Warnings, func(w infer.Warning) bool { return w.Code == code })
}

func TestAdjustmentFindsAConfoundedEffect(t *testing.T) {
	table := tableOf(t, patients)
	tiers := structure.Options{Tiers: [][]string{{"frail"}, {"treated"}, {"recovered", "days"}}}
	for name, c := range map[string]Config{
		"named": {Table: table}, "tiers": {Table: table, Structure: tiers}, "no rows": {Table: table, KeepRows: new(0)},
	} {
		model := must(infer.Open(built(t, c).Model))
		defer model.Close()
		for target, want := range map[string][3]float64{"recovered = true": {0.55, 0.45, 0.02}, "avg(days)": {9, 11, 0.1}} {
			r := infer.Request{Target: target, Do: []string{"treated=true"}, Versus: "treated = false"}
			if name != "tiers" {
				r.Adjust = []string{"frail"}
			}
			got := must(infer.As[*infer.Comparison](model.Answer(t.Context(), r)))
			for side, g := range got.Groups {
				if math.Abs(*g.Value-want[side]) > want[2] || *g.Low >= *g.Value || *g.High <= *g.Value {
					t.Errorf("%s, %s, %s: %v from %v to %v, want %v", name, target, g.Given, *g.Value, *g.Low, *g.High, want[side])
				}
			}
			if !slices.Equal(got.AdjustedFor, []string{"frail"}) || hasWarning(got, "poor_overlap") {
				t.Errorf("%s: %+v", name, got.Basis)
			}
		}
	}
}

func TestAdjustmentSaysWhatTheRowsCannotShow(t *testing.T) {
	model := must(infer.Open(built(t, Config{Table: tableOf(t, patients)}).Model))
	defer model.Close()
	ask := func(target, given, do string, adjust ...string) (infer.Result, error) {
		return model.Answer(t.Context(), infer.Request{Target: target, Given: given, Do: []string{do}, Adjust: adjust})
	}
	const recovered = "recovered = true"
	wide := must(infer.As[*infer.Answer](ask(recovered, "", "treated=true", "frail,ward")))
	narrow := must(infer.As[*infer.Answer](ask(recovered, "ward > 0", "treated=true", "frail,ward")))
	if !hasWarning(wide, "poor_overlap") || hasWarning(narrow, "poor_overlap") || *wide.High-*wide.Low < 2*(*narrow.High-*narrow.Low) {
		t.Errorf("with a ward that treats no one: %+v; without it: %+v", wide, narrow)
	}
	earlier := must(infer.As[*infer.Answer](ask("frail = true", "", "treated=true", "frail")))
	if math.Abs(earlier.Probability-0.5) > 1e-3 || !hasWarning(earlier, "no_causal_path") {
		t.Errorf("treatment changed what came before it: %+v", earlier)
	}
	for want, requests := range map[error][][]string{
		arrowbn.ErrNoAnswer: {
			{recovered, "", "treated=true"}, {recovered, "ward = 0", "treated=true", "frail"}, {recovered, "treated", "treated=true", "frail"},
			{"max(days)", "", "treated=true", "frail"}, {recovered, "", "days=500", "frail"},
		},
		arrowbn.ErrInput: {{recovered, "", "treated=true", "treated"}, {"treated = true", "", "treated=true", "frail"}},
	} {
		for _, r := range requests {
			if _, err := ask(r[0], r[1], r[2], r[3:]...); !errors.Is(err, want) {
				t.Errorf("%q gave %v", r, err)
			}
		}
	}
}

func TestWeakFactorsAddUpWithoutEdges(t *testing.T) {
	const staff = `SELECT a, b, c, hash(i, 9) % 1000 < 1000 / (1 + exp(2 - a::INT - b::INT - c::INT)) AS leaves FROM
		(SELECT i, hash(i * 3) % 9 = 0 AS a, hash(i * 3 + 1) % 9 = 0 AS b, hash(i * 3 + 2) % 9 = 0 AS c FROM range(3000) r(i))`
	model := must(infer.Open(built(t, Config{Table: tableOf(t, staff), Structure: structure.Options{Search: "none"}}).Model))
	defer model.Close()
	leaves := must(model.Query(infer.Question{Target: "leaves = true", Given: "a AND b AND c"}))
	stays := must(model.Query(infer.Question{Target: "leaves = false", Given: "a AND b AND c"}))
	if leaves.Network > 0.25 || *leaves.Prior < 0.5 || math.Abs(leaves.Probability+stays.Probability-1) > 1e-9 {
		t.Errorf("the truth is 0.73; the network gives %v, the prior %v, and the two answers %v and %v",
			leaves.Network, *leaves.Prior, leaves.Probability, stays.Probability)
	}
	groups := must(infer.As[*infer.Groups](model.Answer(t.Context(), infer.Request{Target: "leaves = true", By: []string{"a,b,c"}})))
	same := func(g infer.Group) bool { return math.Abs(*g.Probability-leaves.Probability) < 1e-9 }
	if !slices.ContainsFunc(groups.Groups, same) {
		t.Errorf("no group has the answer %v", leaves.Probability)
	}
}

// members are coached more often as they age, and their cost grows by 60 a year. Coaching does nothing.
const members = `SELECT age, 2024 - age AS born, hash(i, 2) % 1000 < 1000 / (1 + exp((50 - age) / 10)) AS coached,
	(60 * age + hash(i, 3) % 100)::DOUBLE AS cost
	FROM (SELECT i, (20 + hash(i * 7919) % 60000 / 1000)::DOUBLE AS age FROM range(20000) r(i))`

func TestEffectsOfFineMeasures(t *testing.T) {
	model := must(infer.Open(built(t, Config{Table: tableOf(t, members)}).Model))
	defer model.Close()
	difference := func(do, versus, adjust string) float64 {
		r := infer.Request{Target: "avg(cost)", Do: []string{do}, Versus: versus, Adjust: []string{adjust}}
		return *must(infer.As[*infer.Comparison](model.Answer(t.Context(), r))).Difference.Value
	}
	for _, adjust := range []string{"age", "age,born"} {
		if got := difference("coached=true", "coached=false", adjust); math.Abs(got) > 4 {
			t.Errorf("adjusted for %s, coaching seems to cost %v", adjust, got)
		}
	}
	// Some of these pairs share a state, and others lie across a cut.
	for age := 41; age < 50; age++ {
		got := difference(fmt.Sprint("age=", age+1), fmt.Sprint("age=", age), "")
		if math.Abs(got-60) > 15 {
			t.Errorf("the year after %d costs %v, and not 60", age, got)
		}
	}
}
