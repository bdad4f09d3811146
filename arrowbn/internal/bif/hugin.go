package bif

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// huginNoise matches a string, to be kept, or a comment.
var huginNoise = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"(?:[^"\\]|\\.)*"|%[^\r\n]*`) })

var huginStart = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:\s|%[^\r\n]*[\r\n])*(?:net|node|discrete|continuous|class)\b`)
})

func startsAsHugin(text string) bool { return huginStart().MatchString(text) }

// A huginReader reads Hugin's NET language, as Hugin, SamIam, bnlearn and pyAgrum write it.
type huginReader struct {
	scanner
	all   []declared
	index map[string]int
}

func readHugin(text string) ([]Variable, error) {
	text = huginNoise().ReplaceAllStringFunc(text, func(match string) string {
		if match[0] == '%' {
			return ""
		}
		return match
	})
	r := &huginReader{scanner: scanner{text: text}, index: map[string]int{}}
	for r.more() {
		switch start, word := r.at, r.word(); word {
		case "net":
			r.attributes()
		case "discrete": // a node follows
		case "node":
			name := r.word()
			r.index[name] = len(r.all)
			r.all = append(r.all, declared{name: name, states: r.attributes()["states"]})
		case "potential":
			r.potential(start)
		case "continuous", "decision", "utility", "function", "class", "instance":
			r.failAt(start, "the network has a %q declaration; only discrete chance nodes in a plain net can be read", word)
		default:
			r.at = start
			r.unexpected(`"net", "node" or "potential", as in a NET file`)
		}
	}
	if r.err != nil {
		return nil, r.err
	}
	return resolve(r.all)
}

// potential reads `(child | parent parent) { data = (...); }`.
func (r *huginReader) potential(start int) {
	r.expect('(')
	name := r.word()
	var parents []string
	if r.accept('|') {
		for r.more() && !r.sees(')') {
			parents = append(parents, r.value())
		}
	}
	r.expect(')')
	attributes := r.attributes()
	i, known := r.index[name]
	switch {
	case !known || r.all[i].table != nil:
		r.failAt(start, "node %.60q is not declared above, or has two potentials", name)
	case attributes["data"] == nil:
		r.failAt(start, "the potential of %.60q has no data; have its table generated, and save the network again", name)
	default:
		r.all[i].parents, r.all[i].table = parents, attributes["data"]
	}
}

// attributes reads a block of `name = value;`, and returns the values of states and data, without their brackets.
func (r *huginReader) attributes() map[string][]string {
	kept := map[string][]string{}
	for r.expect('{'); r.until('}'); {
		name := r.word()
		r.expect('=')
		if !slices.Contains([]string{"states", "data"}, name) {
			r.skipValue()
			continue
		}
		for r.until(';') {
			if !r.accept('(') && !r.accept(')') && !r.accept(',') {
				kept[name] = append(kept[name], r.value())
			}
		}
	}
	return kept
}

// skipValue passes over any text, up to a semicolon that is not in a string.
func (r *huginReader) skipValue() {
	for r.until(';') {
		if r.sees('"') {
			r.value()
		} else {
			r.at++
		}
	}
}

// value reads a word, or a string in which a backslash escapes a quote.
func (r *huginReader) value() string {
	if !r.accept('"') {
		word := r.word()
		if word == "" {
			r.unexpected("a name or a number")
		}
		return word
	}
	var text strings.Builder
	for start := r.at; ; r.at++ {
		switch {
		case strings.HasPrefix(r.text[r.at:], `\"`) || strings.HasPrefix(r.text[r.at:], `\\`):
			r.at++
		case r.at == len(r.text):
			r.failAt(start, "a quote is never closed")
			return ""
		case r.text[r.at] == '"':
			r.at++
			return text.String()
		}
		text.WriteByte(r.text[r.at])
	}
}
