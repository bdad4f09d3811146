package family

import (
	"cmp"
	"math"
	"sync"
)

// The scores. Each is a natural logarithm, and higher is better. With n the count of an entry, m that of its
// table row, q the number of table rows and r the child's states, a family scores:
const (
	// LogLikelihood is sum n ln(n/m).
	LogLikelihood = "loglik"
	// BIC is the log-likelihood less q(r-1) ln(rows)/2.
	BIC = "bic"
	// AIC is the log-likelihood less q(r-1).
	AIC = "aic"
	// K2 is the marginal likelihood under a Dirichlet prior of 1 an entry.
	K2 = "k2"
	// BDeu is the same under a prior of weight/(qr) an entry.
	BDeu = "bdeu"
	// Dirichlet is the same under a prior of weight times the child's own share of that state.
	Dirichlet = "dirichlet"
)

// With no weight given, a Dirichlet family takes the better of two. The usual one suits noisy dependence, but
// charges so much for a child that its parents settle that a wrong graph with fewer table rows would win.
const usualWeight, sharpWeight = 12, 0.5

// Terms are summed as integers in units of 2^-28. A sum then does not depend on a table's layout or on which
// thread made it, and moves between equivalent graphs tie exactly.
const unit = 1 << 28

func fixed(x float64) int64 { return int64(math.Round(x * unit)) }

// Round rounds a number to the precision of a score, so that adding it to one keeps exact ties.
func Round(x float64) float64 { return float64(fixed(x)) / unit }

// Small counts have their terms looked up, and from leastTabled on Stirling's series is exact to the unit. A longer
// table repays its making where there are many rows for each term. A score by n ln n has only one term.
const leastTabled, mostTabled, tabledAlone = 256, 1 << 12, 1 << 14

// A term is a function of a count that is zero at zero: ln Γ(prior+n) - ln Γ(prior), or n ln n with no prior.
type term struct {
	small         []int64
	prior, offset float64
}

func newTerm(prior float64, tabled int) *term {
	t := &term{prior: prior, small: make([]int64, tabled)}
	if prior > 0 {
		lgamma, _ := math.Lgamma(prior)
		t.offset = math.Log(2*math.Pi)/2 - lgamma
	}
	sum := 0.0
	for n := 1; n < tabled; n++ {
		if prior == 0 || n >= leastTabled {
			t.small[n] = t.large(uint32(n))
		} else {
			sum += math.Log(prior + float64(n-1))
			t.small[n] = fixed(sum)
		}
	}
	return t
}

func (t *term) at(n uint32) int64 {
	if int(n) < len(t.small) {
		return t.small[n]
	}
	return t.large(n)
}

func (t *term) large(n uint32) int64 {
	x := t.prior + float64(n)
	if t.prior == 0 {
		return fixed(x * math.Log(x))
	}
	return fixed((x-0.5)*math.Log(x) - x + 1/(12*x) + t.offset)
}

// A formula scores a table as the sum of its entries' terms, less its rows' terms and a penalty.
type formula struct {
	entries []*term // by the child's state
	row     *term
	penalty int64
	rival   *formula // scores the table instead where it gives more
}

// formulas makes the formula for each shape of table, once.
type formulas struct {
	kind   string
	weight float64
	rows   *Rows
	mu     sync.RWMutex
	terms  map[float64]*term
	made   map[[2]int]*formula
}

func (f *formulas) of(child, combinations int) *formula {
	key := [2]int{f.rows.sizes[child], combinations}
	if f.kind == Dirichlet {
		key = [2]int{child}
	}
	f.mu.RLock()
	made := f.made[key]
	f.mu.RUnlock()
	if made == nil {
		f.mu.Lock()
		defer f.mu.Unlock()
		made = f.make(child, combinations, cmp.Or(f.weight, usualWeight))
		if f.kind == Dirichlet && f.weight == 0 {
			made.rival = f.make(child, combinations, sharpWeight)
		}
		f.made[key] = made
	}
	return made
}

func (f *formulas) make(child, combinations int, weight float64) *formula {
	states, total := f.rows.sizes[child], float64(max(f.rows.total, 1))
	made, parameters := &formula{}, int64(combinations*(states-1))
	var entry, row float64
	switch f.kind {
	case BIC:
		made.penalty = parameters * fixed(math.Log(total)/2)
	case AIC:
		made.penalty = parameters * unit
	case K2:
		entry, row = 1, float64(states)
	case BDeu:
		entry, row = weight/float64(combinations*states), weight/float64(combinations)
	case Dirichlet:
		row = weight
	}
	for _, count := range f.rows.marginals[child] {
		if f.kind == Dirichlet {
			entry = weight * float64(count) / total
		}
		made.entries = append(made.entries, f.term(entry))
	}
	made.row = f.term(row)
	return made
}

func (f *formulas) term(prior float64) *term {
	if f.terms[prior] == nil {
		f.terms[prior] = newTerm(prior, f.tabled(prior))
	}
	return f.terms[prior]
}

// tabled returns how many counts a term looks up. There may be a term for each state of each variable.
func (f *formulas) tabled(prior float64) int {
	if prior == 0 {
		return min(f.rows.total+1, tabledAlone)
	}
	return min(max(2*f.rows.total/f.rows.states, leastTabled), mostTabled)
}

// sums holds the sum of a table's terms by a formula, and by its rival if it has one.
type sums struct{ own, rival int64 }

func (s *sums) add(other sums) {
	s.own += other.own
	s.rival += other.rival
}

func (f *formula) both(sum func(*formula) int64) sums {
	if f.rival == nil {
		return sums{own: sum(f)}
	}
	return sums{sum(f), sum(f.rival)}
}

func (f *formula) score(s sums) float64 {
	best := s.own - f.penalty
	if f.rival != nil {
		best = max(best, s.rival-f.rival.penalty)
	}
	return float64(best) / unit
}

// apply scores a table in which the child's next state lies stride entries on.
func (f *formula) apply(table []uint32, stride int) float64 {
	return f.score(f.both(func(f *formula) int64 { return f.sumTable(table, stride) }))
}

func (f *formula) sumTable(table []uint32, stride int) (sum int64) {
	for rest := table; len(rest) > 0; rest = rest[stride*len(f.entries):] {
		for first := range stride {
			total := uint32(0)
			for at := first; at < stride*len(f.entries); at += stride {
				total += rest[at]
			}
			if total == 0 {
				continue
			}
			sum -= f.row.at(total)
			for state, entry := range f.entries {
				sum += entry.at(rest[first+state*stride])
			}
		}
	}
	return sum
}

// applySparse scores a table from a list in which each of its entries and rows that has a count shows it once.
func (f *formula) applySparse(states []uint8, entries, totals []uint32) float64 {
	return f.score(f.both(func(f *formula) (sum int64) {
		for i, state := range states {
			sum += f.entries[state].at(entries[i]) - f.row.at(totals[i])
		}
		return sum
	}))
}
