package infer

import (
	"strings"
	"sync"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/predicate"
)

// The questions of a batch or of a SQL statement differ, but they are made of the same few conditions. So a text is
// cut where it seems to have an AND, and each piece is parsed and bound only once. The cuts need not be right: if
// every piece is a whole condition by itself, and has no OR outside brackets, then the text is their conjunction.
// Any other text is left to the parser, which also words its faults.

const mostPieces, longestPiece, mostConjuncts = 16, 256, 4096

// A conjunct is a piece of text, bound.
type conjunct struct {
	condition arrowbn.Condition
	// loose says that it has an OR outside brackets, and so means something else beside an AND.
	loose bool
}

// boundConjuncts remembers conjuncts by their text, and starts again when it is full.
type boundConjuncts struct {
	mutex  sync.RWMutex
	byText map[string]*conjunct // nil for a piece that is no plain condition
}

// plainEvent binds a text that only joins conditions which compare one column with values. It reports false for any
// other text, and may for such a text too.
func (m *Model) plainEvent(text string) (event, bool) {
	var buffer [mostPieces]*conjunct
	parts := buffer[:0]
	for more := true; more; {
		var piece string
		piece, text, more = cutAtAnd(text)
		if len(parts) == mostPieces || len(piece) > longestPiece {
			return event{}, false
		}
		c := m.conjunct(strings.TrimSpace(piece))
		if c == nil || (c.loose && (more || len(parts) > 0)) {
			return event{}, false
		}
		parts = append(parts, c)
	}
	e := event{conditions: make([]arrowbn.Condition, 0, min(len(parts), 3))}
	for _, c := range parts {
		e.conditions = withCondition(e.conditions, c.condition)
	}
	return e, true
}

// cutAtAnd cuts a text at the first AND between spaces that does not seem to belong to a BETWEEN.
func cutAtAnd(text string) (before, after string, found bool) {
	inBetween := false
	for rest := text; ; {
		word, next, more := strings.Cut(rest, " ")
		switch {
		case !more:
			return text, "", false
		case isWord(word, "BETWEEN"):
			inBetween = true
		case isWord(word, "AND") && inBetween:
			inBetween = false
		case isWord(word, "AND"):
			return text[:len(text)-len(rest)], next, true
		}
		rest = next
	}
}

func isWord(text, word string) bool { return len(text) == len(word) && strings.EqualFold(text, word) }

func (m *Model) conjunct(text string) *conjunct {
	known := &m.conjuncts
	known.mutex.RLock()
	c, found := known.byText[text]
	known.mutex.RUnlock()
	if found {
		return c
	}
	text = strings.Clone(text) // so that a long question is not kept for one piece of it
	c = m.bindConjunct(text)
	known.mutex.Lock()
	defer known.mutex.Unlock()
	if known.byText == nil || len(known.byText) == mostConjuncts {
		known.byText = map[string]*conjunct{}
	}
	known.byText[text] = c
	return c
}

// bindConjunct returns nil unless all of a text is one plain condition. A bare name is none, since it is no target.
func (m *Model) bindConjunct(text string) *conjunct {
	parsed, err := arrowbn.ParsePredicate(text)
	if err != nil || !parsed.Plain() {
		return nil
	}
	conditions, err := parsed.Bind(m.network)
	if err != nil {
		return nil
	}
	return &conjunct{condition: conditions[0], loose: predicate.HasLooseOr(text)}
}
