package boost

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/parallel"
)

// Data is rows to learn from.
type Data struct {
	Features []Feature
	// Bins has a slice for each feature, with each row's bin.
	Bins [][]uint8
	// Hits says of each row whether the outcome happened.
	Hits []bool
	// Weights is nil where every row counts once.
	Weights *arrowbn.Weights
}

// NewData bins the columns of a table that have these variables.
func NewData(table *arrowbn.Table, variables []*arrowbn.Variable, hits []bool) *Data {
	d := &Data{Hits: hits, Weights: table.Weights}
	for _, v := range variables {
		f := NewFeature(v)
		d.Features = append(d.Features, f)
		d.Bins = append(d.Bins, f.Encode(table.Column(v.Name)))
	}
	return d
}

// Options says how to train. The zero value suits a scorer.
type Options struct {
	// HeldOut lists rows that the result's Trial must not learn from, and whose losses must choose nothing.
	HeldOut []int
	// Members, from 2 to 5, and Rounds lower the limits on the forests that are averaged and on the trees of each.
	Members, Rounds int
	Seed            uint64
}

// A Result is what Train learned.
type Result struct {
	// Forest is the mean of all the members, and Trial the first alone.
	Forest, Trial *Forest
	// OutOfFold has each row's log-odds by the member that did not learn from it, or NaN if all did.
	OutOfFold []float64
}

// settings are the learner's own parameters, which depend on the size of the table alone.
type settings struct {
	members, rounds, leaves int
	// rate shrinks each leaf, and patience is how many rounds may pass with no gain.
	rate     float64
	patience int
}

const (
	folds = 5
	// leastGain is the fall in the mean log-loss that counts as a gain.
	leastGain = 2e-5
)

func settingsFor(rows int, o Options) settings {
	s := settings{members: folds, rounds: 400, leaves: 31, rate: 0.1, patience: 15}
	switch {
	case rows < 10_000:
		s.leaves = 12
	case rows > 150_000: // with so many rows, one forest is steady without the help of others
		s = settings{members: 2, rounds: 200, leaves: 31, rate: 0.25, patience: 8}
	case rows > 50_000:
		s = settings{members: 3, rounds: 300, leaves: 31, rate: 0.15, patience: 10}
	}
	if o.Members > 0 {
		s.members = min(s.members, max(o.Members, 2))
	}
	if o.Rounds > 0 {
		s.rounds = min(s.rounds, o.Rounds)
	}
	return s
}

// Train learns a forest by cross-validated Newton boosting of the log-loss.
//
// The rows are dealt into five folds, and each of a few members learns from all the folds but its own. In a round,
// each member grows one tree on the gradient g = w(p − y) and curvature h = wp(1 − p) of its loss so far. The rounds
// stop when the members' loss on their own folds has stopped falling, and the members are then averaged, which takes
// out much of the noise of any one. Held-out rows are the first member's fold, and do not count toward that loss.
func Train(ctx context.Context, d *Data, o Options) (*Result, error) {
	s := settingsFor(len(d.Hits), o)
	foldOf, weights := deal(d.Hits, o), effectiveWeights(d)
	members := make([]*member, s.members)
	for i := range members {
		members[i] = newMember(d, weights, foldOf, i, s, o.Seed)
	}
	judges := members
	if len(o.HeldOut) > 0 {
		judges = members[1:]
	}
	bestRounds, bestLoss := 0, meanLoss(judges)
	for round := 1; round <= min(s.rounds, bestRounds+s.patience); round++ {
		err := parallel.For(ctx, len(members), func(_, i int) error { return members[i].boost(ctx) })
		if err != nil {
			return nil, err
		}
		if loss := meanLoss(judges); loss < bestLoss-leastGain {
			bestRounds, bestLoss = round, loss
			for _, m := range members {
				m.keep()
			}
		}
	}

	result := &Result{
		Forest:    mean(d.Features, members, bestRounds),
		Trial:     mean(d.Features, members[:1], bestRounds),
		OutOfFold: slices.Repeat([]float64{math.NaN()}, len(d.Hits)),
	}
	for _, m := range members {
		for i, row := range m.own {
			result.OutOfFold[row] = math.Log(m.kept[i])
		}
	}
	return result, nil
}

// deal gives each row a fold at random, with the hits spread evenly.
func deal(hits []bool, o Options) []uint8 {
	foldOf := make([]uint8, len(hits))
	heldOut := make([]bool, len(hits))
	for _, row := range o.HeldOut {
		heldOut[row] = true
	}
	first := min(len(o.HeldOut), 1)
	dealt := map[bool]int{}
	for _, row := range rand.New(rand.NewPCG(o.Seed, uint64(len(hits)))).Perm(len(hits)) {
		if !heldOut[row] {
			foldOf[row] = uint8(first + dealt[hits[row]]%(folds-first))
			dealt[hits[row]]++
		}
	}
	return foldOf
}

