package infer

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/stages/infer/internal/rowset"
)

// This file estimates an effect by Pearl's back-door adjustment. The rows that meet the given fall into strata by
// the columns that are adjusted for, and the effect is
//
//	Σ share(z) · mean of the target among the rows of stratum z that have the imposed value.
//
// A stratum with n such rows takes the part λ = m / (n + m) of its mean from the network, so that a thin or empty one
// still has a mean. The network's error is measured on the thin strata that do have rows, and is taken off.
// So is the bias that a fine measure leaves within its states; see strata_slopes.go.

const (
	// strataWeight is m. It is small, since the noise of thin strata averages out over them and a bias would not.
	strataWeight = 2
	// mostAsked bounds the strata that one sum puts to the network. More are sampled, in proportion to their weight.
	mostAsked = 1000
	// A stratum could not have had the imposed value if its chance of it is below this part of the usual chance.
	rareChance = 0.05
	// From these shares of the rows in such strata, the answer warns, and then is refused.
	poorOverlap, noOverlap = 0.05, 0.95
)

// A stratum is the rows that agree on all the columns that are adjusted for.
type stratum struct {
	// row is one of them.
	row int
	// all sums up the rows, imposed those that have the imposed value, and known those of them that have a target.
	all, imposed, known rowset.Sum
	// sum and squares add up the target of the known rows, by their weights.
	sum, squares float64
	network      *float64
	// ranks has an entry for each key, if any of them is a fine measure.
	ranks []rankSums
}

func effectiveRows(s rowset.Sum) float64 {
	if s.Rows == 0 {
		return 0
	}
	return s.Weight * s.Weight / s.Variance
}

func (s *stratum) networkPart() float64 {
	return strataWeight / (effectiveRows(s.known) + strataWeight)
}

// strata is the strata of one adjustment.
type strata struct {
	*adjustment
	list []*stratum
	// columns has the values of each key, in the kept rows or in rows drawn from the network.
	columns []*arrowbn.Column
	axes    []rowset.Axis
	// members is empty unless some key is a fine measure.
	members []member
	// states remembers the event of each state of each key.
	states map[[2]int]event
	// total is the sum of all the strata.
	total stratum
}

// estimate turns the plain answer under the imposed value into the adjusted one.
func (a *adjustment) estimate(ctx context.Context, g *Group) error {
	s, err := a.stratify(ctx)
	if err != nil {
		return err
	}
	plain := *g.Network
	share := func(z *stratum) float64 { return z.all.Weight / s.total.all.Weight }
	network := func(z *stratum) float64 { return s.networkMean(z, plain) }
	unsupported := s.unsupportedShare(ctx, share)
	if unsupported >= noOverlap {
		return fault.NoAnswer("hardly any rows could have had %s, going by the columns that are adjusted for, "+
			"so the table does not show what it would do to the others; narrow the given to those that could", a.imposed.quoted())
	}
	filled, fromNetwork := s.sum(ctx, func(z *stratum) float64 { return share(z) * z.networkPart() }, network)
	checked, residuals := s.sum(ctx,
		func(z *stratum) float64 { return effectiveRows(z.known) * z.networkPart() },
		func(z *stratum) float64 { return z.sum/z.known.Weight - network(z) })
	value := fromNetwork + filled*residuals/(checked+DefaultNetworkWeight)
	// The estimate has the variance of a plain mean of 1/noise rows.
	fromRows := func(z *stratum) float64 { return share(z) * (1 - z.networkPart()) }
	correction, noise := s.withinStates(fromRows)
	value += correction
	for _, z := range s.list {
		if part := fromRows(z); part > 0 {
			value += part * z.sum / z.known.Weight
			noise += part * part / effectiveRows(z.known)
		}
	}
	// The filled part is as uncertain as its correction, which rests on the same rows, so the two errors add.
	noise = math.Pow(math.Sqrt(noise)+filled/math.Sqrt(checked+unconfirmedRows), 2)
	// Where no row could show it, the network may be off by half of the target's standard deviation.
	noise += unsupported*unsupported/4 + 1/effectiveRows(s.total.all)
	_, networkAlone := s.sum(ctx, share, network)
	if err := ctx.Err(); err != nil {
		return err
	}
	if unsupported >= poorOverlap {
		a.warnings = append(a.warnings, Warning{"poor_overlap", fmt.Sprintf(
			"%.0f%% of the rows are of kinds that never or hardly ever have %s, so for those the answer is the network's guess",
			100*unsupported, a.imposed.quoted())})
	}
	s.fill(g, value, networkAlone, noise)
	return nil
}

