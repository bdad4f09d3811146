package index

import (
	"slices"
	"strings"
	"unicode"

	"github.com/blevesearch/go-porterstemmer"
)

// stopWords are the frame of every premise, and of most questions, so they tell nothing apart.
var stopWords = strings.Fields("an and are against be estimate given how if is it of or overall probability rows that the this to what when with without")

// terms splits one space-free word into what is indexed: its stemmed parts, and, for a name such as
// arr_delay or +/-, the whole as well, so that the exact name outranks its parts found apart.
func terms(word string) []string {
	if strings.HasSuffix(strings.TrimRight(word, "),."), "%") {
		return nil // a premise's probabilities would only match numbers by accident
	}
	word = strings.Trim(strings.ToLower(word), `(),.?!:;"'`)
	if word == "" || slices.Contains(stopWords, word) {
		return nil
	}
	if strings.Trim(word, "-.,0123456789") == "" {
		return []string{strings.ReplaceAll(word, ",", "")}
	}
	var found []string
	parts := strings.FieldsFunc(word, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) })
	if len(parts) != 1 || parts[0] != word {
		found = append(found, word)
	}
	for _, part := range parts {
		found = append(found, string(porterstemmer.StemWithoutLowerCasing([]rune(part))))
	}
	return found
}
