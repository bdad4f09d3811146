package infer

import (
	"iter"
	"math"

	"github.com/tablebayes/tablebayes/arrowbn"
)

// This file estimates one aggregate in one group, from the group's kept rows and the network's forecast.
//
// A count, a sum or an extreme is a fact about the table, and is exact if the table is kept whole. A mean or a
// quantile is estimated as a probability is: the network fills in where the rows are few. But its weight fades to
// nothing as the rows reach enoughRows, so that any group of a fair size gets the very number that SQL gives.

const (
	// enoughRows is the effective sample size from which a mean or a quantile is that of the rows alone.
	enoughRows = 50
	// meanWeight is how many rows the network's mean counts as, where the rows agree with it. Among groups that
	// differ little it counts for more, up to mostMeanWeight.
	meanWeight, mostMeanWeight = 3, 30
	// chanceErrors is how many standard errors the rows' mean may lie from the network's, and still agree with it.
	chanceErrors = 3
	// spreadWeight is how many rows the network's variance counts as.
	spreadWeight = 3
	// countWeight is how many kept rows the network's count counts as, in a sample.
	countWeight = 2
	// leastPresence is the least share of a group that must be expected to have a value, for the network to give
	// one where no row has.
	leastPresence = 0.1
)

// A sources holds what is known of one group.
type sources struct {
	// rows has the kept rows' values, and nulls the weight of those that have none. For count(*) every row has one.
	rows  histogram
	nulls float64
	// network has each value's probability, jointly with the group's, given the given. It may be empty.
	network histogram
	// chance is the group's probability given the given, and givenRows how many rows are expected to meet that.
	chance, givenRows float64
	// hasNetwork is false if the network was not asked.
	hasNetwork bool
}

// An estimator estimates one aggregation for any number of groups.
type estimator struct {
	*Model
	*aggregation
	// whole says that the rows are all of the table's.
	whole bool
	// weight is how many rows the network's mean counts as.
	weight float64
}

func (e estimator) measure(s sources) Measure {
	var m Measure
	switch e.function {
	case countFunction:
		m = e.count(s)
	case distinctFunction:
		m = e.distinct(s)
	case sumFunction:
		m = e.sum(s)
	case avgFunction:
		m = e.mean(e.withoutPhantoms(s))
	case quantileFunction:
		m = e.quantile(e.withoutPhantoms(s))
	case minFunction, maxFunction:
		m = e.extreme(s)
	}
	if !e.counts() && isTemporal(e.argument.field.Kind) {
		m.clock = &e.argument.field
		if m.Value != nil {
			m.Text = m.Format(m.Value)
		}
	}
	return m
}

// fading is what is left of the network's weight when there are that many rows.
func fading(rows float64) float64 { return max(0, 1-rows/enoughRows) }

// withoutPhantoms drops the network's values where the argument seems always to be NULL, as the delay of a cancelled
// flight is. What little chance the network gives them is only its smoothing.
func (e estimator) withoutPhantoms(s sources) sources {
	if len(s.rows) == 0 && len(s.network) > 0 {
		presence := BestEstimate(s.network.weight()/s.chance, 0, s.nulls, meanWeight)
		if presence < leastPresence {
			s.network = nil
		}
	}
	return s
}

// networkShare is the network's part in the estimate of a mean, and the squared error of that estimate.
//
// The rows' mean has the squared error σ²/n. Since a few rows say little of σ², the network's variance is pooled
// with theirs. The network's mean has the squared error τ² = its variance / weight, or more if the two means
// lie further apart than chance explains. Each is weighed by the other's error.
func (e estimator) networkShare(s sources) (share, squaredError float64) {
	n := s.rows.rows()
	if len(s.network) == 0 {
		return 0, s.rows.squaredError(s.rows.mean()) * n / (n - 1)
	}
	networkMean := s.network.mean()
	networkVariance := s.network.spread(networkMean)
	networkError := networkVariance / e.weight
	if n == 0 {
		return 1, networkError
	}
	mean := s.rows.mean()
	squares := s.rows.squaredError(mean) * n * n
	rowsError := (squares + spreadWeight*networkVariance) / (n - 1 + spreadWeight) / n
	gap := mean - networkMean
	networkError = max(networkError, gap*gap-chanceErrors*chanceErrors*rowsError)
	if rowsError == 0 {
		return 0, 0
	}
	share = fading(n) * rowsError / (rowsError + networkError)
	return share, (1-share)*(1-share)*rowsError + share*share*networkError
}

