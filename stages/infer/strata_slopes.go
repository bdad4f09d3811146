package infer

// A stratum takes a fine measure, such as an age, by its state. Within a state the rows that have the imposed value
// may still be the older ones, and that bias does not shrink as the table grows. This file takes it off, as an analysis
// of covariance does. In each state of each such column it fits the slope b of the target on the value's rank x, within
// strata and among the rows that have the imposed value, and adds
//
//	b · Σ part(z) · (mean x of all the rows of stratum z - mean x of those that have the imposed value).
//
// Ranks keep an outlier from setting a slope. Each column is fitted to what those before it have left, so two that
// measure one thing correct it once.

// A member is a kept row of a stratum that has the imposed value and a target.
type member struct {
	stratum          *stratum
	row              int
	weight, variance float64
	// residual is the target, less the stratum's mean and less what the slopes so far explain.
	residual float64
}

// rankSums adds up one key's ranks in a stratum, by the rows' weights.
type rankSums struct{ all, known float64 }

// A slope is the least-squares fit in one state of one key.
type slope struct {
	// xx, xy and yy are weighted sums of products about the strata's means, and noise is xx by the rows' variances.
	xx, xy, yy, noise float64
	// freedom is the weight of the rows, less that of one in each stratum.
	freedom float64
	// gap is how far the ranks of all the rows lie above those of the members, as the estimate weighs them.
	gap float64
}

// shrunk returns the slope, less the part of it that chance would give. It is zero if chance explains it all.
func (f slope) shrunk() float64 {
	if f.xx <= 0 || f.freedom <= 0 {
		return 0
	}
	b := f.xy / f.xx
	squaredError := f.yy / f.freedom * f.noise / (f.xx * f.xx)
	if b*b <= squaredError {
		return 0
	}
	return b - squaredError/b
}

// withinStates returns the correction of an estimate that takes part(z) from each stratum's rows, and its variance
// as a multiple of the target's.
func (s *strata) withinStates(part func(*stratum) float64) (correction, noise float64) {
	for i := range s.members {
		m := &s.members[i]
		m.residual -= m.stratum.sum / m.stratum.known.Weight
	}
	for i, k := range s.keys {
		if k.ranges == nil || s.members == nil {
			continue
		}
		for _, f := range s.fitSlopes(i, part) {
			if b := f.shrunk(); b != 0 {
				correction += b * f.gap
				noise += f.gap * f.gap * f.noise / (f.xx * f.xx)
			}
		}
	}
	return correction, noise
}

// fitSlopes fits one key, by its classes, and takes what it explains off the members' residuals.
func (s *strata) fitSlopes(key int, part func(*stratum) float64) []slope {
	codes, axis := s.columns[key].Codes, s.axes[key]
	slopes := make([]slope, axis.Size)
	slopeOf := func(row int) *slope { return &slopes[axis.Classes[codes[row]]] }
	meanRank := func(z *stratum) float64 { return z.ranks[key].known / z.known.Weight }
	for _, z := range s.list {
		if z.known.Rows > 0 {
			f := slopeOf(z.row)
			f.gap += part(z) * (z.ranks[key].all/z.all.Weight - meanRank(z))
			f.freedom += z.known.Weight - z.known.Variance/z.known.Weight
		}
	}
	for _, m := range s.members {
		f, x := slopeOf(m.row), float64(codes[m.row])-meanRank(m.stratum)
		if x*x < roundingOfRanks {
			x = 0
		}
		f.xx += m.weight * x * x
		f.xy += m.weight * x * m.residual
		f.yy += m.weight * m.residual * m.residual
		f.noise += m.variance * x * x
	}
	for i := range s.members {
		m := &s.members[i]
		m.residual -= slopeOf(m.row).shrunk() * (float64(codes[m.row]) - meanRank(m.stratum))
	}
	return slopes
}

// roundingOfRanks is more than the square of what rounding leaves between a rank and a mean of copies of it.
const roundingOfRanks = 1e-10
