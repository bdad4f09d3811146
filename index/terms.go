package index

import (
	"slices"
	"strings"
	"unicode"

	"github.com/blevesearch/go-porterstemmer"
	"golang.org/x/text/unicode/norm"
)

// stopWords are the frame of every premise, and of most questions, so they tell nothing apart.
var stopWords = strings.Fields("an and are against be estimate given how if is it of or overall probability rows that the this to what when with without")

// withoutAccents lets cafe find café, however either was typed. The marks of other scripts make letters, and stay.
func withoutAccents(word string) string {
	return norm.NFC.String(strings.Map(func(r rune) rune {
		if '\u0300' <= r && r <= '\u036f' {
			return -1
		}
		return r
	}, norm.NFD.String(word)))
}

// terms splits one space-free word into what is indexed: its stemmed parts, and, for a name such as
// arr_delay or +/-, the whole as well, so that the exact name outranks its parts found apart.
func terms(word string) []string {
	if strings.HasSuffix(strings.TrimRight(word, "),."), "%") {
		return nil // a premise's probabilities would only match numbers by accident
	}
	word = strings.Trim(withoutAccents(strings.ToLower(word)), `(),.?!:;"'`)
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
