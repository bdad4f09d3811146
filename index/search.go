package index

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/blevesearch/bleve/v2"
	"github.com/blevesearch/bleve/v2/search"
	"github.com/blevesearch/bleve/v2/search/query"

	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/lookup"
	"github.com/tablebayes/tablebayes/premises"
)

// Mode is a way to rank.
type Mode string

// The modes.
const (
	BM25   Mode = "bm25"
	Vector Mode = "vector" // cosine similarity to the nearer of the two wordings
	Hybrid Mode = "hybrid" // reciprocal rank fusion of the other two
)

// Kind tells premises from insights.
type Kind string

// The kinds.
const (
	Premise Kind = "premise"
	Insight Kind = "insight"
)

func kindOf(p *premises.Premise) Kind {
	if p.Rank > 0 {
		return Insight
	}
	return Premise
}

// A Query says what to find. Its zero values mean BM25, any target, either kind and ten hits.
type Query struct {
	Text   string
	Mode   Mode
	Target string
	Kind   Kind
	Limit  int
	// AsTyped ranks by the words alone, as the LUCARIO paper does. Otherwise the model's terms and synonyms stand for
	// their columns, and insights and well-supported premises are favoured.
	AsTyped bool
	// Embedder turns Text into a vector. Only the Vector and Hybrid modes need it.
	Embedder Embedder
}

// A Hit is a premise or insight that was found.
type Hit struct {
	premises.Premise
	Kind Kind `json:"kind"`
	// Score is the relevance, on the scale of the query's mode.
	Score float64 `json:"score"`
}

// An Index searches one run. It is safe for concurrent use.
type Index struct {
	run     *artifacts.Run
	words   bleve.Index
	stats   *search.BM25Stats
	byID    map[string]*premises.Premise
	columns lookup.Columns
	// vocabulary knows the table's own words.
	vocabulary vocabulary
	vectors    func() ([]artifacts.Vector, error)
}

const (
	defaultLimit = 10
	// mostTerms keeps a pasted page from becoming thousands of searches.
	mostTerms = 256
)

// Open opens the index of a model's current run, or of one run.
func Open(model string) (*Index, error) {
	run, err := artifacts.Open(model)
	if err != nil {
		return nil, err
	}
	x := &Index{run: run, byID: map[string]*premises.Premise{}, vectors: sync.OnceValues(run.Vectors)}
	if err := x.load(); err != nil {
		return nil, errors.Join(err, x.Close())
	}
	return x, nil
}

func (x *Index) load() error {
	for _, read := range []func() ([]premises.Premise, error){x.run.Premises, x.run.Insights} {
		list, err := read()
		if err != nil {
			return err
		}
		for i := range list {
			x.byID[list[i].ID] = &list[i]
		}
	}
	network, err := x.run.Network()
	if err != nil {
		return err
	}
	x.columns = lookup.Columns{Network: network, Treatments: x.run.Manifest().Columns}
	x.vocabulary = vocabularyOf(x.run.Manifest(), network)
	// bleve trusts its files, and can crash on a damaged one.
	if err := x.run.Check(Folder); err != nil {
		return err
	}
	words, err := bleve.OpenUsing(filepath.Join(x.run.Path(), Folder), map[string]any{"read_only": true, "bolt_timeout": "5s"})
	if err != nil {
		return fmt.Errorf("opening the search index of %s: %w", x.run.Path(), err)
	}
	x.words = words
	stored, err := words.GetInternal([]byte(lengthKey))
	if err != nil {
		return err
	}
	length, err := strconv.Atoi(string(stored))
	x.stats = &search.BM25Stats{DocCount: float64(len(x.byID)), FieldCardinality: map[string]int{textField: length, tagField: tagsEach * len(x.byID)}}
	return err
}

// Close releases the index and its run.
func (x *Index) Close() error {
	var err error
	if x.words != nil {
		err = x.words.Close()
	}
	return errors.Join(err, x.run.Close())
}

// Search returns the best hits first. Ties go by id, which puts insights before premises.
func (x *Index) Search(ctx context.Context, q Query) ([]Hit, error) {
	q, err := x.checked(q)
	if err != nil {
		return nil, err
	}
	switch q.Mode {
	case BM25:
		return x.byWords(ctx, q)
	case Vector:
		return x.byVector(ctx, q)
	case Hybrid:
		return x.byBoth(ctx, q)
	default:
		return nil, fault.Input("no search mode %q; the choices are bm25, vector and hybrid", q.Mode)
	}
}

