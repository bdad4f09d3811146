package pipeline_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/csv"

	"github.com/tablebayes/tablebayes/pipeline"
	"github.com/tablebayes/tablebayes/stages/ask"
	"github.com/tablebayes/tablebayes/stages/infer"
)

func ExampleBuild() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Panic(err)
	}
	defer os.RemoveAll(dir)

	result, err := pipeline.Build(ctx, pipeline.Config{
		SQL: "SELECT IF(i % 4 = 0, 'storm', 'clear') AS sky, IF(i % 4 = 0, 20, 0) + i % 25 AS delay FROM range(2000) r(i)",
		Out: dir + "/weather.bn",
	})
	if err != nil {
		log.Panic(err)
	}
	model, err := infer.Open(result.Model)
	if err != nil {
		log.Panic(err)
	}
	defer model.Close()

	answer, err := model.Query(infer.Question{Target: "delay >= 25", Given: "sky = 'storm'"})
	if err != nil {
		log.Panic(err)
	}
	fmt.Printf("%.1f, from %d of %d rows\n", answer.Probability, *answer.Hits, *answer.Matched)

	asked, err := ask.New(model, ask.Options{}).Ask(ctx, "How likely is a delay of at least 25 when the sky is storm?")
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(ask.Notation(asked.Question))
	// Output:
	// 0.8, from 400 of 500 rows
	// P(delay >= 25 | sky = 'storm')
}

func ExampleBuild_arrow() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Panic(err)
	}
	defer os.RemoveAll(dir)

	// Any array.RecordReader will do.
	schema := arrow.NewSchema([]arrow.Field{{Name: "plan", Type: arrow.BinaryTypes.String}, {Name: "left", Type: arrow.FixedWidthTypes.Boolean}}, nil)
	records := csv.NewReader(strings.NewReader(strings.Repeat("free,true\nfree,true\nfree,false\npaid,false\n", 100)), schema, csv.WithChunk(64))
	defer records.Release()

	result, err := pipeline.Build(context.Background(), pipeline.Config{Records: records, Out: dir + "/churn.bn"})
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(result.TotalRows, "rows,", result.Variables, "variables,", result.Edges, "edge")
	// Output: 400 rows, 2 variables, 1 edge
}
