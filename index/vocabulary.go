package index

import (
	"maps"
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/artifacts"
)

// A vocabulary turns the words that people have for a table into the words of its premises.
type vocabulary struct {
	// subject is what a row stands for. Every premise is about that, so it tells none apart.
	subject []string
	aliases []alias
}

// An alias is a term or a synonym, and the names that it stands for. Both are lists of indexed terms.
type alias struct{ phrase, means []string }

func termsOf(text string) (found []string) {
	for word := range strings.FieldsSeq(text) {
		found = append(found, terms(word)...)
	}
	return found
}

func vocabularyOf(manifest artifacts.Manifest, network *arrowbn.Network) vocabulary {
	v := vocabulary{subject: termsOf(manifest.Subject)}
	add := func(phrase, means string) {
		if words := termsOf(phrase); len(words) > 0 {
			v.aliases = append(v.aliases, alias{words, termsOf(means)})
		}
	}
	for _, term := range slices.Sorted(maps.Keys(manifest.Terms)) {
		if condition, err := arrowbn.ParsePredicate(manifest.Terms[term]); err == nil {
			add(term, strings.Join(condition.Columns(), " "))
		}
	}
	written := map[string]bool{}
	for _, node := range network.Nodes() {
		for _, term := range termsOf(node.Variable.Name + " " + node.Variable.Description) {
			written[term] = true
		}
	}
	for _, node := range network.Nodes() {
		for _, synonym := range node.Variable.Synonyms {
			add(synonym, node.Variable.Name)
			// The last word of "arrive late" will do, if it is no small word, and is in no name or description.
			const shortest = 4
			words := termsOf(synonym)
			if last := len(words) - 1; last > 0 && len(words[last]) >= shortest && !written[words[last]] {
				v.aliases = append(v.aliases, alias{words[len(words)-1:], termsOf(node.Variable.Name)})
			}
		}
	}
	return v
}

// expand adds what the phrases among some terms stand for, and drops the subject unless nothing else is left.
func (v vocabulary) expand(typed []string) []string {
	all := slices.Clone(typed)
	for _, a := range v.aliases {
		if !slices.ContainsFunc(a.phrase, func(term string) bool { return !slices.Contains(typed, term) }) {
			if len(a.phrase) == 1 {
				// The job file gives the word its meaning, whatever else the premises use it for.
				all = slices.DeleteFunc(all, func(term string) bool { return term == a.phrase[0] })
			}
			all = append(all, a.means...)
		}
	}
	telling := slices.DeleteFunc(slices.Clone(all), func(term string) bool { return slices.Contains(v.subject, term) })
	if len(telling) == 0 {
		return all
	}
	return telling
}
