// Package rowscore scores rows of raw values against a network, a batch of columns at a time.
//
// A Scorer turns the values into states, and groups the rows by which variables they observe. Each such
// pattern gets a plan: a tree of sums and products over the tables that bear on the goal. Every step of the
// tree remembers its results by the observed states below it, so that it grows into a look-up table of the
// combinations that occur. For a target that the build declared, the network's answer is then blended with that
// of the target's own trees.
package rowscore

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/internal/fault"
)

const (
	// memoryBudget bounds, in bytes, the plans and remembered results of one Engine.
	memoryBudget = 64 << 20
	// maxScorers bounds the scorers that an Engine keeps, for a target may differ in every row.
	maxScorers = 1024
)

// An Engine makes scorers for one network, and holds their plans. It is safe for concurrent use.
type Engine struct {
	net      *arrowbn.Network
	manifest artifacts.Manifest
	zone     *time.Location
	coders   []func() *coder
	spreads  []func() *spread
	declared []*declared
	// hasZero says of each node whether its table rules something out.
	hasZero []func() bool

	mu      sync.RWMutex
	scorers map[string]*Scorer
	plans   map[planKey]*plan
	budget  *budget
}

// New makes an Engine, cheaply. It calls trees at most once, and only if the manifest has a target with a scorer.
func New(net *arrowbn.Network, manifest artifacts.Manifest, trees func() ([]artifacts.TreeNode, error)) (*Engine, error) {
	zone, err := time.LoadLocation(manifest.TimeZone)
	if err != nil {
		return nil, fault.Input("the model's time zone %q is unknown; rebuild it with an IANA name", manifest.TimeZone)
	}
	e := &Engine{net: net, manifest: manifest, zone: zone, scorers: map[string]*Scorer{}}
	e.forgetPlans()
	e.declare(trees)
	for _, node := range net.Nodes() {
		e.spreads = append(e.spreads, sync.OnceValue(func() *spread { return newSpread(node.Variable) }))
		e.coders = append(e.coders, sync.OnceValue(func() *coder { return newCoder(node.Variable) }))
		e.hasZero = append(e.hasZero, sync.OnceValue(func() bool { return slices.Contains(node.Probabilities, 0) }))
	}
	return e, nil
}

func (e *Engine) variable(i int) *arrowbn.Variable { return e.net.Nodes()[i].Variable }

// A budget counts the bytes that a generation of plans has taken.
type budget struct{ used atomic.Int64 }

// take reserves bytes, unless that would pass the limit.
func (b *budget) take(bytes int) bool {
	if b.used.Load()+int64(bytes) > memoryBudget {
		return false
	}
	b.used.Add(int64(bytes))
	return true
}

func (e *Engine) forgetPlans() { e.plans, e.budget = map[planKey]*plan{}, new(budget) }

// A planKey's pattern has a byte for each variable: 1 if it is observed.
type planKey struct {
	goal    Goal
	pattern string
}

// plan returns the plan for a goal and a pattern. When plans have used up the budget, all are dropped:
// those still wanted are soon made again.
func (e *Engine) plan(g *goal, pattern []byte) (*plan, error) {
	key := planKey{g.Goal, string(pattern)}
	e.mu.RLock()
	p := e.plans[key]
	e.mu.RUnlock()
	if p != nil {
		return p, nil
	}
	p, err := newPlanner(e, g, pattern).plan()
	if err != nil {
		return nil, err
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if other := e.plans[key]; other != nil {
		return other, nil
	}
	if e.budget.used.Load() > memoryBudget*7/8 {
		e.forgetPlans()
	}
	e.budget.used.Add(int64(p.bytes + len(key.pattern) + len(key.goal.Text)))
	e.plans[key], p.budget = p, e.budget
	return p, nil
}
