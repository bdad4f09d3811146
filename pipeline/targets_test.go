package pipeline

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/internal/duck"
	"github.com/tablebayes/tablebayes/stages/infer"
)

// loans selects rows whose chance of being late is known. It depends on a fine range of one number, and on a category.
// The column late_days is above 37 in just the late rows, and noise tells nothing.
func loans(from, to int) string {
	return fmt.Sprintf(`SELECT * EXCLUDE (late), (hash(i || 'days') %% 38 + CASE WHEN late THEN 38 ELSE 0 END)::INT AS late_days
		FROM (SELECT *, hash(i || 'late') %% 1000 < 1000 * truth AS late
		FROM (SELECT *, CASE WHEN amount IS NULL THEN 0.9 WHEN (amount // 50 %% 2 = 0) = (plan < 'c') THEN 0.7 ELSE 0.1 END AS truth
		FROM (SELECT i, CASE WHEN i %% 20 > 0 THEN (hash(i || 'amount') %% 20000 / 100)::INT END AS amount,
			['a', 'b', 'c', 'd', 'e'][(hash(i || 'plan') %% 5)::INT + 1] AS plan, (hash(i || 'noise') %% 100000 / 7)::DOUBLE AS noise
		FROM range(%d, %d) r(i))))`, from, to)
}

func loanConfig(table string, targets ...Target) Config {
	return Config{Table: table, Exclude: []string{"i", "truth"}, Targets: targets}
}

// scored scores a query's rows, and returns the file in SQL's quotes.
func scored(t *testing.T, model, query string, c ScoreConfig) string {
	t.Helper()
	c.SQL, c.Out = query, filepath.Join(t.TempDir(), "scored.parquet")
	if _, err := Score(t.Context(), model, c); err != nil {
		t.Fatal(err)
	}
	return duck.Literal(c.Out)
}

func scoresOf(t *testing.T, model, query, target string) (scores []float64) {
	t.Helper()
	file := scored(t, model, query, ScoreConfig{ScoreOptions: infer.ScoreOptions{Target: target}})
	for _, row := range askDuckDB(t, "SELECT probability FROM %s", file) {
		scores = append(scores, must(strconv.ParseFloat(row[0], 64)))
	}
	return scores
}

func closeTo(a, b float64) bool { return math.Abs(a-b) < 1e-9 }

// meanError is how far a model's scores are from the truth on new loans.
func meanError(t *testing.T, model string) float64 {
	t.Helper()
	file := scored(t, model, loans(50_000, 51_000), ScoreConfig{ScoreOptions: infer.ScoreOptions{Target: "late_days > 37"}})
	return must(strconv.ParseFloat(askDuckDB(t, "SELECT avg(abs(probability - truth)) FROM %s", file)[0][0], 64))
}

