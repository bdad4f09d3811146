package english

import (
	"embed"
	"slices"
	"strings"
	"sync"

	"github.com/tablebayes/tablebayes/stages/ask/internal/wordnet"
)

// wordFiles holds the general vocabulary. A table's own words belong in its job file, and never here.
//
//go:embed words/*.txt
var wordFiles embed.FS

// A record is a line of a word file, with the indented lines under it: "head: body". Both are lists, in which an
// underscore joins the words of a phrase.
type record struct{ head, body []string }

func records(name string) []record {
	text, err := wordFiles.ReadFile("words/" + name + ".txt")
	if err != nil {
		panic(err) // the file is embedded, so the name is misspelled
	}
	phrases := func(list string) []string {
		all := strings.Fields(list)
		for i, phrase := range all {
			all[i] = strings.ReplaceAll(phrase, "_", " ")
		}
		return all
	}
	var all []record
	for line := range strings.Lines(strings.ReplaceAll(string(text), "\n ", " ")) {
		if head, body, _ := strings.Cut(line, ":"); strings.TrimSpace(head) != "" && head[0] != '#' {
			all = append(all, record{phrases(head), phrases(body)})
		}
	}
	return all
}

// A thesaurus holds the word files as maps.
type thesaurus struct {
	sets       map[string][]string
	long       map[string][]string // by abbreviation
	related    map[string][]string // by stem: the words that may stand for it
	opposites  map[string][]string // by word: the names that it denies
	valueNames map[string][]string // by key
	state      map[string]string   // both ways
	reworded   map[string]string
	poles      map[string][]pole
}

// A pole is the side of zero that a word stands for, in a column with some word in its name.
type pole struct{ name, op string }

var words = sync.OnceValue(func() *thesaurus {
	t := &thesaurus{
		sets: map[string][]string{}, long: map[string][]string{}, related: map[string][]string{},
		opposites: map[string][]string{}, valueNames: map[string][]string{}, state: map[string]string{},
		reworded: map[string]string{}, poles: map[string][]pole{},
	}
	for _, r := range records("sets") {
		t.sets[r.head[0]] = r.body
	}
	for _, r := range records("abbreviations") {
		t.long[r.head[0]] = r.body
	}
	for _, r := range records("us_states") {
		t.state[r.head[0]] = r.body[0]
		t.state[r.body[0]] = r.head[0]
	}
	for _, r := range records("synonyms") {
		for _, word := range r.head {
			t.related[stem(word)] = slices.Concat(t.related[stem(word)], r.head, r.body)
		}
	}
	for _, r := range records("value_names") {
		for _, name := range r.head {
			t.valueNames[key(tokenize(name))] = r.head
		}
	}
	for _, r := range records("opposites") {
		for _, word := range r.body {
			t.opposites[word] = append(t.opposites[word], r.head[0])
		}
	}
	for _, r := range records("rewordings") {
		for _, phrase := range r.body {
			t.reworded[phrase] = r.head[0]
		}
	}
	for _, r := range records("poles") {
		for i, op := range []string{">", "<", "<="} {
			if word := r.body[i]; word != "-" {
				t.poles[word] = append(t.poles[word], pole{r.head[0], op})
			}
		}
	}
	return t
})

// set returns one of the sets of words/sets.txt.
func set(name string) []string {
	members, found := words().sets[name]
	if !found {
		panic("no set of words is called " + name)
	}
	return members
}

// isIn reports whether a word, or a dictionary form of it, is in one of the sets.
func isIn(text string, word wordnet.Word, sets ...string) bool {
	return slices.ContainsFunc(sets, func(name string) bool {
		members := set(name)
		return slices.Contains(members, text) || len(common(word.Lemmas, members)) > 0
	})
}

// listed reports whether word is in a list with spaces between.
func listed(list, word string) bool {
	for w := range strings.FieldsSeq(list) {
		if w == word {
			return true
		}
	}
	return false
}

func filter[T any](all []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(x T) bool { return !keep(x) })
}

func common[T comparable](a, b []T) []T {
	return filter(a, func(x T) bool { return slices.Contains(b, x) })
}

func appendNew[T comparable](all []T, x T) []T {
	if slices.Contains(all, x) {
		return all
	}
	return append(all, x)
}
