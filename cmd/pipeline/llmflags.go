package main

import (
	"github.com/spf13/pflag"

	"github.com/tablebayes/tablebayes/internal/llm"
)

// addLLMFlags adds the flags of every command that can use an LLM. The key has no flag, since
// other users of the machine can see a command line.
func addLLMFlags(flags *pflag.FlagSet, o *llm.Options) {
	flags.StringVar(&o.URL, "llm-url", o.URL, "an OpenAI-compatible endpoint (default: OPENAI_BASE_URL, or OpenAI once a model is named)")
	flags.StringVar(&o.Model, "llm-model", o.Model, "the chat model, or Azure's deployment")
	flags.StringVar(&o.APIVersion, "llm-api-version", o.APIVersion, "use Azure's form of the API, at this version")
	flags.DurationVar(&o.Timeout, "llm-timeout", o.Timeout, "time allowed for one request (default 5m)")
	flags.IntVar(&o.MaxCalls, "llm-max-calls", o.MaxCalls, "most requests to send, retries included (default 10000)")
	flags.IntVar(&o.MaxTokens, "llm-max-tokens", o.MaxTokens, "most tokens in one reply (default 4096)")
	flags.StringVar(&o.CacheDir, "llm-cache", o.CacheDir, "where replies are kept (default: tablebayes/llm in the user's cache directory)")
	flags.BoolVar(&o.NoCache, "llm-no-cache", o.NoCache, "neither read nor keep replies")
}