// effectiveWeights scales the weights to add up to the effective number of rows, against which the penalties are set.
func effectiveWeights(d *Data) []float64 {
	weights := make([]float64, len(d.Hits))
	var total, variance float64
	for row := range weights {
		weights[row] = d.Weights.Of(row)
		total += weights[row]
		variance += d.Weights.Variance(row)
	}
	for row := range weights {
		weights[row] *= total / variance
	}
	return weights
}

func meanLoss(members []*member) float64 {
	var loss, weight float64
	for _, m := range members {
		loss, weight = loss+m.loss, weight+m.ownWeight
	}
	return loss / weight
}

// mean makes one forest of the members' first trees.
func mean(features []Feature, members []*member, rounds int) *Forest {
	f := &Forest{Features: features}
	share := 1 / float64(len(members))
	for _, m := range members {
		f.Intercept += share * m.intercept
		for _, tree := range m.trees[:rounds] {
			tree = slices.Clone(tree)
			for i := range tree {
				tree[i].Value *= share
			}
			f.Trees = append(f.Trees, tree)
		}
	}
	return f
}

// A member is one forest being learned.
type member struct {
	grower
	intercept float64
	trees     []Tree
	// odds has every row's so far. Unlike log-odds, they give a probability with no call of Exp.
	odds []float64
	// loss is the weighted sum over the member's own fold, and kept that fold's odds after the best round.
	loss, ownWeight float64
	kept            []float64
	// exact has the training rows' moments before they are packed.
	exact []moments
}

func newMember(d *Data, weights []float64, foldOf []uint8, fold int, s settings, seed uint64) *member {
	m := &member{grower: grower{
		Data: d, settings: s, weights: weights,
		random:    rand.New(rand.NewPCG(seed, uint64(fold))),
		gradients: make([]packed, len(d.Hits)),
	}}
	var hits float64
	for row, weight := range weights {
		if int(foldOf[row]) == fold {
			m.own, m.ownWeight = append(m.own, int32(row)), m.ownWeight+weight
			continue
		}
		m.train, m.trainWeight = append(m.train, int32(row)), m.trainWeight+weight
		if d.Hits[row] {
			hits += weight
		}
	}
	m.intercept = LogOdds((hits + 0.5) / (m.trainWeight + 1))
	m.odds = slices.Repeat([]float64{math.Exp(m.intercept)}, len(d.Hits))
	m.exact = make([]moments, len(m.train))
	m.measure()
	m.keep()
	return m
}

// boost adds one tree.
func (m *member) boost(ctx context.Context) error {
	m.setGradients()
	tree, leaves, err := m.grow(ctx)
	if err != nil {
		return err
	}
	for _, leaf := range leaves {
		factor := math.Exp(tree[leaf.node].Value)
		for _, row := range leaf.train {
			m.odds[row] *= factor
		}
		for _, row := range leaf.own {
			m.odds[row] *= factor
		}
	}
	m.trees = append(m.trees, tree)
	m.measure()
	return nil
}

// setGradients packs each training row's moments, in units so small that any sum of them only just fits.
func (m *member) setGradients() {
	var sum moments
	for i, row := range m.train {
		p, weight := m.odds[row]/(1+m.odds[row]), m.weights[row]
		residual := p
		if m.Hits[row] {
			residual--
		}
		m.exact[i] = moments{weight * residual, weight * p * (1 - p)}
		sum = sum.plus(moments{math.Abs(m.exact[i].g), m.exact[i].h})
	}
	const units, least = 1 << 30, 1e-100 // half of the room is left for rounding
	m.unit = moments{max(sum.g, least) / units, max(sum.h, least) / units}
	perG, perH := 1/m.unit.g, 1/m.unit.h
	for i, row := range m.train {
		m.gradients[row] = packed(math.RoundToEven(m.exact[i].g*perG))<<32 + packed(m.exact[i].h*perH+0.5)
	}
}

func (m *member) measure() {
	m.loss = 0
	for _, row := range m.own {
		against := m.odds[row]
		if m.Hits[row] {
			against = 1 / against
		}
		m.loss += m.weights[row] * math.Log(1+against)
	}
}

func (m *member) keep() {
	m.kept = m.kept[:0]
	for _, row := range m.own {
		m.kept = append(m.kept, m.odds[row])
	}
}
