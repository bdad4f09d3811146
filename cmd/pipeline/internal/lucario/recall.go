package lucario

import (
	"context"
	"slices"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/index"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/premises"
	"github.com/tablebayes/tablebayes/stages/infer"
)

// A Recall says how much of what is relevant a retriever finds among its first 40 premises, by wording.
// Where more than 40 are relevant, finding 40 of them counts as all.
type Recall struct {
	Mode     index.Mode         `json:"mode"`
	Wordings map[string]float64 `json:"recall"`
}

// MeasureRecall searches with each question's own words. Without an embedder it tries only BM25.
func MeasureRecall(ctx context.Context, model *infer.Model, items []Item, embedder index.Embedder) ([]Recall, error) {
	if err := checkTruths(model, items); err != nil {
		return nil, err
	}
	all, err := model.Run().Premises()
	if err != nil {
		return nil, err
	}
	x, err := index.Open(model.Run().Path())
	if err != nil {
		return nil, err
	}
	defer x.Close()
	recalls := []Recall{{index.BM25, map[string]float64{}}}
	if embedder != nil && model.Manifest().EmbeddingModel == "" {
		return nil, fault.Input("this model has no vectors; build it with --embed MODEL, or name no endpoint to measure BM25 alone")
	} else if embedder != nil {
		recalls = append(recalls, Recall{index.Vector, map[string]float64{}}, Recall{index.Hybrid, map[string]float64{}})
	}
	counts := map[string]float64{}
	for _, item := range items {
		relevant := relevantTo(model.Network(), item, all)
		if len(relevant) == 0 {
			continue
		}
		counts[item.Wording]++
		counts["all"]++
		for _, r := range recalls {
			hits, err := x.Search(ctx, index.Query{Text: item.Question, Mode: r.Mode, Kind: index.Premise, Limit: premisesShown, AsTyped: true, Embedder: embedder})
			if err != nil {
				return nil, err
			}
			hits = slices.DeleteFunc(hits, func(h index.Hit) bool { return !relevant[h.ID] })
			share := float64(len(hits)) / float64(min(len(relevant), premisesShown))
			r.Wordings[item.Wording] += share
			r.Wordings["all"] += share
		}
	}
	for _, r := range recalls {
		for wording := range r.Wordings {
			r.Wordings[wording] /= counts[wording]
		}
	}
	return recalls, nil
}

// relevantTo returns the premises that link two of a question's variables and agree with its given.
// The target may be in any state, since the answer weighs it against the others.
func relevantTo(net *arrowbn.Network, item Item, all []premises.Premise) map[string]bool {
	wanted := map[string]string{} // a variable's label, or "" for any
	for i, c := range statesIn(net, item) {
		v := net.Nodes()[c.variable].Variable
		if wanted[v.Name] = v.States[c.state].Label; i == 0 {
			wanted[v.Name] = ""
		}
	}
	relevant := map[string]bool{}
	for _, p := range all {
		_, about := wanted[p.Target]
		links, agrees := false, true
		for _, c := range p.Conditions {
			label, named := wanted[c.Variable]
			links, agrees = links || named, agrees && (label == "" || label == c.State)
		}
		if about && links && agrees {
			relevant[p.ID] = true
		}
	}
	return relevant
}
