package llm

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/sashabaranov/go-openai"

	"github.com/tablebayes/tablebayes/internal/fault"
)

// piece matches what a tokenizer seldom splits: a few letters of a word, two capitals or signs, or any one character.
var piece = regexp.MustCompile(` ?(?:[A-Z]?[a-z]{1,5}|[A-Z]{1,2}|[[:punct:]]{1,2})|(?s:.)`)

// Tokens estimates the tokens of a text. Each model has its own tokenizer, so it errs on the high side.
func Tokens(text string) int {
	tokens := 0
	for _, found := range piece.FindAllString(text, -1) {
		tokens++
		if found[0] >= 0xE0 { // a character of three or four bytes, as in Chinese
			tokens++
		}
	}
	return tokens
}

const (
	// leastContext is below any server's context. A lower count of a prompt's tokens is a placeholder, or leaves out
	// what the server had cached.
	leastContext = 250
	// mostBytesPerToken is more than English prose reaches.
	mostBytesPerToken = 5
	// keptTokens is how far from its context's size a server may cut a prompt.
	keptTokens = 5
	// paddingWords lengthens a prompt by enough to show in any count.
	paddingWords = 32
)

// checkWhole fails if the server read only a part of the prompt. Ollama cuts a prompt to its context, and shows that
// only in the count of its tokens. A count that looks cut may be right, so the prompt is sent again with some
// padding: the count grows unless the context is full. The padding comes first, so that no cached start is left out.
func (c *Client) checkWhole(ctx context.Context, request openai.ChatCompletionRequest, counted int) error {
	if !looksCut(request.Messages, counted) {
		return nil
	}
	request.Messages = slices.Clone(request.Messages)
	request.Messages[0].Content = strings.Repeat("- . ", paddingWords/2) + "\n" + request.Messages[0].Content
	padded, err := c.send(ctx, request)
	if err != nil {
		return err
	}
	if padded.Usage.PromptTokens > counted+keptTokens {
		return nil
	}
	return fault.Errorf("the LLM at %s read only %d tokens of the prompt and dropped the rest, so its reply is not used; "+
		"raise the server's context size (for Ollama, OLLAMA_CONTEXT_LENGTH)", c.host(), counted)
}

// looksCut reports whether a count of tokens is too low for the messages, or is the usual size of a context.
func looksCut(all []openai.ChatCompletionMessage, counted int) bool {
	if counted < leastContext {
		return false
	}
	bytes := 0
	for _, message := range all {
		bytes += len(message.Content)
	}
	size := 512
	for size+keptTokens < counted {
		size *= 2
	}
	return counted < bytes/mostBytesPerToken || counted >= size-keptTokens
}
