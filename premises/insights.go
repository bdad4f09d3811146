package premises

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/parallel"
)

// mostInsights is far more than anyone reads, and enough for a search to find some on any variable.
const mostInsights = 1000

// Insights returns the contexts that move a variable furthest from its base rates, by falling divergence.
// Their figures are plain counts of data, whose variables must be the network's, in order. Without data,
// contexts are drawn from each variable's parents only, and figures from the network.
func Insights(ctx context.Context, net *arrowbn.Network, data *arrowbn.Data) ([]Premise, error) {
	nodes := net.Nodes()
	found := make([][]*candidate, len(nodes))
	err := parallel.For(ctx, len(nodes), func(_, target int) (err error) {
		found[target], err = prospect(net, data, target)
		return err
	})
	if err != nil {
		return nil, err
	}
	all := slices.Concat(found...)
	slices.SortStableFunc(all, func(a, b *candidate) int {
		return cmp.Or(cmp.Compare(b.kl, a.kl), cmp.Compare(nodes[a.target].Variable.Name, nodes[b.target].Variable.Name))
	})
	// A table that holds nothing but identities is better described by them than by silence.
	if news := slices.DeleteFunc(slices.Clone(all), func(c *candidate) bool { return c.obvious }); len(news) > 0 {
		all = news
	}
	words, rows := wordsOf(net), rowsNoun(nodes, data)
	var insights []Premise
	for i, c := range choose(all, len(nodes)) {
		p := words.premise(c.target, c.given, c.shares)
		p.ID, p.Rank, p.KL = "i"+strconv.Itoa(i+1), i+1, c.kl
		if rows != "" {
			p.Support = int64(c.support)
		}
		p.TextNumeric, p.TextNatural = words.describeShift(c, numeric, rows), words.describeShift(c, natural, rows)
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

// choose makes the most varied list that is long enough and whose head is still strong. Where most
// candidates share a variable, as when a table has one outcome, that variable must recur sooner.
func choose(candidates []*candidate, variables int) []*candidate {
	const longestTurn, perVariable, head, strongEnough = 6, 2, 10, 0.5
	// The tenth is a fair judge of the head: the first few are strong however the list is made.
	strength := func(list []*candidate) float64 { return list[min(head, len(list))-1].kl }
	plain := chooseInTurn(candidates, 1)
	for turn := longestTurn; turn > 1 && len(plain) > 0; turn-- {
		varied := chooseInTurn(candidates, turn)
		if len(varied) >= min(perVariable*variables, len(plain)) && strength(varied) >= strongEnough*strength(plain) {
			return varied
		}
	}
	return plain
}

// chooseInTurn walks down the sorted candidates, passing over near repeats, and over variables that have
// been in more than one of each turn insights so far.
func chooseInTurn(candidates []*candidate, turn int) []*candidate {
	var chosen []*candidate
	uses, told := map[int]int{}, map[string]bool{}
	for _, c := range candidates {
		if slices.ContainsFunc(c.variables(), func(v int) bool { return uses[v] > len(chosen)/turn }) {
			continue
		}
		claims := c.claims()
		if slices.ContainsFunc(claims, func(claim string) bool { return told[claim] }) {
			continue
		}
		for _, v := range c.variables() {
			uses[v]++
		}
		for _, claim := range claims {
			told[claim] = true
		}
		if chosen = append(chosen, c); len(chosen) == mostInsights {
			break
		}
	}
	return chosen
}

func (c *candidate) variables() []int {
	variables := []int{c.target}
	for _, g := range c.given {
		variables = append(variables, g.variable)
	}
	return variables
}

// claims lists what the candidate tells a reader. One that shares a claim with another is a near repeat:
// the same variables push the target the same way, or the same states go together, read from either end.
func (c *candidate) claims() []string {
	variables := c.variables()
	slices.Sort(variables[1:])
	claims := []string{fmt.Sprint("from", variables, c.shift.first), fmt.Sprint("to", variables, c.shift.last)}
	for state := c.shift.first; state <= c.shift.last; state++ {
		together := append([]setting{{c.target, state}}, c.given...)
		slices.SortFunc(together, func(a, b setting) int { return a.variable - b.variable })
		claims = append(claims, fmt.Sprint(together))
	}
	return claims
}
