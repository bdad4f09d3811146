package english

import (
	"strings"
	"sync"
)

// A role is a set of parts that a phrase can play in a question.
type role uint64

const (
	filler role = 1 << iota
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
	ratio
	not
	and
	or
	comma
	stop
	given
	relative
	chance
	often
	share
	spread
	missing
	present
	yes
	no
	compare // goes before a number
	suffix  // goes after one
	opening // of a range
	through // inside a range

	asking  = chance | often | share | spread
	barrier = asking | given | stop
	joiner  = and | or | comma
	verbal  = be | auxiliary | have | verb
)

// A phrase is what the grammar knows of some words.
type phrase struct {
	role role
	op   string // of a comparison
	// cue is a word that a comparative implies: "older" speaks of age.
	cue string
}

// longestPhrase is the most tokens in a phrase of the grammar.
const longestPhrase = 6

// phrases lists, for each role, its words. An underscore joins the words of a phrase.
var phrases = []struct {
	role role
	list string
}{
	{filler, `it its they their them he she his her we our us i me my you your there this these please tell give show what which how
		also still then just actually really ever overall in_total in_all altogether currently already typically usually generally
		randomly random at_random chosen selected picked randomly_chosen randomly_selected typical particular single all both either
		estimate estimated compute calculate find_out want_to_know like_to_know wonder wondering curious can_you could_you would_you do_you_know
		know knew known_that told so now ok okay hi hey well historically in_general in_the_data in_the_dataset in_the_table in_this_table
		in_this_dataset in_our_data according_to_the_data based_on_the_data conditional joint exactly precisely specifically instead
		at_all at_the_same_time simultaneously as_well too eventually ultimately successfully somewhere anywhere anything something ( ) [ ] own
		of_schedule of_the_scheduled_time the_case true_that let_is lets whats only`},
	{article, `the`},
	{article | some, `a an any some`},
	{be, `is are was were be been being am becomes become became remains remain stays stay ends_up end_up ended_up ending_up turns_out turn_out
		turned_out gets get got getting comes_out come_out came_out`},
	{auxiliary, `do does did will would can could might may should shall`},
	{have, `has have had having`},
	{occur | verb, `occur occurs occurred occurring happen happens happened happening reported recorded observed seen takes_place take_place took_place`},
	{preposition, `in on at of for by during within with across per as upon via using inside aboard throughout`},
	{preposition | from, `from out_of`},
	{preposition | to, `to into toward towards bound_for headed_for heading_for destined_for en_route_to`},
	{preposition | not, `without except except_for excluding other_than outside outside_of apart_from besides aside_from
		leaving_out leaving_aside setting_aside not_counting not_including omitting`},
	{not, `not never non neither anything_but ! fails_to fail_to failed_to failing_to`},
	{not | have, `lacks lack lacked lacking`},
	{not | no, `no`},
	{not | and, `nor`},
	{and, `and but yet & && as_well_as plus along_with together_with`},
	{or, `or / and/or`},
	{comma, `,`},
	{stop, `. ? ; : — -`},
	{given, `given given_that if when whenever while once assuming assume assuming_that suppose supposing suppose_that provided provided_that
		providing knowing knowing_that among amongst | conditional_on conditioned_on conditioning_on in_case in_the_case_of in_cases_where
		in_the_event_that on_condition_that under_the_condition_that as_long_as so_long_as considering consider imagine say looking looking_at look_at focusing
		restricted_to restricting_to limited_to focusing_on because now_that following after_observing when_it_comes_to presuming
		even_though even_if even_when although though despite in_spite_of`},
	{relative, `that who whose which where in_which for_which on_which whom`},
	{chance, `probability probabilities prob chance chances likelihood odds how_likely how_probable likely p_( pr_( how_common how_frequent
		how_rare how_usual`},
	{chance | ratio, `risk rate frequency incidence prevalence`},
	{often, `how_often how_frequently how_commonly how_regularly share_of_the_time fraction_of_the_time percent_of_the_time
		percentage_of_the_time proportion_of_the_time how_much_of_the_time`},
	{share | ratio, `share fraction percent percentage proportion portion % pct`},
	{share, `what_part how_many_percent how_many_in_a_hundred how_many_out_of_100 how_large_a_share how_big_a_share`},
	{spread, `distribution probability_distribution distributed breakdown break_down broken_down most_likely likeliest most_probable most_common
		most_frequent most_often probability_of_each chance_of_each share_of_each likelihood_of_each how_likely_is_each mix`},
	{measure, `value values level levels amount count number numbers size score figure reading status type kind category group total code
		range column field variable rating sector industry bracket band tier units unit items times worth bound`},
	{missing, `missing null unknown blank empty absent unrecorded unreported unavailable not_available n/a na nan
		no_value_for no_value_in no_value_of no_data_for no_data_on no_entry_for no_reading_for`},
	{present, `known present available recorded reported listed filled_in on_record information info`},
	{yes, `yes true`},
	{no, `false`},
	{opening, `between in_between within from in_the_range in_the_range_of in_the_range_from ranges_from ranging_from range_from`},
	{through, `to through thru until till - up_to ..`},
	{noun, `row rows record records case cases entry entries observation observations instance instances item those ones someone somebody anyone
		anybody regular_season data sample samples`},
}

