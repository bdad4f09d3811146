package elicit

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/stages/structure"
)

// learnWithPrior lets several proposals vote, and searches the data with their votes as a prior on edges.
func learnWithPrior(ctx context.Context, model LLM, data *arrowbn.Data, search structure.Options, o Options) (*Result, error) {
	slices.SortFunc(o.Metadata, func(a, b Variable) int { return strings.Compare(a.Name, b.Name) })
	poll, random := ballot{}, rand.New(rand.NewPCG(search.Seed, 0x766f7465))
	for range o.Votes {
		// A model tends to draw edges from earlier in a list to later.
		random.Shuffle(len(o.Metadata), func(i, j int) { o.Metadata[i], o.Metadata[j] = o.Metadata[j], o.Metadata[i] })
		graph, _, err := Propose(ctx, model, o)
		if err != nil {
			return nil, err
		}
		poll.add(graph.Edges)
	}
	search.Search = "order"
	alone := search
	alone.Bootstrap = 0
	unaided, err := structure.Learn(ctx, data, alone)
	if err != nil {
		return nil, err
	}
	advice := weigh(poll, o.Votes, len(o.Metadata), unaided.Graph.Edges)
	search.EdgePrior = advice.logOdds(namesOf(o.Metadata))
	if search.EdgePrior != nil {
		trial := newTrial(data, advice)
		trust, err := trial.trust(ctx, alone, advice.checked)
		if err != nil {
			return nil, err
		}
		for edge, waiver := range trial.waivers() {
			search.EdgePrior[edge] += trust * waiver
		}
	}
	found, err := structure.Learn(ctx, data, search)
	if err != nil {
		return nil, err
	}
	for i, e := range found.Graph.Edges {
		if n := poll[pair{e.Parent, e.Child}]; n.votes > 0 && e.Origin != arrowbn.FromUser {
			found.Graph.Edges[i].Justification = n.Justification
			if !slices.ContainsFunc(unaided.Graph.Edges, func(u arrowbn.Edge) bool { return joins(u, e.Parent, e.Child) }) {
				found.Graph.Edges[i].Origin = arrowbn.FromLLM
			}
		}
	}
	found.Notes = append(found.Notes, fmt.Sprintf("the LLM proposed %.0f%% of the edges that the data gives alone, and %.0f%% of all pairs; its votes were weighed by that",
		100*advice.agreement, 100*advice.density))
	return &Result{Result: *found}, nil
}

func joins(e arrowbn.Edge, a, b string) bool {
	return (e.Parent == a && e.Child == b) || (e.Parent == b && e.Child == a)
}

// advice is the votes, and how far the data bears them out.
type advice struct {
	poll  ballot
	votes int
	// density is the share of all pairs of variables that a proposal joins, and agreement the share of the
	// data's own edges. They are equal for an adviser that guesses.
	density, agreement float64
	// recall estimates the chance that a proposal joins the ends of a true edge.
	recall float64
	// checked counts the data's own edges.
	checked float64
}

const (
	// An adviser is first taken to find this share of the true edges, as firmly as if that many had been checked.
	presumedRecall, presumedEdges = 0.7, 2
	// rightWay is the chance that an adviser who knows an edge also knows its direction.
	rightWay = 0.9
	// mostFirmness was chosen in simulation, on samples of 100 rows.
	mostFirmness = 3
)

// share is the part of the proposals that have an edge.
func (a *advice) share(parent, child string) float64 {
	return float64(a.poll[pair{parent, child}].votes) / float64(a.votes)
}

func weigh(poll ballot, votes, variables int, unaided []arrowbn.Edge) *advice {
	a := &advice{poll: poll, votes: votes, checked: float64(len(unaided))}
	for _, e := range poll.byVotes() {
		a.density += a.share(e.parent, e.child) / float64(variables*(variables-1)/2)
	}
	agreed := 0.0
	for _, e := range unaided {
		agreed += a.share(e.Parent, e.Child) + a.share(e.Child, e.Parent)
	}
	a.agreement = agreed / float64(max(len(unaided), 1))
	a.recall = (agreed + presumedRecall*presumedEdges) / float64(len(unaided)+presumedEdges)
	return a
}

// logOdds gives each edge the log of how much likelier its votes are if it is true than if it is not.
// A proposal is modelled as knowing a true edge with some chance, and otherwise as joining pairs at random.
// That chance is zero for an adviser that guesses, so that its votes then change nothing.
func (a *advice) logOdds(names []string) map[[2]string]float64 {
	if a.recall <= a.density || a.density == 0 {
		return nil
	}
	knows := (a.recall - a.density) / (1 - a.density)
	guesses := a.density * (1 - knows) // the chance of joining a pair that it does not know
	proposed := math.Log(1 - knows + 2*knows*rightWay/guesses)
	reversed := math.Log(1 - knows + 2*knows*(1-rightWay)/guesses)
	omitted := math.Log(1 - knows)
	// On few rows a score charges a true edge far more than it should for its table, so an adviser whom
	// many of the data's edges have borne out is given more than its due.
	firmness := 1 + mostFirmness*knows*a.checked/(a.checked+2*presumedEdges)
	odds := map[[2]string]float64{}
	for _, parent := range names {
		for _, child := range names {
			if parent != child {
				with, against := a.share(parent, child), a.share(child, parent)
				odds[[2]string{parent, child}] = firmness * (with*proposed + against*reversed + (1-with-against)*omitted)
			}
		}
	}
	return odds
}
