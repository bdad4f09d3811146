package drivers

import (
	"cmp"
	"context"
	"slices"

	"github.com/tablebayes/tablebayes/internal/parallel"
)

// Drivers are found by forward selection of an additive model, with an effect for each group of a column's values.
// Each round takes the column that most lowers the held-out squared error of what the earlier ones left, and then
// refits them all (backfitting). A column must pass a significance test too, with a Bonferroni correction, because the
// best of many columns of noise often gains a little by luck. A column that tells of the outcome alone, but adds little
// to those that were taken, is an echo.

const (
	mostDrivers = 12
	mostEchoes  = 12
	// backfits is how often the terms are refitted after each new one.
	backfits = 2
	// leastNovelty is the part of its gain alone that a driver must still add. A copy of a driver adds a sliver, since
	// its ranges are cut at other places.
	leastNovelty = 0.05
	// muchOfRest is the part of the remaining error that is enough, however much the column shares with the others.
	muchOfRest = 0.02
	// mostStandIns bounds how often the selection starts again.
	mostStandIns = 3
	// mostEchoNovelty is the part that an echo may add.
	mostEchoNovelty = 1.0 / 3
	// leastShare is the part of the strongest column's gain that is worth reporting.
	leastShare = 0.002
	// shownRows is the number of rows that a highest or lowest value needs, in all but small tables.
	shownRows = 30
)

// A Driver is a column that bears on the outcome.
type Driver struct {
	// Candidate is its place among the study's candidates.
	Candidate int
	Column    string
	// Importance is the share of the outcome's variance that it explains on held-out rows, beyond the drivers that were
	// found before it. Alone is the share that it explains by itself.
	Importance, Alone float64
	// Echoes names the driver that it repeats, and With the one without which it tells nothing.
	Echoes, With string
	// Parts has its values, or ranges of them, from the lowest mean outcome to the highest.
	Parts []Part
}

// A selection is a forward selection under way.
type selection struct {
	*Study
	deviations, residuals []float64
	// total is the sum of the squared deviations, and leastGain the least of it that is worth reporting.
	total, leastGain float64
	// alone and added have each column's fit to the deviations and to the residuals.
	alone, added []fit
	// standIns lists the columns that were taken once, and that later ones made needless.
	standIns []int
	drivers  []Driver
	terms    []*term
}

// Drivers lists the columns that add to what is known of the outcome, most important first, and then their echoes.
func (s *Study) Drivers(ctx context.Context) ([]Driver, error) {
	f := &selection{Study: s, deviations: s.deviations()}
	f.total = s.squaredError(f.deviations)
	var err error
	if f.alone, err = s.fitAll(ctx, f.deviations); err != nil {
		return nil, err
	}
	for {
		if err := f.selectColumns(ctx); err != nil {
			return nil, err
		}
		if len(f.standIns) == mostStandIns || !f.findStandIn() {
			break
		}
	}
	echoes, err := f.echoes(ctx)
	if err != nil {
		return nil, err
	}
	if err := f.addPairs(ctx, echoes); err != nil {
		return nil, err
	}
	slices.SortStableFunc(f.drivers, func(a, b Driver) int { return cmp.Compare(b.Importance, a.Importance) })
	all := slices.Concat(f.drivers, echoes[:min(len(echoes), mostEchoes)])
	err = parallel.For(ctx, len(all), func(_, i int) error {
		all[i].Parts = s.rankParts(s.columns[all[i].Candidate], f.alone[all[i].Candidate].plain)
		return nil
	})
	return all, err
}

func (s *Study) squaredError(residuals []float64) (total float64) {
	for i, row := range s.rows {
		total += row.Weight * residuals[i] * residuals[i]
	}
	return total
}

func (s *Study) fitAll(ctx context.Context, residuals []float64) ([]fit, error) {
	fits := make([]fit, len(s.columns))
	err := parallel.For(ctx, len(fits), func(_, i int) error {
		fits[i] = s.bestFit(s.columns[i], residuals)
		return nil
	})
	return fits, err
}