var comparators = []struct {
	op            string
	before, after string
}{
	{">", `> over above more_than greater_than higher_than larger_than bigger_than beyond past after in_excess_of upwards_of north_of
		exceed exceeds exceeded exceeding tops top topped topping surpass surpasses surpassed surpassing strictly_above strictly_greater_than`, ``},
	{">=", `>= ≥ at_least no_less_than no_fewer_than no_lower_than no_earlier_than greater_than_or_equal_to more_than_or_equal_to at_or_above
		at_or_over at_or_after on_or_after in_or_after equal_to_or_greater_than equal_to_or_above a_minimum_of since starting_from`,
		`+ or_more or_greater or_higher or_above or_over or_larger or_bigger or_after or_up or_beyond and_above and_over and_up and_higher and_later
		and_beyond and_after onwards onward plus at_least`},
	{"<", `< under below less_than fewer_than lower_than smaller_than before beneath prior_to short_of strictly_below strictly_less_than`, ``},
	{"<=", `<= ≤ at_most no_more_than no_greater_than no_higher_than no_later_than less_than_or_equal_to at_or_below at_or_under at_or_before
		on_or_before in_or_before equal_to_or_less_than equal_to_or_below a_maximum_of up_to up_to_and_including within until`,
		`or_less or_fewer or_lower or_below or_under or_smaller or_before and_below and_under and_lower and_earlier at_most`},
	{"=", `= == equals equal equal_to equalled equaled`, ``},
	{"<>", `<> != ≠ different_from differs_from`, ``},
}

var grammar = sync.OnceValue(func() map[string]phrase {
	all := map[string]phrase{}
	add := func(list string, p phrase) {
		for words := range strings.FieldsSeq(list) {
			k := spaced(tokenize(words))
			old := all[k]
			all[k] = phrase{role: old.role | p.role, op: max(old.op, p.op), cue: max(old.cue, p.cue)}
		}
	}
	for _, p := range phrases {
		add(p.list, phrase{role: p.role})
	}
	for _, c := range comparators {
		add(c.before, phrase{role: compare, op: c.op})
		add(c.after, phrase{role: suffix, op: c.op})
	}
	for entry := range strings.FieldsSeq(comparatives) {
		parts := strings.Split(entry, ":")
		for i, op := range []string{">", "<"} {
			if word, cue := parts[i], parts[2]; word != "" {
				add(word+"_than", phrase{compare, op, cue})
				add("or_"+word+" and_"+word, phrase{suffix, op + "=", cue})
			}
		}
	}
	for words := range strings.FieldsSeq(verbs) {
		if strings.Contains(words, "_") {
			add(words, phrase{role: verb})
		}
	}
	return all
})

var verbStems = sync.OnceValue(func() map[string]bool {
	all := map[string]bool{}
	for word := range strings.FieldsSeq(verbs) {
		all[stem(word)] = true
	}
	return all
})

// isVerb tells a verb's forms from the nouns that share its stem, such as "arrival" and "location".
func isVerb(word string) bool {
	return verbStems()[stem(word)] && (listed(verbs, word) || strings.HasSuffix(word, "ed") ||
		strings.HasSuffix(word, "ing") || listed(verbs, singular(word)))
}

// people is the kind of the first line of nouns.
const people = 1

// nounKinds gives each noun its line in nouns, counting from 1.
var nounKinds = sync.OnceValue(func() map[string]int {
	all := map[string]int{}
	for kind, line := range strings.Split(nouns, "\n") {
		for word := range strings.FieldsSeq(line) {
			all[word] = kind + 1
		}
	}
	return all
})

func singular(word string) string {
	switch {
	case strings.HasSuffix(word, "ies") && len(word) > 4 && word != "movies":
		return strings.TrimSuffix(word, "ies") + "y"
	case strings.HasSuffix(word, "sses"), strings.HasSuffix(word, "ches"), strings.HasSuffix(word, "shes"), strings.HasSuffix(word, "xes"):
		return strings.TrimSuffix(word, "es")
	case strings.HasSuffix(word, "ss") || len(word) < 3:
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
