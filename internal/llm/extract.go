package llm

import (
	"encoding/json"
	"errors"
	"strings"
)

// maxFalseStarts bounds the work on a reply full of brackets, since each try may read to its end.
const maxFalseStarts = 100

// withoutThinking drops a reasoning model's thoughts. Some templates put the opening tag in the
// prompt, so only the closing one is sure to show.
func withoutThinking(reply string) string {
	const opening, closing = "<think>", "</think>"
	if json.Valid([]byte(reply)) {
		return strings.TrimSpace(reply)
	}
	if i := strings.LastIndex(reply, closing); i >= 0 {
		reply = reply[i+len(closing):]
	}
	reply, _, _ = strings.Cut(reply, opening)
	return strings.TrimSpace(reply)
}

// ExtractJSON finds the JSON in a reply that may also hold thinking, prose and code fences. It takes
// the last object, since a model that corrects itself ends on its answer, or else the longest array.
// It never returns a part of a value that is broken or cut off.
func ExtractJSON(reply string) (json.RawMessage, error) {
	rest := withoutThinking(reply)
	var object, array json.RawMessage
	for falseStarts := 0; falseStarts < maxFalseStarts; {
		start := strings.IndexAny(rest, "{[")
		if start < 0 {
			break
		}
		rest = rest[start:]
		var value json.RawMessage
		switch err := json.NewDecoder(strings.NewReader(rest)).Decode(&value); {
		case err != nil:
			falseStarts++
			rest = rest[brokenLength(rest):]
			continue
		case value[0] == '{':
			object = value
		case len(value) > len(array):
			array = value
		}
		rest = rest[len(value):]
	}
	switch {
	case object != nil:
		return object, nil
	case array != nil:
		return array, nil
	}
	return nil, errors.New("the reply holds no whole JSON object or array")
}

// brokenLength says how much to skip of text, which opens a bracket but is not JSON: all that the
// bracket encloses if it starts as JSON does, and otherwise only the bracket.
func brokenLength(text string) int {
	if inside := strings.TrimSpace(text[1:]); inside == "" || !strings.ContainsAny(inside[:1], `"{[`) {
		return 1
	}
	depth, quoted := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case quoted && c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			if depth--; depth == 0 {
				return i + 1
			}
		}
	}
	return len(text)
}
