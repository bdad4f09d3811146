package bif

import (
	"fmt"
	"strings"

	"github.com/tablebayes/tablebayes/internal/fault"
)

// A scanner reads BIF text. After its first error it is at the end, so that every loop stops.
type scanner struct {
	text string
	at   int
	err  error
}

const spaces = " \t\r\n\f\v"

func (s *scanner) failAt(at int, format string, args ...any) {
	if s.err == nil {
		s.err = fault.Input("line %d: %s", 1+strings.Count(s.text[:at], "\n"), fmt.Sprintf(format, args...))
	}
	s.at = len(s.text)
}

func (s *scanner) unexpected(wanted string) {
	if !s.more() {
		s.failAt(s.at, "the file ends where %s should be", wanted)
		return
	}
	found, _, _ := strings.Cut(s.text[s.at:], "\n")
	s.failAt(s.at, "expected %s, and found %.30q", wanted, strings.TrimSpace(found))
}

// more skips space and comments, and reports whether any text is left.
func (s *scanner) more() bool {
	for s.at < len(s.text) {
		switch rest := s.text[s.at:]; {
		case strings.IndexByte(spaces, rest[0]) >= 0:
			s.at++
		case strings.HasPrefix(rest, "//"):
			line, _, _ := strings.Cut(rest, "\n")
			s.at += len(line)
		case strings.HasPrefix(rest, "/*"):
			comment, _, closed := strings.Cut(rest[2:], "*/")
			if !closed {
				s.failAt(s.at, "a comment is never closed")
				return false
			}
			s.at += len(comment) + 4
		default:
			return true
		}
	}
	return false
}

func (s *scanner) sees(mark byte) bool { return s.more() && s.text[s.at] == mark }

func (s *scanner) accept(mark byte) bool {
	seen := s.sees(mark)
	if seen {
		s.at++
	}
	return seen
}

func (s *scanner) expect(mark byte) {
	if !s.accept(mark) {
		s.unexpected(fmt.Sprintf("%q", string(mark)))
	}
}

// until reports whether a list goes on, and takes its closing mark if not.
func (s *scanner) until(closing byte) bool {
	if s.more() && !s.sees(closing) {
		return true
	}
	s.expect(closing)
	return false
}

// word reads up to a space or a mark.
func (s *scanner) word() string { return s.upTo(spaces + `{}()[],;|="`) }

func (s *scanner) upTo(stops string) string {
	s.more()
	start := s.at
	for ; s.at < len(s.text) && strings.IndexByte(stops, s.text[s.at]) < 0; s.at++ {
		if rest := s.text[s.at:]; strings.HasPrefix(rest, "/*") || strings.HasPrefix(rest, "//") && s.text[s.at-1] != ':' {
			break
		}
	}
	return strings.TrimRight(s.text[start:s.at], spaces)
}

// name reads a name in quotes, or up to a stop or the end of the line: bnlearn leaves spaces in names.
func (s *scanner) name(stops string) (name string, quoted bool) {
	if !s.accept('"') {
		if name = s.upTo(stops + "\r\n"); name == "" {
			s.unexpected("a name")
		}
		return name, false
	}
	name, _, closed := strings.Cut(s.text[s.at:], `"`)
	if !closed {
		s.failAt(s.at, "a quote is never closed")
		return "", true
	}
	s.at += len(name) + 1
	return name, true
}

// list reads names up to a closing mark. If that gives one name where more are wanted, spaces part them.
func (s *scanner) list(closing byte, wanted int) []string {
	var names []string
	quoted := false
	for len(names) <= max(wanted, maxStates) && s.until(closing) {
		var name string
		name, quoted = s.name("," + string(closing))
		names = append(names, name)
		s.accept(',')
	}
	if len(names) == 1 && wanted > 1 && !quoted {
		return strings.SplitN(strings.Join(strings.Fields(names[0]), " "), " ", maxStates+1)
	}
	return names
}

// statement returns the text up to the next semicolon outside quotes.
func (s *scanner) statement() string {
	start, quoted := s.at, false
	for ; s.at < len(s.text); s.at++ {
		if c := s.text[s.at]; c == '"' {
			quoted = !quoted
		} else if c == ';' && !quoted {
			s.at++
			return s.text[start : s.at-1]
		}
	}
	s.failAt(start, "a property has no closing semicolon")
	return ""
}
