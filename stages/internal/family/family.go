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

// MaxCells bounds a family's table, so that each thread's scratch space stays within tens of megabytes.
const MaxCells = 1 << 22

// A Scorer scores families on one set of rows. It is safe for concurrent use.
type Scorer struct {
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

// New returns a scorer of the given kind. The weight is the prior's, in rows, for BDeu and Dirichlet, for
// which zero lets each family choose.
// Once ctx ends, the scorer returns at once and its scores mean nothing: the caller must check ctx before using them.
func New(ctx context.Context, rows *Rows, kind string, weight float64) *Scorer {
	s := &Scorer{ctx: ctx, rows: rows}
	s.formulas = formulas{kind: kind, weight: weight, rows: rows, terms: map[float64]*term{}, made: map[[2]int]*formula{}}
	random := rand.NewPCG(1, 2)
	for range rows.sizes {
		s.asChild, s.asParent = append(s.asChild, random.Uint64()), append(s.asParent, random.Uint64())
	}
	for i := range s.shards {
		s.shards[i].scores = map[uint64]float64{}
	}
	return s
}

// Work measures the counting done so far, in units of about a nanosecond. It depends only on which families
// were asked for, so a budget of it gives the same result on any machine.
func (s *Scorer) Work() int64 { return s.work.Load() }

// Family scores a child with its parents, whose table must have at most MaxCells.
func (s *Scorer) Family(child int, parents []int) float64 {
	if len(parents) == 0 {
		return s.formulas.of(child, 1).apply(s.rows.marginals[child], 1)
	}
	key := s.key(child, parents)
	score, ok := s.lookUp(key)
	if !ok {
		last := len(parents) - 1
		s.count(child, parents[:last], []int{parents[last]})
		score, _ = s.lookUp(key)
	}
	return score
}

// Extend scores the child with its parents and each candidate in turn, several times faster than Family would.
func (s *Scorer) Extend(child int, parents, candidates []int) []float64 {
	key := s.key(child, parents)
	scores := make([]float64, len(candidates))
	var missing, places []int
	for i, v := range candidates {
		var ok bool
		if scores[i], ok = s.lookUp(key + s.asParent[v]); !ok {
			missing, places = append(missing, v), append(places, i)
		}
	}
	if len(missing) > 0 {
		s.count(child, parents, slices.Clone(missing))
	}
	for i, v := range missing {
		scores[places[i]], _ = s.lookUp(key + s.asParent[v])
	}
	return scores
}

func (s *Scorer) key(child int, parents []int) uint64 {
	key := s.asChild[child]
	for _, v := range parents {
		key += s.asParent[v]
	}
	return key
}

func (s *Scorer) lookUp(key uint64) (float64, bool) {
	shard := &s.shards[key>>58]
	shard.Lock()
	score, ok := shard.scores[key]
	shard.Unlock()
	return score, ok
}

// store caches a score, and charges its work unless another thread got there first.
func (s *Scorer) store(key uint64, score float64, work int) {
	const overhead = 300
	shard := &s.shards[key>>58]
	shard.Lock()
	before := len(shard.scores)
	shard.scores[key] = score
	fresh := len(shard.scores) > before
	shard.Unlock()
	if fresh {
		s.work.Add(int64(work + overhead))
	}
}
