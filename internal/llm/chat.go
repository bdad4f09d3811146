package llm

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/sashabaranov/go-openai"

	"github.com/tablebayes/tablebayes/internal/fault"
)

// maxEnumValues is OpenAI's limit on the enum values of one schema.
const maxEnumValues = 1000

// thinkingRoom multiplies the token limit of a reasoning model, whose hidden thoughts count against it.
const thinkingRoom = 4

// A dialect is what the endpoint has been found to refuse.
type dialect struct {
	reasoning bool // a temperature, and max_tokens
	noStrict  bool // a schema in strict mode
	noSchema  bool // any response_format
}

// truncatedError reports a reply that stopped at the token limit.
type truncatedError struct{ limit int }

func (e truncatedError) Error() string {
	return fmt.Sprintf("the LLM's reply was cut off; raise --llm-max-tokens (it is %d) or the server's context size", e.limit)
}

// Truncated lets a caller tell this error without importing the package.
func (truncatedError) Truncated() bool { return true }

// Complete returns the model's next turn, without its thinking. The turns alternate between the user
// and the assistant, and begin and end with the user. With a schema, the reply is cut down to its JSON
// if it holds any; the caller must still check it, since not every server enforces a schema.
func (c *Client) Complete(ctx context.Context, system string, turns []string, schema json.RawMessage) (string, error) {
	if len(turns)%2 == 0 || len(schema) > 0 && !json.Valid(schema) {
		return "", errors.New("llm: a conversation must end with the user's turn, and its schema must be JSON")
	}
	if c.options.Model == "" && (c.options.URL == openAIURL || c.options.APIVersion != "") {
		return "", fault.Input("no LLM is named; give the model, or Azure's deployment, as --llm-model")
	}
	key := c.chatKey(system, turns, schema)
	var reply string
	if c.cache.get(key, &reply) {
		c.count(Usage{CacheHits: 1})
		return reply, nil
	}
	choice, err := c.chat(ctx, messages(system, turns, schema), schema)
	if err != nil {
		return "", err
	}
	reply = c.redact(withoutThinking(choice.Message.Content))
	switch {
	case choice.FinishReason == openai.FinishReasonLength:
		return "", truncatedError{c.options.MaxTokens}
	case choice.FinishReason == openai.FinishReasonContentFilter:
		return "", errors.New("the LLM's content filter withheld the reply")
	case choice.Message.Refusal != "":
		return "", fmt.Errorf("the LLM refused: %s", c.brief(choice.Message.Refusal))
	case reply == "":
		return "", errors.New("the LLM's reply is empty")
	}
	if len(schema) > 0 {
		if value, err := ExtractJSON(reply); err == nil {
			reply = string(value)
		}
	}
	c.cache.put(key, reply)
	return reply, nil
}

func (c *Client) chatKey(system string, turns []string, schema json.RawMessage) string {
	return cacheKey("chat", c.options.URL, c.options.Model, system, turns, string(schema))
}

// Forget drops a conversation's reply from the cache, so that the endpoint is asked afresh next time.
func (c *Client) Forget(system string, turns []string, schema json.RawMessage) {
	c.cache.remove(c.chatKey(system, turns, schema))
}

func messages(system string, turns []string, schema json.RawMessage) []openai.ChatCompletionMessage {
	if len(schema) > 0 {
		// llama.cpp enforces a schema without showing it to the model.
		system = strings.TrimSpace(system + "\n\nReply with JSON alone, following this schema:\n" + string(schema))
	}
	var all []openai.ChatCompletionMessage
	if system != "" {
		all = append(all, openai.ChatCompletionMessage{Role: openai.ChatMessageRoleSystem, Content: system})
	}
	roles := [2]string{openai.ChatMessageRoleUser, openai.ChatMessageRoleAssistant}
	for i, turn := range turns {
		all = append(all, openai.ChatCompletionMessage{Role: roles[i%2], Content: turn})
	}
	return all
}

// chat sends the conversation, and again in a plainer dialect for as long as that might help.
func (c *Client) chat(ctx context.Context, all []openai.ChatCompletionMessage, schema json.RawMessage) (*openai.ChatCompletionChoice, error) {
	c.mu.Lock()
	d := c.dialect
	c.mu.Unlock()
	for {
		var response openai.ChatCompletionResponse
		request := c.request(all, schema, d)
		if isReasoningLimit(openai.NewReasoningValidator().Validate(request)) && !d.reasoning {
			d.reasoning = true
			continue
		}
		err := c.retry(ctx, func(ctx context.Context) (_ http.Header, err error) {
			response, err = c.api.CreateChatCompletion(ctx, request)
			if err == nil && len(response.Choices) == 0 {
				err = errors.New("the reply has no choices")
			}
			return response.Header(), err
		})
		if err == nil {
			c.count(Usage{PromptTokens: response.Usage.PromptTokens, CompletionTokens: response.Usage.CompletionTokens})
			c.mu.Lock()
			c.dialect = d
			c.mu.Unlock()
			return &response.Choices[0], nil
		}
		plainer := d.after(err, request.ResponseFormat != nil)
		if plainer == d {
			return nil, err
		}
		d = plainer
	}
}

func (c *Client) request(all []openai.ChatCompletionMessage, schema json.RawMessage, d dialect) openai.ChatCompletionRequest {
	request := openai.ChatCompletionRequest{Model: c.options.Model, Messages: all}
	if d.reasoning {
		request.MaxCompletionTokens = c.options.MaxTokens * thinkingRoom
	} else {
		// Ollama ignores max_completion_tokens.
		request.MaxTokens, request.Temperature = c.options.MaxTokens, zeroTemperature //nolint:staticcheck // see above
	}
	if len(schema) > 0 && !d.noSchema {
		var tree any
		_ = json.Unmarshal(schema, &tree) // Complete has checked it
		request.ResponseFormat = &openai.ChatCompletionResponseFormat{
			Type: openai.ChatCompletionResponseFormatTypeJSONSchema,
			JSONSchema: &openai.ChatCompletionResponseFormatJSONSchema{
				Name: "reply", Schema: schema, Strict: !d.noStrict && enumValues(tree) <= maxEnumValues,
			},
		}
	}
	return request
}

// after returns the dialect to try after an error, which is d itself if the error is of another kind.
func (d dialect) after(err error, hadSchema bool) dialect {
	var f *failure
	if !errors.As(err, &f) || f.status != http.StatusBadRequest && f.status != http.StatusUnprocessableEntity {
		return d
	}
	says := func(word string) bool { return strings.Contains(strings.ToLower(f.message), word) }
	switch {
	case says("temperature") || says("max_tokens") && says("support"):
		d.reasoning = true
	case hadSchema && (says("response_format") || says("schema") || says("grammar")):
		d.noSchema, d.noStrict = d.noStrict, true
	}
	return d
}

func isReasoningLimit(err error) bool {
	return errors.Is(err, openai.ErrReasoningModelMaxTokensDeprecated)
}

func enumValues(node any) (n int) {
	switch node := node.(type) {
	case map[string]any:
		values, _ := node["enum"].([]any)
		n = len(values)
		for _, child := range node {
			n += enumValues(child)
		}
	case []any:
		for _, child := range node {
			n += enumValues(child)
		}
	}
	return n
}
