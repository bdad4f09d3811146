package shell

import (
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/index"
	"github.com/tablebayes/tablebayes/internal/duck"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/sql/internal/capi"
	"github.com/tablebayes/tablebayes/sql/internal/functions"
)

// unglob keeps DuckDB from reading a path as a pattern.
var unglob = strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]")

// addViews makes a view of each file of a model's run, and puts the run's path in the variable "model".
func (s *session) addViews(ctx context.Context, model string) error {
	run, err := artifacts.Open(model)
	if err != nil {
		return err
	}
	s.run = run
	dir, err := filepath.Abs(run.Path())
	if err != nil {
		return err
	}
	view := func(reader, file string) string {
		return ";\nCREATE VIEW " + duck.Quote(strings.TrimSuffix(file, filepath.Ext(file))) + " AS FROM " +
			reader + "(" + duck.Literal(unglob.Replace(filepath.Join(dir, file))) + ", hive_partitioning = false)"
	}
	script := "SET VARIABLE model = " + duck.Literal(dir) + view("read_json", "manifest.json")
	for _, file := range slices.Sorted(maps.Keys(run.Manifest().Checksums)) {
		if filepath.Ext(file) != ".parquet" {
			continue
		}
		if err := run.Check(file); err != nil { // DuckDB would read damaged values as they are
			return err
		}
		script += view("read_parquet", file)
	}
	return s.conn.Exec(ctx, script)
}

// addSearch adds bn_search, which the other hosts lack so that they need not link a search engine.
func (s *session) addSearch(ctx context.Context) error {
	text, double, bigint := capi.Type{ID: capi.Varchar}, capi.Type{ID: capi.Double}, capi.Type{ID: capi.BigInt}
	columns := []capi.Field{
		{Name: "id", Type: text}, {Name: "kind", Type: text}, {Name: "score", Type: double}, {Name: "target", Type: text},
		{Name: "support", Type: bigint}, {Name: "kl", Type: double}, {Name: "text_numeric", Type: text}, {Name: "text_natural", Type: text},
	}
	search := &capi.Table{
		Name: "bn_search", Parameters: []capi.ID{capi.Varchar, capi.Varchar},
		Named: map[string]capi.ID{"k": capi.BigInt, "target": capi.Varchar, "kind": capi.Varchar},
		Bind: func(arguments capi.Arguments) ([]capi.Field, capi.Start, error) {
			return columns, func() (capi.Fill, error) {
				hits, err := find(ctx, arguments)
				return capi.FillFrom(hits, setHit), err
			}, nil
		},
	}
	return search.Register(capi.Connection(s.conn.Handle().Ptr))
}

func find(ctx context.Context, arguments capi.Arguments) ([]index.Hit, error) {
	if arguments.Null {
		return nil, nil
	}
	query := index.Query{Text: arguments.Positional[1], Target: arguments.Named["target"], Kind: index.Kind(arguments.Named["kind"])}
	if k, ok := arguments.Named["k"]; ok {
		if query.Limit, _ = strconv.Atoi(k); query.Limit < 1 {
			return nil, fault.Input("k is %s; it must be 1 or more", k)
		}
	}
	var hits []index.Hit
	err := functions.WithRun(arguments.Session, arguments.Positional[0], func(run string) error {
		x, err := index.Open(run)
		if err != nil {
			return err
		}
		hits, err = x.Search(ctx, query)
		return errors.Join(err, x.Close())
	})
	return hits, err
}

func setHit(out []*capi.Vector, row int, hit index.Hit) {
	out[0].SetText(row, hit.ID)
	out[1].SetText(row, string(hit.Kind))
	out[2].SetNumber(row, hit.Score)
	out[3].SetText(row, hit.Target)
	out[4].SetNumber(row, float64(hit.Support))
	out[5].SetNumber(row, hit.KL)
	out[6].SetText(row, hit.TextNumeric)
	out[7].SetText(row, hit.TextNatural)
}
