package english

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/blevesearch/snowballstem"
	snowball "github.com/blevesearch/snowballstem/english"
	"golang.org/x/text/unicode/norm"
)

// A token is a word, a number or a sign. Letters and digits are apart: "B6" is two tokens.
type token struct {
	text     string // in lower case, with no accents
	from, to int    // bytes in the source
	root     string // the stem, or the text of a number
	quoted   bool
}

func (t *token) setText(text string) {
	t.text, t.root = text, text
	if _, isNumber := numberWords()[text]; !isNumber {
		t.root = stem(text)
	}
}

func (t *token) isWord() bool {
	r, _ := utf8.DecodeRuneInString(t.text)
	return unicode.IsLetter(r)
}

var tokenPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\d{4}-\d\d-\d\d|\d\d?/\d\d?/\d{4}|\d\d?:\d\d(?::\d\d)?|\d{1,3}(?:,\d{3})+\b(?:\.\d+)?|\d*\.\d+|\d+` +
		`|[\pL\pM]+(?:['’]\pL+)?|<=|>=|<>|!=|==|[^\s\pZ_]`)
})

func tokenize(text string) []token {
	var tokens []token
	for _, span := range tokenPattern().FindAllStringIndex(text, -1) {
		t := token{text: fold(text[span[0]:span[1]]), from: span[0], to: span[1]}
		before, _ := utf8.DecodeLastRuneInString(text[:t.from])
		after, _ := utf8.DecodeRuneInString(text[t.to:])
		t.quoted = strings.ContainsRune(quotes, before) && strings.ContainsRune(quotes, after)
		switch {
		case strings.Contains(quotes, t.text):
		case t.text == "-" && ((unicode.IsLetter(after) && before != ' ') ||
			(unicode.IsLetter(before) && unicode.IsDigit(after))):
		case t.text == "." && len(tokens) > 0 && isShortened(tokens[len(tokens)-1].text, after):
		default:
			for _, part := range expandContraction(t.text) {
				t.setText(part)
				tokens = append(tokens, t)
			}
		}
	}
	return tokens
}

const quotes = "'\"`‘’“”"

// isShortened reports whether a full stop marks an abbreviation, or joins the parts of a name.
func isShortened(word string, after rune) bool {
	return unicode.IsLower(after) || (len(word) == 1 && word >= "a") || listed("st mt ft mr mrs dr inc co avg", word)
}

func fold(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '’':
			return '\''
		case r == '–' || r == '−':
			return '-'
		case r >= 0x300 && r < 0x370: // accents
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFD.String(text))
}

func expandContraction(word string) []string {
	base, ending, found := strings.Cut(word, "'")
	switch {
	case word == "cannot" || word == "can't" || word == "won't":
		return []string{"will", "not"}
	case !found:
		return []string{word}
	case ending == "t":
		return []string{strings.TrimSuffix(base, "n"), "not"}
	case ending == "s" && !listed("what it that there who he she how", base):
		return []string{base}
	case listed("s re m", ending):
		return []string{base, "is"}
	case listed("ll d ve", ending):
		return []string{base, "will"}
	}
	return []string{base + ending}
}

func stem(word string) string {
	env := snowballstem.NewEnv(word)
	snowball.Stem(env)
	return env.Current()
}

// key joins tokens with nothing between, so that "La Guardia" meets "LaGuardia" and "4-year" meets "four year".
func key(tokens []token) string {
	var b strings.Builder
	for i, t := range tokens {
		n, isNumber := numberWords()[t.text]
		switch {
		case isNumber:
			b.WriteString(strconv.Itoa(int(n.number)))
			if n.ordinal {
				b.WriteString("th") // "first year" is not "one year"
			}
		case t.text == "&":
			b.WriteString("and")
		case i > 0 && !tokens[i-1].isWord() && listed("st nd rd th", t.text):
			b.WriteString("th")
		case t.text == "-" && i > 0 && i+1 < len(tokens) && tokens[i+1].isWord():
		default:
			// Two numbers stay apart, or "1 2" would meet "12".
			if i > 0 && isDigits(t.text) && isDigits(tokens[i-1].text) {
				b.WriteByte(' ')
			}
			b.WriteString(t.text)
		}
	}
	return b.String()
}

func isDigits(text string) bool { return text != "" && text[0] >= '0' && text[0] <= '9' }

// splitCamel puts spaces into "MonthlyCharges" and "HTTPStatus".
func splitCamel(name string) string {
	var b strings.Builder
	runes := []rune(name)
	for i, r := range runes {
		if i > 0 && unicode.IsUpper(r) &&
			(unicode.IsLower(runes[i-1]) || (i+2 < len(runes) && unicode.IsLower(runes[i+1]))) {
			b.WriteByte(' ')
		}
		b.WriteRune(r)
	}
	return b.String()
}
