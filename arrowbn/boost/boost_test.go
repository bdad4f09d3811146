package boost

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"testing"

	"github.com/tablebayes/tablebayes/arrowbn"
)

// planted draws rows of two numbers, a category and a number that is noise. It returns their true log-odds too.
func planted(rows int, seed uint64, strength float64) (*Data, []float64) {
	random := rand.New(rand.NewPCG(seed, 0))
	number := Feature{Cuts: []float64{1, 2, 3, 4, 5, 6, 7, 8}}
	category := Feature{Categorical: true, Categories: []string{"a", "b", "c", "d", "e", "f", "g", "h"}}
	d := &Data{Features: []Feature{number, number, category, number}, Bins: make([][]uint8, 4)}
	var truth []float64
	for row := range rows {
		for f := range d.Bins {
			d.Bins[f] = append(d.Bins[f], uint8(random.IntN(number.Size())))
		}
		logOdds := float64(d.Bins[2][row]%3) - 1
		if (d.Bins[0][row] > 3) != (d.Bins[1][row] > 6) {
			logOdds += 2
		}
		if d.Bins[0][row] == NullBin {
			logOdds -= 2
		}
		truth = append(truth, strength*logOdds)
		d.Hits = append(d.Hits, random.Float64() < Logistic(strength*logOdds))
	}
	return d, truth
}

func train(t *testing.T, d *Data, o Options) *Result {
	t.Helper()
	result, err := Train(t.Context(), d, o)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func predict(f *Forest, d *Data) []float64 {
	out := make([]float64, len(d.Hits))
	f.Compile().LogOdds(d.Bins, out)
	return out
}

func TestComesNearTheTruthAndFindsNothingInNoise(t *testing.T) {
	for _, strength := range []float64{1, 0} {
		d, _ := planted(5000, 1, strength)
		fresh, truth := planted(5000, 2, strength)
		excess := 0.0
		for row, logOdds := range predict(train(t, d, Options{}).Forest, fresh) {
			excess += (LogLoss(logOdds, fresh.Hits[row]) - LogLoss(truth[row], fresh.Hits[row])) / 5000
		}
		if excess > 0.002+0.01*strength {
			t.Errorf("at strength %v, the log-loss is %.4f above the truth's", strength, excess)
		}
	}
}

// expected walks a tree, going both ways at each split on a feature that is not known.
func expected(tree Tree, node int, bins []uint8, known uint) float64 {
	n := tree[node]
	switch {
	case n.Left == 0:
		return n.Value
	case known>>n.Feature&1 == 0:
		left := tree[n.Left].Share / n.Share
		return left*expected(tree, n.Left, bins, known) + (1-left)*expected(tree, n.Left+1, bins, known)
	case n.Bins.Has(bins[n.Feature]):
		return expected(tree, n.Left, bins, known)
	}
	return expected(tree, n.Left+1, bins, known)
}

func TestPredictorAndShapleyAgreeWithTheirDefinitions(t *testing.T) {
	d, _ := planted(11_000, 3, 1)
	forest := train(t, d, Options{Rounds: 5}).Forest
	predicted := predict(forest, d)
	for row := 0; row < len(d.Hits); row += 211 {
		bins := []uint8{d.Bins[0][row], d.Bins[1][row], d.Bins[2][row], d.Bins[3][row]}
		var worth [16]float64
		for known := range worth {
			worth[known] = forest.Intercept
			for _, tree := range forest.Trees {
				worth[known] += expected(tree, 0, bins, uint(known))
			}
		}
		if math.Abs(predicted[row]-worth[15]) > 1e-12 || math.Abs(forest.Baseline()-worth[0]) > 1e-12 {
			t.Fatalf("row %d: got %v from %v, want %v from %v", row, predicted[row], forest.Baseline(), worth[15], worth[0])
		}
		for f, got := range forest.Shapley(bins) {
			want := 0.0
			for known := range worth {
				if known>>f&1 == 0 {
					orders := []float64{6, 2, 2, 6}[bits.OnesCount(uint(known))]
					want += orders / 24 * (worth[known|1<<f] - worth[known])
				}
			}
			if math.Abs(got-want) > 1e-12 {
				t.Fatalf("row %d, feature %d: the Shapley value is %v, want %v", row, f, got, want)
			}
		}
	}
}

func TestThreadsChangeNothing(t *testing.T) {
	d, _ := planted(30_000, 4, 1)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	alone := train(t, d, Options{Rounds: 3, Members: 2})
	runtime.GOMAXPROCS(4)
	if !reflect.DeepEqual(alone.Forest, train(t, d, Options{Rounds: 3, Members: 2}).Forest) {
		t.Error("one thread and four learn different forests")
	}
}

func TestWeightsCount(t *testing.T) {
	d, _ := planted(3000, 5, 0)
	d.Weights = &arrowbn.Weights{}
	for row, hit := range d.Hits {
		weight := 100.0
		if hit && d.Bins[1][row] > 4 {
			weight = 400
		}
		d.Weights.Values = append(d.Weights.Values, weight)
	}
	sums, rows := map[bool]float64{}, map[bool]float64{}
	for row, logOdds := range predict(train(t, d, Options{}).Forest, d) {
		sums[d.Bins[1][row] > 4] += Logistic(logOdds)
		rows[d.Bins[1][row] > 4]++
	}
	heavy, light := sums[true]/rows[true], sums[false]/rows[false]
	if math.Abs(heavy-0.8) > 0.04 || math.Abs(light-0.5) > 0.04 {
		t.Errorf("the mean scores are %.3f and %.3f, want 0.8 and 0.5", heavy, light)
	}
}

func TestTrialNeverSeesHeldOutRows(t *testing.T) {
	d, _ := planted(2000, 6, 1)
	o := Options{Rounds: 4}
	for row := range 400 {
		o.HeldOut = append(o.HeldOut, 5*row)
	}
	before := train(t, d, o)
	for _, row := range o.HeldOut[:40] {
		d.Hits[row] = !d.Hits[row]
	}
	if !reflect.DeepEqual(before.Trial, train(t, d, o).Trial) {
		t.Error("the held-out rows' outcomes changed the trial forest")
	}
	for _, row := range o.HeldOut {
		if want := predict(before.Trial, d)[row]; math.Abs(before.OutOfFold[row]-want) > 1e-12 {
			t.Fatalf("row %d has %v out of fold, and %v from the trial forest", row, before.OutOfFold[row], want)
		}
	}
}

func TestFeaturesKeepHeavyValuesAndFewBins(t *testing.T) {
	v := &arrowbn.Variable{Field: arrowbn.Field{Kind: arrowbn.Number}}
	for i := range 4000 {
		v.Cells = append(v.Cells, arrowbn.Cell{Low: float64(i), High: float64(i), Count: 1})
	}
	v.Cells[77].Count = 1e6
	f := NewFeature(v)
	if len(f.Cuts) > MaxValues || len(f.Cuts) < 200 || !slices.Contains(f.Cuts, 77) || !slices.Contains(f.Cuts, 78) {
		t.Errorf("the cuts are %v", f.Cuts)
	}
}
