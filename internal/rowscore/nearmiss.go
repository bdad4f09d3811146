package rowscore

import (
	"slices"
	"strings"
	"unicode"

	"github.com/tablebayes/tablebayes/internal/suggest"
)

// nearMiss reports whether one name was likely meant for the other: it is mistyped (carier), abbreviated (cntry,
// dest) or has words added or dropped (country_code). Short names, and names that differ in their digits (lag1,
// lag2), are too often distinct columns.
func nearMiss(a, b string) bool {
	if keepOnly(a, unicode.IsDigit) != keepOnly(b, unicode.IsDigit) {
		return false
	}
	short, long := keepOnly(a, unicode.IsLetter), keepOnly(b, unicode.IsLetter)
	if len(short) > len(long) {
		a, b = b, a
		short, long = long, short
	}
	if short == "" {
		return false
	}
	return mistypes(short, long) || abbreviates(short, long) || (len(short) >= leastLetters && hasWords(b, a))
}

// leastLetters is the length below which a name turns up in others by chance.
const leastLetters = 3

func keepOnly(name string, wanted func(rune) bool) string {
	return strings.Map(func(r rune) rune {
		if wanted(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

func mistypes(short, long string) bool {
	allowed := 0
	switch letters := len([]rune(long)); {
	case letters >= 10:
		allowed = 2
	case letters >= 4:
		allowed = 1
	}
	return suggest.Distance(short, long) <= allowed
}

// abbreviates reports whether short is the start of long, or its first letter and some of its later consonants.
func abbreviates(short, long string) bool {
	if len(short) > leastLetters && strings.HasPrefix(long, short) {
		return true
	}
	if len(short) < leastLetters || short[0] != long[0] || strings.ContainsAny(short[1:], "aeiou") {
		return false
	}
	for _, letter := range short {
		_, rest, found := strings.Cut(long, string(letter))
		if !found {
			return false
		}
		long = rest
	}
	return true
}

// hasWords reports whether a name has every word of another.
func hasWords(name, other string) bool {
	have := words(name)
	return !slices.ContainsFunc(words(other), func(word string) bool { return !slices.Contains(have, word) })
}

// words splits a name in snake case or camel case.
func words(name string) []string {
	var spaced []rune
	previous := ' '
	for _, r := range name {
		if unicode.IsLower(previous) && unicode.IsUpper(r) {
			spaced = append(spaced, ' ')
		}
		spaced, previous = append(spaced, unicode.ToLower(r)), r
	}
	return strings.FieldsFunc(string(spaced), func(r rune) bool { return !unicode.IsLetter(r) })
}
