package tune

import (
	"context"
	"fmt"
	"math"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/arrowbn/boost"
	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/internal/parallel"
	"github.com/tablebayes/tablebayes/internal/rowscore"
	"github.com/tablebayes/tablebayes/stages/validate"
)

const (
	// LeastOutcomes is the fewest rows that must meet a target, and the fewest that must not, for it to get trees.
	LeastOutcomes = 20
	// blendRows is enough rows to choose the network's share on.
	blendRows = 20_000
	// The network's share is tried in steps up to a limit. It has seen the rows that the share is chosen on, and the
	// trees have not, so without the limit it would get more than it deserves.
	shareStep, shareSteps = 0.05, 5
)

// A ScorerTask is what a declared target's scorer is learned from.
type ScorerTask struct {
	Target artifacts.Target
	// Hits says of each of the table's rows whether it meets the target.
	Table *arrowbn.Table
	Hits  []bool
	// Network is the model's own, and TimeZone that of its derived variables.
	Network  *arrowbn.Network
	TimeZone string
	// HeldOut and Trial are a Result's, or nil for no card.
	HeldOut []int
	Trial   *arrowbn.Network
	Seed    uint64
}

// A Scorer is what was learned for a target. It has no Summary and no Trees if the outcomes were too few.
type Scorer struct {
	Summary *artifacts.TargetScorer
	Trees   []artifacts.TreeNode
	Card    *artifacts.TargetCard
}

// LearnScorer learns a target's trees, and their blend with the network.
//
// The card grades a smaller scorer of the same make: the trial network, and the one forest that did not learn from the
// held-out rows. Those rows chose neither its states, its graph, its number of trees nor its blend.
func LearnScorer(ctx context.Context, task ScorerTask) (*Scorer, error) {
	var evidence []*arrowbn.Variable
	for _, name := range task.Target.Evidence {
		evidence = append(evidence, task.Network.Nodes()[task.Network.Index(name)].Variable)
	}
	data := boost.NewData(task.Table, evidence, task.Hits)
	scorer := &Scorer{}
	var trained *boost.Result
	if task.canLearn() {
		var err error
		if trained, err = boost.Train(ctx, data, boost.Options{HeldOut: task.HeldOut, Seed: task.Seed}); err != nil {
			return nil, err
		}
		share, err := task.chooseShare(ctx, trained.OutOfFold)
		if err != nil {
			return nil, err
		}
		forest := trained.Forest
		scorer.Trees = rowscore.StoreForest(task.Target.Name, forest)
		scorer.Summary = &artifacts.TargetScorer{
			Trees: len(forest.Trees), Intercept: forest.Intercept, NetworkShare: share, Rows: int64(len(task.Hits)),
		}
	}
	if task.HeldOut == nil {
		return scorer, nil
	}

	scores, err := task.networkScores(ctx, task.HeldOut)
	if err != nil {
		return nil, err
	}
	network, blended := make([]float64, len(scores)), make([]float64, len(scores))
	for i, row := range task.HeldOut {
		network[i] = boost.LogOdds(scores[i])
		blended[i] = network[i]
		if trained != nil {
			blended[i] = rowscore.Blend(trained.OutOfFold[row], scores[i], scorer.Summary.NetworkShare)
		}
	}
	scorer.Card = new(validate.Target(task.Target.Name, data, task.HeldOut, blended, network))
	return scorer, nil
}

func (task *ScorerTask) canLearn() bool {
	hits := 0
	for _, hit := range task.Hits {
		if hit {
			hits++
		}
	}
	return len(task.Target.Evidence) > 0 && min(hits, len(task.Hits)-hits) >= LeastOutcomes
}

// chooseShare returns the network's share that gives the least loss on rows that are not held out.
func (task *ScorerTask) chooseShare(ctx context.Context, outOfFold []float64) (float64, error) {
	var eligible, rows []int
	heldOut := task.HeldOut
	for row, logOdds := range outOfFold {
		if len(heldOut) > 0 && heldOut[0] == row {
			heldOut = heldOut[1:]
		} else if !math.IsNaN(logOdds) {
			eligible = append(eligible, row)
		}
	}
	for i := 0; i < len(eligible); i += 1 + len(eligible)/blendRows {
		rows = append(rows, eligible[i])
	}
	scores, err := task.networkScores(ctx, rows)
	if err != nil {
		return 0, err
	}
	best, least := 0.0, math.Inf(1)
	for step := range shareSteps + 1 {
		share, loss := math.Round(100*shareStep*float64(step))/100, 0.0
		for i, row := range rows {
			loss += task.Table.Weights.Of(row) * boost.LogLoss(rowscore.Blend(outOfFold[row], scores[i], share), task.Hits[row])
		}
		if loss < least {
			best, least = share, loss
		}
	}
	return best, nil
}

// networkScores gives the target's probability for some rows by the trial network, or without one by the model's.
func (task *ScorerTask) networkScores(ctx context.Context, rows []int) ([]float64, error) {
	network, target := task.Trial, task.Target
	if network == nil {
		network = task.Network
	}
	target.Scorer = nil
	engine, err := rowscore.New(network, artifacts.Manifest{TimeZone: task.TimeZone, Targets: []artifacts.Target{target}}, nil)
	if err != nil {
		return nil, err
	}
	var columns []rowscore.Column
	for _, c := range task.Table.Columns {
		columns = append(columns, rowscore.Column{Name: c.Name, Kind: c.Kind, Zoned: c.TimeZone != ""})
	}
	scorer, err := engine.Scorer(rowscore.Goal{Measure: rowscore.Probability, Text: target.Name}, columns)
	if err != nil {
		return nil, fmt.Errorf("the target %q: %w", target.Name, err)
	}
	const batchRows = 2048
	scores := make([]float64, len(rows))
	err = parallel.For(ctx, (len(rows)+batchRows-1)/batchRows, func(_, i int) error {
		first := i * batchRows
		var batch []int32
		for _, row := range rows[first:min(first+batchRows, len(rows))] {
			batch = append(batch, int32(row))
		}
		results := make([]rowscore.Result, len(batch))
		if err := scorer.Score(tableBatch{task.Table}, batch, results); err != nil {
			return fmt.Errorf("the target %q: %w", target.Name, err)
		}
		for j, result := range results {
			scores[first+j] = result.Value
		}
		return nil
	})
	return scores, err
}

// A tableBatch lets the row scorer read a sample.
type tableBatch struct{ *arrowbn.Table }

func (t tableBatch) Numbers(column int, rows []int32, out []float64) {
	c := t.Columns[column]
	for i, row := range rows {
		out[i] = math.NaN()
		if code := c.Codes[row]; code > 0 {
			out[i] = c.Numbers[code-1]
		}
	}
}

func (t tableBatch) Texts(column int, rows []int32, out []string, null []bool) {
	c := t.Columns[column]
	for i, row := range rows {
		value := c.Value(c.Codes[row])
		out[i], null[i] = value.Text, value.Null
	}
}
