// Package typing types a column of text. A Profile sees every field, and settles on a Parser that reads them.
// It never guesses between two readings that give different values.
package typing

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/tablebayes/tablebayes/internal/textutil"
)

// Clean trims a field and composes its accents. A field that is not UTF-8 is read as Windows-1252, which
// legacy reports; judging each field alone also serves files that were joined from both.
func Clean(text string) (clean string, legacy bool) {
	if isBare(text) {
		return text, false
	}
	text = strings.TrimRight(text, "\x00") // as fixed-width exports pad
	if isASCII(text) {
		text = strings.TrimSpace(text)
	} else {
		text, legacy = textutil.ToUTF8(text)
		text = norm.NFC.String(strings.TrimFunc(text, func(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' || r == '\u200b' }))
	}
	if strings.IndexByte(text, '\r') >= 0 {
		text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
	}
	return text, legacy
}

// isBare spares the commonest fields every other check.
func isBare(text string) bool {
	for i := range len(text) {
		if text[i] <= ' ' || text[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

// How surely a word among numbers or dates means that the value is missing.
const (
	notMarker = iota
	weakMarker
	sureMarker
)

func markerStrength(text string) int {
	switch strings.ToLower(text) {
	case "na", "n/a", "n.a.", "n.d.", ":", "<na>", "nan", "-nan", "nat", "null", "(null)", `\n`, "nil", "none", "missing", "unknown",
		"-", "--", "---", "–", "—", "?", ".", "..", "...", "0000-00-00", "0000-00-00 00:00:00",
		"inf", "+inf", "-inf", "infinity", "+infinity", "-infinity", "∞", "-∞",
		"#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!":
		return sureMarker
	case "m", "t", "tr", "trace", "nd", "bdl", "*", "**", "***":
		return weakMarker
	}
	return notMarker
}

func parseBoolean(text string) (value, ok bool) {
	value = strings.EqualFold(text, "true")
	return value, value || strings.EqualFold(text, "false")
}

// IsValue reports whether a clean field is a number, a date or a time.
func IsValue(text string) bool {
	_, ok := parseNumber(text)
	if !ok {
		_, ok = parseMoment(text)
	}
	return ok
}

// IsWord reports whether a clean field is neither empty, nor a value, nor a marker.
func IsWord(text string) bool {
	return text != "" && !IsValue(text) && markerStrength(text) == notMarker
}
