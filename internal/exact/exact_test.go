package exact

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/tablebayes/tablebayes/internal/fault"
)

// randomEngine makes a network whose variables have the given sizes, and in which zeros is the share of zeros.
func randomEngine(random *rand.Rand, sizes []int, maxParents int, zeros float64) *Engine {
	tables, order := make([]Table, len(sizes)), random.Perm(len(sizes))
	for i, v := range order {
		var family []int
		for _, j := range random.Perm(i)[:min(i, random.IntN(maxParents+1))] {
			family = append(family, order[j])
		}
		tables[v] = randomTable(random, sizes, append(family, v), zeros)
	}
	return New(sizes, tables)
}

func randomTable(random *rand.Rand, sizes, family []int, zeros float64) Table {
	entries := 1
	for _, v := range family {
		entries *= sizes[v]
	}
	values := make([]float64, entries)
	for row := range slices.Chunk(values, sizes[family[len(family)-1]]) {
		for i := range row {
			if random.Float64() >= zeros {
				row[i] = random.ExpFloat64()
			}
		}
		row[random.IntN(len(row))] += 0.1
		total := sum(row)
		for i := range row {
			row[i] /= total
		}
	}
	return Table{family, values}
}

// randomFindings gives points, ranges that cut their end states, and sets.
func randomFindings(random *rand.Rand, sizes []int, count int) (findings []Finding) {
	for _, v := range random.Perm(len(sizes))[:min(count, len(sizes))] {
		weights := make([]float64, sizes[v])
		from, to := random.IntN(sizes[v]), random.IntN(sizes[v])
		switch random.IntN(3) {
		case 0:
			to = from
		case 1:
			for s := min(from, to); s <= max(from, to); s++ {
				weights[s] = 1
			}
		}
		weights[from], weights[to] = 1, min(1, 0.01+2*random.Float64())
		findings = append(findings, Finding{v, weights})
	}
	return findings
}

// enumerate visits every combination of states with its probability times its weights.
func enumerate(e *Engine, findings []Finding, visit func(states []int, p float64)) {
	states := make([]int, len(e.sizes))
	for carry := 0; carry < len(states); {
		p := 1.0
		for _, f := range findings {
			p *= f.Weights[states[f.Variable]]
		}
		for i := 0; i < len(e.tables) && p > 0; i++ {
			entry := 0
			for _, v := range e.tables[i].Variables {
				entry = entry*e.sizes[v] + states[v]
			}
			p *= e.tables[i].Values[entry]
		}
		visit(states, p)
		for carry = 0; carry < len(states); carry++ {
			if states[carry]++; states[carry] < e.sizes[carry] {
				break
			}
			states[carry] = 0
		}
	}
}

func randomSizes(random *rand.Rand, most, entries int) (sizes []int) {
	for {
		size := 1 + random.IntN(most)
		if entries /= size; entries == 0 || len(sizes) == 14 {
			return sizes
		}
		sizes = append(sizes, size)
	}
}

func TestAgreesWithEnumeration(t *testing.T) {
	impossible := 0
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 1))
		sizes := randomSizes(random, []int{3, 6, 24}[seed%3], 30_000)
		e := randomEngine(random, sizes, 3, []float64{0, 0.6}[seed%2])
		for range 6 {
			findings, target := randomFindings(random, sizes, random.IntN(6)), random.IntN(len(sizes))
			want := make([]float64, sizes[target])
			enumerate(e, findings, func(states []int, p float64) { want[states[target]] += p })
			total, got := sum(want), make([]float64, len(want))
			possible, err := e.Posterior(target, findings, got)
			logP, logErr := e.LogProbability(findings)
			if err != nil || logErr != nil || possible != (total > 0) || math.Abs(math.Exp(logP)-total) > 1e-11*total {
				t.Fatalf("seed %d: possible %v, probability %v, want %v (%v, %v)", seed, possible, math.Exp(logP), total, err, logErr)
			}
			if !possible {
				impossible++
				continue
			}
			for s := range want {
				if !(math.Abs(got[s]-want[s]/total) < 1e-11) {
					t.Fatalf("seed %d: state %d has %v, want %v", seed, s, got[s], want[s]/total)
				}
			}
			if viaTree, viaLogs := otherWays(t, e, findings); math.Abs(viaTree-total) > 1e-11*total || math.Abs(viaLogs-total) > 1e-11*total {
				t.Fatalf("seed %d: %v through the tree and %v in logs, want %v", seed, viaTree, viaLogs, total)
			}
		}
	}
	if impossible < 10 {
		t.Errorf("only %d questions were impossible", impossible)
	}
}

// otherWays forces the two ways to a probability that small networks seldom take.
func otherWays(t *testing.T, e *Engine, findings []Finding) (viaTree, viaLogs float64) {
	r := newRun(e)
	r.observe(findings)
	direct, err := r.plan(goal{direct: true})
	if err != nil {
		t.Fatal(err)
	}
	viaLogs = math.Exp(r.execute(direct, true)[0])
	var other route
	r.planner.survey(&other, r.planner.shorten(e.tree(), r.planner.subtree(e.tree(), nil)))
	if err := r.planner.fetch(e.tree(), other.sources); err != nil {
		t.Fatal(err)
	}
	p, err := r.planner.compile(&other)
	if err != nil {
		t.Fatal(err)
	}
	viaTree = r.execute(p, false)[0]
	for _, v := range r.observed {
		if r.extent[v] == 1 {
			viaTree, viaLogs = viaTree*r.weights[v][0], viaLogs*r.weights[v][0]
		}
	}
	return viaTree, viaLogs
}

