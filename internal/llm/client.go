package llm

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/sashabaranov/go-openai"

	"github.com/tablebayes/tablebayes/internal/fault"
)

const (
	// attempts, with the pause doubling from firstPause, outlast a fault of several seconds.
	attempts   = 5
	firstPause = 500 * time.Millisecond
	// longestPause bounds Retry-After: a server that asks for more has run out of quota.
	longestPause = 2 * time.Minute
	// longestMessage keeps an error page from filling the terminal.
	longestMessage = 400
)

// ErrBudget is returned once Options.MaxCalls requests have been sent.
var ErrBudget = fault.Errorf("the cap on LLM calls is reached; raise %s", fault.Option("llm.max_calls"))

// Usage counts what a client has spent.
type Usage struct {
	Calls            int `json:"calls"`
	CacheHits        int `json:"cache_hits"`
	PromptTokens     int `json:"prompt_tokens"`
	CompletionTokens int `json:"completion_tokens"`
}

// A Client talks to one endpoint. It is safe for concurrent use.
type Client struct {
	options Options
	api     *openai.Client
	cache   cache
	pause   time.Duration

	mu      sync.Mutex
	usage   Usage
	dialect dialect
	// batch is the most texts that the server has been found to embed in one call.
	batch int
}

// New makes a client, and sends nothing. Call it only once the user has named a model or an endpoint.
func New(o Options) (*Client, error) {
	o = o.resolved()
	if err := o.Validate(); err != nil {
		return nil, err
	}
	if o.URL == openAIURL && o.Key == "" {
		return nil, fault.Input("no LLM endpoint: set OPENAI_API_KEY to use OpenAI, or name another with %s, "+
			"such as http://localhost:11434/v1", fault.Option("llm.url"))
	}
	config := openai.DefaultConfig(o.Key)
	config.BaseURL = o.URL
	if o.APIVersion != "" {
		config = openai.DefaultAzureConfig(o.Key, o.URL)
		config.APIVersion = o.APIVersion
		config.AzureModelMapperFunc = nil // the user names the deployment itself
	} else if o.URL == openAIURL {
		config.OrgID = os.Getenv("OPENAI_ORG_ID")
	}
	config.HTTPClient = newTransport()
	api := openai.NewClientWithConfig(config)
	return &Client{options: o, api: api, cache: cache(o.CacheDir), pause: firstPause, batch: batchSizes[0]}, nil
}

// Model returns the chat model's name, which is empty if the server was left to choose.
func (c *Client) Model() string { return c.options.Model }

// Name tells one chat model from another: by its name, or by the endpoint's host if that was left to choose.
func (c *Client) Name() string { return cmp.Or(c.options.Model, c.host()) }

// host is all that messages show of the endpoint, since some gateways take a token in the path.
func (c *Client) host() string {
	endpoint, _ := url.Parse(c.options.URL) // New has checked it
	return endpoint.Host
}

// Usage returns what has been spent so far.
func (c *Client) Usage() Usage {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.usage
}

func (c *Client) count(add Usage) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.usage.CacheHits += add.CacheHits
	c.usage.PromptTokens += add.PromptTokens
	c.usage.CompletionTokens += add.CompletionTokens
}

func (c *Client) reserveCall() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.usage.Calls >= c.options.MaxCalls {
		return false
	}
	c.usage.Calls++
	return true
}

// A failure is a request that went wrong, in words that hold no key.
type failure struct {
	host    string
	status  int // zero if the server gave none
	message string
	wayOut  error // what the user can do, if that is known
	passing bool  // another try may succeed
}

func (f *failure) Error() string {
	text := "the LLM at " + f.host
	if f.status != 0 {
		text += fmt.Sprintf(" answered %d", f.status)
	}
	text += ": " + f.message
	if f.wayOut != nil {
		text += "; " + f.wayOut.Error()
	}
	return text
}

// Unwrap lets a front end find the options that the way out names.
func (f *failure) Unwrap() error { return f.wayOut }

// wayOutOf says what to do about a server's refusal, or returns nil.
func wayOutOf(status int, message string) error {
	switch {
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return errors.New("check OPENAI_API_KEY (or AZURE_OPENAI_API_KEY)")
	case status == http.StatusNotFound:
		return fault.Errorf("check the model's name, and that %s ends as the server expects, usually in /v1",
			fault.Option("llm.url"))
	case status == http.StatusBadRequest && strings.Contains(message, "api version"):
		return fault.Errorf("give that version as %s", fault.Option("llm.api_version"))
	}
	return nil
}

