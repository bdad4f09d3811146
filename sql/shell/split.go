package shell

import (
	"regexp"
	"strings"
	"sync"
)

// split cuts a script at the semicolons outside its strings, quoted names and comments. It drops the blanks
// and comments before each statement, and so the statements that have nothing else.
func split(script string) []string {
	var statements []string
	start := -1
	for at := 0; at <= len(script); {
		if at == len(script) || script[at] == ';' {
			if start >= 0 {
				statements = append(statements, script[start:at])
			}
			start, at = -1, at+1
			continue
		}
		length, blank := token(script[at:])
		if start < 0 && !blank {
			start = at
		}
		at += length
	}
	return statements
}

var dollarQuote = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\$([\pL_][\pL\d_]*)?\$`)
})

// token measures the token that text starts with. One that is never closed takes the rest, for DuckDB to refuse.
func token(text string) (length int, blank bool) {
	switch first := text[0]; {
	case strings.HasPrefix(text, "--"):
		return through(text, 2, "\n"), true
	case strings.HasPrefix(text, "/*"):
		return comment(text)
	case first == '\'' || first == '"':
		return through(text, 1, text[:1]), false // a doubled quote reads as two strings, to the same effect
	case (first == 'e' || first == 'E') && strings.HasPrefix(text[1:], "'"):
		return escapedString(text), false
	case first == '$':
		if quote := dollarQuote().FindString(text); quote != "" {
			return through(text, len(quote), quote), false
		}
	case isWord(first):
		for length < len(text) && (isWord(text[length]) || text[length] == '$') {
			length++
		}
		return length, false
	}
	return 1, text[0] <= ' '
}

func isWord(c byte) bool {
	return c >= 0x80 || c == '_' || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
}

func through(text string, from int, end string) int {
	if i := strings.Index(text[from:], end); i >= 0 {
		return from + i + len(end)
	}
	return len(text)
}

func comment(text string) (length int, closed bool) {
	depth := 0
	for at := 0; at+1 < len(text); at++ {
		switch text[at : at+2] {
		case "/*":
			depth, at = depth+1, at+1
		case "*/":
			if depth, at = depth-1, at+1; depth == 0 {
				return at + 1, true
			}
		}
	}
	return len(text), false
}

func escapedString(text string) int {
	for at := 2; at < len(text); at++ {
		if text[at] == '\\' || strings.HasPrefix(text[at:], "''") {
			at++
		} else if text[at] == '\'' {
			return at + 1
		}
	}
	return len(text)
}
