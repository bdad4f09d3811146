package english

import (
	"strings"
	"sync"
)

// A thesaurus holds the word lists as maps.
type thesaurus struct {
	long       map[string][]string // by abbreviation
	related    map[string][]string // by stem: the words that may stand for it
	opposite   map[string]string
	valueNames map[string][]string // by key
	state      map[string]string   // both ways
	reworded   map[string]string
}

var words = sync.OnceValue(func() *thesaurus {
	t := &thesaurus{
		long: map[string][]string{}, related: map[string][]string{}, valueNames: map[string][]string{},
		opposite: pairs(opposites), state: pairs(usStates), reworded: pairs(rewordings),
	}
	for short, long := range pairs(abbreviations) {
		t.long[short] = strings.Split(long, ",")
	}
	for code, name := range pairs(usStates) {
		t.state[name] = code
	}
	for group := range strings.Lines(synonyms) {
		alike, hints, _ := strings.Cut(group, ">")
		for word := range strings.FieldsSeq(alike) {
			t.related[stem(word)] = append(t.related[stem(word)], strings.Fields(alike+hints)...)
		}
	}
	for group := range strings.Lines(valueNames) {
		for name := range strings.FieldsSeq(group) {
			t.valueNames[key(tokenize(name))] = strings.Fields(group)
		}
	}
	return t
})

func pairs(list string) map[string]string {
	all := map[string]string{}
	for pair := range strings.FieldsSeq(list) {
		left, right, _ := strings.Cut(strings.ReplaceAll(pair, "_", " "), ":")
		all[left] = right
	}
	return all
}
