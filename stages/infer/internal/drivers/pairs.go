package drivers

import (
	"cmp"
	"context"
	"slices"

	"github.com/tablebayes/tablebayes/internal/parallel"
)

// A column may tell nothing alone and much beside another, as when a discount helps in one region and harms in the
// next. So each column that showed no effect is crossed with each other such column, and with each driver.

const (
	mostPairs = 3
	// pairCells bounds the rows that are read for all the pairs together.
	pairCells = 30_000_000
	// pairGroups is the most groups of a column that are crossed, besides NULL's.
	pairGroups = 4
	// pairCategories replaces it for categories, which have no order to group them by.
	pairCategories = 12
)

type pair struct {
	first, second int
	fit
}

// addPairs adds the drivers that matter only in a pair. The two columns share its gain equally.
func (f *selection) addPairs(ctx context.Context, echoes []Driver) error {
	coarse := make([]*term, len(f.columns))
	for i, c := range f.columns {
		isEcho := slices.ContainsFunc(echoes, func(d Driver) bool { return d.Candidate == i })
		switch {
		case isEcho, f.driverOf(i) == nil && f.counts(f.alone[i]):
		case c.isText():
			coarse[i] = newTerm(c, c.group(pairCategories))
		default:
			coarse[i] = newTerm(c, c.group(pairGroups))
		}
	}
	for range mostPairs {
		found, err := f.realPairs(ctx, coarse)
		if err != nil || len(found) == 0 {
			return err
		}
		best := slices.MaxFunc(found, func(a, b pair) int { return cmp.Compare(a.gain, b.gain) })
		best.fit = f.fitPair(coarse[best.first], coarse[best.second], 1)
		if best.gain/2 <= f.leastGain {
			return nil
		}
		f.leastGain = max(f.leastGain, leastShare*best.gain)
		f.credit(best.first, best.second, best.gain/2)
		f.credit(best.second, best.first, best.gain/2)
		f.addTerm(cross(coarse[best.first], coarse[best.second]))
	}
	return nil
}

func (f *selection) credit(candidate, partner int, gain float64) {
	if driver := f.driverOf(candidate); driver != nil {
		driver.Importance += gain / f.total
		return
	}
	driver := f.newDriver(candidate, gain)
	driver.With = f.columns[partner].Values.Name
	f.drivers = append(f.drivers, driver)
}

// realPairs returns the pairs that beat chance.
func (f *selection) realPairs(ctx context.Context, coarse []*term) ([]pair, error) {
	var pairs []pair
	for second := range coarse {
		for first := range second {
			hasNewColumn := f.driverOf(first) == nil || f.driverOf(second) == nil
			if coarse[first] != nil && coarse[second] != nil && hasNewColumn {
				pairs = append(pairs, pair{first: first, second: second})
			}
		}
	}
	stride := 1 + len(pairs)*len(f.rows)/pairCells
	err := parallel.For(ctx, len(pairs), func(_, i int) error {
		pairs[i].fit = f.fitPair(coarse[pairs[i].first], coarse[pairs[i].second], stride)
		return nil
	})
	limit := falseAlarms / float64(len(pairs))
	return slices.DeleteFunc(pairs, func(p pair) bool { return p.chance >= limit }), err
}

// fitPair fits the crossed groups of two columns to the residuals of one row in every stride.
func (f *selection) fitPair(a, b *term, stride int) fit {
	groups := make([]moments, len(a.effects)*len(b.effects))
	for i := 0; i < len(f.rows); i += stride {
		groups[int(a.groupOf[i])*len(b.effects)+int(b.groupOf[i])].add(f.rows[i], f.residuals[i])
	}
	return fit{gain: heldOutGain(groups), chance: f.chanceOf(groups)}
}

func cross(a, b *term) *term {
	t := &term{groupOf: make([]uint8, len(a.groupOf)), effects: make([]float64, len(a.effects)*len(b.effects))}
	for i := range t.groupOf {
		t.groupOf[i] = a.groupOf[i]*uint8(len(b.effects)) + b.groupOf[i]
	}
	return t
}
