package llm

import "log/slog"

// LogUsage logs what has been spent so far.
func (c *Client) LogUsage(log *slog.Logger) {
	u := c.Usage()
	log.Info("LLM usage", "calls", u.Calls, "cache_hits", u.CacheHits, "prompt_tokens", u.PromptTokens, "completion_tokens", u.CompletionTokens)
}