func TestSameBitsWhateverTheProcessorOrHistory(t *testing.T) {
	const questions = 150
	sizes := []int{12, 13, 7, 32, 19, 12, 3, 14, 21, 12, 9, 13, 16, 12}
	answer := func(e *Engine, q int) []float64 {
		random := rand.New(rand.NewPCG(uint64(q), 2))
		target := random.IntN(len(sizes))
		out := make([]float64, sizes[target])
		if _, err := e.Posterior(target, randomFindings(random, sizes, 3), out); err != nil {
			t.Error(err)
		}
		return out
	}
	build := func() *Engine { return randomEngine(rand.New(rand.NewPCG(5, 5)), sizes, 2, 0) }
	var want [questions][]float64
	had := useVectors
	useVectors = false
	for q, e := 0, build(); q < questions; q++ {
		want[q] = answer(e, q)
	}
	useVectors = had
	var group sync.WaitGroup
	shared := build()
	for range 4 {
		group.Go(func() {
			for _, q := range rand.Perm(questions) {
				if got := answer(shared, q); !slices.Equal(got, want[q]) {
					t.Errorf("question %d: %v, want %v", q, got, want[q])
				}
			}
		})
	}
	group.Wait()
}

// Half the findings say yes and half no, so that any product of them underflows however it is scaled.
func TestConflictingFindingsDoNotUnderflow(t *testing.T) {
	const n, rare = 501, 1e-6
	sizes, tables := slices.Repeat([]int{2}, n), []Table{{[]int{0}, []float64{0.3, 0.7}}}
	var findings []Finding
	for v := 1; v < n; v++ {
		tables = append(tables, Table{[]int{0, v}, []float64{1 - rare, rare, rare, 1 - rare}})
		weights := []float64{0, 0}
		weights[(v-1)/250] = 1
		findings = append(findings, Finding{v, weights})
	}
	e, got := New(sizes, tables), make([]float64, 2)
	if possible, err := e.Posterior(0, findings, got); !possible || err != nil || math.Abs(got[0]-0.3) > 1e-9 {
		t.Errorf("posterior %v, possible %v, error %v", got, possible, err)
	}
	if logP, _ := e.LogProbability(findings); math.Abs(logP-250*math.Log(rare*(1-rare))) > 1e-8 {
		t.Errorf("log probability %v", logP)
	}
	s, err := e.NewSampler(findings, rand.Perm(n))
	if s == nil {
		t.Fatal(err)
	}
	random, states, ones := rand.New(rand.NewPCG(1, 1)), make([]int, n), 0
	for range 4000 {
		s.Draw(random, states)
		ones += states[0]
	}
	if ones < 2680 || ones > 2920 {
		t.Errorf("%d of 4000 draws are in a state of probability 0.7", ones)
	}
}

func TestRefusesAnOversizedFactor(t *testing.T) {
	for _, roots := range []int{9, 40} {
		random := rand.New(rand.NewPCG(1, 1))
		sizes := slices.Repeat([]int{10}, roots*(roots+1)/2)
		var tables []Table
		var findings []Finding
		for v := range roots {
			tables = append(tables, randomTable(random, sizes, []int{v}, 0))
		}
		for v := range roots {
			for u := range v {
				findings = append(findings, Finding{len(tables), append(make([]float64, 9), 1)})
				tables = append(tables, randomTable(random, sizes, []int{u, v, len(tables)}, 0))
			}
		}
		if _, err := New(sizes, tables).LogProbability(findings); !errors.Is(err, fault.ErrNoAnswer) {
			t.Errorf("%d roots: error %v", roots, err)
		}
	}
}

func TestPlanCacheIsBounded(t *testing.T) {
	var c planCache
	p := &plan{steps: make([]step, 1000)}
	for i := range 250 {
		c.put([]byte{byte(i)}, p)
		if c.get([]byte{0}) == nil {
			t.Fatal("a plan in use was dropped")
		}
	}
	if kept := len(c.newer) + len(c.older); kept*len(p.steps) > 2*maxCachedSteps {
		t.Errorf("%d plans are kept", kept)
	}
}

func TestSamplesFollowThePosterior(t *testing.T) {
	const draws = 20_000
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 3))
		sizes := randomSizes(random, 3+int(seed%2)*7, 3000)
		tables, order := make([]Table, len(sizes)), make([]int, len(sizes))
		for v := range sizes {
			order[v], tables[v] = v, randomTable(random, sizes, append(random.Perm(v)[:min(v, 3)], v), 0.2)
		}
		e, findings := New(sizes, tables), randomFindings(random, sizes, random.IntN(4))
		code := func(states []int) (entry int) {
			for v, s := range states {
				entry = entry*sizes[v] + s
			}
			return entry
		}
		want, got := make([]float64, 3000), make([]float64, 3000)
		enumerate(e, findings, func(states []int, p float64) { want[code(states)] = p })
		total := sum(want)
		s, err := e.NewSampler(findings, order)
		if err != nil || (s == nil) != (total == 0) {
			t.Fatalf("seed %d: sampler %v, error %v, probability %v", seed, s, err, total)
		}
		if s == nil {
			continue
		}
		states := make([]int, len(sizes))
		for range draws {
			s.Draw(random, states)
			got[code(states)]++
		}
		for entry := range want {
			if mean := draws * want[entry] / total; math.Abs(got[entry]-mean) > 5*math.Sqrt(mean)+4 || mean == 0 && got[entry] > 0 {
				t.Fatalf("seed %d: drew entry %d %v times, want about %.1f", seed, entry, got[entry], mean)
			}
		}
	}
}
