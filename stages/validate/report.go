package validate

import (
	"context"
	"math"
	"slices"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/parallel"
	"github.com/tablebayes/tablebayes/internal/tally"
	"github.com/tablebayes/tablebayes/stages/infer"
)

// A Grading is one network's answers to an exam.
type Grading struct {
	*Exam
	net     *arrowbn.Network
	model   *infer.Model
	nodeOf  []int     // by column
	stateOf [][]uint8 // by node, and then by code
	answers []answer
}

// Grade puts the questions to a network that was fitted to the training rows, and has a state for every value in the
// table. It leaves out those that are refused, as some may be with an unbounded graph, since that is no fault of the
// build.
func (e *Exam) Grade(ctx context.Context, net *arrowbn.Network) (*Grading, error) {
	g, err := e.newGrading(ctx, net)
	if err != nil {
		return nil, err
	}
	answers := make([]answer, len(e.questions))
	err = parallel.For(ctx, len(answers), func(_, i int) error {
		q := &e.questions[i]
		if network, answered := g.ask(ctx, q); answered {
			answers[i] = answer{question: q, network: network, prior: network, base: e.baseRate(q.target)}
		}
		return ctx.Err()
	})
	g.answers = slices.DeleteFunc(answers, func(a answer) bool { return a.question == nil })
	return g, err
}

// Loss adds the network's own error on common questions to its Brier score, which counts the rare ones too.
func (g *Grading) Loss() float64 {
	card := gradeAnswers(g.answers, infer.DefaultNetworkWeight)
	return card.NetworkError + card.NetworkBrier
}

// Report grades the answers that users would get, and the network on each held-out row.
// The weight is how many matching rows the network's answer is worth in the best estimate. If it is 0, the
// one that does best is chosen. The card has it either way.
func (g *Grading) Report(ctx context.Context, weight float64) (*artifacts.ReportCard, error) {
	card := &artifacts.ReportCard{TrainRows: int64(len(g.train.rows)), HeldOutRows: int64(len(g.heldOut.rows))}
	if err := g.gradeRows(ctx, card); err != nil {
		return nil, err
	}
	if err := g.setPriors(ctx); err != nil {
		return nil, err
	}
	if weight == 0 {
		weight = bestWeight(g.answers)
	}
	card.NetworkWeight = weight
	card.Questions, card.Calibration = gradeAnswers(g.answers, weight), calibrate(g.answers, weight)
	return card, nil
}

func (e *Exam) newGrading(ctx context.Context, net *arrowbn.Network) (*Grading, error) {
	n := len(e.columns)
	nodes := slices.Clone(net.Nodes())
	if len(nodes) != n {
		return nil, fault.Input("the network has %d variables, and the table %d columns; they must be the same",
			len(nodes), n)
	}
	g := &Grading{Exam: e, nodeOf: make([]int, n), stateOf: make([][]uint8, n)}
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
	if err != nil {
		return nil, err
	}
	g.model, err = infer.New(&artifacts.Contents{Network: g.net})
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
func (g *Grading) gradeRows(ctx context.Context, card *artifacts.ReportCard) error {
	nodes := g.net.Nodes()
	columns := make([]*column, len(nodes))
	for i, node := range g.nodeOf {
		columns[node] = g.columns[i]
	}
	card.Variables = make([]artifacts.VariableCard, len(nodes))
	data := &arrowbn.Data{}
	for i, node := range nodes {
		states := make([]uint8, len(g.heldOut.rows))
		for j, row := range g.heldOut.rows {
			states[j] = g.stateOf[i][columns[i].Codes[row]]
		}
		data.Variables, data.States = append(data.Variables, node.Variable), append(data.States, states)
	}
	err := parallel.For(ctx, len(nodes), func(_, i int) error {
		node, size := nodes[i], len(nodes[i].Variable.States)
		const prior = 0.5 // Jeffreys'
		base := make([]float64, size)
		for code, rows := range columns[i].trained {
			base[g.stateOf[i][code]] += float64(rows)
		}
		for state, rows := range base {
			base[state] = -math.Log((rows + prior) / (float64(len(g.train.rows)) + prior*float64(size)))
		}
		var loss, baseline float64
		for entry, rows := range tally.Family(data, i, node.Parents) {
			if rows > 0 {
				loss -= float64(rows) * math.Log(max(node.Probabilities[entry], math.SmallestNonzeroFloat64))
				baseline += float64(rows) * base[entry%size]
			}
		}
		loss, baseline = loss/float64(data.Rows()), baseline/float64(data.Rows())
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

// ask puts a question to the network as it is put to a published model.
func (g *Grading) ask(ctx context.Context, q *question) (network float64, answered bool) {
	a, refusal := infer.As[*infer.Answer](g.model.Answer(ctx, g.request(q)))
	if refusal != nil {
		return 0, false
	}
	return a.Network, true
}

// setPriors corrects the thin questions by their sub-questions, as a published model does.
func (g *Grading) setPriors(ctx context.Context) error {
	return parallel.For(ctx, len(g.answers), func(_, i int) error {
		a := &g.answers[i]
		whole := infer.Tally{Network: a.network, Hits: a.train.hits, Rows: a.train.matched}
		a.prior = infer.Prior(whole, len(a.given), func(kept []int) infer.Tally {
			sub := &question{target: a.target}
			for _, c := range kept {
				sub.given = append(sub.given, a.given[c])
			}
			network, answered := g.ask(ctx, sub)
			if !answered {
				return infer.Tally{}
			}
			train := g.train.count(sub.target, sub.given)
			return infer.Tally{Network: network, Hits: train.hits, Rows: train.matched}
		})
		return ctx.Err()
	})
}

// baseRate is the share of the training rows that meet a condition.
func (e *Exam) baseRate(c condition) float64 {
	var rows int64
	for _, n := range e.columns[c.column].levelRows[c.first : c.last+1] {
		rows += n
	}
	return float64(rows) / float64(len(e.train.rows))
}
