package llm

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
)

// A replyError is an error as servers put it in a reply's body: OpenAI's form, and what others add to it.
type replyError struct {
	Message any
	Code    any
	// Metadata.Raw is where OpenRouter quotes the provider that failed.
	Metadata struct{ Raw any }
	// Details is where Gemini says how long to wait, as in "17s".
	Details []struct{ RetryDelay string }
}

// brokenOff lists the finish reasons by which OpenRouter, Mistral, vLLM and DeepSeek say that a reply failed part way.
var brokenOff = []string{"error", "network_error", "abort", "insufficient_system_resource"}

// errorIn returns the error that a body holds, or nil.
func errorIn(body []byte) *replyError {
	var list []json.RawMessage
	if json.Unmarshal(body, &list) == nil && len(list) > 0 { // Gemini wraps its errors in a list
		body = list[0]
	}
	var reply struct {
		Error   *json.RawMessage
		Choices []struct {
			Error        *json.RawMessage
			FinishReason string `json:"finish_reason"`
		}
	}
	if json.Unmarshal(body, &reply) != nil {
		return nil
	}
	found := reply.Error
	if found == nil && len(reply.Choices) > 0 {
		choice := reply.Choices[0]
		found = choice.Error
		if found == nil && slices.Contains(brokenOff, choice.FinishReason) {
			return &replyError{Message: "the reply broke off, with the finish reason " + choice.FinishReason}
		}
	}
	if found == nil {
		return nil
	}
	var e replyError
	_ = json.Unmarshal(*found, &e) // a field of another shape is left empty, and the rest are read
	if e.Message == nil {
		_ = json.Unmarshal(*found, &e.Message) // any JSON fits
	}
	return &e
}

// status is the HTTP status that the error stands for.
func (e *replyError) status() int {
	if code, _ := e.Code.(float64); code >= 400 && code < 600 {
		return int(code)
	}
	return http.StatusBadGateway
}

// text is the message, followed by the provider's own if a gateway quotes it.
func (e *replyError) text() string {
	if e.Metadata.Raw == nil {
		return asText(e.Message)
	}
	cause := asText(e.Metadata.Raw)
	if inner := errorIn([]byte(cause)); inner != nil {
		cause = asText(inner.Message)
	}
	return asText(e.Message) + ": " + cause
}

// restate puts the error where go-openai and the retries look: in the status, in Retry-After, and in a body of
// OpenAI's form, which it returns.
func (e *replyError) restate(response *http.Response) ([]byte, error) {
	if response.StatusCode == http.StatusOK {
		response.StatusCode = e.status()
	}
	for _, detail := range e.Details {
		if seconds, ok := strings.CutSuffix(detail.RetryDelay, "s"); ok {
			response.Header.Set("Retry-After", cmp.Or(response.Header.Get("Retry-After"), seconds))
		}
	}
	return json.Marshal(map[string]any{"error": map[string]any{"message": e.text(), "code": e.Code}})
}

func asText(value any) string {
	if text, ok := value.(string); ok {
		return text
	}
	text, _ := json.Marshal(value) // it was decoded from JSON
	return string(text)
}
