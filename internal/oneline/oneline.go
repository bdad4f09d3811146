// Package oneline makes a table's own text safe to show among other text.
package oneline

import (
	"strings"
	"unicode"
)

// Of puts a space for each control character, so that text cannot break a line or a column, or steer a terminal.
func Of(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}