func TestDeclaredTarget(t *testing.T) {
	config := loanConfig(tableOf(t, loans(0, 4000)),
		Target{Name: "late", Condition: "late_days > 37"},
		Target{Name: "late by plan", Condition: "late_days > 37", Evidence: []string{"PLAN"}},
		Target{Condition: "late_days > 60 OR plan = 'e'"})
	result := built(t, config)
	model, fresh := result.Model, loans(50_000, 50_200)

	t.Run("keeps its cut", func(t *testing.T) {
		network := contentsOf(t, model).Network
		states := network.Nodes()[network.Index("late_days")].Variable.States
		for _, cut := range []float64{38, 61} {
			if !slices.ContainsFunc(states, func(s arrowbn.State) bool { return s.Low == cut }) {
				t.Errorf("no state begins at %v: %v", cut, states)
			}
		}
	})
	t.Run("comes near the truth", func(t *testing.T) {
		if got := meanError(t, model); got > 0.07 {
			t.Errorf("the mean error is %.3f", got)
		}
		// By the formula in loans, the truth has a log-loss of 0.461 and an AUC of 0.826.
		card := result.ReportCard.Targets[0]
		nearTruth := math.Abs(card.LogLoss-0.461) < 0.05 && math.Abs(*card.AUC-0.826) < 0.04
		if !nearTruth || card.LogLoss >= card.NetworkLogLoss || card.HeldOutRows != 800 || card.Suspects != nil {
			t.Errorf("the card is %+v, with an AUC of %v", card, *card.AUC)
		}
	})
	t.Run("in any spelling", func(t *testing.T) {
		for _, same := range [][]string{
			{"late", "late_days > 37", "LATE_DAYS>=38", "NOT (37.5 > late_days)"},
			{"late_days > 60 OR plan = 'e'", "plan IN ('e') OR late_days >= 61"},
		} {
			want := scoresOf(t, model, fresh, same[0])
			for _, spelling := range same[1:] {
				if !slices.Equal(scoresOf(t, model, fresh, spelling), want) {
					t.Errorf("%s is not scored as %s is", spelling, same[0])
				}
			}
		}
		sumToOne := func(a, b float64) bool { return closeTo(a+b, 1) }
		for target, complement := range map[string]string{
			"late": "late_days <= 37", "late_days > 60 OR plan = 'e'": "late_days <= 60 AND plan <> 'e'",
		} {
			if !slices.EqualFunc(scoresOf(t, model, fresh, target), scoresOf(t, model, fresh, complement), sumToOne) {
				t.Errorf("%s and its complement do not sum to one", target)
			}
		}
	})
	t.Run("takes only its evidence", func(t *testing.T) {
		if got := len(slices.Compact(slices.Sorted(slices.Values(scoresOf(t, model, fresh, "late by plan"))))); got > 5 {
			t.Errorf("five plans get %d different scores", got)
		}
	})
	t.Run("falls back on the network", func(t *testing.T) {
		for row, given := range map[string]string{
			"SELECT 'a' AS plan, 120 AS amount":                           "plan = 'a' AND amount = 120",
			"SELECT NULL::VARCHAR AS plan, 120 AS amount, 700.0 AS noise": "amount = 120 AND noise = 700",
		} {
			got, want := scoresOf(t, model, row, "late")[0], answerOf(t, model, "late_days > 37", given).Network
			if !closeTo(got, want) {
				t.Errorf("%s scores %v, and the network says %v", row, got, want)
			}
		}
	})
	t.Run("is the same on one thread", func(t *testing.T) {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
		trees := func(model string) []byte { return must(os.ReadFile(filepath.Join(model, "current", "trees.parquet"))) }
		if !slices.Equal(trees(model), trees(built(t, config).Model)) {
			t.Error("the trees differ")
		}
	})
}

// storedTreesSQL walks the stored trees as docs/format.md says to, with no code of this project.
const storedTreesSQL = `WITH RECURSIVE trees AS (FROM '%s/current/trees.parquet'),
	walk AS (
		SELECT i, tree, 0 AS node FROM %[2]s, (SELECT DISTINCT tree FROM trees)
		UNION ALL
		SELECT i, tree, "left" + 1 - CASE WHEN variable = 'plan' THEN list_contains(categories, plan)
			WHEN variable = 'noise' THEN (noise < below) IS TRUE
			WHEN amount IS NULL THEN null_left ELSE (amount < below) IS TRUE END::INT
		FROM walk JOIN trees USING (tree, node) JOIN %[2]s USING (i) WHERE "left" > 0)
	SELECT sum(value) FROM walk JOIN trees USING (tree, node) GROUP BY i ORDER BY i`

