package index

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/blevesearch/bleve/v2"
	"github.com/blevesearch/bleve/v2/analysis/analyzer/keyword"
	api "github.com/blevesearch/bleve_index_api"

	"github.com/tablebayes/tablebayes/premises"
)

// randomPremises returns texts that often open as the last one did, with words from very common to very rare.
func randomPremises(count int) []premises.Premise {
	random := rand.New(rand.NewPCG(1, 2))
	words := []string{"storm", "is", "storms", "arr_delay", "", "(12%),", "Café", "a\tb\u00a0c", "1,200", "+/-"}
	next := func(last string) string {
		text := last[:random.IntN(len(last)+1)]
		text = strings.ToValidUTF8(text, "")
		for range random.IntN(12) {
			text += words[random.IntN(1+random.IntN(len(words)))] + " "
		}
		if random.IntN(100) == 0 {
			text += strings.Repeat("echo ", 150) // a frequency and a length that take two bytes
		}
		return text + fmt.Sprint("w", random.IntN(500))
	}
	list := make([]premises.Premise, count)
	var last premises.Premise
	for i := range list {
		last = premises.Premise{
			ID: fmt.Sprint("p", i+1), Target: []string{"arr_delay", "dep_delay"}[random.IntN(2)],
			Support:     int64(random.IntN(3) * 50),
			TextNumeric: next(last.TextNumeric), TextNatural: next(last.TextNatural),
		}
		list[i] = last
	}
	return list
}

// contentsOf lists each term of each field with the ids, frequencies and norms of the documents that hold it.
func contentsOf(t *testing.T, index bleve.Index) map[string][]string {
	t.Helper()
	inner, err := index.Advanced()
	check(t, err)
	reader, err := inner.Reader()
	check(t, err)
	defer reader.Close()
	contents := map[string][]string{}
	for _, field := range []string{"_id", tagField, textField} {
		dictionary, err := reader.FieldDict(field)
		check(t, err)
		for {
			entry, err := dictionary.Next()
			check(t, err)
			if entry == nil {
				break
			}
			contents[field+" "+entry.Term] = postingsOf(t, reader, field, entry.Term)
		}
		check(t, dictionary.Close())
	}
	return contents
}

func postingsOf(t *testing.T, reader api.IndexReader, field, term string) (found []string) {
	t.Helper()
	postings, err := reader.TermFieldReader(t.Context(), []byte(term), field, true, true, false)
	check(t, err)
	defer postings.Close()
	for {
		posting, err := postings.Next(nil)
		check(t, err)
		if posting == nil {
			slices.Sort(found)
			return found
		}
		id, err := reader.ExternalID(posting.ID)
		check(t, err)
		found = append(found, fmt.Sprint(id, " ", posting.Freq, posting.Norm))
	}
}

func TestSegmentHoldsWhatBleveWouldWrite(t *testing.T) {
	for _, count := range []int{1, 2*chunkPostings + 501} {
		list, dir := randomPremises(count), t.TempDir()
		check(t, Write(t.Context(), dir, list[:count/2], list[count/2:]))
		ours, err := bleve.OpenUsing(filepath.Join(dir, Folder), map[string]any{"read_only": true})
		check(t, err)
		t.Cleanup(func() { check(t, ours.Close()) })

		mapping := bleve.NewIndexMapping()
		mapping.DefaultAnalyzer, mapping.StoreDynamic = keyword.Name, false
		theirs, err := bleve.New(filepath.Join(dir, "theirs"), mapping)
		check(t, err)
		t.Cleanup(func() { check(t, theirs.Close()) })
		batch := theirs.NewBatch()
		for _, p := range list {
			check(t, batch.Index(p.ID, map[string]any{
				textField: termsOf(p.TextNumeric + " " + p.TextNatural),
				tagField:  []string{kindTag(Premise), targetTag(p.Target), supportTag(p.Support > 0)},
			}))
		}
		check(t, theirs.Batch(batch))

		got, want := contentsOf(t, ours), contentsOf(t, theirs)
		if len(got) != len(want) || len(got) <= count {
			t.Fatalf("%d documents have %d terms, want %d", count, len(got), len(want))
		}
		for term := range want {
			if !slices.Equal(got[term], want[term]) {
				t.Fatalf("%q is in %.200s, want %.200s", term, fmt.Sprint(got[term]), fmt.Sprint(want[term]))
			}
		}
	}
}

// The filter on the target makes bleve skip through the chunks of a term, where a plain search reads them in turn.
func TestLimitsAndFiltersKeepTheOrderOfAllMatches(t *testing.T) {
	list := randomPremises(3 * chunkPostings)
	x, err := Open(publishPremises(t, list))
	check(t, err)
	defer x.Close()
	for _, text := range []string{"storm", "cafe echo", "w7 storm arr_delay"} {
		all, err := x.Search(t.Context(), Query{Text: text, Limit: 2 * len(list)})
		check(t, err)
		inOrder := func(a, b Hit) int { return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(a.ID, b.ID)) }
		if len(all) < 100 || !slices.IsSortedFunc(all, inOrder) {
			t.Fatalf("the %d matches of %q are too few, or out of order", len(all), text)
		}
		ofTarget := slices.DeleteFunc(slices.Clone(all), func(h Hit) bool { return h.Target != "dep_delay" })
		for _, limit := range []int{1, 7, 50} {
			for target, want := range map[string][]Hit{"": all, "dep_delay": ofTarget} {
				got, err := x.Search(t.Context(), Query{Text: text, Limit: limit, Target: target})
				check(t, err)
				if !reflect.DeepEqual(got, want[:limit]) {
					t.Errorf("the best %d for %q and the target %q are not the first of all", limit, text, target)
				}
			}
		}
	}
}

func BenchmarkSearch(b *testing.B) {
	x, err := Open(publishPremises(b, randomPremises(20_000)))
	check(b, err)
	defer x.Close()
	for b.Loop() {
		_, err := x.Search(b.Context(), Query{Text: "storm delay"})
		check(b, err)
	}
}