// weightAmong returns how many rows the network's mean counts as, as a list of groups shows it (empirical Bayes).
//
// If the groups' true means vary by τ² and their rows by σ², a small group is best pulled in with the weight σ²/τ².
// Where groups hardly differ, a mean of three rows that stands out is then put down to luck. τ² is measured about
// both the overall mean and the network's means, and the greater is taken: the network may know a large group
// exactly, and yet know nothing of a small one.
func weightAmong(groups iter.Seq[sources], overallMean float64) float64 {
	// The usual weight starts each sum, as one group of enough rows would.
	total, aboutOverall, aboutNetwork := 1.0, 1.0/meanWeight, 1.0/meanWeight
	for s := range groups {
		if len(s.rows) == 0 || len(s.network) == 0 {
			continue
		}
		mean, networkMean := s.rows.mean(), s.network.mean()
		variance := s.network.spread(networkMean)
		if variance == 0 {
			continue
		}
		n := s.rows.rows()
		say := math.Pow(min(1, n/enoughRows), 2)
		fromOverall, fromNetwork := mean-overallMean, mean-networkMean
		total += say
		aboutOverall += say * (fromOverall*fromOverall/variance - 1/n)
		aboutNetwork += say * (fromNetwork*fromNetwork/variance - 1/n)
	}
	return 1 / within(max(aboutOverall, aboutNetwork)/total, 1.0/mostMeanWeight, 1.0/meanWeight)
}

func (e estimator) mean(s sources) Measure {
	var m Measure
	if len(s.rows) > 0 {
		m.Counted = new(s.rows.mean())
	}
	if len(s.network) > 0 {
		m.Network = new(s.network.mean())
	}
	if m.Counted == nil && m.Network == nil {
		return m
	}
	share, squaredError := e.networkShare(s)
	m.Value = between(m.Counted, m.Network, share)
	if !e.hasInterval(s) {
		return m
	}
	rows := s.rows.rows()
	if e.argument.field.Kind == arrowbn.Boolean {
		p := alone(*m.Value, rows+meanWeight*fading(rows))
		m.setInterval(*p.Low, *p.High)
		return m
	}
	freedom := rows - 1
	low, high := math.Inf(-1), math.Inf(1)
	if len(s.network) > 0 {
		freedom = rows + spreadWeight + meanWeight
		low, high = s.network.least(), s.network.greatest()
	}
	reach := studentTail(freedom) * math.Sqrt(squaredError)
	m.setInterval(within(*m.Value-reach, low, *m.Value), within(*m.Value+reach, *m.Value, high))
	if len(s.rows) > 0 && (s.rows.least() < low || s.rows.greatest() > high) {
		m.setInterval(*m.Value-reach, *m.Value+reach) // the rows show that the network's range is no limit
	}
	return m
}

func within(x, low, high float64) float64 { return min(max(x, low), high) }

// between lies a share of the way from the rows' number to the network's. One of them may be nil.
func between(counted, network *float64, share float64) *float64 {
	switch {
	case counted == nil:
		return new(*network)
	case network == nil || share == 0:
		return new(*counted)
	}
	return new(*counted + share*(*network-*counted))
}

// hasInterval reports whether anything tells how far off a mean or a quantile may be.
func (e estimator) hasInterval(s sources) bool {
	if len(s.network) == 0 {
		return s.rows.rows() >= 2
	}
	return e.manifest.TotalRows > 0 && e.forced == nil
}

// studentTail is the point of Student's t that has probability tail above it, by Fisher's expansion.
func studentTail(freedom float64) float64 {
	const z, z2 = tailZ, tailZ * tailZ
	first := z * (z2 + 1) / 4
	second := z * ((5*z2+16)*z2 + 3) / 96
	third := z * (((3*z2+19)*z2+17)*z2 - 15) / 384
	return z + (first+(second+third/freedom)/freedom)/freedom
}

// quantile gives the network the share that it would have in the mean. The interval lies between the quantiles of
// the two mixed, at the ends of the Jeffreys interval of the level.
func (e estimator) quantile(s sources) Measure {
	var m Measure
	if len(s.rows) > 0 {
		m.Counted = new(s.rows.quantileOfRows(e.level))
	}
	if len(s.network) > 0 {
		m.Network = new(s.network.quantile(e.level))
	}
	if m.Counted == nil && m.Network == nil {
		return m
	}
	share, _ := e.networkShare(s)
	m.Value = between(m.Counted, m.Network, share)
	if !e.hasInterval(s) {
		return m
	}
	rows, mixture := s.rows.rows(), s.rows
	if share > 0 {
		rows += meanWeight * fading(rows)
		mixture = s.rows.mixed(s.network, share)
	}
	levels := alone(e.level, rows)
	m.setInterval(mixture.quantile(*levels.Low), mixture.quantile(*levels.High))
	return m
}

