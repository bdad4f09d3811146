package index

import (
	"context"
	"strconv"

	"github.com/tablebayes/tablebayes/premises"
)

// An inverted index lists the documents that hold each term. Documents are numbered from 0, in the order of ids.
type inverted struct {
	ids        []string
	text, tags *field
}

// A field is one part of every document, inverted.
type field struct {
	name  string
	terms map[string]*postings
	// lengths counts each document's terms, with their repeats.
	lengths []uint32
}

// postings are the documents that hold one term, in rising order, and how often each holds it.
type postings struct {
	documents, frequencies []uint32
	// pending counts the term in the document that is being read.
	pending uint32
}

func newField(name string, documents int) *field {
	return &field{name: name, terms: map[string]*postings{}, lengths: make([]uint32, 0, documents)}
}

func (f *field) term(text string) *postings {
	found := f.terms[text]
	if found == nil {
		found = new(postings)
		f.terms[text] = found
	}
	return found
}

// add takes the terms of the next document, with their repeats.
func (f *field) add(terms []*postings) {
	document := uint32(len(f.lengths))
	f.lengths = append(f.lengths, uint32(len(terms)))
	for _, term := range terms {
		term.pending++
	}
	for _, term := range terms {
		if term.pending > 0 {
			term.documents = append(term.documents, document)
			term.frequencies = append(term.frequencies, term.pending)
			term.pending = 0
		}
	}
}

func (f *field) totalLength() (total int) {
	for _, length := range f.lengths {
		total += int(length)
	}
	return total
}

func invert(ctx context.Context, lists [][]premises.Premise) (*inverted, error) {
	count := 0
	for _, list := range lists {
		count += len(list)
	}
	x := &inverted{ids: make([]string, 0, count), text: newField(textField, count), tags: newField(tagField, count)}
	words := &lexicon{field: x.text, words: map[string][]*postings{}}
	numeric, natural := &analyzer{lexicon: words}, &analyzer{lexicon: words}
	tagged := map[tagSet][]*postings{}
	var terms []*postings
	for _, list := range lists {
		for i := range list {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			p := &list[i]
			x.ids = append(x.ids, p.ID)
			terms = append(terms[:0], numeric.analyze(p.TextNumeric)...)
			terms = append(terms, natural.analyze(p.TextNatural)...)
			x.text.add(terms)

			tags := tagSet{kindOf(p), p.Target, p.Support > 0}
			if tagged[tags] == nil {
				tagged[tags] = tags.in(x.tags)
			}
			x.tags.add(tagged[tags])
		}
	}
	return x, nil
}

// A tagSet is what a document's tag field says.
type tagSet struct {
	kind      Kind
	target    string
	supported bool
}

func (t tagSet) in(f *field) []*postings {
	return []*postings{f.term(kindTag(t.kind)), f.term(targetTag(t.target)), f.term(supportTag(t.supported))}
}

func supportTag(has bool) string     { return "support:" + strconv.FormatBool(has) }
func kindTag(kind Kind) string       { return "kind:" + string(kind) }
func targetTag(target string) string { return "target:" + target }

// A lexicon remembers each word's terms. Premises reuse a few hundred words, so each is stemmed only once.
type lexicon struct {
	field *field
	words map[string][]*postings
}

func (l *lexicon) termsOf(word string) []*postings {
	found, known := l.words[word]
	if !known {
		for _, term := range termsOf(word) {
			found = append(found, l.field.term(term))
		}
		l.words[word] = found
	}
	return found
}

// An analyzer finds the terms of one text after another. Neighbouring premises open with the same conditions,
// so it keeps the terms of the words with which a text begins as the last one did.
type analyzer struct {
	*lexicon
	text  string
	terms []*postings
	ends  []wordEnd
}

// A wordEnd is the place just after a space, with the number of terms before it.
type wordEnd struct{ offset, terms int }

// analyze returns what termsOf would. The result is good until the next call.
func (a *analyzer) analyze(text string) []*postings {
	var start wordEnd
	shared := 0
	for _, end := range a.ends {
		if end.offset > len(text) || text[start.offset:end.offset] != a.text[start.offset:end.offset] {
			break
		}
		start = end
		shared++
	}
	terms, ends := a.terms[:start.terms], a.ends[:shared]
	from := start.offset
	for i := from; i < len(text); i++ {
		if text[i] != ' ' {
			continue
		}
		terms = append(terms, a.termsOf(text[from:i])...)
		from = i + 1
		ends = append(ends, wordEnd{from, len(terms)})
	}
	terms = append(terms, a.termsOf(text[from:])...)
	a.text, a.terms, a.ends = text, terms, ends
	return terms
}