// fill gives a group the estimate, with the interval of a mean of 1/noise rows.
func (s *strata) fill(g *Group, value, network, noise float64) {
	plain := g.Measure
	if s.average == nil {
		value = within(value, 0, 1)
	}
	g.Measure = Measure{Value: &value, Network: &network, Counted: plain.Counted}
	if s.average == nil {
		g.Probability = g.Value
	}
	switch known := s.total.known; {
	case plain.Low == nil:
	case s.kept == nil:
		g.setInterval(value-(*plain.Value-*plain.Low), value+(*plain.High-*plain.Value))
		if s.average == nil {
			g.setInterval(max(*g.Low, 0), min(*g.High, 1))
		}
	case s.average == nil:
		interval := alone(value, 1/noise)
		g.Low, g.High = interval.Low, interval.High
	case known.Rows > 1:
		mean := s.total.sum / known.Weight
		variance := max(0, s.total.squares/known.Weight-mean*mean)
		reach := max(studentTail(effectiveRows(known))*math.Sqrt(variance*noise), (*plain.High-*plain.Low)/2)
		g.setInterval(value-reach, value+reach)
	}
}

// stratify divides the rows that meet the given. Rows that are drawn from the network only tell the strata's shares.
func (a *adjustment) stratify(ctx context.Context) (*strata, error) {
	source, given := a.Model, a.given
	if a.kept == nil {
		q, err := a.inquire(event{}, given)
		if err != nil {
			return nil, err
		}
		if source, err = q.withDrawnRows(ctx, given); err != nil {
			return nil, err
		}
		given = event{}
	}
	s := &strata{adjustment: a, states: map[[2]int]event{}}
	for _, k := range a.keys {
		values, rows, err := source.valuesOf(k.scalar)
		if err != nil {
			return nil, err
		}
		axis, _ := k.axis(values, rows)
		s.columns = append(s.columns, values)
		s.axes = append(s.axes, axis)
	}
	observe, release, err := a.observer()
	if err != nil {
		return nil, err
	}
	defer release()
	if err := source.kept.load([]int{a.imposed.conditions[0].Variable()}); err != nil {
		return nil, err
	}
	population, err := source.rowsOf(given)
	if err != nil {
		return nil, err
	}
	defer population.Release()
	byClasses := map[string]*stratum{}
	var classes []byte
	hasMeasure := slices.ContainsFunc(a.keys, func(k key) bool { return k.ranges != nil })
	for row, weight := range population.Members() {
		classes = classes[:0]
		for i, axis := range s.axes {
			classes = binary.AppendUvarint(classes, uint64(axis.Classes[s.columns[i].Codes[row]]))
		}
		z := byClasses[string(classes)]
		if z == nil {
			z = &stratum{row: row}
			byClasses[string(classes)] = z
			s.list = append(s.list, z)
		}
		imposed, target := observe(row)
		z.add(weight, imposed, target)
		s.total.add(weight, imposed, target)
		if hasMeasure {
			s.addRanks(z, row, weight, imposed && !target.Null)
		}
		if hasMeasure && imposed && !target.Null {
			s.members = append(s.members, member{z, row, weight.Weight, weight.Variance, target.Number})
		}
	}
	return s, nil
}

// addRanks adds a row's codes, which rank each column's values, to its stratum.
func (s *strata) addRanks(z *stratum, row int, weight rowset.Sum, known bool) {
	if z.ranks == nil {
		z.ranks = make([]rankSums, len(s.keys))
	}
	for i, column := range s.columns {
		rank := weight.Weight * float64(column.Codes[row])
		z.ranks[i].all += rank
		if known {
			z.ranks[i].known += rank
		}
	}
}

func (s *stratum) add(row rowset.Sum, imposed bool, target arrowbn.Value) {
	s.all.Add(row)
	if imposed {
		s.imposed.Add(row)
	}
	if imposed && !target.Null {
		s.known.Add(row)
		s.sum += row.Weight * target.Number
		s.squares += row.Weight * target.Number * target.Number
	}
}

// observer returns a function that tells whether a kept row has the imposed value, and its target: the argument of
// an average, or 1 or 0.
func (a *adjustment) observer() (observe func(row int) (bool, arrowbn.Value), release func(), err error) {
	if a.kept == nil {
		return func(int) (bool, arrowbn.Value) { return false, arrowbn.Value{} }, func() {}, nil
	}
	var values *arrowbn.Column
	if a.average != nil {
		if values, _, err = a.valuesOf(a.average.argument); err != nil {
			return nil, nil, err
		}
	}
	imposed, imposedErr := a.rowsOf(a.imposed)
	hits, hitsErr := a.rowsOf(a.target)
	if err := cmp.Or(imposedErr, hitsErr); err != nil {
		return nil, nil, err
	}
	observe = func(row int) (bool, arrowbn.Value) {
		var target arrowbn.Value
		if values != nil {
			target = values.Value(values.Codes[row])
		} else if hits.Has(row) {
			target.Number = 1
		}
		return imposed.Has(row), target
	}
	return observe, func() { imposed.Release(); hits.Release() }, nil
}

// sum returns Σ weight(z) and Σ weight(z)·value(z). Of more than mostAsked strata it takes a systematic sample.
func (s *strata) sum(ctx context.Context, weight, value func(*stratum) float64) (weights, total float64) {
	for _, z := range s.list {
		weights += weight(z)
	}
	step, reached := weights/mostAsked, 0.0
	for _, z := range s.list {
		w := weight(z)
		if w > 0 && len(s.list) > mostAsked {
			// The stratum counts once for each multiple of the step that its weight covers.
			before := math.Round(reached / step)
			reached += w
			w = step * (math.Round(reached/step) - before)
		}
		if w > 0 && ctx.Err() == nil {
			total += w * value(z)
		}
	}
	return weights, total
}

// eventOf is the given, and the states that a stratum is in.
func (s *strata) eventOf(z *stratum) event {
	e := s.given
	for i, k := range s.keys {
		v := s.network.Nodes()[k.variable].Variable
		state := v.StateOf(s.columns[i].Value(s.columns[i].Codes[z.row]))
		in, known := s.states[[2]int{i, state}]
		if !known && state >= 0 {
			in, _ = s.parseEvent(v.Condition(state)) // a state that cannot be named is left unobserved
			s.states[[2]int{i, state}] = in
		}
		e = e.and(in)
	}
	return e
}

// networkMean is the network's mean of the target in a stratum under the imposed value, or else the plain one.
func (s *strata) networkMean(z *stratum, plain float64) float64 {
	if z.network != nil {
		return *z.network
	}
	z.network = &plain
	given := s.eventOf(z).and(s.imposed)
	if s.average == nil {
		if p, err := s.networkAnswer(s.target, given); err == nil {
			z.network = &p
		}
	} else if groups, _, err := s.aggregateRows(s.average, given, nil); err == nil && groups[0].Network != nil {
		z.network = groups[0].Network
	}
	return *z.network
}

// unsupportedShare is the share of the rows in strata that have no row with the imposed value, and next to no chance
// of one, by their own rows and the network together.
func (s *strata) unsupportedShare(ctx context.Context, share func(*stratum) float64) float64 {
	usual, err := s.networkAnswer(s.imposed, s.given)
	if err != nil {
		return 0
	}
	_, unsupported := s.sum(ctx, func(z *stratum) float64 {
		if z.imposed.Rows > 0 {
			return 0
		}
		return share(z)
	}, func(z *stratum) float64 {
		chance, err := s.networkAnswer(s.imposed, s.eventOf(z))
		if s.kept != nil {
			// Rows that lack the value count against it only as far as it was expected among them.
			chance /= 1 + chance*effectiveRows(z.all)
		}
		if err != nil || chance < rareChance*usual {
			return 1
		}
		return 0
	})
	return unsupported
}
