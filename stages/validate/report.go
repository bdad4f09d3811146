package validate

import (
	"context"
	"math"
	"slices"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/parallel"
	"github.com/tablebayes/tablebayes/stages/infer"
)

// A grading is one network taking an exam.
type grading struct {
	*Exam
	net     *arrowbn.Network
	nodeOf  []int     // by column
	stateOf [][]uint8 // by node, and then by code
}

// Report grades a network that was fitted to the training rows, and has a state for every value in the table.
// The weight is how many matching rows the network's answer is worth in the best estimate. If it is 0, the
// one that does best is chosen. The card has it either way.
func (e *Exam) Report(ctx context.Context, net *arrowbn.Network, weight float64) (*artifacts.ReportCard, error) {
	return e.report(ctx, net, weight, true)
}

// Screen is a quicker Report, for choosing among networks. It does not correct thin questions by their sub-questions.
func (e *Exam) Screen(ctx context.Context, net *arrowbn.Network, weight float64) (*artifacts.ReportCard, error) {
	return e.report(ctx, net, weight, false)
}

func (e *Exam) report(ctx context.Context, net *arrowbn.Network, weight float64, corrects bool) (*artifacts.ReportCard, error) {
	g, err := e.newGrading(ctx, net)
	if err != nil {
		return nil, err
	}
	card := &artifacts.ReportCard{TrainRows: int64(e.trainRows), HeldOutRows: int64(len(e.heldOut)), NetworkWeight: weight}
	if err := g.gradeRows(ctx, card); err != nil {
		return nil, err
	}
	answers, err := g.answer(ctx, corrects)
	if err != nil {
		return nil, err
	}
	if weight == 0 {
		card.NetworkWeight = bestWeight(answers)
	}
	card.Questions, card.Calibration = gradeAnswers(answers, card.NetworkWeight), calibrate(answers, card.NetworkWeight)
	return card, nil
}

func (e *Exam) newGrading(ctx context.Context, net *arrowbn.Network) (*grading, error) {
	n := len(e.columns)
	nodes := slices.Clone(net.Nodes())
	if len(nodes) != n {
		return nil, fault.Input("the network has %d variables, and the table %d columns; they must be the same",
			len(nodes), n)
	}
	g := &grading{Exam: e, nodeOf: make([]int, n), stateOf: make([][]uint8, n)}
	err := parallel.For(ctx, n, func(_, i int) (err error) {
		c := e.columns[i]
		node := net.Index(c.Name)
		if node < 0 {
			return fault.Input("the network has no variable for the column %q", c.Name)
		}
		g.nodeOf[i] = node
		nodes[node].Variable = c.asTrained(nodes[node].Variable)
		g.stateOf[node], err = c.states(nodes[node].Variable)
		return err
	})
	if err != nil {
		return nil, err
	}
	g.net, err = arrowbn.NewNetwork(nodes)
	return g, err
}

// states returns the state of each code.
func (c *column) states(v *arrowbn.Variable) ([]uint8, error) {
	stateOf := make([]uint8, len(c.trained))
	for code := range stateOf {
		value := c.Value(uint32(code))
		state := v.StateOf(value)
		if state >= 0 {
			stateOf[code] = uint8(state)
		} else if !value.Null || slices.Contains(c.Codes, 0) {
			return nil, fault.Input("variable %q has no state for the value %s", v.Name, v.Format(value))
		}
	}
	return stateOf, nil
}

// asTrained returns a copy of a variable whose cells count the training rows alone. A question takes its share
// of a state from the cells, so the held-out rows would otherwise help to answer the questions about them.
// Only shares matter, so the counts are in hundredths of a row, and every value gets one more, so that one which
// is only among the held-out rows can still be given.
func (c *column) asTrained(v *arrowbn.Variable) *arrowbn.Variable {
	const perRow = 100
	trained := *v
	trained.FunctionOf = nil // it only leads to warnings
	trained.Cells = slices.Clone(v.Cells)
	for i := range trained.Cells {
		trained.Cells[i].Count = 0
	}
	rest := slices.IndexFunc(v.Cells, func(cell arrowbn.Cell) bool { return cell.Rest })
	cell := -1
	for code := 1; code < len(c.trained); code++ {
		value := c.Value(uint32(code))
		// Numbers rise with their codes, so most lie in the cell of the one before.
		if cell < 0 || c.Kind == arrowbn.Text || value.Number > v.Cells[cell].High {
			cell = v.CellOf(value)
		}
		if cell < 0 {
			cell = rest
		}
		if cell >= 0 {
			trained.Cells[cell].Count += perRow*c.trained[code] + 1
		}
	}
	return &trained
}

