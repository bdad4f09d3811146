package english

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/stages/infer"
)

// A doubt is what a choice costs. A reading's doubt is the sum over its choices.
type doubt int

const (
	// likely is the cost of a choice that the evidence favours, or of each of several that it cannot tell apart.
	likely doubt = 0
	// possible is that of one which stands only if the likelier ones lead to no whole reading.
	possible doubt = 1
	// farFetched is the doubt at which a reading is no longer considered.
	farFetched doubt = 3
)

// maxReadings bounds the readings tried. A question that needs more is too ambiguous to answer.
const maxReadings = 64

// choices are the choices of one reading.
type choices struct {
	// path dictates the first of them. The rest take their likeliest option.
	path []int
	made []choice
}

type choice struct {
	// first and last are the items that the choice is about.
	first, last int
	doubts      []doubt
	taken       int
	// columns are the options, if it is a choice of column.
	columns []*column
}

// choose picks one of several ways to read the items from first to last, and returns its index.
func (s *sentence) choose(first, last int, doubts ...doubt) int {
	if len(doubts) == 1 {
		return 0
	}
	taken := slices.Index(doubts, slices.Min(doubts))
	if n := len(s.made); n < len(s.path) {
		taken = s.path[n]
	}
	s.made = append(s.made, choice{first: first, last: last, doubts: doubts, taken: taken})
	return taken
}

// either is choose for two options. It reports whether the first was taken.
func (s *sentence) either(first, last int, a, b doubt) bool { return s.choose(first, last, a, b) == 0 }

// chooseAny is choose for n options that are equally likely.
func (s *sentence) chooseAny(first, last, n int) int {
	return s.choose(first, last, make([]doubt, n)...)
}

// chooseColumn picks one of some columns that fit equally well.
func (s *sentence) chooseColumn(first, last int, columns []*column) *column {
	taken := s.chooseAny(first, last, len(columns))
	if len(columns) > 1 {
		s.made[len(s.made)-1].columns = columns
	}
	return columns[taken]
}

// A branch is the start of a path of choices, with its doubt so far.
type branch struct {
	path  []int
	doubt doubt
}

// weigh searches the tree of choices, the least doubt first. Each attempt reads the sentence afresh along one
// path, and the options that it did not take become new branches. The best whole reading is accepted unless a
// different one has as little doubt. With no whole reading, the error is that of the likeliest attempt.
func weigh(split *sentence) (Reading, error) {
	var best *sentence
	var refusal error
	limit := farFetched
	open := []branch{{}}
	for tried := 0; len(open) > 0 && open[0].doubt < limit; tried++ {
		if tried == maxReadings {
			if best != nil {
				refusal = fault.NoAnswer("the question can be read in too many ways; name its columns in full")
			}
			return Reading{}, refusal
		}
		s := split.fork(open[0].path)
		err := s.read()
		open = append(open[1:], s.branches()...)
		slices.SortStableFunc(open, func(a, b branch) int { return int(a.doubt - b.doubt) })
		switch {
		case err != nil:
			if refusal == nil {
				refusal = err
			}
		case s.doubt() >= limit:
		case best == nil || s.doubt() < best.doubt():
			best, limit = s, s.doubt()+1
		case !reflect.DeepEqual(s.reading.Request, best.reading.Request):
			return Reading{}, newTie(best, s)
		}
	}
	if best == nil {
		return Reading{}, refusal
	}
	return best.reading, nil
}

func (c *choices) doubt() (total doubt) {
	for _, made := range c.made {
		total += made.doubts[made.taken]
	}
	return total
}

// branches lists the options that were not taken, past the dictated path.
func (c *choices) branches() (all []branch) {
	var before branch
	for n, made := range c.made {
		for option, cost := range made.doubts {
			if n >= len(c.path) && option != made.taken {
				all = append(all, branch{append(slices.Clone(before.path), option), before.doubt + cost})
			}
		}
		before = branch{append(before.path, made.taken), before.doubt + made.doubts[made.taken]}
	}
	return all
}

// A Tie refuses a question that has two readings, neither clearly the better. It matches arrowbn.ErrNoAnswer.
type Tie struct {
	// About is the words that can be read both ways, in quotes.
	About    string
	Readings [2]infer.Request
	// Model is the model's name in the commands that the message shows.
	Model string
}

func newTie(a, b *sentence) *Tie {
	n := 0
	for a.made[n].taken == b.made[n].taken {
		n++
	}
	readings := [2]infer.Request{a.reading.Request, b.reading.Request}
	return &Tie{About: a.quote(a.made[n].first, a.made[n].last), Readings: readings, Model: "MODEL"}
}

func (t *Tie) Error() string {
	return fmt.Sprintf("%s can be read in more than one way; reword it, or ask one of these:\n  %s\n  %s",
		t.About, t.command(t.Readings[0]), t.command(t.Readings[1]))
}

// Unwrap gives the error its kind.
func (t *Tie) Unwrap() error { return fault.ErrNoAnswer }

// command writes a request as a line for a shell.
func (t *Tie) command(r infer.Request) string {
	verb := "query"
	if r.Kind == infer.KindWhy {
		verb = "why"
	}
	line := fmt.Sprintf("pipeline %s %s %s", verb, shellWord(t.Model), shellWord(r.Target))
	add := func(flag string, values ...string) {
		for _, value := range values {
			if value != "" {
				line += " --" + flag + " " + shellWord(value)
			}
		}
	}
	add("given", r.Given)
	add("versus", r.Versus)
	add("by", strings.Join(r.By, ","))
	add("order", r.Order)
	if r.Limit > 0 {
		add("limit", fmt.Sprint(r.Limit))
	}
	add("do", r.Do...)
	add("adjust", strings.Join(r.Adjust, ","))
	return line
}

var plainWord = regexp.MustCompile(`^[\w.,/:-]+$`)

func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	if strings.ContainsAny(text, "\"$`\\!") {
		return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
	}
	return `"` + text + `"`
}
