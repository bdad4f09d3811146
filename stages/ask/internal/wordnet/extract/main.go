// Extract writes the part of WordNet 3.0 that the package wordnet embeds. With Debian's wordnet-base installed:
//
//	go run ./stages/ask/internal/wordnet/extract /usr/share/wordnet > stages/ask/internal/wordnet/words.tsv.gz
//
// It keeps single words, and the relations of their commonest senses only, since a rare sense misleads more
// often than it helps. The manual page wndb(5WN) describes the files that it reads.
package main

import (
	"compress/gzip"
	"errors"
	"fmt"
	"log"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tablebayes/tablebayes/stages/ask/internal/wordnet"
)

const (
	// commonSenses is how many of a word's senses, in each part of speech, give it kin and opposites.
	commonSenses = 2
	// longestRare is the most letters of a word that is kept though WordNet's corpus never uses it.
	longestRare = 10
)

var (
	files     = map[string]string{"n": "noun", "v": "verb", "a": "adj", "r": "adv"}
	parts     = []string{"n", "v", "a", "r"}
	plainWord = regexp.MustCompile(`^[a-z]{2,}$`)
	marker    = regexp.MustCompile(`\(.*`)
)

// A synset is one sense, with the words that have it.
type synset struct {
	// topic is the number of its lexicographer file; see lexnames(5WN).
	topic    int
	words    []string
	pointers []pointer
}

// A pointer relates a synset's word, counted from 1, to a word of another.
type pointer struct {
	symbol, synset string
	from, to       int
}

type database struct {
	synsets map[string]synset   // by part of speech and offset
	senses  map[string][]string // by part of speech and word, the commonest first
	uses    map[string]int      // by part of speech and word
	bases   map[string][]string // by irregular form
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: extract WORDNET_FOLDER > words.tsv.gz")
	}
	db := read(os.Args[1])
	words := slices.Collect(maps.Keys(db.bases))
	for key := range db.senses {
		words = append(words, key[1:])
	}
	slices.Sort(words)
	var text strings.Builder
	for _, word := range slices.Compact(words) {
		if db.keeps(word) || (plainWord.MatchString(word) && db.bases[word] != nil) {
			fmt.Fprintln(&text, db.line(word))
		}
	}
	out := gzip.NewWriter(os.Stdout)
	_, err := out.Write([]byte(text.String()))
	if err := errors.Join(err, out.Close()); err != nil {
		log.Fatal(err)
	}
}

// rows returns the fields of each line of a file, without its licence.
func rows(folder, name string) (all [][]string) {
	text, err := os.ReadFile(filepath.Join(folder, name))
	if err != nil {
		log.Fatal(err)
	}
	for line := range strings.Lines(string(text)) {
		if !strings.HasPrefix(line, " ") {
			all = append(all, strings.Fields(line))
		}
	}
	return all
}

func number(text string, base int) int {
	n, err := strconv.ParseInt(text, base, 32)
	if err != nil {
		log.Fatal(err)
	}
	return int(n)
}

func read(folder string) *database {
	db := &database{map[string]synset{}, map[string][]string{}, map[string]int{}, map[string][]string{}}
	for _, row := range rows(folder, "cntlist.rev") {
		word, sense, _ := strings.Cut(row[0], "%")
		db.uses[string("nvara"[sense[0]-'1'])+word] += number(row[2], 10)
	}
	for _, part := range parts {
		for _, row := range rows(folder, "data."+files[part]) {
			db.synsets[part+row[0]] = readSynset(row)
		}
		for _, row := range rows(folder, "index."+files[part]) {
			for _, offset := range row[len(row)-number(row[2], 10):] {
				db.senses[part+row[0]] = append(db.senses[part+row[0]], part+offset)
			}
		}
	}
	for _, part := range []string{"v", "n"} {
		for _, row := range rows(folder, files[part]+".exc") {
			if row[0] != row[1] && db.keeps(row[1]) {
				db.bases[row[0]] = append(db.bases[row[0]], part+row[1])
			}
		}
	}
	return db
}

