// Package family counts families of variables and scores them. Every score is cached, and is the same to the
// last bit whichever way it was reached.
package family

import (
	"context"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
)

// MaxEntries bounds a family's table, so that each thread's scratch space stays within tens of megabytes.
const MaxEntries = 1 << 22

// A Criterion measures how well families fit one set of rows, as BIC does. It is safe for concurrent use.
type Criterion struct {
	ctx      context.Context
	rows     *Rows
	formulas formulas
	// A family's key is the sum of a random 64-bit number for its child and one for each parent.
	asChild, asParent []uint64
	shards            [64]struct {
		sync.Mutex
		scores map[uint64]float64
	}
	work atomic.Int64
}

// New returns a criterion of the given kind. The weight is the prior's, in rows, for BDeu and Dirichlet, for
// which zero lets each family choose.
// Once ctx ends, the criterion returns at once and its scores mean nothing, so check ctx before using them.
func New(ctx context.Context, rows *Rows, kind string, weight float64) *Criterion {
	c := &Criterion{ctx: ctx, rows: rows}
	c.formulas = formulas{kind: kind, weight: weight, rows: rows}
	c.formulas.terms, c.formulas.made = map[float64]*term{}, map[[2]int]*formula{}
	random := rand.NewPCG(1, 2)
	for range rows.sizes {
		c.asChild, c.asParent = append(c.asChild, random.Uint64()), append(c.asParent, random.Uint64())
	}
	for i := range c.shards {
		c.shards[i].scores = map[uint64]float64{}
	}
	return c
}

// Work measures the counting done so far, in units of about a nanosecond. It depends only on which families
// were asked for, so a budget of it gives the same result on any machine.
func (c *Criterion) Work() int64 { return c.work.Load() }

// Family scores a child with its parents, whose table must have at most MaxEntries.
func (c *Criterion) Family(child int, parents []int) float64 {
	if len(parents) == 0 {
		return c.formulas.of(child, 1).apply(c.rows.marginals[child], 1)
	}
	key := c.key(child, parents)
	score, ok := c.lookUp(key)
	if !ok {
		last := len(parents) - 1
		c.count(child, parents[:last], []int{parents[last]})
		score, _ = c.lookUp(key)
	}
	return score
}

// Extend scores the child with its parents and each candidate in turn, several times faster than Family would.
func (c *Criterion) Extend(child int, parents, candidates []int) []float64 {
	key := c.key(child, parents)
	scores := make([]float64, len(candidates))
	var missing, places []int
	for i, v := range candidates {
		var ok bool
		if scores[i], ok = c.lookUp(key + c.asParent[v]); !ok {
			missing, places = append(missing, v), append(places, i)
		}
	}
	if len(missing) > 0 {
		c.count(child, parents, slices.Clone(missing))
	}
	for i, v := range missing {
		scores[places[i]], _ = c.lookUp(key + c.asParent[v])
	}
	return scores
}

func (c *Criterion) key(child int, parents []int) uint64 {
	key := c.asChild[child]
	for _, v := range parents {
		key += c.asParent[v]
	}
	return key
}

func (c *Criterion) lookUp(key uint64) (float64, bool) {
	shard := &c.shards[key>>58]
	shard.Lock()
	score, ok := shard.scores[key]
	shard.Unlock()
	return score, ok
}

// store caches a score, and charges its work unless another thread got there first.
func (c *Criterion) store(key uint64, score float64, work int) {
	const overhead = 300
	shard := &c.shards[key>>58]
	shard.Lock()
	before := len(shard.scores)
	shard.scores[key] = score
	fresh := len(shard.scores) > before
	shard.Unlock()
	if fresh {
		c.work.Add(int64(work + overhead))
	}
}
