package source

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tablebayes/tablebayes/stages/scan/internal/typing"
)

// A footer is a record that may stand below the table, with what it looks like.
type footer struct {
	record
	what string
}

// footerKind says what a record would be if no data followed it, or is empty if it would be data even then.
func (s *sheet) footerKind(r record) string {
	const (
		mostFooters = 200
		// fewRows are too few to tell a row of averages from the first of a category "Average".
		fewRows = 20
	)
	if len(s.names) < 2 || len(s.held) == mostFooters {
		return ""
	}
	if label := labelOf(r.first()); label != "" && !s.labels[label] {
		if s.labels == nil {
			s.labels = map[string]bool{}
		}
		if s.labels[label] = true; slices.Contains(totalWords, label) || s.rows >= fewRows {
			return "a row of totals"
		}
	}
	if s.isNote(r) {
		return "a note below the table"
	}
	return ""
}

// isNote reports whether a record is words in one field, or a mark and a phrase in two, and is either set apart
// from the rows or reads as notes do.
func (s *sheet) isNote(r record) bool {
	const sentenceWords = 6
	apart := len(s.held) > 0 || (s.gap > 0 && s.blanks == 0 && s.rows > 0)
	first := r.first()
	switch r.filled() {
	case 1:
		isSentence := strings.Count(first, " ")+1 >= sentenceWords && !s.hasSparseRows
		return typing.IsWord(first) && (apart || isSentence || noteStart().MatchString(first))
	case 2:
		if !apart {
			return false
		}
		hasPhrase := slices.ContainsFunc(r.fields, func(text string) bool {
			return strings.Contains(strings.TrimSpace(text), " ") && typing.IsWord(text)
		})
		return noteStart().MatchString(first+" x") || (hasPhrase && len(s.names) > 2)
	}
	return false
}

var noteStart = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^((sources?|notes?|quelle|footnotes?)\s*:|[*†‡©¹²³]+\s*\pL|[(\[]?(\d\d?|[a-z])[)\]]\s+\pL)`)
})

var (
	totalWords   = []string{"total", "totals", "grand total", "sum", "summe", "gesamt", "totale"}
	summaryWords = append([]string{"average", "avg", "mean", "median"}, totalWords...)
)

// labelOf returns the one of summaryWords that a field is, or "".
func labelOf(text string) string {
	if len(text) < 3 || len(text) > 14 || text[0] <= '9' {
		return ""
	}
	text = strings.TrimSuffix(text, ":")
	for _, word := range summaryWords {
		if len(word) == len(text) && strings.EqualFold(word, text) {
			return word
		}
	}
	return ""
}
