package validate

import (
	"cmp"
	"math"
	"slices"

	"github.com/tablebayes/tablebayes/arrowbn/boost"
	"github.com/tablebayes/tablebayes/artifacts"
)

const (
	// suspiciousAUC is more than one column commonly reaches, unless it is recorded with the outcome or after it.
	suspiciousAUC = 0.9
	// leastJudged is how many hits, and how many misses, the held-out rows need before a column can be suspected.
	leastJudged = 10
	// A column of numbers predicts alone by about soloRanges ranges, each of at least leastSoloRows rows.
	soloRanges, leastSoloRows = 50, 20
)

// Target grades a declared target's log-odds, and the network's, which go with the held-out rows of the data.
func Target(name string, d *boost.Data, heldOut []int, logOdds, network []float64) artifacts.TargetCard {
	isHeldOut := make([]bool, len(d.Hits))
	for _, row := range heldOut {
		isHeldOut[row] = true
	}
	var train outcomes
	for row := range d.Hits {
		if !isHeldOut[row] {
			train.add(d, row)
		}
	}
	baseline := boost.LogOdds(train.rate(0.5))

	card := artifacts.TargetCard{Name: name, HeldOutRows: int64(len(heldOut))}
	var all outcomes
	scored := make([]outcomes, len(heldOut))
	for i, row := range heldOut {
		weight, hit := d.Weights.Of(row), d.Hits[row]
		all.add(d, row)
		scored[i].score = boost.Logistic(logOdds[i])
		scored[i].add(d, row)
		card.LogLoss += weight * boost.LogLoss(logOdds[i], hit)
		card.NetworkLogLoss += weight * boost.LogLoss(network[i], hit)
		card.BaselineLogLoss += weight * boost.LogLoss(baseline, hit)
	}
	card.Rate = all.hits / all.weight()
	card.LogLoss /= all.weight()
	card.NetworkLogLoss /= all.weight()
	card.BaselineLogLoss /= all.weight()
	card.Calibration = calibrateScores(scored)
	if area := auc(scored); !math.IsNaN(area) {
		card.AUC = &area
	}
	if min(all.hitRows, all.rows-all.hitRows) >= leastJudged {
		card.Suspects = suspects(d, isHeldOut, train)
	}
	return card
}

// outcomes sums up some rows that have one score.
type outcomes struct {
	score         float64
	hits, misses  float64 // by weight
	rows, hitRows int64
}

func (o *outcomes) add(d *boost.Data, row int) {
	o.rows++
	if d.Hits[row] {
		o.hitRows++
		o.hits += d.Weights.Of(row)
	} else {
		o.misses += d.Weights.Of(row)
	}
}

func (o *outcomes) join(other outcomes) {
	o.hits, o.misses = o.hits+other.hits, o.misses+other.misses
	o.rows, o.hitRows = o.rows+other.rows, o.hitRows+other.hitRows
}

func (o *outcomes) weight() float64 { return o.hits + o.misses }

// rate is the share of hits, drawn toward a prior by the weight of one row.
func (o *outcomes) rate(prior float64) float64 {
	if o.rows == 0 {
		return prior
	}
	oneRow := o.weight() / float64(o.rows)
	return (o.hits + oneRow*prior) / (o.weight() + oneRow)
}

// auc is the chance that a hit scores above a miss, with a tie counted as a half. It is NaN without both.
func auc(groups []outcomes) float64 {
	groups = slices.Clone(groups)
	slices.SortStableFunc(groups, func(a, b outcomes) int { return cmp.Compare(a.score, b.score) })
	var below, tied outcomes
	wins := 0.0
	for i, group := range groups {
		tied.join(group)
		if i+1 == len(groups) || groups[i+1].score != group.score {
			wins += tied.hits * (below.misses + tied.misses/2)
			below.join(tied)
			tied = outcomes{}
		}
	}
	return wins / (below.hits * below.misses)
}

// calibrateScores groups scores by tenths, and leaves out the empty groups.
func calibrateScores(scored []outcomes) (calibration []artifacts.CalibrationBand) {
	var sums [bands]outcomes
	for _, s := range scored {
		band := &sums[min(int(s.score*bands), bands-1)]
		band.join(s)
		band.score += s.score * s.weight()
	}
	for _, band := range sums {
		if band.rows > 0 {
			calibration = append(calibration, artifacts.CalibrationBand{
				Predicted: band.score / band.weight(), Observed: band.hits / band.weight(), Count: band.rows,
			})
		}
	}
	return calibration
}

// suspects scores the held-out rows by each feature alone, with the rate that its bins have in the training rows,
// and returns those that do suspiciously well, the best first.
func suspects(d *boost.Data, isHeldOut []bool, train outcomes) (found []artifacts.Suspect) {
	for f, feature := range d.Features {
		learned, tested := make([]outcomes, feature.Size()), make([]outcomes, feature.Size())
		for row, bin := range d.Bins[f] {
			if isHeldOut[row] {
				tested[bin].add(d, row)
			} else {
				learned[bin].add(d, row)
			}
		}
		var run outcomes
		start := 0
		for bin := range learned {
			run.join(learned[bin])
			full := run.rows >= max(train.rows/soloRanges, leastSoloRows)
			if full || feature.Categorical || bin == boost.NullBin || bin == len(learned)-1 {
				for ; start <= bin; start++ {
					tested[start].score = run.rate(train.rate(0.5))
				}
				run = outcomes{}
			}
		}
		if area := auc(tested); area >= suspiciousAUC {
			found = append(found, artifacts.Suspect{Column: feature.Variable, AUC: area})
		}
	}
	slices.SortStableFunc(found, func(a, b artifacts.Suspect) int { return cmp.Compare(b.AUC, a.AUC) })
	return found
}
