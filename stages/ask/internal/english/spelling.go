package english

import (
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/internal/suggest"
	"github.com/tablebayes/tablebayes/stages/ask/internal/wordnet"
)

// respell looks at each unknown word. It parts "unpaid" into "non" and "paid", and mends what is no English word
// and one slip from a word of the table. It reports whether it changed any.
func (s *sentence) respell() (changed bool) {
	for _, it := range s.items {
		i := slices.IndexFunc(s.tokens, func(t token) bool { return t.from == it.from })
		if it.known() || it.ofTable || !s.tokens[i].isWord() {
			continue
		}
		if rest := s.withoutDenial(it); rest != "" {
			s.tokens = slices.Insert(s.tokens, i, s.tokens[i])
			s.tokens[i].setText("non")
			s.tokens[i+1].setText(rest)
			changed = true
		} else if meant := s.mended(it); meant != "" {
			s.assume("%q is taken to be %q", it.text, meant)
			s.tokens[i].setText(meant)
			changed = true
		}
	}
	return changed
}

// withoutDenial returns the word of the table that follows a prefix which denies it, or "".
func (s *sentence) withoutDenial(it *item) string {
	for _, prefix := range []string{"non", "un", "in", "dis"} {
		rest, found := strings.CutPrefix(it.text, prefix)
		denies := prefix == "non" || slices.Contains(it.word.Opposites, rest) || (prefix == "un" && it.endsIn("ed"))
		if found && denies && len(rest) > 3 && (s.byStem[stem(rest)] != nil || s.entries[singular(rest)] != nil) {
			return rest
		}
	}
	return ""
}

func (s *sentence) mended(it *item) string {
	if len(wordnet.Look(it.text).Parts) > 0 {
		return ""
	}
	var near []string
	for word := range s.spellings {
		if isSlip(it.text, word) || isSlip(singular(it.text), word) {
			near = append(near, word)
		}
	}
	slices.Sort(near)
	if len(near) == 0 || slices.ContainsFunc(near, func(w string) bool { return stem(w) != stem(near[0]) }) {
		return ""
	}
	return near[0]
}

// isSlip allows less in short words, where a small change often makes a name.
func isSlip(typed, word string) bool {
	longer := max(len(typed)-len(word), len(word)-len(typed))
	if len(word) < 5 || len(typed) < 4 || typed[0] != word[0] || longer > 2 {
		return false
	}
	a, b := []byte(typed), []byte(word)
	slices.Sort(a)
	slices.Sort(b)
	switch suggest.Distance(typed, word) {
	case 1:
		return len(word) >= 7 || (longer > 0 && len(typed) >= 5) || slices.Equal(a, b)
	case 2:
		return len(word) >= 10
	}
	return false
}
