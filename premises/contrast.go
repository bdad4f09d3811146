package premises

import "math"

// A contrast counts an event in a context, and in all the rows that the context is a part of.
type contrast struct{ hits, support, events, rows float64 }

func (c *candidate) contrast() contrast {
	return contrast{c.event.of(c.within), c.support(), c.event.of(c.overall), sum(c.overall)}
}

func (c contrast) rate() float64 { return c.hits / c.support }
func (c contrast) base() float64 { return c.events / c.rows }

// correlation is the phi coefficient of being in the context and having the event.
func (c contrast) correlation() float64 {
	spread := c.support * (c.rows - c.support) * c.events * (c.rows - c.events)
	if spread <= 0 {
		return 0
	}
	return (c.hits*c.rows - c.support*c.events) / math.Sqrt(spread)
}

// surprise is the G statistic, which by chance is chi-squared with one degree of freedom.
func (c contrast) surprise() float64 {
	if c.correlation() == 0 {
		return 0
	}
	rest := c.rows - c.support
	inside := c.support * eventDivergence(c.rate(), c.base())
	outside := rest * eventDivergence((c.events-c.hits)/rest, c.base())
	return 2 * (inside + outside)
}

// matters reports whether the rate of the event, or of its absence, moves by a fifth.
func (c contrast) matters() bool {
	move := math.Abs(c.rate() - c.base())
	return move >= 0.2*min(c.base(), 1-c.base())
}

// implied reports whether the context all but forces or forbids the event, or the other way round: one of the
// four combinations then has a sliver of the rows that chance would give it.
func (c contrast) implied() bool {
	const sliver, enough = 0.02, 10
	outside, others := c.rows-c.support, c.rows-c.events
	for _, entry := range [][2]float64{
		{c.hits, c.support * c.events},
		{c.support - c.hits, c.support * others},
		{c.events - c.hits, outside * c.events},
		{outside - (c.events - c.hits), outside * others},
	} {
		observed, expected := entry[0], entry[1]/c.rows
		if observed < 0.5 || (expected >= enough && observed < sliver*expected) {
			return true
		}
	}
	return false
}

// strength runs from 0 to 1. It grows slowly with the correlation and then stops, since the strongest ties in a
// table are mostly the best known. A rise reads better than a fall.
func strength(correlation float64) float64 {
	const strong, fall = 0.45, 0.85
	size := math.Abs(correlation)
	s := math.Sqrt(min(size, strong)/strong) * (0.9 + 0.1*size)
	if correlation < 0 {
		return fall * s
	}
	return s
}
