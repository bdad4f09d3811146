package fault

import (
	"regexp"
	"strings"
	"sync"
)

// A Mention is an option as a message names it, perhaps with a value to give it.
type Mention struct {
	// Name is the option's key in a job file or a request, such as "keep_rows" or "llm.url".
	Name  string
	Value string
}

// Option names an option in a message, as in Input("name the model with %s", Option("out")). A library does not
// know whether its user types flags, a job file or Go, so the front end chooses the spelling, with Spell.
func Option(name string) Mention { return Mention{Name: name} }

// Set adds the value that the option should be given.
func (m Mention) Set(value string) Mention {
	m.Value = value
	return m
}

// String spells the option as a job file does. It is what Error shows.
func (m Mention) String() string {
	if m.Value == "" {
		return "`" + m.Name + "`"
	}
	return "`" + m.Name + ": " + m.Value + "`"
}

// shellWord matches text that a shell takes as it is.
var shellWord = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[\pL\pN_.,:=/+@-]+$`)
})

// Flag spells an option as it is typed in a shell. Flags leave out a job file's sections, but for "llm".
func Flag(m Mention) string {
	name := m.Name
	if section, key, nested := strings.Cut(name, "."); nested && section != "llm" {
		name = key
	}
	flag := "--" + strings.NewReplacer("_", "-", ".", "-").Replace(name)
	switch {
	case m.Value == "":
		return flag
	case shellWord().MatchString(m.Value):
		return flag + " " + m.Value
	}
	return flag + " '" + strings.ReplaceAll(m.Value, "'", `'\''`) + "'"
}

// Spell returns an error's message, with each option that it names in a front end's own spelling, such as Flag.
func Spell(err error, spelling func(Mention) string) string {
	var pairs []string
	for _, m := range mentionsIn(err) {
		pairs = append(pairs, m.String(), spelling(m))
	}
	return strings.NewReplacer(pairs...).Replace(err.Error())
}

// mentionsIn lists the options among a message's arguments, and in the errors among them, however deeply wrapped.
func mentionsIn(args ...any) []Mention {
	var found []Mention
	for _, arg := range args {
		switch arg := arg.(type) {
		case Mention:
			found = append(found, arg)
		case *kinded:
			found = append(found, arg.mentions...)
		case interface{ Unwrap() error }:
			found = append(found, mentionsIn(arg.Unwrap())...)
		case interface{ Unwrap() []error }:
			for _, err := range arg.Unwrap() {
				found = append(found, mentionsIn(err)...)
			}
		}
	}
	return found
}
