// Structure runs the PromptBN paper's protocol on a folder of networks, each NAME.bif with its
// NAME.metadata.csv, and prints a table. Without an LLM it runs the searches that need none.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/llm"
	"github.com/tablebayes/tablebayes/stages/elicit"
	"github.com/tablebayes/tablebayes/stages/structure"
)

// paper holds the paper's mean SHD, in the order of paperRows. It ran PromptBN on o3 and ReActBN on GPT-4.1.
var (
	paperRows = []string{"0 promptbn", "100 hc", "100 pc", "100 promptbn+hc", "100 reactbn", "250 hc", "250 promptbn+hc", "250 reactbn"}
	paper     = map[string][]float64{
		"asia":             {0, 8, 9, 8, 6.4, 3, 1, 1},
		"cancer":           {0.6, 4, 4, 0, 0, 4, 0, 0},
		"child":            {21.6, 20, 20, 18.2, 18, 17, 13.2, 12.6},
		"insurance":        {35.6, 54, 51, 46.6, 40.2, 49, 37.6, 32.4},
		"alarm":            {41.8, 50, 46, 43.6, 35.4, 38, 32.8, 32.2},
		"hailfinder":       {76.8, 72, 76, 63.8, 75, 76, 65.8, 69.6},
		"blockchain":       {15.2, 13.2, 13, 12.2, 11, 13, 9.6, 10.2},
		"consequenceCovid": {45, 32.6, 36, 33.2, 32.8, 30, 28.4, 30.8},
		"disputed3":        {15.6, 30.8, 35, 15.4, 12.2, 44, 11.8, 9.8},
	}
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	var endpoint llm.Options
	folder := flag.String("networks", "fixtures/networks", "the folder of networks")
	runs := flag.Int("runs", 5, "runs of each search, each on its own sample and order of variables")
	flag.StringVar(&endpoint.URL, "llm-url", "", "an OpenAI-compatible endpoint")
	flag.StringVar(&endpoint.Model, "llm-model", "", "the model")
	flag.IntVar(&endpoint.MaxTokens, "llm-max-tokens", 0, "most tokens in one reply")
	flag.BoolVar(&endpoint.NoCache, "llm-no-cache", false, "neither read nor keep replies")
	flag.Parse()
	files := must(filepath.Glob(filepath.Join(*folder, "*.bif")))
	if len(files) == 0 || *runs < 1 {
		log.Fatalf("nothing to run: %d networks in %s, %d runs", len(files), *folder, *runs)
	}
	fmt.Println("| Network | Rows | Search | SHD | NHD × 1000 | Failed runs | Calls | Tokens | The paper's SHD |\n|---|---|---|---|---|---|---|---|---|")
	for _, file := range files {
		for _, rows := range []int{0, 100, 250} {
			searches := []string{"hc", "pc", "ges", "order", elicit.PromptBNHC, elicit.ReActBN, elicit.LLMPrior}
			if rows == 0 {
				searches = []string{elicit.PromptBN}
			}
			for _, search := range searches {
				if endpoint.Named() || !elicit.Handles(search) {
					newTrial(file, rows, search, endpoint).report(*runs)
				}
			}
		}
	}
}

// A trial is one search on one network at one size.
type trial struct {
	name, search string
	rows         int
	net          *arrowbn.Network
	metadata     []elicit.Variable
	client       *llm.Client
}

func newTrial(file string, rows int, search string, endpoint llm.Options) *trial {
	stem, bif := strings.TrimSuffix(file, ".bif"), must(os.Open(file))
	defer bif.Close()
	t := &trial{name: filepath.Base(stem), search: search, rows: rows, net: must(arrowbn.ReadBIF(bif))}
	if elicit.Handles(search) {
		csv := must(os.Open(stem + ".metadata.csv"))
		defer csv.Close()
		t.metadata, t.client = must(elicit.ReadMetadata(csv)), must(llm.New(endpoint))
	}
	return t
}

func (t *trial) report(runs int) {
	var shd, nhd []float64
	for seed := range uint64(runs) {
		graph, err := t.run(context.Background(), seed)
		if errors.Is(err, elicit.ErrLLM) {
			log.Printf("%s, %s: %v", t.name, t.search, err)
			continue
		}
		c := must(structure.Compare(must(graph, err), t.net.Graph()))
		shd, nhd = append(shd, float64(c.SHD)), append(nhd, 1000*c.NHD)
	}
	var used llm.Usage
	if t.client != nil {
		used = t.client.Usage()
	}
	published := ""
	if at := slices.Index(paperRows, fmt.Sprint(t.rows, " ", t.search)); at >= 0 && paper[t.name] != nil {
		published = strconv.FormatFloat(paper[t.name][at], 'f', 1, 64)
	}
	fmt.Printf("| %s | %d | %s | %s | %s | %d | %d (+%d cached) | %d | %s |\n", t.name, t.rows, t.search, spread(shd), spread(nhd),
		runs-len(shd), used.Calls, used.CacheHits, used.PromptTokens+used.CompletionTokens, published)
}

func spread(values []float64) string {
	switch len(values) {
	case 0:
		return ""
	case 1:
		return fmt.Sprintf("%.1f", values[0])
	}
	mean, deviation := stat.MeanStdDev(values, nil)
	return fmt.Sprintf("%.1f ± %.1f", mean, deviation)
}

// run shuffles the variables first, since many files list them in causal order.
func (t *trial) run(ctx context.Context, seed uint64) (*arrowbn.Graph, error) {
	random, o := rand.New(rand.NewPCG(seed, 1)), elicit.Options{Metadata: slices.Clone(t.metadata)}
	random.Shuffle(len(o.Metadata), func(i, j int) { o.Metadata[i], o.Metadata[j] = o.Metadata[j], o.Metadata[i] })
	if t.rows == 0 {
		graph, _, err := elicit.Propose(ctx, t.client, o)
		return graph, err
	}
	order, sampler := random.Perm(len(t.net.Nodes())), must(t.net.NewSampler(seed))
	data := &arrowbn.Data{States: make([][]uint8, len(order))}
	for _, i := range order {
		data.Variables = append(data.Variables, t.net.Nodes()[i].Variable)
	}
	for range t.rows {
		row := must(sampler.Next())
		for column, i := range order {
			data.States[column] = append(data.States[column], uint8(data.Variables[column].StateOf(row[i])))
		}
	}
	search := structure.Options{Score: "bic", MaxCost: structure.Off}
	if t.search == "order" || t.search == elicit.LLMPrior {
		search = structure.ForRecovery(t.rows, len(order))
	}
	search.Search, search.Seed = t.search, seed
	if t.client == nil {
		return must(structure.Learn(ctx, data, search)).Graph, nil
	}
	found, err := elicit.Learn(ctx, t.client, data, search, o)
	if err != nil {
		return nil, err
	}
	return found.Graph, nil
}
