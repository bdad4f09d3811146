package llm

import (
	"encoding/json"
	"errors"
	"net/http"
	"strings"

	"github.com/sashabaranov/go-openai"
)

// maxEnumValues is OpenAI's limit on the enum values of one schema.
const maxEnumValues = 1000

// thinkingRoom multiplies the token limit of a reasoning model, whose hidden thoughts count against it.
const thinkingRoom = 4

// A dialect is what the endpoint's replies have shown it to need. A model's name tells little, since
// deployments and local models are named by their owners.
type dialect struct {
	thinks        bool // the model spends tokens on thoughts
	noMaxTokens   bool // it refuses max_tokens, and takes max_completion_tokens
	noTemperature bool
	noStrict      bool // it refuses a schema in strict mode
	noSchema      bool // it refuses any response_format
}

// asOpenAIReasoning returns the dialect with all that OpenAI's reasoning models need.
func (d dialect) asOpenAIReasoning() dialect {
	d.thinks = true
	d.noMaxTokens = true
	d.noTemperature = true
	return d
}

// request words a conversation in the dialect.
func (d dialect) request(o Options, all []openai.ChatCompletionMessage, schema json.RawMessage) openai.ChatCompletionRequest {
	request := openai.ChatCompletionRequest{Model: o.Model, Messages: all}
	limit := o.MaxTokens
	if d.thinks {
		limit *= thinkingRoom
	}
	if d.noMaxTokens {
		request.MaxCompletionTokens = limit
	} else {
		request.MaxTokens = limit //nolint:staticcheck // Ollama ignores max_completion_tokens
	}
	if !d.noTemperature {
		request.Temperature = zeroTemperature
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
	f := refusal(err)
	if f == nil {
		return d
	}
	says := func(word string) bool { return strings.Contains(strings.ToLower(f.message), word) }
	aboutSchema := says("response_format") || says("schema") || says("grammar")
	switch {
	case !d.noMaxTokens && says("max_tokens") && says("support"):
		return d.asOpenAIReasoning()
	case !d.noTemperature && says("temperature"):
		d.noTemperature = true
	case hadSchema && aboutSchema:
		d.noSchema, d.noStrict = d.noStrict, true
	}
	return d
}

// refusal returns the failure if the server objected to what the request holds, and otherwise nil.
func refusal(err error) *failure {
	var f *failure
	if !errors.As(err, &f) {
		return nil
	}
	switch f.status {
	case http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity:
		return f
	}
	return nil
}

// showsThinking reports whether a reply spent tokens on thoughts, in any of the ways that servers show it.
func showsThinking(response *openai.ChatCompletionResponse) bool {
	message, usage := response.Choices[0].Message, response.Usage
	counted := usage.CompletionTokensDetails != nil && usage.CompletionTokensDetails.ReasoningTokens > 0
	inTotalOnly := usage.TotalTokens > usage.PromptTokens+usage.CompletionTokens // as Gemini counts them
	apart := message.ReasoningContent != "" || len(message.MultiContent) > 0
	text := strings.TrimSpace(message.Content)
	return counted || inTotalOnly || apart || text == "" || withoutThinking(text) != text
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
