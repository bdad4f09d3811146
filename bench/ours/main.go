// Ours times the parts of this project that the peers are timed on inside a process, and prints JSON.
// bench/peers.py runs it.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/duck"
	"github.com/tablebayes/tablebayes/internal/tally"
	"github.com/tablebayes/tablebayes/stages/discretize"
	"github.com/tablebayes/tablebayes/stages/infer"
	"github.com/tablebayes/tablebayes/stages/scan"
	"github.com/tablebayes/tablebayes/stages/structure"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	var result any
	switch ctx := context.Background(); {
	case len(os.Args) == 4 && os.Args[1] == "search":
		result = search(ctx, os.Args[2], os.Args[3])
	case len(os.Args) == 4 && os.Args[1] == "questions":
		result = questions(ctx, os.Args[2], os.Args[3])
	case len(os.Args) == 4 && os.Args[1] == "groups":
		result = groups(ctx, os.Args[2], os.Args[3])
	default:
		log.Fatal("usage: ours search BINNED.parquet PEER_GRAPHS.json | ours {questions|groups} MODEL TABLE.parquet")
	}
	must(0, json.NewEncoder(os.Stdout).Encode(result))
}

func timed(work func()) float64 {
	start := time.Now()
	work()
	return time.Since(start).Seconds()
}

func median(seconds []float64) float64 { return slices.Sorted(slices.Values(seconds))[len(seconds)/2] }

// search times two searches under BIC with no limits, and scores their graphs and the peers' alike.
func search(ctx context.Context, binned, peerGraphs string) any {
	source := must(scan.Open(ctx, scan.Options{Table: binned}))
	defer source.Close()
	table := must(source.Sample(ctx)).Table
	data := must(tally.Encode(table, must(discretize.Table(ctx, table, discretize.Options{Binning: discretize.Quantile}))))
	o := structure.Options{Score: "bic", MaxCost: structure.Off, MaxTableRows: structure.Off, MaxTableCells: structure.Off}
	seconds, scores := map[string]float64{}, map[string]float64{}
	for name, repeats := range map[string]int{"hc": 15, "order": 1} {
		o.Search = name
		var times []float64
		for range repeats {
			times = append(times, timed(func() { scores[name] = must(structure.Learn(ctx, data, o)).Score }))
		}
		seconds[name] = median(times)
	}
	var peers map[string][]arrowbn.Edge
	must(0, json.Unmarshal(must(os.ReadFile(peerGraphs)), &peers))
	for name, edges := range peers {
		o.Search, o.Init = "none", &arrowbn.Graph{Edges: edges}
		scores[name] = must(structure.Learn(ctx, data, o)).Score
	}
	return map[string]any{"seconds": seconds, "bic": scores}
}

// A question has a target and three conditions, each a state of a different variable.
type question struct {
	Names   []string `json:"names"`
	States  []int    `json:"states"`
	Network float64  `json:"network"`
	sql     infer.Question
	asked   []arrowbn.Finding
}

// draw takes a question's states from one sampled row, so that its given can happen.
func draw(net *arrowbn.Network, rows *arrowbn.Sampler, random *rand.Rand) question {
	var q question
	var conditions []string
	row := must(rows.Next())
	for _, i := range random.Perm(len(row)) {
		v := net.Nodes()[i].Variable
		if v.Derivation != "" || len(conditions) == 4 { // DuckDB's table has no derived columns
			continue
		}
		state, weights := v.StateOf(row[i]), make([]float64, len(v.States))
		weights[state] = 1
		q.Names, q.States, q.asked = append(q.Names, v.Name), append(q.States, state), append(q.asked, arrowbn.Finding{Variable: i, Weights: weights})
		conditions = append(conditions, v.Condition(state))
	}
	q.sql = infer.Question{Target: conditions[0], Given: strings.Join(conditions[1:], " AND ")}
	return q
}

// questions times the network, the full answer and DuckDB. Each has its own model and is warmed up on other
// questions, and no question is asked of it twice.
func questions(ctx context.Context, path, table string) any {
	const warmUp, measured = 500, 500
	alone, full := must(infer.Open(path)), must(infer.Open(path))
	db := must(duck.Open(ctx, duck.Options{}))
	defer db.Close()
	conn := must(db.Connect())
	defer conn.Close()
	must(0, conn.Exec(ctx, "CREATE TABLE t AS FROM "+duck.Literal(table)))
	rows, random := must(must(infer.Open(path)).Sampler("", 1)), rand.New(rand.NewPCG(1, 1))
	all := make([]question, warmUp+measured)
	for i := range all {
		all[i] = draw(alone.Network(), rows, random)
	}
	seconds := map[string]float64{}
	for name, answer := range map[string]func(*question){
		"network": func(q *question) { q.Network = must(alone.Network().Probability(q.asked[:1], q.asked[1:])) },
		"answer":  func(q *question) { must(full.Query(q.sql)) },
		"duckdb": func(q *question) {
			must(0, conn.Exec(ctx, fmt.Sprintf("SELECT count(*), count(*) FILTER (%s) FROM t WHERE %s", q.sql.Target, q.sql.Given)))
		},
	} {
		var times []float64
		for i := range all {
			times = append(times, timed(func() { answer(&all[i]) }))
		}
		seconds[name] = median(times[warmUp:])
	}
	return map[string]any{"seconds": seconds, "questions": all[warmUp:]}
}

// groups times a mean and a probability for each destination of the flights, in turn with DuckDB's GROUP BY.
func groups(ctx context.Context, path, table string) any {
	const warmUp, measured = 10, 101
	model := must(infer.Open(path))
	db := must(duck.Open(ctx, duck.Options{}))
	defer db.Close()
	conn := must(db.Connect())
	defer conn.Close()
	must(0, conn.Exec(ctx, "CREATE TABLE t AS FROM "+duck.Literal(table)))
	seconds := map[string]any{}
	for target, inSQL := range map[string]string{
		"avg(arr_delay)": "avg(arr_delay)",
		"arr_delay > 15": "count(*) FILTER (arr_delay > 15) / count(*)",
	} {
		request := infer.Request{Target: target, By: []string{"dest"}}
		query := "SELECT dest, count(*), " + inSQL + " AS value FROM t GROUP BY dest ORDER BY value DESC"
		var ours, theirs []float64
		for range warmUp + measured {
			ours = append(ours, timed(func() { must(model.Answer(ctx, request)) }))
			theirs = append(theirs, timed(func() { must(0, conn.Exec(ctx, query)) }))
		}
		seconds[target] = map[string]float64{"ours": median(ours[warmUp:]), "duckdb": median(theirs[warmUp:])}
	}
	return seconds
}
