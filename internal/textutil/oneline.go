package textutil

import (
	"strings"
	"unicode"
)

// OneLine puts a space for each control character, so that text cannot break a line or a column, or steer a terminal.
func OneLine(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}