func TestScoresFollowTheStoredTrees(t *testing.T) {
	result := built(t, loanConfig(tableOf(t, loans(0, 1500)), Target{Condition: "late_days > 37"}))
	rows := duck.Literal(tableOf(t, loans(100, 141)))
	scorer, scores := result.Targets[0].Scorer, scoresOf(t, result.Model, "FROM "+rows, "late_days > 37")
	givens := askDuckDB(t, `SELECT format('plan = ''{}'' AND noise = {}::DOUBLE AND amount {}', plan, noise,
		coalesce('= ' || amount, 'IS NULL')) FROM %s ORDER BY i`, rows)
	for i, sum := range askDuckDB(t, storedTreesSQL, result.Model, rows) {
		network := answerOf(t, result.Model, "late_days > 37", givens[i][0]).Network
		trees := scorer.Intercept + must(strconv.ParseFloat(sum[0], 64))
		logOdds := (1-scorer.NetworkShare)*trees + scorer.NetworkShare*math.Log(network/(1-network))
		if want := 1 / (1 + math.Exp(-logOdds)); !closeTo(scores[i], want) {
			t.Errorf("%s scores %v, want %v", givens[i][0], scores[i], want)
		}
	}
}

func TestTargetsTakeNoLeaks(t *testing.T) {
	table := tableOf(t, `SELECT *, late_days // 7 AS late_weeks, (late_days + hash(i) % 9)::INT AS reminders,
		DATE '2024-01-01' + (hash(i || 'due') % 365)::INT AS due FROM (`+loans(0, 2000)+")")
	result := built(t, loanConfig(table,
		Target{Condition: "late_days > 37"}, Target{Condition: "due >= '2024-07-01'"}, Target{Condition: "due_month = 3"}))
	for i, want := range [][]string{{"late_weeks"}, {"due_month", "due_weekday"}, {"due"}} {
		if got := result.Targets[i].Tied; !slices.Equal(got, want) {
			t.Errorf("%s is tied to %v, want %v", result.Targets[i].Name, got, want)
		}
	}
	cards := result.ReportCard.Targets
	if len(cards[0].Suspects) != 1 || cards[0].Suspects[0].Column != "reminders" {
		t.Errorf("the suspects are %v", cards[0].Suspects)
	}
	for _, card := range cards[1:] { // nothing else tells of the date
		if *card.AUC > 0.62 || card.LogLoss > card.BaselineLogLoss+0.01 || card.Suspects != nil {
			t.Errorf("in pure noise the card is %+v, with an AUC of %v", card, *card.AUC)
		}
	}
	with := scoresOf(t, result.Model, "FROM '"+table+"' LIMIT 50", "late_days > 37")
	without := scoresOf(t, result.Model, "SELECT * EXCLUDE (late_weeks) FROM '"+table+"' LIMIT 50", "late_days > 37")
	if !slices.Equal(with, without) {
		t.Error("a tied column changes the scores")
	}
}

func TestTreesOfAPrivateModelHoldNoRareValue(t *testing.T) {
	table := tableOf(t, `SELECT * REPLACE (CASE WHEN i % 100 = 0 THEN 'secret' || i ELSE plan END AS plan,
		(amount + hash(i) % 1000 / 1001)::DOUBLE AS amount) FROM (`+loans(0, 2000)+")")
	config := loanConfig(table, Target{Condition: "late_days > 37"})
	config.KeepRows = new(0)
	const leaks = `WITH trees AS (FROM '%s/current/trees.parquet') SELECT count(below) > 0, count(*) FILTER (
		categories::VARCHAR LIKE '%%secret%%' OR below IN (
			SELECT x FROM (SELECT unnest([amount, noise]) AS x FROM '%s') GROUP BY x HAVING count(*) < 5 AND x <> round(x))) FROM trees`
	if got := askDuckDB(t, leaks, built(t, config).Model, table)[0]; !slices.Equal(got, []string{"true", "0"}) {
		t.Errorf("whether there are cuts, and the splits that hold a rare value: %v", got)
	}
}

