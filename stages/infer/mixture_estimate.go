package infer

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/fault"
)

// A clause such as a > b cuts through the states of its variables, so the network alone cannot tell where it holds.
// Its probability is split in two, over the combinations s of those variables' states:
//
//	P(clause) = Σ P(s) · P(clause | s).
//
// The network gives P(s). The share P(clause | s) is counted in the kept rows that lie in s, which keeps what ties
// two columns together inside their states: two delays of over two hours are still within minutes of each other.
// Where s has no kept row, values are drawn from each state's cells, apart from each other. Where the combinations
// are too many, a sample of them is taken. Every draw is seeded, so a question always has the same answer.

const (
	// maxEstimatedColumns bounds the columns in the clauses of an estimate. Each costs up to maxBoxes inferences.
	maxEstimatedColumns = 16
	// clauseDraws is about how many rows are drawn for all the combinations that have no kept row.
	clauseDraws = 50_000
)

// states has a state for each variable of an estimate.
type states [maxEstimatedColumns]uint8

// A combination is a state of each variable, with its probability.
type combination struct {
	states      states
	probability float64
	// target is the share that meets the target, of the combination's rows that meet the given.
	target float64
}

// A tally adds up the rows of one combination: all that meet the given's conditions, those that meet its clauses as
// well, and those that also meet the target.
type tally struct{ all, given, both float64 }

func (t *tally) add(weight float64, given, target bool) {
	t.all += weight
	if given {
		t.given += weight
	}
	if given && target {
		t.both += weight
	}
}

// A clauseEstimator works on the variables that clauses name. Its events have only the conjuncts on those variables.
type clauseEstimator struct {
	*inquiry
	variables          []int
	known, met, sought event // the given's conditions, its clauses, and the target
	random             *rand.Rand
}

func (q *inquiry) newClauseEstimator(target event) (*clauseEstimator, error) {
	clauses := event{clauses: slices.Concat(q.givenClauses, target.clauses)}
	e := &clauseEstimator{inquiry: q, variables: clauses.variables(), random: rand.New(rand.NewPCG(1, 1))}
	if len(e.variables) > maxEstimatedColumns {
		return nil, fault.NoAnswer("%s needs an estimate over %d columns, and the limit is %d; simplify it, or make a "+
			"column of it with %s", clauses.quoted(), len(e.variables), maxEstimatedColumns, fault.Option("sql"))
	}
	slices.Sort(e.variables)
	for _, variable := range e.variables {
		v := q.network.Nodes()[variable].Variable
		if q.kept == nil && v.Kind == arrowbn.Text && v.HasUnlisted() {
			return nil, needsKeptRows(v, clauses.quoted())
		}
	}
	elsewhere := func(c arrowbn.Condition) bool { return !slices.Contains(e.variables, c.Variable()) }
	e.known = event{conditions: slices.DeleteFunc(slices.Clone(q.given), elsewhere)}
	e.met = event{clauses: q.givenClauses}
	e.sought = event{slices.DeleteFunc(slices.Clone(target.conditions), elsewhere), target.clauses}

	q.estimated = true
	cause := "the conditions have too many cases to infer one by one"
	if i := slices.IndexFunc(clauses.clauses, func(c *clause) bool { return c.True.HasTest() }); i >= 0 {
		cause = event{clauses: clauses.clauses[i : i+1]}.quoted() + " cuts through the states of several columns"
	}
	q.warn("estimated", "the network's part is a seeded estimate, since "+cause)
	return e, nil
}

// estimatedBoxes returns the given as combinations of states, and its probability.
func (q *inquiry) estimatedBoxes() (boxes []weightedBox, chance float64, err error) {
	e, err := q.newClauseEstimator(event{})
	if err != nil {
		return nil, 0, err
	}
	combinations, err := e.meetingGiven()
	if err != nil {
		return nil, 0, err
	}
	total := totalOf(combinations)
	for _, c := range e.thin(combinations) {
		evidence := e.evidenceFor(c.states, len(e.variables))
		boxes = append(boxes, weightedBox{share: c.probability / total, evidence: evidence})
	}
	log, err := q.network.LogProbability(q.evidence)
	return boxes, math.Exp(log) * total, err
}

// estimateTarget returns the network's probability of the target.
func (q *inquiry) estimateTarget() (float64, error) {
	e, err := q.newClauseEstimator(event{q.target, q.targetClauses})
	if err != nil {
		return 0, err
	}
	combinations, err := e.meetingGiven()
	if err != nil {
		return 0, err
	}
	given := totalOf(combinations)
	if given == 0 {
		return 0, q.noChance()
	}
	for i := range combinations {
		combinations[i].probability *= combinations[i].target
	}

	// The target's conditions on other variables are inferred exactly, for each combination.
	var rest []arrowbn.Finding
	for i, c := range q.target {
		if !slices.Contains(e.variables, c.Variable()) {
			rest = append(rest, q.findings[i])
		}
	}
	if rest == nil {
		return min(1, totalOf(combinations)/given), nil
	}
	both := 0.0
	for _, c := range e.thin(combinations) {
		p, err := q.network.Probability(rest, e.evidenceFor(c.states, len(e.variables)))
		if err != nil {
			return 0, err
		}
		both += float64(c.probability * p)
	}
	return min(1, both/given), nil
}

func totalOf(combinations []combination) (total float64) {
	for _, c := range combinations {
		total += c.probability
	}
	return total
}

