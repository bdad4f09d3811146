// Package index finds premises and insights: by words with BM25, by meaning with vectors, or by both.
package index

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/blevesearch/bleve/v2"
	"github.com/blevesearch/bleve/v2/analysis/analyzer/keyword"
	"github.com/blevesearch/bleve/v2/document"
	"github.com/blevesearch/bleve/v2/index/scorch"
	"github.com/blevesearch/bleve/v2/util"
	api "github.com/blevesearch/bleve_index_api"

	"github.com/tablebayes/tablebayes/premises"
)

const (
	folder    = "index.bleve"
	textField = "text"
	// tagField holds each document's kind and target, and whether any row supports it.
	tagField, tagsEach = "tag", 3
	// lengthKey stores the total of the texts' lengths, which BM25 needs and bleve gets wrong.
	lengthKey = "text_length"
	// segmentSize trades memory for merging: most models fit in one segment and need no merge.
	segmentSize = 40_000
)

// Write builds the BM25 index of both wordings in a run's directory.
func Write(ctx context.Context, runDir string, all []premises.Premise) error {
	if err := write(ctx, filepath.Join(runDir, folder), all); err != nil {
		return fmt.Errorf("writing the search index: %w", err)
	}
	return nil
}

// write drives scorch's offline builder with documents that are already analysed. Premises reuse a few
// hundred words, so stemming each once is several times faster than bleve's own analysis.
func write(ctx context.Context, dir string, all []premises.Premise) error {
	if len(all) == 0 {
		return errors.New("there are no premises")
	}
	mapping := bleve.NewIndexMapping()
	mapping.ScoringModel, mapping.DefaultAnalyzer, mapping.DefaultField = api.BM25Scoring, keyword.Name, textField
	mappingJSON, err := json.Marshal(mapping)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(dir, "index_meta.json"), []byte(`{"storage":"scorch","index_type":"scorch"}`), 0o666); err != nil {
		return err
	}
	internal := map[string][]byte{string(util.MappingInternalKey): mappingJSON}
	builder, err := scorch.NewBuilder(map[string]any{
		"path": filepath.Join(dir, "store"), "buildPathPrefix": dir, "batchSize": segmentSize, "internal": internal,
	})
	if err != nil {
		return err
	}
	words, length := lexicon{words: map[string][]*term{}, terms: map[string]*term{}}, 0
	for i := range all {
		if err := ctx.Err(); err != nil {
			return err
		}
		p := &all[i]
		text := words.field(p.TextNumeric, p.TextNatural)
		length += text.length
		doc := document.NewDocument(p.ID)
		doc.AddField(text).AddField(words.tags(p))
		if err := builder.Index(doc); err != nil {
			return err
		}
	}
	internal[lengthKey] = []byte(strconv.Itoa(length)) // the builder reads the map only as it closes
	return builder.Close()
}

// A term keeps one shared record for each frequency that it occurs with.
type term struct {
	text    string
	records []*api.TokenFreq
	count   int // in the current document
}

func (t *term) record(frequency int) *api.TokenFreq {
	for len(t.records) < frequency {
		record := &api.TokenFreq{Term: []byte(t.text)}
		record.SetFrequency(len(t.records) + 1)
		t.records = append(t.records, record)
	}
	return t.records[frequency-1]
}

// A lexicon remembers each word's terms.
type lexicon struct {
	words map[string][]*term
	terms map[string]*term
	seen  []*term
}

func (l *lexicon) term(text string) *term {
	if l.terms[text] == nil {
		l.terms[text] = &term{text: text}
	}
	return l.terms[text]
}

func (l *lexicon) field(texts ...string) *field {
	f := &field{name: textField}
	l.seen = l.seen[:0]
	for _, text := range texts {
		for word := range strings.FieldsSeq(text) {
			known, ok := l.words[word]
			if !ok {
				for _, text := range terms(word) {
					known = append(known, l.term(text))
				}
				l.words[word] = known
			}
			for _, t := range known {
				if t.count++; t.count == 1 {
					l.seen = append(l.seen, t)
				}
			}
			f.length += len(known)
		}
	}
	f.frequencies = make(api.TokenFrequencies, len(l.seen))
	for _, t := range l.seen {
		f.frequencies[t.text], t.count = t.record(t.count), 0
	}
	return f
}

func (l *lexicon) tags(p *premises.Premise) *field {
	f := &field{name: tagField, length: tagsEach, frequencies: api.TokenFrequencies{}}
	for _, tag := range []string{kindTag(kindOf(p)), targetTag(p.Target), supportTag(p.Support > 0)} {
		f.frequencies[tag] = l.term(tag).record(1)
	}
	return f
}

func supportTag(has bool) string     { return "support:" + strconv.FormatBool(has) }
func kindTag(kind Kind) string       { return "kind:" + string(kind) }
func targetTag(target string) string { return "target:" + target }

// A field is indexed and not stored, and comes already analysed.
type field struct {
	name        string
	length      int
	frequencies api.TokenFrequencies
}

func (f *field) Name() string                                   { return f.name }
func (f *field) AnalyzedLength() int                            { return f.length }
func (f *field) AnalyzedTokenFrequencies() api.TokenFrequencies { return f.frequencies }
func (*field) Options() api.FieldIndexingOptions                { return api.IndexField }
func (*field) EncodedFieldType() byte                           { return 't' }
func (*field) Analyze()                                         {}
func (*field) Value() []byte                                    { return nil }
func (*field) ArrayPositions() []uint64                         { return nil }
func (*field) NumPlainTextBytes() uint64                        { return 0 }
func (*field) Size() int                                        { return 0 }