func TestUpdateRetrainsOrSaysThatARebuildIsDue(t *testing.T) {
	table := func(from, to int) string { // with no rare value, for which an update could lack a state
		return tableOf(t, "SELECT * REPLACE (late_days // 38 * 38 AS late_days) FROM ("+loans(from, to)+")")
	}
	for _, keep := range []*int{nil, new(0)} {
		config := loanConfig(table(0, 500), Target{Condition: "late_days > 37"})
		config.KeepRows = keep
		model := built(t, config).Model
		before, trees := meanError(t, model), contentsOf(t, model).Trees
		result := must(Update(t.Context(), model, Config{Table: table(500, 4000), TrustNew: true}))
		due := strings.Contains(strings.Join(result.Notes, "\n"), "a rebuild is due")
		scorer, after := result.Targets[0].Scorer, meanError(t, model)
		switch {
		case keep == nil && (due || scorer.Rows != 4000 || after > before*0.7):
			t.Errorf("with kept rows, the error went from %.3f to %.3f: %+v %q", before, after, scorer, result.Notes)
		case keep != nil && (!due || scorer.TableRows != 500 || len(contentsOf(t, model).Trees) != len(trees)):
			t.Errorf("with no kept rows: %+v %q", scorer, result.Notes)
		}
	}
}

func TestBadTargetsAreRefused(t *testing.T) {
	table := tableOf(t, loans(0, 100))
	for want, targets := range map[string][]Target{
		`did you mean "late_days"`:  {{Condition: "late_dayz > 3"}},
		"only a column's name":      {{Condition: "plan"}},
		"was skipped":               {{Condition: "truth > 0.5"}},
		"has no condition":          {{Name: "late"}},
		"declared twice":            {{Condition: "plan = 'a'"}, {Condition: "plan = 'a' "}},
		"the target's own column":   {{Condition: "plan = 'a'", Evidence: []string{"plan"}}},
		`did you mean "amount"`:     {{Condition: "plan = 'a'", Evidence: []string{"amont"}}},
		"make a column of it there": {{Condition: "amount > late_days"}},
	} {
		config := loanConfig(table, targets...)
		config.Out = filepath.Join(t.TempDir(), "m.bn")
		if _, err := Build(t.Context(), config); !errors.Is(err, arrowbn.ErrInput) || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: got %v, want %q", targets, err, want)
		}
	}
	few := built(t, loanConfig(table, Target{Condition: "late_days > 73"}))
	if few.Targets[0].Scorer != nil || !strings.Contains(strings.Join(few.Notes, "\n"), "by the network alone") {
		t.Errorf("a target that few rows meet has %+v, and the notes %q", few.Targets[0], few.Notes)
	}
}

func TestDamagedTreesAreRefused(t *testing.T) {
	model := built(t, loanConfig(tableOf(t, loans(0, 500)), Target{Condition: "late_days > 37"})).Model
	for name, damage := range map[string]func(nodes []artifacts.TreeNode) []artifacts.TreeNode{
		"none":     func([]artifacts.TreeNode) []artifacts.TreeNode { return nil },
		"no root":  func(n []artifacts.TreeNode) []artifacts.TreeNode { return n[1:] },
		"no leaf":  func(n []artifacts.TreeNode) []artifacts.TreeNode { return n[:len(n)-1] },
		"far":      func(n []artifacts.TreeNode) []artifacts.TreeNode { n[0].Left = 1 << 30; return n },
		"backward": func(n []artifacts.TreeNode) []artifacts.TreeNode { n[0].Left = -1; return n },
		"stranger": func(n []artifacts.TreeNode) []artifacts.TreeNode { n[0].Variable = "x"; return n },
		"NaN":      func(n []artifacts.TreeNode) []artifacts.TreeNode { n[1].Value = math.NaN(); return n },
	} {
		contents := contentsOf(t, model)
		contents.Trees = damage(contents.Trees)
		damaged := filepath.Join(t.TempDir(), "m.bn")
		must(artifacts.Write(t.Context(), damaged, contents, 1))
		c := ScoreConfig{SQL: loans(0, 1), Out: filepath.Join(t.TempDir(), "out.csv")}
		c.Target = "late_days > 37"
		if _, err := Score(t.Context(), damaged, c); err == nil || !strings.Contains(err.Error(), "damaged") {
			t.Errorf("%s: %v", name, err)
		}
	}
}
