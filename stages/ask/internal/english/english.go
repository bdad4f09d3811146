// Package english reads a question about a table in English, with no LLM.
//
// It works in three stages. First it links phrases to columns and values, on the evidence of the model's own
// names, categories, units and terms, and of WordNet's word forms:
//
//	token, spelling    words, numbers and signs, with typos mended
//	item, sense        the longest phrases that the grammar or the table's lexicon knows
//	comparison         "at least two hours", "from March to May"
//	mention            runs of words that may name a column
//	bind, value, flag  conditions, from comparisons, categories, and names that stand alone
//	logic              "not", "or", and lists
//
// Then it settles the role of each link from the shape of the sentence:
//
//	head               the words that ask, and so the kind of question
//	group              the columns to group by
//	target             what is measured: a rate, a count, an aggregate or a distribution
//	clause, pivot      for a rate, which conditions are its target and which are given
//	request            the two sides of a comparison, a ranking, and the formal question
//	passover           what nothing has used must be unable to state a condition
//
// Wherever the evidence allows more than one choice, a step calls choose. The last stage, in weigh, follows each
// choice to a whole reading, and accepts the best only if it is clearly the best.
package english

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/stages/infer"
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
	// Constants lists the values that every row has.
	Constants []string
	// Subject is what one row stands for.
	Subject string
	// Terms gives names to conditions in SQL.
	Terms map[string]string
	// ExactLabels makes "high" the one state with that natural label, and not the upper tail.
	ExactLabels bool
}

// A Reading is a sentence as a formal question.
type Reading struct {
	infer.Request
	// Asks is what the sentence wants to be told of the answer, if that is more than its numbers.
	Asks Asks
	// Assumptions tell what was taken for granted, such as a unit or a mended typo.
	Assumptions []string
	// PassedOver lists the words that were taken to state no condition.
	PassedOver []string
}

// Asks is a question of yes or no that a formal question settles.
type Asks int

// The questions of yes or no.
const (
	AsksAny        Asks = iota + 1 // whether any row meets the target
	AsksDependence                 // whether the groups differ
)

// A Reader reads questions about one table. It is safe for concurrent use.
type Reader struct{ lexicon *lexicon }

// NewReader learns a table's words.
func NewReader(t Table) *Reader { return &Reader{newLexicon(t)} }

// A sentence is the state of one reading.
type sentence struct {
	*lexicon
	text   string
	tokens []token
	items  []*item
	// head is the item that asks, such as "how likely", or -1 in a fragment that has none.
	head int
	// asksTwice is set by "what share of A and what share of B".
	asksTwice  bool
	conditions []*condition
	// sides holds what a comparison compares, and againstRest is set if its second side is all other rows.
	sides       *condition
	againstRest bool
	// weighsOutcomes is set by "more likely to be A or B".
	weighsOutcomes bool
	// groups are the columns to group by, and ranked is set if the first is what "which" or "top" asks for.
	groups []*column
	ranked bool
	// loose lists the mentions that no condition has taken.
	loose []*mention
	// measured is the column whose aggregate or distribution is asked for.
	measured *column

	reading Reading
	choices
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

// Read translates a question. An error of kind fault.ErrNoAnswer names the part that it cannot read, or is a *Tie.
func (r *Reader) Read(question string) (Reading, error) {
	if err := Check(question); err != nil {
		return Reading{}, err
	}
	return weigh(r.split(question))
}

// split does the work that all readings of a question share.
func (r *Reader) split(question string) *sentence {
	s := &sentence{lexicon: r.lexicon, text: question, tokens: tokenize(question), head: -1}
	s.findItems()
	if s.respell() {
		s.findItems()
	}
	s.findLimit()
	s.findComparisons()
	s.spellOutDegrees()
	return s
}

// fork returns a copy of a split sentence, for one reading to change.
func (s *sentence) fork(path []int) *sentence {
	copied := *s
	copied.path = path
	copied.reading.Assumptions = slices.Clone(s.reading.Assumptions)
	copied.items = make([]*item, len(s.items))
	for i, it := range s.items {
		copied.items[i] = new(*it)
	}
	return &copied
}

// read makes one whole reading.
func (s *sentence) read() error {
	s.settleOperators()
	s.passOverUnknown()
	for _, step := range []func() error{
		s.checkKnown, s.findHead, s.findMentions, s.findGroups,
		s.bindFindings, s.bindComparisons, s.bindValues, s.bindMentions, s.bindNegations, s.joinConditions,
		s.findSides, s.findTarget, s.finishRequest, s.checkLeftovers,
	} {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func (s *sentence) assume(format string, args ...any) {
	s.reading.Assumptions = appendNew(s.reading.Assumptions, fmt.Sprintf(format, args...))
}

// phrase returns the user's own words for the items from first to last.
func (s *sentence) phrase(first, last int) string {
	a, b := s.at(first), s.at(last)
	return s.text[min(a.from, b.from):max(a.to, b.to)]
}

func (s *sentence) quote(first, last int) string { return strconv.Quote(s.phrase(first, last)) }

// at returns an item, or past either end a full stop.
func (s *sentence) at(i int) *item {
	if i < 0 || i >= len(s.items) {
		return &item{role: stop}
	}
	return s.items[i]
}

// find returns the index of the first item that has one of the roles, or -1.
func (s *sentence) find(roles role) int {
	return slices.IndexFunc(s.items, func(it *item) bool { return it.is(roles) })
}

// findLast is find from the end.
func (s *sentence) findLast(roles role) int {
	for i, it := range slices.Backward(s.items) {
		if it.is(roles) {
			return i
		}
	}
	return -1
}

func (s *sentence) contains(roles role) bool { return s.find(roles) >= 0 }

// skip returns the nearest index past i, going by step, whose item has none of the roles.
func (s *sentence) skip(i, step int, roles role) int {
	for i += step; i >= 0 && i < len(s.items) && s.at(i).is(roles); {
		i += step
	}
	return i
}

// past returns the item at the index that skip gives.
func (s *sentence) past(i, step int, roles role) *item { return s.at(s.skip(i, step, roles)) }

// between reports whether an item strictly between two others has one of the roles.
func (s *sentence) between(first, last int, roles role) bool {
	for i := first + 1; i < last; i++ {
		if s.at(i).is(roles) {
			return true
		}
	}
	return false
}

// reaches reports whether something that the reading uses lies next to item i, going forward past the roles.
func (s *sentence) reaches(i int, roles role) bool {
	for i++; !s.at(i).used && s.at(i).is(roles); {
		i++
	}
	return s.at(i).used
}

// silence leaves the items from first to last with no part to play.
func (s *sentence) silence(first, last int) {
	for i := first; i <= last; i++ {
		it := s.at(i)
		*it = item{text: it.text, from: it.from, to: it.to, role: filler, passed: it.passed}
	}
}
