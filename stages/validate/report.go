package validate

import (
	"context"
	"math"
	"slices"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/parallel"
)

// A sitting is one network taking an exam.
type sitting struct {
	*Exam
	net     *arrowbn.Network
	nodeOf  []int       // by column
	stateOf [][]uint8   // by node, and then by code
	shares  [][]float64 // by column: for each level, the share of each state that lies in it
}

// Report grades a network that was fitted to the training rows, and has a state for every value in the table.
// The weight is how many matching rows the network's answer is worth in the best estimate. If it is 0, the
// one that does best is chosen. The card has it either way.
func (e *Exam) Report(ctx context.Context, net *arrowbn.Network, weight float64) (*artifacts.ReportCard, error) {
	s, err := e.seat(ctx, net)
	if err != nil {
		return nil, err
	}
	card := &artifacts.ReportCard{TrainRows: int64(e.trainRows), HeldOutRows: int64(len(e.heldOut)), NetworkWeight: weight}
	if err := s.gradeRows(ctx, card); err != nil {
		return nil, err
	}
	answers, err := s.answer(ctx)
	if err != nil {
		return nil, err
	}
	if weight == 0 {
		card.NetworkWeight = bestWeight(answers)
	}
	card.Questions, card.Calibration = gradeAnswers(answers, card.NetworkWeight), calibrate(answers, card.NetworkWeight)
	return card, nil
}

func (e *Exam) seat(ctx context.Context, net *arrowbn.Network) (*sitting, error) {
	n := len(e.columns)
	if len(net.Nodes()) != n {
		return nil, fault.Input("the network has %d variables, and the table %d columns; they must be the same", len(net.Nodes()), n)
	}
	s := &sitting{Exam: e, net: net, nodeOf: make([]int, n), stateOf: make([][]uint8, n), shares: make([][]float64, n)}
	return s, parallel.For(ctx, n, func(_, i int) error {
		c, node := e.columns[i], net.Index(e.columns[i].Name)
		if node < 0 {
			return fault.Input("the network has no variable for the column %q", c.Name)
		}
		v := net.Nodes()[node].Variable
		size := len(v.States)
		stateOf, shares, totals := make([]uint8, len(c.trained)), make([]float64, len(c.upTo)*size), make([]float64, size)
		for code, rows := range c.trained {
			state := v.StateOf(c.Value(uint32(code)))
			if state < 0 && (code > 0 || slices.Contains(c.Codes, 0)) {
				return fault.Input("variable %q has no state for the value %s", v.Name, v.Format(c.Value(uint32(code))))
			}
			if state >= 0 {
				const unseen = 0.01 // rows for a value that is only among the held-out, so that no given is impossible
				stateOf[code] = uint8(state)
				shares[int(c.levelOf[code])*size+state] += float64(rows) + unseen
				totals[state] += float64(rows) + unseen
			}
		}
		for j, share := range shares {
			if share > 0 {
				shares[j] = share / totals[j%size]
			}
		}
		s.nodeOf[i], s.stateOf[node], s.shares[i] = node, stateOf, shares
		return nil
	})
}

// gradeRows fills in the log-losses. A variable's is that of its state given its parents' states.
func (s *sitting) gradeRows(ctx context.Context, card *artifacts.ReportCard) error {
	nodes := s.net.Nodes()
	columns := make([]*column, len(nodes))
	for i, node := range s.nodeOf {
		columns[node] = s.columns[i]
	}
	card.Variables = make([]artifacts.VariableCard, len(nodes))
	err := parallel.For(ctx, len(nodes), func(_, i int) error {
		node, size := nodes[i], len(nodes[i].Variable.States)
		cells := make([]int, len(s.heldOut))
		for _, member := range append(slices.Clone(node.Parents), i) {
			for j, row := range s.heldOut {
				cells[j] = cells[j]*len(nodes[member].Variable.States) + int(s.stateOf[member][columns[member].Codes[row]])
			}
		}
		const prior = 0.5 // Jeffreys'
		base := make([]float64, size)
		for code, rows := range columns[i].trained {
			base[s.stateOf[i][code]] += float64(rows)
		}
		for state, rows := range base {
			base[state] = -math.Log((rows + prior) / (float64(s.trainRows) + prior*float64(size)))
		}
		var loss, baseline float64
		for _, cell := range cells {
			loss -= math.Log(max(node.Probabilities[cell], math.SmallestNonzeroFloat64))
			baseline += base[cell%size]
		}
		loss, baseline = loss/float64(len(cells)), baseline/float64(len(cells))
		card.Variables[i] = artifacts.VariableCard{Name: node.Variable.Name, LogLoss: loss, BaselineLogLoss: baseline, Gain: gain(loss, baseline)}
		return nil
	})
	for _, node := range s.nodeOf {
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

// answer puts the questions to the network. It leaves out those that the network cannot answer, as one with
// an unbounded graph may not, since that is no fault of the build.
func (s *sitting) answer(ctx context.Context) ([]answer, error) {
	answers := make([]answer, len(s.questions))
	err := parallel.For(ctx, len(answers), func(_, i int) error {
		q := &s.questions[i]
		given := make([]arrowbn.Finding, len(q.given))
		for j, c := range q.given {
			given[j] = s.finding(c)
		}
		if p, refusal := s.net.Probability([]arrowbn.Finding{s.finding(q.target)}, given); refusal == nil {
			answers[i] = answer{question: q, network: p, base: s.baseRate(q.target)}
		}
		return nil
	})
	return slices.DeleteFunc(answers, func(a answer) bool { return a.question == nil }), err
}

func (s *sitting) finding(c condition) arrowbn.Finding {
	node := s.nodeOf[c.column]
	weights := make([]float64, len(s.net.Nodes()[node].Variable.States))
	for j, share := range s.shares[c.column][c.first*len(weights) : (c.last+1)*len(weights)] {
		weights[j%len(weights)] = min(weights[j%len(weights)]+share, 1)
	}
	return arrowbn.Finding{Variable: node, Weights: weights}
}

// baseRate is the share of the training rows that meet a condition.
func (e *Exam) baseRate(c condition) float64 {
	var rows int64
	for _, n := range e.columns[c.column].levelRows[c.first : c.last+1] {
		rows += n
	}
	return float64(rows) / float64(e.trainRows)
}