// retry calls send until it succeeds, or fails in a way that will not pass.
func (c *Client) retry(ctx context.Context, send func(context.Context) (http.Header, error)) error {
	var last *failure
	for attempt := 1; ; attempt++ {
		if !c.reserveCall() {
			if last == nil {
				return fmt.Errorf("%w (it is %d)", ErrBudget, c.options.MaxCalls)
			}
			return fault.Errorf("%w (it is %d); the last one failed: %v", ErrBudget, c.options.MaxCalls, last)
		}
		timed, cancel := context.WithTimeout(ctx, c.options.Timeout)
		header, err := send(timed)
		cancel()
		if err == nil || ctx.Err() != nil {
			return ctx.Err()
		}
		f := c.describe(err)
		last = f
		pause, asked := retryAfter(header)
		if !asked {
			pause = c.pause << (attempt - 1)
			pause += rand.N(pause / 4)
		}
		if pause > longestPause {
			f.message += fmt.Sprintf(" (it asks for a wait of %s)", pause.Round(time.Second))
			return f
		}
		if !f.passing || attempt == attempts {
			return f
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (c *Client) describe(err error) *failure {
	f := &failure{host: c.host(), message: err.Error(), passing: true}
	var network *url.Error
	if errors.As(err, &network) { // its own text quotes the whole URL
		f.message = network.Err.Error()
	}
	var request *openai.RequestError
	var api *openai.APIError
	var syntax *json.SyntaxError
	switch {
	case errors.As(err, &request): // first, since it can wrap a half-read APIError
		f.status, f.message = request.HTTPStatusCode, cmp.Or(string(request.Body), request.HTTPStatus)
	case errors.As(err, &api):
		f.status, f.message = api.HTTPStatusCode, api.Message
		f.passing = api.Code != "insufficient_quota"
	case errors.As(err, &syntax):
		f.message, f.passing = "the reply is not JSON", false
		f.wayOut = fault.Errorf("check that %s is the API's address, usually ending in /v1", fault.Option("llm.url"))
	case errors.Is(err, context.DeadlineExceeded):
		f.message = fmt.Sprintf("no reply within %s", c.options.Timeout)
		f.wayOut = fault.Errorf("raise %s", fault.Option("llm.timeout"))
	case errors.Is(err, errRedirect):
		f.passing = false
		f.wayOut = fault.Errorf("give the final address as %s", fault.Option("llm.url"))
	case errors.Is(err, errTooLarge), isReasoningLimit(err):
		f.passing = false
	}
	mayPass := []int{http.StatusRequestTimeout, http.StatusConflict, http.StatusTooManyRequests}
	if f.status >= 400 && f.status < 500 && !slices.Contains(mayPass, f.status) {
		f.passing = false
	}
	f.wayOut = cmp.Or(f.wayOut, wayOutOf(f.status, f.message))
	f.message = c.brief(f.message)
	return f
}

// brief makes a server's words fit for an error message.
func (c *Client) brief(message string) string {
	endpoint, _ := url.Parse(c.options.URL)    // New has checked it
	if strings.Count(endpoint.Path, "/") > 1 { // a server may quote the path, which is then more than /v1
		message = strings.ReplaceAll(message, endpoint.Path, "/...")
	}
	message = strings.Join(strings.Fields(c.redact(message)), " ")
	if len(message) > longestMessage {
		message = strings.ToValidUTF8(message[:longestMessage], "") + "..."
	}
	return message
}

// redact removes the key from what a server sent, since some echo it. Placeholders for local
// servers ("ollama", "none") are no secrets, and are also ordinary words.
func (c *Client) redact(text string) string {
	const shortestSecret = 8
	if len(c.options.Key) < shortestSecret {
		return text
	}
	return strings.ReplaceAll(text, c.options.Key, "[key]")
}

func retryAfter(header http.Header) (time.Duration, bool) {
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseFloat(value, 64); err == nil && seconds >= 0 {
		return time.Duration(min(seconds, 1e9) * float64(time.Second)), true
	}
	if when, err := http.ParseTime(value); err == nil {
		return max(time.Until(when), 0), true
	}
	return 0, false
}