// selectColumns starts from no drivers, and takes columns until none adds enough.
func (f *selection) selectColumns(ctx context.Context) (err error) {
	f.drivers, f.terms = nil, nil
	f.residuals, f.added = slices.Clone(f.deviations), f.alone
	for len(f.drivers) < mostDrivers {
		best, left := -1, f.squaredError(f.residuals)
		for i, added := range f.added {
			isFree := f.driverOf(i) == nil && !slices.Contains(f.standIns, i)
			isNovel := added.gain >= min(leastNovelty*f.alone[i].gain, muchOfRest*left)
			if isFree && isNovel && f.counts(added) && (best < 0 || added.gain > f.added[best].gain) {
				best = i
			}
		}
		if best < 0 {
			break
		}
		f.leastGain = max(f.leastGain, leastShare*f.added[best].gain)
		f.drivers = append(f.drivers, f.newDriver(best, f.added[best].gain))
		f.addTerm(newTerm(f.columns[best], f.added[best].grouping))
		if f.added, err = f.fitAll(ctx, f.residuals); err != nil {
			return err
		}
	}
	return nil
}

// counts reports whether a column's fit is neither chance nor trifling.
func (f *selection) counts(candidate fit) bool {
	return candidate.gain > f.leastGain && candidate.chance < falseAlarms/float64(len(f.columns))
}

func (f *selection) newDriver(candidate int, gain float64) Driver {
	return Driver{
		Candidate:  candidate,
		Column:     f.columns[candidate].Values.Name,
		Importance: max(0, gain/f.total),
		Alone:      max(0, f.alone[candidate].gain/f.total),
	}
}

func (f *selection) driverOf(candidate int) *Driver {
	if i := slices.IndexFunc(f.drivers, func(d Driver) bool { return d.Candidate == candidate }); i >= 0 {
		return &f.drivers[i]
	}
	return nil
}

func (f *selection) addTerm(t *term) {
	f.refit(t, f.residuals)
	f.terms = append(f.terms, t)
	f.backfit(f.terms, f.residuals)
}

func (s *Study) backfit(terms []*term, residuals []float64) {
	for range backfits {
		for _, t := range terms {
			s.refit(t, residuals)
		}
	}
}

// echoes lists the echoes, strongest first. Each repeats the driver that, by itself, leaves it least to tell.
func (f *selection) echoes(ctx context.Context) ([]Driver, error) {
	var echoes []Driver
	for i, alone := range f.alone {
		if f.driverOf(i) == nil && f.counts(alone) && f.added[i].gain < mostEchoNovelty*alone.gain {
			echoes = append(echoes, f.newDriver(i, 0))
		}
	}
	slices.SortStableFunc(echoes, func(a, b Driver) int { return cmp.Compare(b.Alone, a.Alone) })
	shown := echoes[:min(len(echoes), mostEchoes)]
	least := make([]float64, len(shown))
	for _, driver := range f.drivers {
		residuals := slices.Clone(f.deviations)
		f.refit(newTerm(f.columns[driver.Candidate], f.alone[driver.Candidate].grouping), residuals)
		err := parallel.For(ctx, len(shown), func(_, i int) error {
			left := f.bestFit(f.columns[shown[i].Candidate], residuals).gain
			if shown[i].Echoes == "" || left < least[i] {
				shown[i].Echoes, least[i] = driver.Column, left
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return echoes, nil
}

// rankParts sorts the values of a column by their mean outcome over all the rows. A column of many numbers has the
// ranges of g. Values that are rare, or on which the outcome is mostly NULL, are the last resort.
func (s *Study) rankParts(c *column, g grouping) []Part {
	const fewValues, rowsEach, mostShown = 12, 500, 32
	values := len(c.levels) - 1
	switch {
	case c.isText(), values <= fewValues, values <= mostShown && len(s.all) >= rowsEach*values:
		g = c.group(mostLevels)
	case g.groups > mostShown+1:
		g = c.group(mostShown)
	}
	groups, unknown := make([]moments, g.groups), make([]float64, g.groups)
	for _, row := range s.all {
		group := g.groupOf[c.levelOf[c.Values.Codes[row.Place]]]
		groups[group].add(row, row.Outcome)
		if row.Unknown {
			unknown[group] += row.Weight
		}
	}
	leastRows := min(shownRows, totalOf(groups).size()/20)
	var named, sound []int
	for group, m := range groups {
		if m.weight == 0 || c.levels[g.members(group)[0]].rest {
			continue
		}
		named = append(named, group)
		if m.size() >= leastRows && unknown[group] < m.weight/2 {
			sound = append(sound, group)
		}
	}
	if len(sound) < 2 {
		sound = named
	}
	slices.SortStableFunc(sound, func(a, b int) int { return cmp.Compare(groups[a].mean(), groups[b].mean()) })
	parts := make([]Part, len(sound))
	for i, group := range sound {
		parts[i] = c.describe(g.members(group))
	}
	return parts
}