func (x *Index) checked(q Query) (Query, error) {
	switch {
	case strings.TrimSpace(q.Text) == "":
		return q, fault.Input("there is no text to search for")
	case q.Limit < 0:
		return q, fault.Input("the limit is %d; it must be 1 or more", q.Limit)
	case q.Kind != "" && q.Kind != Premise && q.Kind != Insight:
		return q, fault.Input("no kind %q; the choices are premise and insight", q.Kind)
	}
	q.Mode, q.Limit = cmp.Or(q.Mode, BM25), min(cmp.Or(q.Limit, defaultLimit), len(x.byID))
	if q.Target != "" {
		i, err := x.columns.Find(q.Target)
		if err != nil {
			return q, err
		}
		q.Target = x.columns.Network.Nodes()[i].Variable.Name
	}
	return q, nil
}

func termQuery(field, term string) query.Query {
	q := bleve.NewTermQuery(term)
	q.SetField(field)
	return q
}

func (x *Index) byWords(ctx context.Context, q Query) ([]Hit, error) {
	wanted := termsOf(q.Text)
	if !q.AsTyped {
		wanted = x.vocabulary.expand(wanted)
	}
	slices.Sort(wanted)
	wanted = slices.Compact(wanted)
	if len(wanted) == 0 {
		return nil, nil
	}
	if len(wanted) > mostTerms {
		return nil, fault.Input("the text has %d different words; search for at most %d", len(wanted), mostTerms)
	}
	anyTerm, filters := bleve.NewDisjunctionQuery(), bleve.NewConjunctionQuery()
	for _, term := range wanted {
		anyTerm.AddQuery(termQuery(textField, term))
	}
	if q.Kind != "" {
		filters.AddQuery(termQuery(tagField, kindTag(q.Kind)))
	}
	if q.Target != "" {
		filters.AddQuery(termQuery(tagField, targetTag(q.Target)))
	}
	whole := bleve.NewBooleanQuery()
	whole.AddMust(anyTerm)
	whole.AddShould(termQuery(tagField, supportTag(true))) // among equals, what was counted comes first
	if len(filters.Conjuncts) > 0 {
		whole.AddFilter(filters)
	}
	return x.rank(ctx, whole, q)
}

// rank weighs every match, since its weight may lift it past any other. bleve hands each over as it is found, and
// neither sorts nor keeps it.
func (x *Index) rank(ctx context.Context, matching query.Query, q Query) ([]Hit, error) {
	best := newRanking(q)
	handler := func(searching *search.SearchContext) (search.DocumentMatchHandler, bool, error) {
		const needsIDs = true
		return func(found *search.DocumentMatch) error {
			if found == nil { // there are no more
				return nil
			}
			// bleve adds a document's terms in no fixed order, so equal scores differ in their last bits.
			relevance := float64(float32(found.Score))
			p := x.byID[found.ID]
			if p != nil && !q.AsTyped {
				relevance *= weightOf(p)
			}
			best.offer(p, relevance)
			searching.DocumentMatchPool.Put(found)
			return nil
		}, needsIDs, nil
	}
	ctx = context.WithValue(ctx, search.BM25StatsKey, x.stats)
	ctx = context.WithValue(ctx, search.MakeDocumentMatchHandlerKey, search.MakeDocumentMatchHandler(handler))
	if _, err := x.words.SearchInContext(ctx, bleve.NewSearchRequestOptions(matching, 1, 0, false)); err != nil {
		return nil, fmt.Errorf("searching %s: %w", x.run.Path(), err)
	}
	return best.hits(), nil
}

// best applies the query's filters and limit to relevance by id.
func (x *Index) best(relevance map[string]float64, q Query) []Hit {
	best := newRanking(q)
	for id, score := range relevance {
		best.offer(x.byID[id], score)
	}
	return best.hits()
}

// weightOf favours what is worth reading: an insight, the more the higher it ranks, and then a premise with many rows behind it.
func weightOf(p *premises.Premise) float64 {
	const insight, unsupported, plenty = 2.5, 0.5, 100
	if kindOf(p) == Insight {
		return insight * (1 + 1/math.Sqrt(float64(p.Rank)))
	}
	rows := float64(p.Support)
	return unsupported + (1-unsupported)*rows/(rows+plenty)
}

func (x *Index) byBoth(ctx context.Context, q Query) ([]Hit, error) {
	// Damping keeps one list's first place from outweighing good places in both.
	const damping, depth = 60, 1000
	deep, relevance := q, map[string]float64{}
	deep.Limit = max(q.Limit, depth)
	for _, rank := range []func(context.Context, Query) ([]Hit, error){x.byVector, x.byWords} {
		hits, err := rank(ctx, deep)
		if err != nil {
			return nil, err
		}
		for place, hit := range hits {
			relevance[hit.ID] += 1 / float64(damping+place+1)
		}
	}
	return x.best(relevance, q), nil
}
