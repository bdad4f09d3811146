package family

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func lgamma(x float64) float64 {
	y, _ := math.Lgamma(x)
	return y
}

// plainly scores a family straight from the textbook formulas.
func plainly(columns [][]uint8, kind string, weight float64, child int, parents []int) float64 {
	seen := func(v int) float64 { return float64(len(slices.Compact(slices.Sorted(slices.Values(columns[v]))))) }
	table, marginal, n := map[int]map[uint8]float64{}, map[uint8]float64{}, float64(len(columns[child]))
	for row, state := range columns[child] {
		key := 0
		for _, v := range parents {
			key = key<<8 | int(columns[v][row])
		}
		if table[key] == nil {
			table[key] = map[uint8]float64{}
		}
		table[key][state]++
		marginal[state]++
	}
	q, r := 1.0, seen(child)
	for _, v := range parents {
		q *= seen(v)
	}
	sum := map[string]float64{BIC: -q * (r - 1) * math.Log(n) / 2, AIC: -q * (r - 1)}[kind]
	rowPrior := map[string]float64{K2: r, BDeu: weight / q, Dirichlet: weight}[kind]
	for _, row := range table {
		total := 0.0
		for _, count := range row {
			total += count
		}
		for state, count := range row {
			switch kind {
			case K2, BDeu:
				sum += lgamma(rowPrior/r+count) - lgamma(rowPrior/r)
			case Dirichlet:
				sum += lgamma(weight*marginal[state]/n+count) - lgamma(weight*marginal[state]/n)
			default:
				sum += count * math.Log(count/total)
			}
		}
		if rowPrior > 0 {
			sum += lgamma(rowPrior) - lgamma(rowPrior+total)
		}
	}
	return sum
}

// The sizes reach each way of counting: folded, sparse, dense, packed, and split between threads.
func TestEveryWayOfCountingGivesTheTextbookScore(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, c := range []struct{ rows, states int }{{1, 3}, {37, 9}, {500, 30}, {3001, 2}, {3001, 6}, {67_001, 9}} {
		columns := make([][]uint8, 9)
		for v := range columns {
			states, step := 2+random.IntN(c.states-1), 1+v%2 // odd columns have gaps between their states
			for range c.rows {
				columns[v] = append(columns[v], uint8(step*min(random.IntN(states), random.IntN(2*states))))
			}
		}
		rows, err := NewRows(t.Context(), columns)
		if err != nil {
			t.Fatal(err)
		}
		for i, kind := range []string{Dirichlet, BIC, AIC, K2, BDeu, LogLikelihood} {
			shared, p := New(t.Context(), rows, kind, 7), random.Perm(len(columns))
			parents, candidates := p[1:1+i%3], p[4:]
			scores := shared.Extend(p[0], parents, candidates)
			for j, v := range candidates[:3] {
				family := append([]int{v}, parents...)
				if want := plainly(columns, kind, 7, p[0], family); math.Abs(scores[j]-want) > 1e-4 {
					t.Errorf("%+v, %s: got %v, want %v", c, kind, scores[j], want)
				}
				either := max(plainly(columns, Dirichlet, 12, p[0], family), plainly(columns, Dirichlet, 0.5, p[0], family))
				if got := New(t.Context(), rows, Dirichlet, 0).Family(p[0], family); math.Abs(got-either) > 1e-4 {
					t.Errorf("%+v, the better weight: got %v, want %v", c, got, either)
				}
				alone := New(t.Context(), rows, kind, 7)
				family[0] = p[0]
				if shared.Family(v, family) != alone.Family(v, family) {
					t.Errorf("%+v, %s: a score depends on how it was reached", c, kind)
				}
			}
		}
	}
}

func TestAddOnesMatchesThePortableLoop(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for n := range 20 {
		entries := make([]uint32, 2*n)
		for i := range entries {
			entries[i] = random.Uint32N(4)
		}
		var got, want [6]uint32 // the two tables overlap
		addOnes(got[:], got[2:], entries[:n], entries[n:])
		addOnesPortable(want[:], want[2:], entries[:n], entries[n:])
		if got != want {
			t.Fatalf("%d rows: got %v, want %v", n, got, want)
		}
	}
}

func TestRepeatedRowsAreFolded(t *testing.T) {
	column := append(make([]uint8, 9000), slices.Repeat([]uint8{1}, 1000)...)
	rows, _ := NewRows(t.Context(), [][]uint8{column})
	if len(rows.weights) != 2 || !slices.Equal(rows.marginals[0], []uint32{9000, 1000}) {
		t.Errorf("%d distinct rows count as %v", len(rows.weights), rows.marginals[0])
	}
}

func TestPairsScoredInGroupsEqualThoseScoredAlone(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	columns := make([][]uint8, 20)
	for v := range columns {
		states := []int{1, 2, 5, 6, 17, 30, 200}[v%7]
		for range maxPairsEntries*panelWidth*minPanelRows + 3 {
			columns[v] = append(columns[v], uint8(min(random.IntN(states), random.IntN(states))))
		}
	}
	rows, err := NewRows(t.Context(), columns)
	if err != nil {
		t.Fatal(err)
	}
	grouped, alone := New(t.Context(), rows, Dirichlet, 0), New(t.Context(), rows, Dirichlet, 0)
	grouped.ScorePairs()
	for a := range columns {
		for b := range a {
			_, one := grouped.lookUp(grouped.key(a, []int{b}))
			_, other := grouped.lookUp(grouped.key(b, []int{a}))
			if !one && !other {
				t.Errorf("the pair %d, %d was not scored", a, b)
			}
			for _, pair := range [][]int{{a, b}, {b, a}} {
				if got, want := grouped.Family(pair[0], pair[1:]), alone.Family(pair[0], pair[1:]); got != want {
					t.Errorf("the pair %v: got %v, want %v", pair, got, want)
				}
			}
		}
	}
}

// Rows that all fall in one entry fill its counters fastest, and every length leaves a different remainder.
func TestPanelsMatchLanes(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for _, total := range []int{255, 256, 1023, 1026, 2049, 70_003} {
		columns := make([][]uint8, 40)
		for v := range columns {
			states, commonest := 1+random.IntN(maxPanelStates+2), random.IntN(2)
			for range total {
				state := random.IntN(states)
				if v%4 == 0 && random.IntN(500) > 0 {
					state = commonest
				}
				columns[v] = append(columns[v], uint8(state))
			}
		}
		rows, err := NewRows(t.Context(), columns)
		if err != nil {
			t.Fatal(err)
		}
		plain := *rows
		plain.bands = make([]*band, len(columns))
		for _, family := range [][]int{{0}, {1}, {0, 4}, {2, 1, 8}} {
			candidates := slices.DeleteFunc(random.Perm(len(columns)), func(v int) bool { return slices.Contains(family, v) })
			got := New(t.Context(), rows, BDeu, 1).Extend(family[0], family[1:], candidates)
			want := New(t.Context(), &plain, BDeu, 1).Extend(family[0], family[1:], candidates)
			if !slices.Equal(got, want) {
				t.Errorf("%d rows, the family %v: got %v, want %v", total, family, got, want)
			}
		}
	}
}