// count is exact in a whole table. In a sample, the k kept rows are a Poisson count, each standing for u of the
// table's. With a gamma prior that is centred on the network's count and weighs a rows, the estimate is
//
//	(k + a) / (1/u + a/network).
//
// The interval is Jeffreys's, u·Gamma(k + ½), narrowed by the share of the rows that were kept, and by the share of
// the table that the group takes, since the table's size is known.
func (e estimator) count(s sources) Measure {
	counted := s.rows.weight()
	var network *float64
	if s.hasNetwork {
		network = new(s.network.weight() * s.givenRows)
	}
	total := e.manifest.Population()
	if e.kept == nil {
		m := Measure{Value: network, Network: network}
		share := alone(min(1, *network/total), e.networkSample())
		m.setInterval(*share.Low*total, *share.High*total)
		return m
	}
	if e.whole {
		m := exactly(counted)
		m.Network = network
		return m
	}
	m := Measure{Value: new(counted), Counted: new(counted), Network: network}
	rows, unit := s.rows.rows(), e.unitWeight(s.rows)
	if network != nil && *network > 0 && unit > 1 && fading(rows) > 0 {
		prior := countWeight * fading(rows) * (1 - 1/unit)
		m.Value = new(max((rows+prior)/(1/unit + prior / *network), rows))
	}
	narrowing := math.Sqrt((1 - 1/unit) * max(0, 1-counted/total))
	low := counted + narrowing*(unit*gammaQuantile(rows+0.5, -tailZ)-counted)
	high := counted + narrowing*(unit*gammaQuantile(rows+0.5, tailZ)-counted)
	if rows == 0 {
		low = 0
	}
	m.setInterval(max(low, rows), min(high, total))
	return m
}

// unitWeight is how many of the table's rows one observation among some kept rows stands for.
func (e estimator) unitWeight(rows histogram) float64 {
	if len(rows) == 0 {
		return max(1, e.manifest.Population()/float64(e.manifest.KeptRows))
	}
	return max(1, rows.variance()/rows.weight())
}

// gammaQuantile is Wilson and Hilferty's approximation, at a quantile z of the normal distribution.
func gammaQuantile(shape, z float64) float64 {
	root := max(0, 1-1/(9*shape)+z/(3*math.Sqrt(shape)))
	return shape * root * root * root
}

// sum is exact in a whole table, where it is zero of no rows. Otherwise it is the count times the mean, and its
// interval has the errors of both.
func (e estimator) sum(s sources) Measure {
	var m Measure
	if e.whole {
		m = exactly(s.rows.sum())
	} else {
		m = e.product(s)
	}
	m.Counted = nil
	if len(s.rows) > 0 {
		m.Counted = new(s.rows.sum())
	}
	if s.hasNetwork {
		m.Network = new(s.network.sum() * s.givenRows)
	}
	return m
}

func (e estimator) product(s sources) Measure {
	count, mean := e.count(s), e.mean(s)
	if mean.Value == nil {
		return Measure{Value: new(0.0)}
	}
	m := Measure{Value: new(*count.Value * *mean.Value)}
	if len(s.rows) > 0 && (fading(s.rows.rows()) == 0 || *count.Low == *count.High) {
		m.Value = new(s.rows.sum())
	}
	if mean.Low == nil {
		return m
	}
	// The mean's interval is for endless rows, but those that were kept are known.
	unknown := 1.0
	if len(s.rows) > 0 {
		unknown = math.Sqrt(1 - 1/e.unitWeight(s.rows))
	}
	fewer, more := (*count.Value-*count.Low)**mean.Value, (*count.High-*count.Value)**mean.Value
	if *mean.Value < 0 {
		fewer, more = more, fewer
	}
	below := math.Hypot(fewer, (*mean.Value-*mean.Low)**count.Value*unknown)
	above := math.Hypot(more, (*mean.High-*mean.Value)**count.Value*unknown)
	low, high := *m.Value-below, *m.Value+above
	if len(s.network) > 0 && s.network.least() >= 0 {
		low = max(low, 0)
	}
	m.setInterval(low, high)
	return m
}

// distinct is exact in a whole table. A sample only shows how many values there are at least.
func (e estimator) distinct(s sources) Measure {
	return e.atLeast(float64(len(s.rows)))
}

// atLeast is the measure of a number that more rows could only raise.
func (e estimator) atLeast(x float64) Measure {
	if e.whole {
		return exactly(x)
	}
	return Measure{Value: new(x), Low: new(x), Counted: new(x)}
}

// extreme is exact in a whole table. A sample only bounds it on one side.
func (e estimator) extreme(s sources) Measure {
	switch {
	case len(s.rows) == 0:
		return Measure{}
	case e.function == maxFunction:
		return e.atLeast(s.rows.greatest())
	}
	m := e.atLeast(s.rows.least())
	m.Low, m.High = m.High, m.Low
	return m
}

// networkSample is the size of a sample that is as accurate as the network is on the whole table.
func (m *Model) networkSample() float64 { return (&inquiry{Model: m}).networkRows() }
