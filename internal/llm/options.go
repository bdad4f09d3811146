// Package llm is the one client for OpenAI-compatible chat and embedding endpoints.
package llm

import (
	"cmp"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/tablebayes/tablebayes/internal/fault"
)

const (
	openAIURL = "https://api.openai.com/v1"
	// azureVersion is the first version of Azure's API that serves reasoning models as well as the others.
	azureVersion = "2024-12-01-preview"

	// defaultTimeout lets a small model on a CPU finish a long reply.
	defaultTimeout = 5 * time.Minute
	// defaultMaxCalls is enough for a whole benchmark, and still ends a runaway loop.
	defaultMaxCalls = 10_000
	// defaultMaxTokens holds the graph of some fifty variables, and every current model allows it.
	defaultMaxTokens = 4096
)

// Options says which endpoint to use, and how. Zero values mean defaults.
type Options struct {
	URL   string `json:"url,omitempty" yaml:"url"`
	Model string `json:"model,omitempty" yaml:"model"`
	// Key defaults to OPENAI_API_KEY or AZURE_OPENAI_API_KEY.
	Key string `json:"-" yaml:"-"`
	// APIVersion selects Azure's form of the API, as does an Azure host name.
	APIVersion string `json:"api_version,omitempty" yaml:"api_version"`
	// Timeout bounds one request.
	Timeout time.Duration `json:"timeout,omitempty" yaml:"timeout"`
	// MaxCalls bounds the requests sent, retries included. Replies from the cache are free.
	MaxCalls int `json:"max_calls,omitempty" yaml:"max_calls"`
	// MaxTokens bounds the length of one reply.
	MaxTokens int    `json:"max_tokens,omitempty" yaml:"max_tokens"`
	CacheDir  string `json:"cache,omitempty" yaml:"cache"`
	NoCache   bool   `json:"no_cache,omitempty" yaml:"no_cache"`
}

// Named reports whether the user asked for an LLM, by naming a model or an endpoint. The environment
// does not count: its variables are often set for other programs.
func (o Options) Named() bool { return o.URL != "" || o.Model != "" }

// Validate reports every bad option at once.
func (o Options) Validate() error {
	var faults []error
	if o.URL != "" {
		// The URL is not quoted, and may hold no secret, since options are logged and stored.
		switch u, err := url.Parse(o.URL); {
		case err != nil || u.Host == "" || (u.Scheme != "http" && u.Scheme != "https"):
			faults = append(faults, fault.Input("the LLM URL must look like http://localhost:11434/v1"))
		case strings.ContainsAny(o.URL, "@?#"): // a password with / or # in it does not parse as one
			faults = append(faults, fault.Input("the LLM URL must hold no password or query; "+
				"put the key in OPENAI_API_KEY, and an API version in %s", fault.Option("llm.api_version")))
		}
	}
	if o.Timeout < 0 || o.MaxCalls < 0 || o.MaxTokens < 0 {
		faults = append(faults, fault.Input("%s, %s and %s must not be negative",
			fault.Option("llm.timeout"), fault.Option("llm.max_calls"), fault.Option("llm.max_tokens")))
	}
	return errors.Join(faults...)
}

// resolved fills in what the environment and the defaults supply.
func (o Options) resolved() Options {
	azureURL := os.Getenv("AZURE_OPENAI_ENDPOINT")
	o.URL = cmp.Or(o.URL, os.Getenv("OPENAI_BASE_URL"), os.Getenv("OPENAI_API_BASE"), azureURL, openAIURL)
	azure := o.APIVersion != "" || o.URL == azureURL || isAzureHost(o.URL)
	o.URL = strings.TrimSuffix(strings.TrimRight(o.URL, "/"), "/chat/completions")
	if azure {
		o.Key = cmp.Or(o.Key, os.Getenv("AZURE_OPENAI_API_KEY"))
		// Azure also serves OpenAI's own form of the API, under /openai/v1.
		if !strings.HasSuffix(o.URL, "/openai/v1") {
			o.APIVersion = cmp.Or(o.APIVersion, os.Getenv("OPENAI_API_VERSION"), azureVersion)
		}
	}
	o.Key = strings.TrimSpace(cmp.Or(o.Key, os.Getenv("OPENAI_API_KEY")))
	o.Model = cmp.Or(o.Model, os.Getenv("OPENAI_MODEL"))
	o.Timeout = cmp.Or(o.Timeout, defaultTimeout)
	o.MaxCalls = cmp.Or(o.MaxCalls, defaultMaxCalls)
	o.MaxTokens = cmp.Or(o.MaxTokens, defaultMaxTokens)
	if o.NoCache {
		o.CacheDir = ""
	} else if home, err := os.UserCacheDir(); err == nil && o.CacheDir == "" {
		o.CacheDir = filepath.Join(home, "tablebayes", "llm")
	}
	return o
}

func isAzureHost(address string) bool {
	u, err := url.Parse(address)
	return err == nil && (strings.HasSuffix(u.Hostname(), ".openai.azure.com") || strings.HasSuffix(u.Hostname(), ".cognitiveservices.azure.com"))
}
