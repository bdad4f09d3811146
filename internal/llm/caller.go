package llm

import (
	"encoding/json"
	"errors"
	"strings"
)

// Truncated reports whether a reply ran into the output limit. It looks for a method, so that a Go caller's own
// LLM can say so too.
func Truncated(err error) bool {
	var cut interface{ Truncated() bool }
	return errors.As(err, &cut) && cut.Truncated()
}

// JSON writes part of a prompt, leaving <, > and & as they are. The value holds only text, finite numbers, and
// lists and maps of them, so it cannot fail.
func JSON(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	return strings.TrimSpace(text.String())
}