// gradeRows fills in the log-losses. A variable's is that of its state given its parents' states.
func (g *grading) gradeRows(ctx context.Context, card *artifacts.ReportCard) error {
	nodes := g.net.Nodes()
	columns := make([]*column, len(nodes))
	for i, node := range g.nodeOf {
		columns[node] = g.columns[i]
	}
	card.Variables = make([]artifacts.VariableCard, len(nodes))
	err := parallel.For(ctx, len(nodes), func(_, i int) error {
		node, size := nodes[i], len(nodes[i].Variable.States)
		entries := make([]int, len(g.heldOut))
		for _, member := range append(slices.Clone(node.Parents), i) {
			for j, row := range g.heldOut {
				entries[j] = entries[j]*len(nodes[member].Variable.States) + int(g.stateOf[member][columns[member].Codes[row]])
			}
		}
		const prior = 0.5 // Jeffreys'
		base := make([]float64, size)
		for code, rows := range columns[i].trained {
			base[g.stateOf[i][code]] += float64(rows)
		}
		for state, rows := range base {
			base[state] = -math.Log((rows + prior) / (float64(g.trainRows) + prior*float64(size)))
		}
		var loss, baseline float64
		for _, entry := range entries {
			loss -= math.Log(max(node.Probabilities[entry], math.SmallestNonzeroFloat64))
			baseline += base[entry%size]
		}
		loss, baseline = loss/float64(len(entries)), baseline/float64(len(entries))
		card.Variables[i] = artifacts.VariableCard{Name: node.Variable.Name, LogLoss: loss, BaselineLogLoss: baseline, Gain: gain(loss, baseline)}
		return nil
	})
	for _, node := range g.nodeOf {
		card.LogLoss += card.Variables[node].LogLoss
		card.BaselineLogLoss += card.Variables[node].BaselineLogLoss
	}
	card.Gain = gain(card.LogLoss, card.BaselineLogLoss)
	return err
}

func gain(loss, baseline float64) float64 {
	if baseline <= 0 {
		return 0
	}
	return 1 - loss/baseline
}

// answer puts the questions to the network as they are put to a published model. It leaves out those that are
// refused, as some may be with an unbounded graph, since that is no fault of the build.
func (g *grading) answer(ctx context.Context, corrects bool) ([]answer, error) {
	model, err := infer.New(&artifacts.Contents{Network: g.net})
	if err != nil {
		return nil, err
	}
	tally := func(q *question) (t infer.Tally, answered bool) {
		a, refusal := infer.As[*infer.Answer](model.Answer(ctx, g.request(q)))
		if refusal != nil {
			return t, false
		}
		return infer.Tally{Network: a.Network, Hits: q.train.hits, Rows: q.train.matched}, true
	}
	answers := make([]answer, len(g.questions))
	err = parallel.For(ctx, len(answers), func(_, i int) error {
		q := &g.questions[i]
		whole, answered := tally(q)
		if answered {
			answers[i] = answer{question: q, network: whole.Network, prior: whole.Network, base: g.baseRate(q.target)}
		}
		if answered && corrects {
			answers[i].prior = infer.Prior(whole, len(q.given), func(kept []int) infer.Tally {
				sub := &question{target: q.target}
				for _, c := range kept {
					sub.given = append(sub.given, q.given[c])
				}
				g.count(sub)
				t, _ := tally(sub)
				return t
			})
		}
		return ctx.Err()
	})
	return slices.DeleteFunc(answers, func(a answer) bool { return a.question == nil }), err
}

// baseRate is the share of the training rows that meet a condition.
func (e *Exam) baseRate(c condition) float64 {
	var rows int64
	for _, n := range e.columns[c.column].levelRows[c.first : c.last+1] {
		rows += n
	}
	return float64(rows) / float64(e.trainRows)
}
