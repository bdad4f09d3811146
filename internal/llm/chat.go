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

// truncatedError reports a reply that stopped at the token limit.
type truncatedError struct{ limit int }

func (e truncatedError) Error() string { return e.Unwrap().Error() }

func (e truncatedError) Unwrap() error {
	return fault.Errorf("the LLM's reply was cut off; raise %s (it is %d) or the server's context size",
		fault.Option("llm.max_tokens"), e.limit)
}

// Truncated lets a caller tell this error without importing the package.
func (truncatedError) Truncated() bool { return true }

// Complete returns the model's next turn, without its thinking. The turns alternate between the user
// and the assistant, and begin and end with the user. With a schema, the reply is cut down to its JSON
// if it holds any; the caller must still check it, since not every server enforces a schema.
func (c *Client) Complete(ctx context.Context, system string, turns []string, schema json.RawMessage) (string, error) {
	if len(turns)%2 == 0 || (len(schema) > 0 && !json.Valid(schema)) {
		return "", errors.New("llm: a conversation must end with the user's turn, and its schema must be JSON")
	}
	if c.options.Model == "" && (c.options.URL == openAIURL || c.options.APIVersion != "") {
		return "", fault.Input("no LLM is named; give the model, or Azure's deployment, as %s", fault.Option("llm.model"))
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
	reply = c.redact(withoutThinking(textOf(choice.Message)))
	switch {
	case cutOff(choice):
		return "", truncatedError{c.options.MaxTokens}
	case strings.HasPrefix(string(choice.FinishReason), string(openai.FinishReasonContentFilter)):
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

// textOf returns what a message says. Mistral's reasoning models send a list of thoughts and pieces of text.
func textOf(message openai.ChatCompletionMessage) string {
	pieces := []string{message.Content}
	for _, part := range message.MultiContent {
		if part.Type == openai.ChatMessagePartTypeText {
			pieces = append(pieces, part.Text)
		}
	}
	return strings.Join(pieces, "")
}

// cutOff reports whether a reply stopped at the token limit or, as Mistral tells apart, at the context's end.
func cutOff(choice *openai.ChatCompletionChoice) bool {
	return choice.FinishReason == openai.FinishReasonLength || choice.FinishReason == "model_length"
}

// chat sends the conversation, and again in another dialect for as long as that might help.
func (c *Client) chat(ctx context.Context, all []openai.ChatCompletionMessage, schema json.RawMessage) (*openai.ChatCompletionChoice, error) {
	c.mu.Lock()
	d := c.dialect
	c.mu.Unlock()
	// go-openai will not send max_tokens to a model that is named as OpenAI's reasoning models are.
	if isReasoningLimit(openai.NewReasoningValidator().Validate(d.request(c.options, all, schema))) {
		d = d.asOpenAIReasoning()
	}
	var short *openai.ChatCompletionChoice // a reply that thinking left no room for
	for {
		request := d.request(c.options, all, schema)
		response, err := c.send(ctx, request)
		if err != nil {
			if short != nil && refusal(err) != nil { // the server has no more room to give
				return short, nil //nolint:nilerr // the caller reports the short reply as cut off
			}
			next := d.after(err, request.ResponseFormat != nil)
			if next == d {
				return nil, err
			}
			d = next
			continue
		}
		c.mu.Lock()
		c.dialect = d
		c.mu.Unlock()
		if err := c.checkWhole(ctx, request, response.Usage.PromptTokens); err != nil {
			return nil, err
		}
		choice := &response.Choices[0]
		if d.thinks || !cutOff(choice) || !showsThinking(response) {
			return choice, nil
		}
		short, d.thinks = choice, true
	}
}

// send makes one request, with its retries. The response has at least one choice.
func (c *Client) send(ctx context.Context, request openai.ChatCompletionRequest) (*openai.ChatCompletionResponse, error) {
	var response openai.ChatCompletionResponse
	err := c.retry(ctx, func(ctx context.Context) (_ http.Header, err error) {
		response, err = c.api.CreateChatCompletion(ctx, request)
		if err == nil && len(response.Choices) == 0 {
			err = errors.New("the reply has no choices")
		}
		return response.Header(), err
	})
	if err != nil {
		return nil, err
	}
	c.count(Usage{PromptTokens: response.Usage.PromptTokens, CompletionTokens: response.Usage.CompletionTokens})
	return &response, nil
}

func isReasoningLimit(err error) bool {
	return errors.Is(err, openai.ErrReasoningModelMaxTokensDeprecated)
}
