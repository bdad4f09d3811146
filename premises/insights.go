package premises

import (
	"context"
	"strconv"

	"github.com/tablebayes/tablebayes/arrowbn"
)

// mostInsights is far more than anyone reads, and enough for a search to find some on any variable.
const mostInsights = 1000

// Options says how insights are chosen. The zero value ranks them by their use to a reader.
type Options struct {
	// Outcomes are the conditions that the user declared. Insights on them come first.
	Outcomes []string
	// ByDivergence ranks as the LUCARIO paper does, and leaves out only what too few rows support.
	ByDivergence bool
}

// A span is one state of a variable, or a run of neighbouring ranges.
type span struct{ variable, first, last int }

func (s span) holds(state int) bool { return s.first <= state && state <= s.last }

// of sums the weights of the span's states.
func (s span) of(weights []float64) float64 { return sum(weights[s.first : s.last+1]) }

// A candidate says that an event is more or less common in a context than overall.
type candidate struct {
	event   span
	context []span
	// within and overall weigh the states of the event's variable, in the context and in all rows.
	within, overall []float64
	// interest ranks the candidates.
	interest float64
	// implied marks a rule that nearly every row keeps, which is the table's design and not news.
	implied bool
}

func (c *candidate) support() float64 { return sum(c.within) }
func (c *candidate) base() float64    { return c.event.of(c.overall) / sum(c.overall) }
func (c *candidate) rate() float64    { return c.event.of(c.within) / c.support() }

func (c *candidate) divergence() float64 {
	return divergence(normalized(c.within), normalized(c.overall))
}

// Insights returns the contexts in which some event is much more or less common than usual, best first.
// Their figures are plain counts of data, whose variables must be the network's, in order. Without data,
// contexts are drawn from each variable's parents only, and figures from the network.
func Insights(ctx context.Context, net *arrowbn.Network, data *arrowbn.Data, o Options) ([]Premise, error) {
	source, err := newCounter(net, data)
	if err != nil {
		return nil, err
	}
	var chosen []*candidate
	if o.ByDivergence {
		chosen, err = mostDivergent(ctx, source)
	} else {
		chosen, err = mostUseful(ctx, source, leadsOf(net, o.Outcomes))
	}
	if err != nil {
		return nil, err
	}
	words, rows := wordsOf(net), rowsNoun(net.Nodes(), data)
	var insights []Premise
	for i, c := range chosen {
		var given []setting
		for _, s := range c.context {
			for state := s.first; state <= s.last; state++ {
				given = append(given, setting{s.variable, state})
			}
		}
		target := &words[c.event.variable]
		p := Premise{Target: target.Name, Rank: i + 1}
		p.Conditions = words.conditions(make([]Condition, len(given)), given)
		p.Distribution = target.outcomes(make([]Outcome, len(c.within)), normalized(c.within))
		p.ID = "i" + strconv.Itoa(p.Rank)
		p.KL = c.divergence()
		if rows != "" {
			p.Support = int64(c.support())
		}
		p.TextNumeric = words.describeInsight(c, numeric, rows)
		p.TextNatural = words.describeInsight(c, natural, rows)
		insights = append(insights, p)
	}
	return insights, nil
}

// rowsNoun says what an insight's support counts, or is empty for a network that counted nothing.
func rowsNoun(nodes []arrowbn.Node, data *arrowbn.Data) string {
	switch {
	case len(nodes) == 0 || nodes[0].Counts == nil:
		return ""
	case data != nil && int64(data.Rows()) < sum(nodes[0].Counts):
		return "sampled rows"
	default:
		return "rows"
	}
}

// leastSupport is how many rows a context needs: narrow contexts differ most and matter least, and there are
// far more of them with several conditions.
func leastSupport(rows float64, conditions int) float64 {
	floor := min(max(rows/10, 5), 30)
	if conditions > 1 {
		return max(floor, rows/50)
	}
	return max(floor, rows/100)
}
