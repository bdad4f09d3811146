package rowfile

import (
	"strconv"
	"strings"
	"unicode"
)

// csvField returns text as one field, in quotes only where it needs them. The empty text does, to differ from NULL.
func csvField(text string) string {
	if text == "" || strings.ContainsAny(text, ",;\t\"\r\n") {
		return csvQuoted(text)
	}
	return inert(text)
}

// csvQuoted returns text as one field, in quotes.
func csvQuoted(text string) string { return `"` + strings.ReplaceAll(inert(text), `"`, `""`) + `"` }

// inert puts an apostrophe before what a spreadsheet would compute, which quotes alone do not prevent.
func inert(text string) string {
	if isFormula(strings.TrimLeftFunc(text, unicode.IsSpace)) {
		return "'" + text
	}
	return text
}

func isFormula(text string) bool {
	switch {
	case len(text) < 2 || !strings.ContainsAny(text[:1], "=+-@"):
		return false
	case text[0] == '=' || strings.ContainsAny(text, "(|!"):
		return true
	case !strings.ContainsFunc(text, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }):
		return false // "+/-"
	}
	// A signed quantity computes nothing, alone or before a word: "-1e-7", "-01:30:00", "-5 to 0".
	first, rest, _ := strings.Cut(text, " ")
	_, err := strconv.ParseFloat(strings.NewReplacer(":", "", ",", "", "%", "").Replace(first), 64)
	return err != nil || rest != "" && strings.IndexFunc(rest, unicode.IsLetter) != 0
}
