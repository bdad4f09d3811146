package llm

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/sashabaranov/go-openai"

	"github.com/tablebayes/tablebayes/internal/fault"
)

// embeddingBatch is the most inputs that Gemini takes in one call; other servers take more.
const embeddingBatch = 100

// Embed returns one vector for each text, in order and all of one length.
func (c *Client) Embed(ctx context.Context, model string, texts []string) ([][]float32, error) {
	if model == "" {
		return nil, fault.Input("no embedding model is named")
	}
	vectors := make([][]float32, 0, len(texts))
	for batch := range slices.Chunk(texts, embeddingBatch) {
		more, err := c.embedBatch(ctx, model, batch)
		if err != nil {
			return nil, err
		}
		vectors = append(vectors, more...)
		if len(more[0]) != len(vectors[0]) {
			return nil, fmt.Errorf("embedding model %q gave vectors of %d and of %d dimensions; if the model has changed, pass --llm-no-cache", model, len(vectors[0]), len(more[0]))
		}
	}
	return vectors, nil
}

func (c *Client) embedBatch(ctx context.Context, model string, texts []string) ([][]float32, error) {
	key := cacheKey("embed", c.options.URL, model, texts)
	var vectors [][]float32
	if c.cache.get(key, &vectors) && len(vectors) == len(texts) {
		c.count(Usage{CacheHits: 1})
		return vectors, nil
	}
	var response openai.EmbeddingResponse
	err := c.retry(ctx, func(ctx context.Context) (_ http.Header, err error) {
		response, err = c.api.CreateEmbeddings(ctx, openai.EmbeddingRequestStrings{Model: openai.EmbeddingModel(model), Input: texts})
		return response.Header(), err
	})
	if err != nil {
		return nil, err
	}
	c.count(Usage{PromptTokens: response.Usage.PromptTokens})
	if vectors, err = inOrder(response.Data, len(texts)); err != nil {
		return nil, fmt.Errorf("embedding model %q: %w", model, err)
	}
	c.cache.put(key, vectors)
	return vectors, nil
}

func inOrder(data []openai.Embedding, want int) ([][]float32, error) {
	if len(data) != want {
		return nil, fmt.Errorf("%d vectors came back for %d texts", len(data), want)
	}
	// The sort is stable because some servers leave every index at zero.
	slices.SortStableFunc(data, func(a, b openai.Embedding) int { return a.Index - b.Index })
	vectors := make([][]float32, want)
	for i, item := range data {
		if len(item.Embedding) == 0 || len(item.Embedding) != len(data[0].Embedding) {
			return nil, errors.New("the vectors are empty or of different lengths")
		}
		if item.Index != i && (item.Index != 0 || data[want-1].Index != 0) {
			return nil, errors.New("the vectors are not numbered as the texts are")
		}
		vectors[i] = item.Embedding
	}
	return vectors, nil
}
