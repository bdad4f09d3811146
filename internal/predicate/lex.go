package predicate

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

type tokenKind uint8

const (
	endToken    tokenKind = iota
	wordToken             // a keyword, or a name with no quotes
	nameToken             // "a name"
	stringToken           // 'text'
	numberToken
	symbolToken
)

// A token's text has no quotes, and start and end are byte offsets in the source.
type token struct {
	kind       tokenKind
	text       string
	start, end int
}

// symbols has the longer ones first, so that "<=" is not read as "<".
var symbols = []string{
	"<=", ">=", "<>", "!=", "==", "::", "=", "<", ">", "(", ")", "[", "]", ",", "+", "-", ".", "*", "//", "/", "%",
}

// advance moves to the next token. After an error, every token is the end.
func (p *parser) advance() {
	p.previousEnd = p.token.end
	start := p.skipBlanks(p.token.end)
	p.token = token{start: start, end: start}
	if start == len(p.source) || p.err != nil {
		return
	}
	rest := p.source[start:]
	switch c := rest[0]; {
	case c == '\'':
		p.readQuoted(stringToken, rest)
	case c == '"':
		p.readQuoted(nameToken, rest)
	case isDigit(c) || c == '.' && len(rest) > 1 && isDigit(rest[1]):
		p.readNumber(rest)
	case wordLength(rest) > 0:
		p.take(wordToken, rest[:wordLength(rest)])
	default:
		p.readSymbol(rest)
	}
}

func (p *parser) take(kind tokenKind, text string) {
	p.token.kind, p.token.text, p.token.end = kind, text, p.token.start+len(text)
}

func (p *parser) skipBlanks(at int) int {
	for at < len(p.source) {
		rest := p.source[at:]
		r, size := utf8.DecodeRuneInString(rest)
		switch {
		case unicode.IsSpace(r):
			at += size
		case strings.HasPrefix(rest, "--"):
			comment, _, _ := strings.Cut(rest, "\n")
			at += len(comment)
		case strings.HasPrefix(rest, "/*"):
			comment, _, closed := strings.Cut(rest[2:], "*/")
			if !closed {
				p.failAt(at, "the comment is never closed")
				return len(p.source)
			}
			at += len(comment) + len("/**/")
		default:
			return at
		}
	}
	return at
}

// readQuoted reads up to the closing quote; a doubled quote stands for itself.
func (p *parser) readQuoted(kind tokenKind, rest string) {
	quote := rest[:1]
	for i := 1; i < len(rest); i++ {
		if rest[i] != quote[0] {
			continue
		}
		if i+1 < len(rest) && rest[i+1] == quote[0] {
			i++
			continue
		}
		p.take(kind, rest[:i+1])
		if p.token.text = rest[1:i]; strings.Contains(rest[1:i], quote) {
			p.token.text = strings.ReplaceAll(rest[1:i], quote+quote, quote)
		}
		return
	}
	p.fail("the quote is never closed; to write one inside quotes, double it")
}

func (p *parser) readNumber(rest string) {
	n := digitsEnd(rest, 0)
	if n < len(rest) && rest[n] == '.' {
		n = digitsEnd(rest, n+1)
	}
	if n < len(rest) && rest[n]|0x20 == 'e' {
		exponent := n + 1
		if exponent < len(rest) && (rest[exponent] == '+' || rest[exponent] == '-') {
			exponent++
		}
		if end := digitsEnd(rest, exponent); end > exponent {
			n = end
		}
	}
	if extra := wordLength(rest[n:]); extra > 0 {
		p.fail("%s is not a number; a column's name that starts with a digit takes double quotes", Shorten(rest[:n+extra]))
		return
	}
	p.take(numberToken, rest[:n])
}

func (p *parser) readSymbol(rest string) {
	for _, symbol := range symbols {
		if strings.HasPrefix(rest, symbol) {
			p.take(symbolToken, symbol)
			return
		}
	}
	r, _ := utf8.DecodeRuneInString(rest)
	switch r {
	case '&', '|', '!':
		p.fail("unexpected %q; write AND, OR or NOT", r)
	default:
		p.fail("unexpected %q; text takes single quotes, and an unusual column name double quotes", r)
	}
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// digitsEnd skips digits, and single underscores between them.
func digitsEnd(s string, start int) int {
	i := start
	for i < len(s) && (isDigit(s[i]) || s[i] == '_' && i > start && i+1 < len(s) && isDigit(s[i+1])) {
		i++
	}
	return i
}

// wordLength measures the unquoted name at the start of s. As in DuckDB, any rune beyond ASCII is a letter.
func wordLength(s string) int {
	for i, r := range s {
		letter := r == '_' || 'a' <= r|0x20 && r|0x20 <= 'z' || r >= utf8.RuneSelf && !unicode.IsSpace(r)
		if later := r == '$' || '0' <= r && r <= '9'; !letter && (i == 0 || !later) {
			return i
		}
	}
	return len(s)
}

// Shorten cuts a user's text to a length that suits a message.
func Shorten(text string) string {
	const most = 120
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most], "") + "..."
}

// Quote writes text as a SQL string.
func Quote(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

// keywords are those that DuckDB does not take as a column's name, by its duckdb_keywords().
var keywords = strings.Fields(`
	ALL ANALYSE ANALYZE AND ANTI ANY ARRAY AS ASC ASOF ASYMMETRIC AT AUTHORIZATION BINARY BOTH BY CASE CAST CHECK
	COLLATE COLLATION COLUMN COLUMNS CONCURRENTLY CONSTRAINT CREATE CROSS DEFAULT DEFERRABLE DESC DESCRIBE DISTINCT DO
	ELSE END EXCEPT FALSE FETCH FOR FOREIGN FREEZE FROM FULL GENERATED GLOB GROUP HAVING ILIKE IN INITIALLY INNER
	INTERSECT INTO IS ISNULL JOIN LAMBDA LATERAL LEADING LEFT LIKE LIMIT MAP NATURAL NOT NOTNULL NULL OFFSET ON ONLY OR
	ORDER OUTER OVERLAPS PIVOT PIVOT_LONGER PIVOT_WIDER PLACING POSITIONAL PRIMARY QUALIFY REFERENCES RETURNING RIGHT
	SELECT SEMI SHOW SIMILAR SOME STRUCT SUMMARIZE SYMMETRIC TABLE TABLESAMPLE THEN TO TRAILING TRUE TRY_CAST UNION
	UNIQUE UNPACK UNPIVOT USING VARIADIC VERBOSE WHEN WHERE WINDOW WITH`)

// QuoteName writes a column's name so that Parse and DuckDB read it back, with double quotes only where it needs them.
func QuoteName(name string) string {
	if name != "" && wordLength(name) == len(name) && !slices.Contains(keywords, strings.ToUpper(name)) {
		return name
	}
	return Identifier(name)
}

// Identifier writes a name in double quotes.
func Identifier(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }
