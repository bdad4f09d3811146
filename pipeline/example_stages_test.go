package pipeline_test

import (
	"context"
	"fmt"
	"log"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/stages/discretize"
	"github.com/tablebayes/tablebayes/stages/scan"
	"github.com/tablebayes/tablebayes/stages/structure"
)

// The stages can be called one by one, to learn a graph from a table without publishing a model.
func Example_graph() {
	ctx := context.Background()
	source, err := scan.Open(ctx, scan.Options{SQL: `
		SELECT rain, sprinkler, rain OR sprinkler AS wet
		FROM (SELECT i % 3 = 0 AS rain, i % 5 = 0 AS sprinkler FROM range(1500) r(i))`})
	if err != nil {
		log.Panic(err)
	}
	defer source.Close()
	sample, err := source.Sample(ctx)
	if err != nil {
		log.Panic(err)
	}
	variables, err := discretize.Table(ctx, sample.Table, discretize.Options{})
	if err != nil {
		log.Panic(err)
	}
	data, err := discretize.Encode(sample.Table, variables)
	if err != nil {
		log.Panic(err)
	}
	result, err := structure.Learn(ctx, data, structure.Options{Score: "bic", MaxCost: structure.Off})
	if err != nil {
		log.Panic(err)
	}
	for _, edge := range result.Graph.Edges {
		fmt.Println(edge.Parent, "->", edge.Child)
	}

	truth := &arrowbn.Graph{Edges: []arrowbn.Edge{{Parent: "rain", Child: "wet"}, {Parent: "sprinkler", Child: "wet"}}}
	comparison, err := structure.Compare(result.Graph, truth)
	if err != nil {
		log.Panic(err)
	}
	fmt.Println("SHD", comparison.SHD)
	// Output:
	// rain -> wet
	// sprinkler -> wet
	// SHD 0
}
