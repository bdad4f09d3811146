package index

import (
	"context"
	"fmt"
	"math"

	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/premises"
)

// An Embedder returns one vector for each text, from the named embedding model.
type Embedder interface {
	Embed(ctx context.Context, model string, texts []string) ([][]float32, error)
}

// Embed returns the vectors of both wordings of each premise, ready to be stored in a run.
func Embed(ctx context.Context, embedder Embedder, model string, all []premises.Premise) ([]artifacts.Vector, error) {
	var texts []string
	var vectors []artifacts.Vector
	for _, p := range all {
		texts = append(texts, p.TextNumeric, p.TextNatural)
		vectors = append(vectors, artifacts.Vector{ID: p.ID, Wording: "numeric"}, artifacts.Vector{ID: p.ID, Wording: "natural"})
	}
	values, err := embed(ctx, embedder, model, texts)
	if err != nil {
		return nil, err
	}
	for i := range vectors {
		vectors[i].Values = values[i]
	}
	return vectors, nil
}

// embed returns vectors of length one, so that their dot product is their cosine.
func embed(ctx context.Context, embedder Embedder, model string, texts []string) ([][]float32, error) {
	vectors, err := embedder.Embed(ctx, model, texts)
	if err != nil {
		return nil, err
	}
	if len(vectors) != len(texts) {
		return nil, fmt.Errorf("%s gave %d vectors for %d texts", model, len(vectors), len(texts))
	}
	units := make([][]float32, len(vectors))
	for i, vector := range vectors {
		length := math.Sqrt(dot(vector, vector))
		if len(vector) != len(vectors[0]) || length == 0 || math.IsNaN(length) || math.IsInf(length, 0) {
			return nil, fmt.Errorf("%s gave a vector that is empty, not finite or of another size for %q", model, texts[i])
		}
		units[i] = make([]float32, len(vector))
		for j, x := range vector {
			units[i][j] = float32(float64(x) / length)
		}
	}
	return units, nil
}

func dot(a, b []float32) (total float64) {
	for i, x := range a {
		total += float64(x) * float64(b[i])
	}
	return total
}

func (x *Index) byVector(ctx context.Context, q Query) ([]Hit, error) {
	model := x.run.Manifest().EmbeddingModel
	if model == "" {
		return nil, fault.Input("this model has no vectors; build it with %s, or search with %s",
			fault.Option("embed").Set("MODEL"), fault.Option("mode").Set("bm25"))
	}
	if q.Embedder == nil {
		return nil, fault.Input("a %s search needs the endpoint that serves %s; name it with %s",
			q.Mode, model, fault.Option("llm.url"))
	}
	stored, err := x.vectors()
	if err != nil {
		return nil, err
	}
	asked, err := embed(ctx, q.Embedder, model, []string{q.Text})
	if err != nil {
		return nil, err
	}
	relevance := make(map[string]float64, len(x.byID))
	for _, vector := range stored {
		if len(vector.Values) != len(asked[0]) {
			return nil, fault.Input("the endpoint's vectors have %d numbers and the stored ones %d; is it serving %s?", len(asked[0]), len(vector.Values), model)
		}
		cosine := dot(vector.Values, asked[0])
		if best, ok := relevance[vector.ID]; !ok || cosine > best {
			relevance[vector.ID] = cosine
		}
	}
	return x.best(relevance, q), nil
}