func readSynset(row []string) synset {
	s := synset{topic: number(row[1], 10)}
	at := 4
	for range number(row[3], 16) {
		s.words = append(s.words, marker.ReplaceAllString(row[at], ""))
		at += 2
	}
	for i := range number(row[at], 10) {
		p := row[at+1+4*i:]
		target := strings.Replace(p[2], "s", "a", 1) + p[1]
		s.pointers = append(s.pointers, pointer{p[0], target, number(p[3][:2], 16), number(p[3][2:], 16)})
	}
	return s
}

// sensesOf returns a word's senses in a part of speech, without those of a noun that is a proper name.
func (db *database) sensesOf(part, word string) []string {
	return slices.DeleteFunc(slices.Clone(db.senses[part+word]), func(id string) bool {
		return part == "n" && !slices.Contains(db.synsets[id].words, word)
	})
}

func (db *database) keeps(word string) bool {
	senses, uses := 0, 0
	for _, part := range parts {
		senses += len(db.sensesOf(part, word))
		uses += db.uses[part+word]
	}
	common := uses > 0 || senses > 1 || len(word) <= longestRare
	return plainWord.MatchString(word) && senses > 0 && common
}

func (db *database) line(word string) string {
	var own, kin, opposites, synonyms []string
	var classes []wordnet.Class
	for _, part := range parts {
		senses := db.sensesOf(part, word)
		if len(senses) == 0 {
			continue
		}
		own = append(own, part)
		classes = append(classes, classOf(part, db.synsets[senses[0]].topic)...)
		for _, id := range senses[:min(commonSenses, len(senses))] {
			kin = append(kin, db.related(id, word, `+`)...)
			kin = append(kin, db.related(id, word, `\`)...)
			opposites = append(opposites, db.related(id, word, "!")...)
		}
	}
	if nouns := db.sensesOf("n", word); len(nouns) > 0 {
		for _, other := range db.synsets[nouns[0]].words {
			if theirs := db.sensesOf("n", other); db.uses["n"+other] > 0 && len(theirs) > 0 && theirs[0] == nouns[0] {
				synonyms = append(synonyms, other)
			}
		}
	}
	slices.SortStableFunc(own, func(a, b string) int { return db.uses[b+word] - db.uses[a+word] })
	list := func(words []string) string {
		slices.Sort(words)
		words = slices.DeleteFunc(slices.Compact(words), func(other string) bool { return other == word })
		return strings.Join(words, " ")
	}
	line := []string{
		word, strings.Join(own, ""), string(classes), strings.Join(db.bases[word], " "),
		list(kin), list(opposites), list(synonyms),
	}
	return strings.TrimRight(strings.Join(line, "\t"), "\t")
}

// related lists the words that a word, in one sense, points to. A place comes with all its names.
func (db *database) related(id, word, symbol string) (words []string) {
	const places = 15
	s := db.synsets[id]
	for _, p := range s.pointers {
		if p.symbol != symbol || p.from == 0 || !strings.EqualFold(s.words[p.from-1], word) {
			continue
		}
		target := db.synsets[p.synset]
		other := target.words[p.to-1]
		switch {
		case symbol == `\` && target.topic == places:
			for _, name := range target.words {
				words = append(words, strings.ToLower(name))
			}
		case db.keeps(other) || symbol == `\`:
			words = append(words, strings.ToLower(other))
		}
	}
	return words
}

func classOf(part string, topic int) []wordnet.Class {
	const people = 18
	things := []int{5, 6, 7, 8, 9, 10, 13, 14, 15, 17, 20, 25, 27}
	states := []int{31, 34, 39, 42}
	switch {
	case part == "n" && topic == people:
		return []wordnet.Class{wordnet.Person}
	case part == "n" && slices.Contains(things, topic):
		return []wordnet.Class{wordnet.Thing}
	case part == "n":
		return []wordnet.Class{wordnet.Event}
	case part == "v" && slices.Contains(states, topic):
		return []wordnet.Class{wordnet.State}
	case part == "v":
		return []wordnet.Class{wordnet.Action}
	}
	return nil
}
