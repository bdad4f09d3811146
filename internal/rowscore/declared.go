package rowscore

import (
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/arrowbn/boost"
	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/internal/fault"
)

// A declared is a target that the build was given. Its parts are made when they are first needed.
type declared struct {
	artifacts.Target
	findings func() ([]arrowbn.Finding, error)
	// trees is nil if the target has no scorer of its own.
	trees func() (*treeScorer, error)
}

// A treeScorer is a declared target's forest, ready to score rows.
type treeScorer struct {
	forest    *boost.Forest
	predictor *boost.Predictor
	// variables and binners go with the forest's features.
	variables    []int
	binners      []*binner
	networkShare float64
	// meanLogOdds is that of the forest over its training rows.
	meanLogOdds float64
	// sign is -1 where the goal is the declared target's complement, and otherwise 1.
	sign float64
}

func (e *Engine) declare(stored func() ([]artifacts.TreeNode, error)) {
	stored = sync.OnceValues(stored)
	for _, target := range e.manifest.Targets {
		d := &declared{Target: target}
		d.findings = sync.OnceValues(func() ([]arrowbn.Finding, error) {
			return e.columns().TargetFindings(target.Condition)
		})
		if target.Scorer != nil {
			d.trees = sync.OnceValues(func() (*treeScorer, error) {
				nodes, err := stored()
				if err != nil {
					return nil, err
				}
				return e.newTreeScorer(target, nodes)
			})
		}
		e.declared = append(e.declared, d)
	}
}

func (e *Engine) newTreeScorer(target artifacts.Target, nodes []artifacts.TreeNode) (*treeScorer, error) {
	forest, err := loadForest(e.net, target, nodes)
	if err != nil {
		return nil, fault.Input("the trees of the target %q are damaged: %v; build the model again", target.Name, err)
	}
	t := &treeScorer{forest: forest, predictor: forest.Compile(), networkShare: target.Scorer.NetworkShare}
	t.meanLogOdds = forest.Baseline()
	for i := range forest.Features {
		variable := e.net.Index(forest.Features[i].Variable)
		t.variables = append(t.variables, variable)
		t.binners = append(t.binners, newBinner(&forest.Features[i], e.variable(variable)))
	}
	return t, nil
}

// bindProbability binds a target, which may be a declared one's name, or its condition in any spelling, or the
// complement of that. If several declared targets have the condition, the first is meant.
func (e *Engine) bindProbability(g *goal) (err error) {
	g.sign = 1
	if i := slices.IndexFunc(e.declared, func(d *declared) bool { return d.Name == strings.TrimSpace(g.Text) }); i >= 0 {
		g.declared = e.declared[i]
		g.targets, err = g.declared.findings()
		return err
	}
	if g.targets, err = e.columns().TargetFindings(g.Text); err != nil {
		return err
	}
	for _, sign := range []float64{1, -1} {
		for _, d := range e.declared {
			findings, err := d.findings()
			if err != nil {
				return err
			}
			if !e.sameEvent(g.targets, findings, sign) {
				continue
			}
			g.declared, g.sign = d, sign
			if sign > 0 {
				g.targets = findings // so that every spelling rounds alike
			}
			return nil
		}
	}
	return nil
}

// Declared returns the declared target that a text names, states or denies, or nil.
func (e *Engine) Declared(text string) *artifacts.Target {
	g := &goal{Goal: Goal{Probability, text}}
	if err := e.bindProbability(g); err == nil && g.declared != nil {
		return &g.declared.Target
	}
	return nil
}

// admits reports whether a variable may be evidence for the goal.
func (g *goal) admits(v *arrowbn.Variable) bool {
	return g.declared == nil || slices.Contains(g.declared.Evidence, v.Name)
}

// useTrees gives the scorer its target's trees, if it has any and the columns give every variable that they split on.
func (s *Scorer) useTrees() error {
	d := s.goal.declared
	if d == nil {
		return nil
	}
	if len(s.readers) == 0 && len(d.Evidence) > 0 {
		return fault.NoAnswer("no field of the row is evidence for the target %q, which takes %s",
			d.Name, strings.Join(d.Evidence, ", "))
	}
	if d.trees == nil {
		return nil
	}
	shared, err := d.trees()
	if err != nil {
		return err
	}
	for _, variable := range shared.variables {
		if s.full[variable] == 0 {
			s.lacking = append(s.lacking, s.engine.variable(variable).Name)
		}
	}
	if s.lacking != nil {
		return nil
	}
	trees := *shared
	trees.sign = s.goal.sign
	s.trees = &trees
	for _, r := range s.readers {
		if feature := slices.Index(trees.variables, r.variable); feature >= 0 {
			r.binner = trees.binners[feature]
		}
	}
	return nil
}

// Lacking names the variables for want of which the network answers in place of a declared target's own scorer.
func (s *Scorer) Lacking() []string { return s.lacking }

// Blend returns a declared target's log-odds, from those of its trees and the network's probability.
func Blend(trees, network, networkShare float64) float64 {
	return (1-networkShare)*trees + networkShare*boost.LogOdds(network)
}

// addTrees blends the trees into the network's results, for the rows that observe all of their variables.
func (w *workspace) addTrees(t *treeScorer, out []Result) {
	w.features = w.features[:0]
	for _, variable := range t.variables {
		w.features = append(w.features, w.bins[variable])
	}
	logOdds := w.numbers
	t.predictor.LogOdds(w.features, logOdds)
	w.split(t.variables)
	for _, row := range w.whole {
		out[row].Value = boost.Logistic(Blend(t.sign*logOdds[row], out[row].Value, t.networkShare))
	}
}

// A binner finds the bins of one feature's values, as Feature.Bin does but several times faster.
type binner struct {
	// ranges codes a number as its bin less one, which for NULL wraps round.
	ranges *coder
	// byCategory has the bin of each category's number.
	byCategory []uint8
}

func newBinner(f *boost.Feature, v *arrowbn.Variable) *binner {
	if !f.Categorical {
		ranges := &coder{null: math.MaxUint8}
		ranges.setCuts(f.Cuts)
		return &binner{ranges: ranges}
	}
	b := &binner{byCategory: []uint8{nullCategory: boost.NullBin, unlistedCategory: boost.FirstBin}}
	for _, text := range v.Categories() {
		b.byCategory = append(b.byCategory, f.Bin(arrowbn.Value{Text: text}))
	}
	return b
}

// bin fills in the bins of the values that a reader has just read.
func (w *workspace) bin(r *reader) {
	bins := resize(w.bins[r.variable], len(w.all))
	w.bins[r.variable] = bins
	if r.binner.ranges == nil {
		for i, number := range w.categories {
			bins[i] = r.binner.byCategory[number]
		}
		return
	}
	r.binner.ranges.numbers(w.numbers, bins)
	for i := range bins {
		bins[i]++
	}
}