// meetingGiven returns the combinations, each with the probability of it and the given's clauses, given the conditions.
func (e *clauseEstimator) meetingGiven() ([]combination, error) {
	counted := e.countKept()
	combinations, err := e.combinations(counted)
	if err != nil {
		return nil, err
	}
	const fewest, most = 2, 1024
	draw := e.drawer(min(max(clauseDraws/max(1, len(combinations)), fewest), most))
	for i := range combinations {
		c := &combinations[i]
		found, isKept := counted[c.states]
		if !isKept {
			if found, err = draw(c.states); err != nil {
				return nil, err
			}
		}
		c.probability *= found.given / found.all
		if found.given > 0 {
			c.target = found.both / found.given
		}
	}
	return combinations, nil
}

// combinations applies the chain rule, one variable at a time, and thins the combinations so far before each step.
// A given may be so rare that thinning would lose it, so those in which kept rows meet it are thinned apart.
func (e *clauseEstimator) combinations(counted map[states]*tally) ([]combination, error) {
	level := []combination{{probability: 1}}
	for depth, variable := range e.variables {
		promising := map[states]bool{}
		for s, found := range counted {
			clear(s[depth:])
			if found.given > 0 {
				promising[s] = true
			}
		}
		var likely, others, next []combination
		for _, c := range level {
			if promising[c.states] {
				likely = append(likely, c)
			} else {
				others = append(others, c)
			}
		}
		for _, c := range slices.Concat(e.thin(likely), e.thin(others)) {
			distribution, err := e.network.Distribution(variable, e.evidenceFor(c.states, depth))
			if err != nil {
				return nil, e.blame(err)
			}
			for state, p := range distribution {
				c.states[depth] = uint8(state)
				if c.probability*p > 0 {
					next = append(next, combination{states: c.states, probability: c.probability * p})
				}
			}
		}
		level = next
	}
	return level, nil
}

// thin drops the combinations that cannot happen, and samples the rest if they are more than maxBoxes. It is
// stratified sampling: the summed probabilities are cut into even steps, and a random point in each chooses a
// combination, which gets that step's probability. Evenly spaced points would keep time with states of equal size,
// and choose the same one throughout.
func (e *clauseEstimator) thin(combinations []combination) []combination {
	combinations = slices.DeleteFunc(combinations, func(c combination) bool { return c.probability == 0 })
	if len(combinations) <= maxBoxes {
		return combinations
	}
	step := totalOf(combinations) / maxBoxes
	var chosen []combination
	taken, point, reached := 0, e.random.Float64(), 0.0
	for _, c := range combinations {
		reached += c.probability / step
		before := taken
		for taken < maxBoxes && point < reached {
			taken++
			point = float64(taken) + e.random.Float64()
		}
		if taken > before {
			c.probability = float64(taken-before) * step
			chosen = append(chosen, c)
		}
	}
	return chosen
}

// evidenceFor is the given's evidence, with the first variables fixed in their states.
func (e *clauseEstimator) evidenceFor(s states, fixed int) []arrowbn.Finding {
	evidence := slices.Clone(e.evidence)
	for i, variable := range e.variables[:fixed] {
		weights := make([]float64, len(e.network.Nodes()[variable].Variable.States))
		f := arrowbn.Finding{Variable: variable, Weights: weights}
		if j := on(e.given, variable); j >= 0 {
			weights[s[i]], evidence[j] = evidence[j].Weights[s[i]], f
		} else {
			weights[s[i]], evidence = 1, append(evidence, f)
		}
	}
	return evidence
}

// countKept tallies each combination that has kept rows.
func (e *clauseEstimator) countKept() map[states]*tally {
	k := e.kept
	if k == nil {
		return nil
	}
	known := k.narrow(k.table.All(), e.known)
	defer known.Release()
	met := k.narrow(k.table.All(), e.met)
	defer met.Release()
	sought := k.narrow(k.table.All(), e.sought)
	defer sought.Release()
	codes, stateOf := make([][]uint32, len(e.variables)), make([][]uint8, len(e.variables))
	for i, variable := range e.variables {
		v, column := e.network.Nodes()[variable].Variable, k.columns[variable].values
		codes[i], stateOf[i] = column.Codes, make([]uint8, column.Distinct()+1)
		for code := range stateOf[i] {
			stateOf[i][code] = uint8(v.StateOf(column.Value(uint32(code)))) // no state has the number that -1 becomes
		}
	}
	counted := map[states]*tally{}
	known.EachWeight(func(row int, weight float64) {
		var s states
		for i := range codes {
			s[i] = stateOf[i][codes[i][row]]
		}
		found := counted[s]
		if found == nil {
			found = new(tally)
			counted[s] = found
		}
		found.add(weight, met.Has(row), sought.Has(row))
	})
	return counted
}

// drawer returns a function that tallies a combination from a number of drawn rows.
func (e *clauseEstimator) drawer(rows int) func(states) (*tally, error) {
	nodes := e.network.Nodes()
	draws := make([]func(int, *rand.Rand) arrowbn.Value, len(e.variables))
	for i, variable := range e.variables {
		var given *arrowbn.Condition
		if j := on(e.given, variable); j >= 0 {
			given = &e.given[j]
		}
		draws[i] = nodes[variable].Variable.Draws(given)
	}
	meetsGiven, meetsTarget := e.met.bound().Formula().Evaluator(), e.sought.bound().Formula().Evaluator()
	row := make([]arrowbn.Value, len(nodes))
	return func(s states) (*tally, error) {
		found := new(tally)
		for range rows {
			for i, variable := range e.variables {
				row[variable] = draws[i](int(s[i]), e.random)
			}
			given, err := meetsGiven(row)
			if err != nil {
				return nil, err
			}
			target, err := meetsTarget(row)
			if err != nil {
				return nil, err
			}
			found.add(1, given, target)
		}
		return found, nil
	}
}
