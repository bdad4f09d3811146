package english

import (
	"cmp"
	"strings"
	"sync"

	"github.com/tablebayes/tablebayes/stages/infer"
)

// A role is a set of parts that a phrase can play in a question. words/grammar.txt gives the phrases of each.
type role uint64

const (
	filler  role = 1 << iota
	chosen       // "randomly selected": the noun beside it stands for any row
	chart        // "plot", "bar chart"
	sorting      // "in descending order"
	article
	some // "a", "any": there is at least one
	be
	auxiliary
	have
	verb
	occur // a verb whose subject is the event: "fog occurs"
	preposition
	from
	to
	noun    // what a row may be
	measure // adds nothing to a column's name: "score", "level"
	ratio   // may be part of a column's name, or ask for a probability: "rate"
	not
	and
	or
	comma
	stop
	given
	imposed // opens a given that is forced on the rows: "what if"
	relative
	missing
	present
	yes
	no

	compare // goes before a number
	suffix  // goes after one
	opening // of a range
	through // inside a range

	chance // "how likely"
	often  // "how often"
	share  // "what share"
	spread // "the distribution of"
	count  // "how many"
	amount // "how much"
	exists // "are there any"
	cause  // "why"

	aggregate  // "average"
	rank       // "highest"
	trend      // "higher", with no number
	contrast   // stands between two sides: "than"
	difference // announces two sides: "gap"
	each       // goes before a column to group by
	relation   // "depends on"
	distinct   // "different", after "how many"
	adjust     // "controlling for"

	rating    = chance | often | share
	asking    = rating | spread | count | amount | exists | cause
	operators = asking | aggregate | rank | trend | difference | relation | chart | sorting
	barrier   = asking | given | stop
	joiner    = and | or | comma
	verbal    = be | auxiliary | have | verb
	// openClasses are the roles whose words may also be in a column's name.
	openClasses = noun | verb | measure | ratio
)

var roleNames = map[string]role{
	"filler": filler, "chosen": chosen, "chart": chart, "sorting": sorting, "article": article, "some": some,
	"be": be, "auxiliary": auxiliary, "have": have, "verb": verb, "occur": occur, "preposition": preposition,
	"from": from, "to": to, "noun": noun, "measure": measure, "ratio": ratio, "not": not, "and": and, "or": or,
	"comma": comma, "stop": stop, "given": given, "imposed": imposed, "relative": relative, "missing": missing,
	"present": present, "yes": yes, "no": no, "compare": compare, "suffix": suffix, "opening": opening,
	"through": through, "chance": chance, "often": often, "share": share, "spread": spread, "count": count,
	"amount": amount, "exists": exists, "cause": cause, "aggregate": aggregate, "rank": rank, "trend": trend,
	"contrast": contrast, "difference": difference, "each": each, "relation": relation, "adjust": adjust,
	"distinct": distinct,
}

// A phrase is what the grammar knows of some words.
type phrase struct {
	role role
	// op is a comparison's operator, an aggregate's function, or an order.
	op string
	// cue is a word that the phrase implies: "older" speaks of what is "old".
	cue string
}

const (
	descending = infer.OrderDescending
	ascending  = infer.OrderAscending
)

// longestPhrase is the most tokens in a phrase of the grammar.
const longestPhrase = 6

var grammar = sync.OnceValue(func() map[string]phrase {
	all := map[string]phrase{}
	add := func(text string, p phrase) {
		k := spaced(tokenize(text))
		old := all[k]
		all[k] = phrase{old.role | p.role, cmp.Or(old.op, p.op), cmp.Or(old.cue, p.cue)}
	}
	for _, r := range records("grammar") {
		p := phraseOf(r.head)
		for _, text := range r.body {
			add(text, p)
		}
	}
	for _, text := range set("leading phrases") {
		add(text, phrase{role: verb})
	}
	for _, r := range records("degrees") {
		for side, op := range []string{">", "<"} {
			cue, order := r.head[0], []string{descending, ascending}[side]
			comparative, superlative := r.body[side], r.body[2+side]
			if comparative == "-" {
				continue
			}
			add(comparative+" than", phrase{compare, op, cue})
			add("or "+comparative, phrase{suffix, op + "=", cue})
			add("and "+comparative, phrase{suffix, op + "=", cue})
			add(comparative, phrase{trend, order, cue})
			add(superlative, phrase{rank, order, cue})
		}
	}
	return all
})

func phraseOf(head []string) (p phrase) {
	for _, word := range head {
		switch {
		case word[0] == '=':
			p.op = word[1:]
		case word[0] == '@':
			p.cue = word[1:]
		case roleNames[word] == 0:
			panic("the grammar has no role " + word)
		default:
			p.role |= roleNames[word]
		}
	}
	return p
}

func singular(word string) string {
	endsIn := func(ending string) bool { return strings.HasSuffix(word, ending) }
	switch {
	case endsIn("ies") && len(word) > 4:
		return strings.TrimSuffix(word, "ies") + "y"
	case endsIn("sses"), endsIn("ches"), endsIn("shes"), endsIn("xes"):
		return strings.TrimSuffix(word, "es")
	case endsIn("ss") || len(word) < 3:
		return word
	}
	return strings.TrimSuffix(word, "s")
}

func spaced(tokens []token) string {
	words := make([]string, len(tokens))
	for i, t := range tokens {
		words[i] = t.text
	}
	return strings.Join(words, " ")
}
