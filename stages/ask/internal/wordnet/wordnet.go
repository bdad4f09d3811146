// Package wordnet looks English words up in an extract of WordNet 3.0, Copyright 2006 by Princeton University,
// whose terms are in the file LICENSE beside this one. The program in the folder extract writes it.
package wordnet

import (
	"bytes"
	"compress/gzip"
	_ "embed"
	"io"
	"slices"
	"sort"
	"strings"
	"sync"
)

//go:embed words.tsv.gz
var packed []byte

// A Part is a part of speech.
type Part byte

// The parts of speech.
const (
	Noun      Part = 'n'
	Verb      Part = 'v'
	Adjective Part = 'a'
	Adverb    Part = 'r'
)

// A Class is the broad meaning of a word's commonest sense as a noun or as a verb.
type Class byte

// The classes.
const (
	Person Class = 'p' // a noun for someone: "teacher"
	Thing  Class = 't' // a noun for an object, a place, a group or a quality: "island", "colour"
	Event  Class = 'e' // any other noun: "crash", "illness"
	State  Class = 's' // a verb of being, thinking, perceiving or consuming: "comprise", "believe"
	Action Class = 'd' // any other verb: "drown"
)

// A Word is what is known of one spelling, through all the dictionary forms that it may be an inflection of.
type Word struct {
	// Parts lists its parts of speech, the likeliest first. It is empty for a spelling that is no word.
	Parts []Part
	// Lemmas lists its dictionary forms: "leave" and "left" for "left".
	Lemmas  []string
	Classes []Class
	// Kin lists the words derived from it, or it from them: "death" for "die", "japan" for "japanese".
	Kin       []string
	Opposites []string
	// Synonyms lists the nouns whose commonest sense is also its own.
	Synonyms []string
}

// Can reports whether the word can be a part of speech.
func (w Word) Can(part Part) bool { return slices.Contains(w.Parts, part) }

// Mostly reports whether a part of speech is the word's likeliest.
func (w Word) Mostly(part Part) bool { return len(w.Parts) > 0 && w.Parts[0] == part }

// Is reports whether the word is of a class.
func (w Word) Is(class Class) bool { return slices.Contains(w.Classes, class) }

// The fields of a line of the extract. Lists have spaces between their words.
const (
	fieldWord = iota
	fieldParts
	fieldClasses
	fieldBases // of an irregular form, each after its part of speech: "vleave"
	fieldKin
	fieldOpposites
	fieldSynonyms
	fields
)

// extract is the sorted lines, which are searched where they lie. Nothing is unpacked until a word is looked up.
var extract = sync.OnceValue(func() []byte {
	reader, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		panic(err) // the file is embedded
	}
	text, err := io.ReadAll(reader)
	if err != nil {
		panic(err)
	}
	return text
})

// find returns the fields of a word's line, which are empty if it has none.
func find(word string) (line [fields]string) {
	text := extract()
	lineAt := func(offset int) []byte {
		start := bytes.LastIndexByte(text[:offset], '\n') + 1
		return text[start : start+bytes.IndexByte(text[start:], '\n')]
	}
	key := []byte(word + "\t")
	offset := sort.Search(len(text), func(i int) bool { return bytes.Compare(lineAt(i), key) >= 0 })
	if offset < len(text) && bytes.HasPrefix(lineAt(offset), key) {
		copy(line[:], strings.Split(string(lineAt(offset)), "\t"))
	}
	return line
}

// endings are WordNet's rules for regular inflections, without those for comparatives.
var endings = []struct {
	part            Part
	inflected, base string
}{
	{Noun, "s", ""}, {Noun, "ses", "s"}, {Noun, "xes", "x"}, {Noun, "ches", "ch"}, {Noun, "shes", "sh"},
	{Noun, "men", "man"}, {Noun, "ies", "y"},
	{Verb, "s", ""}, {Verb, "ies", "y"}, {Verb, "es", ""},
	{Verb, "ed", "e"}, {Verb, "ed", ""}, {Verb, "ing", "e"}, {Verb, "ing", ""},
}

// Look looks up a word in lower case.
func Look(spelling string) Word {
	var w Word
	own := find(spelling)
	for base := range strings.FieldsSeq(own[fieldBases]) {
		w.add(find(base[1:]), base[:1])
	}
	// A plural is mostly what its singular is, and a participle is mostly a verb.
	var found []Part
	for _, e := range endings {
		stem, inflected := strings.CutSuffix(spelling, e.inflected)
		if !inflected || len(stem+e.base) < 3 || strings.HasSuffix(spelling, "ss") || slices.Contains(found, e.part) {
			continue
		}
		line := find(stem + e.base)
		if !strings.Contains(line[fieldParts], string(e.part)) {
			continue
		}
		found = append(found, e.part)
		if e.part == Noun && line[fieldParts][0] == byte(Verb) {
			w.add(line, string(Verb))
		}
		w.add(line, string(e.part))
	}
	w.add(own, own[fieldParts])
	return w
}

func (w *Word) add(line [fields]string, parts string) {
	if line[fieldParts] == "" {
		return
	}
	w.Parts = union(w.Parts, []Part(parts))
	w.Classes = union(w.Classes, []Class(line[fieldClasses]))
	w.Lemmas = union(w.Lemmas, []string{line[fieldWord]})
	w.Kin = union(w.Kin, strings.Fields(line[fieldKin]))
	w.Opposites = union(w.Opposites, strings.Fields(line[fieldOpposites]))
	w.Synonyms = union(w.Synonyms, strings.Fields(line[fieldSynonyms]))
}

func union[T comparable](list, more []T) []T {
	for _, x := range more {
		if !slices.Contains(list, x) {
			list = append(list, x)
		}
	}
	return list
}
