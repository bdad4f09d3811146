// Package english reads a probability question in English, with no LLM.
//
// A sentence passes through these steps, each in the file of its name:
//
//	token       words, numbers and signs, with typos mended
//	item        the longest phrases that the grammar or the table's lexicon knows
//	comparison  "at least two hours", "from March to May"
//	mention     runs of words that may name a column
//	bind        comparisons tied to one column each: the conditions
//	value, flag the same for categories and terms, and for names that stand alone
//	logic       "not" and "or"
//	leftover    what no condition has used must be idle
//	clause      which conditions are the target, and which the given
//
// Every item must be used by some step, and a tie between readings is an error, so that no part of a
// question is dropped or guessed.
package english

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/fault"
)

// maxQuestion bounds a question's bytes. It is about 300 words, and the steps are quadratic in them.
const maxQuestion = 2000

// A Table is what a model knows of its table.
type Table struct {
	// Name is the table's own, whose words say nothing of any one row.
	Name      string
	Variables []*arrowbn.Variable
	// Skipped gives, for each column that is not modelled, the refusal of a question that names it.
	Skipped map[string]error
	// Subject is what one row stands for.
	Subject string
	// Terms gives names to conditions in SQL.
	Terms map[string]string
}

// A Reading is a sentence as a formal question.
type Reading struct {
	Target, Given string
	// Assumptions tell what was taken for granted, such as a unit or a mended typo.
	Assumptions []string
}

// A Reader reads questions about one table. It is safe for concurrent use.
type Reader struct{ lexicon *lexicon }

// NewReader learns a table's words.
func NewReader(t Table) *Reader { return &Reader{newLexicon(t)} }

// A sentence is the state of one reading.
type sentence struct {
	*lexicon
	text        string
	tokens      []token
	items       []*item
	head        int     // the item that asks: "how likely", "what share"
	spread      *column // whose distribution is asked for
	conditions  []*condition
	assumptions []string
}

// Check refuses a question that is empty or too long.
func Check(question string) error {
	if len(question) > maxQuestion {
		return fault.Input("the question has %d bytes; the limit is %d", len(question), maxQuestion)
	}
	if strings.TrimSpace(question) == "" {
		return fault.Input("the question is empty")
	}
	return nil
}

// Read translates a question. An error of kind fault.ErrNoAnswer names the part that it cannot read.
func (r *Reader) Read(question string) (Reading, error) {
	if err := Check(question); err != nil {
		return Reading{}, err
	}
	s := &sentence{lexicon: r.lexicon, text: question, tokens: tokenize(question)}
	s.findItems()
	if s.mendTypos() {
		s.findItems()
	}
	s.findComparisons()
	for _, step := range []func() error{
		s.checkKnown, s.findHead, s.findMentions, s.bindComparisons, s.bindValues, s.bindMentions,
		s.bindNegations, s.checkUsed, s.joinAlternatives, s.findTarget,
	} {
		if err := step(); err != nil {
			return Reading{}, err
		}
	}
	return s.reading(), nil
}

func (s *sentence) reading() Reading {
	var target, given []string
	for _, c := range s.conditions {
		side := &given
		if c.target {
			side = &target
		}
		if !slices.Contains(*side, c.sql) {
			*side = append(*side, c.sql)
		}
	}
	r := Reading{Target: strings.Join(target, " AND "), Given: strings.Join(given, " AND "), Assumptions: s.assumptions}
	if s.spread != nil {
		r.Target = s.spread.sql
	}
	return r
}

func (s *sentence) assume(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(s.assumptions, text) {
		s.assumptions = append(s.assumptions, text)
	}
}

// quote returns the user's own words for the items from first to last.
func (s *sentence) quote(first, last int) string {
	return strconv.Quote(s.text[s.at(first).from:s.at(last).to])
}

// at returns an item, or past either end a full stop.
func (s *sentence) at(i int) *item {
	if i < 0 || i >= len(s.items) {
		return &item{role: stop}
	}
	return s.items[i]
}

// skip returns the nearest index past i, going by step, whose item has none of the roles.
func (s *sentence) skip(i, step int, roles role) int {
	for i += step; i >= 0 && i < len(s.items) && s.at(i).is(roles); {
		i += step
	}
	return i
}

// between reports whether an item strictly between two others has one of the roles.
func (s *sentence) between(first, last int, roles role) bool {
	for i := first + 1; i < last; i++ {
		if s.at(i).is(roles) {
			return true
		}
	}
	return false
}

// reaches reports whether a condition lies next to item i, going by step past items with the roles.
func (s *sentence) reaches(i, step int, roles role) bool {
	for i += step; !s.at(i).used && s.at(i).is(roles); {
		i += step
	}
	return s.at(i).used
}

// linkLoosely runs the steps that link phrases, and leaves unlinked whatever one of them refuses.
func (r *Reader) linkLoosely(question string) *sentence {
	s := &sentence{lexicon: r.lexicon, text: question, tokens: tokenize(question), head: -1}
	s.findItems()
	s.findComparisons()
	for _, step := range []func() error{s.findMentions, s.bindComparisons, s.bindValues, s.bindMentions} {
		_ = step()
	}
	return s
}

// phrase returns the user's own words for the items from first to last.
func (s *sentence) phrase(first, last int) string { return s.text[s.at(first).from:s.at(last).to] }
