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

// batchSizes are the limits that servers commonly set on the texts of one call. The first is Gemini's, and is also
// the unit of the cache, so that a rerun finds its vectors whatever the server's limit is.
var batchSizes = []int{100, 64, 32, 16, 10, 4, 1}

// Embed returns one vector for each text, in order and all of one length.
func (c *Client) Embed(ctx context.Context, model string, texts []string) ([][]float32, error) {
	if model == "" {
		return nil, fault.Input("no embedding model is named")
	}
	vectors := make([][]float32, 0, len(texts))
	for batch := range slices.Chunk(texts, batchSizes[0]) {
		more, err := c.embedBatch(ctx, model, batch)
		if err != nil {
			return nil, err
		}
		vectors = append(vectors, more...)
		if len(more[0]) != len(vectors[0]) {
			return nil, fault.Errorf("embedding model %q gave vectors of %d and of %d dimensions; if the model has changed, set %s",
				model, len(vectors[0]), len(more[0]), fault.Option("llm.no_cache"))
		}
	}
	return vectors, nil
}

func (c *Client) embedBatch(ctx context.Context, model string, texts []string) ([][]float32, error) {
	key := cacheKey("embed", c.options.URL, model, texts)
	var cached [][]float32
	if c.cache.get(key, &cached) && len(cached) == len(texts) {
		c.count(Usage{CacheHits: 1})
		return cached, nil
	}
	c.mu.Lock()
	size := c.batch
	c.mu.Unlock()
	var vectors [][]float32
	for len(vectors) < len(texts) {
		part := texts[len(vectors):min(len(vectors)+size, len(texts))]
		more, err := c.embedCall(ctx, model, part)
		// Servers word their limits in too many ways to tell them from other refusals, so any is met with fewer texts.
		if refusal(err) != nil && len(part) > 1 {
			size = batchSizes[slices.IndexFunc(batchSizes, func(n int) bool { return n < len(part) })]
			continue
		}
		if err != nil {
			return nil, err
		}
		vectors = append(vectors, more...)
		if len(more[0]) != len(vectors[0]) {
			return nil, fmt.Errorf("embedding model %q: %w", model, errUneven)
		}
	}
	c.mu.Lock()
	c.batch = size
	c.mu.Unlock()
	c.cache.put(key, vectors)
	return vectors, nil
}

func (c *Client) embedCall(ctx context.Context, model string, texts []string) ([][]float32, error) {
	request := openai.EmbeddingRequestStrings{Model: openai.EmbeddingModel(model), Input: texts}
	var response openai.EmbeddingResponse
	err := c.retry(ctx, func(ctx context.Context) (_ http.Header, err error) {
		response, err = c.api.CreateEmbeddings(ctx, request)
		return response.Header(), err
	})
	if err != nil {
		return nil, err
	}
	c.count(Usage{PromptTokens: response.Usage.PromptTokens})
	vectors, err := inOrder(response.Data, len(texts))
	if err != nil {
		return nil, fmt.Errorf("embedding model %q: %w", model, err)
	}
	return vectors, nil
}

var errUneven = errors.New("the vectors are empty or of different lengths")

func inOrder(data []openai.Embedding, want int) ([][]float32, error) {
	if len(data) != want {
		return nil, fmt.Errorf("%d vectors came back for %d texts", len(data), want)
	}
	// The sort is stable because some servers leave every index at zero.
	slices.SortStableFunc(data, func(a, b openai.Embedding) int { return a.Index - b.Index })
	vectors := make([][]float32, want)
	for i, item := range data {
		if len(item.Embedding) == 0 || len(item.Embedding) != len(data[0].Embedding) {
			return nil, errUneven
		}
		if item.Index != i && (item.Index != 0 || data[want-1].Index != 0) {
			return nil, errors.New("the vectors are not numbered as the texts are")
		}
		vectors[i] = item.Embedding
	}
	return vectors, nil
}
