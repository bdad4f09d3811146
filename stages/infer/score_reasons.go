package infer

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/tablebayes/tablebayes/internal/parallel"
	"github.com/tablebayes/tablebayes/internal/rowscore"
)

func reasonType() arrow.DataType {
	return arrow.StructOf(
		arrow.Field{Name: "column", Type: arrow.BinaryTypes.String},
		arrow.Field{Name: "value", Type: arrow.BinaryTypes.String, Nullable: true},
		arrow.Field{Name: "contribution", Type: arrow.PrimitiveTypes.Float64},
	)
}

// reasonsColumn gives each row a list of its largest reasons.
func reasonsColumn(
	ctx context.Context, s *rowscore.Scorer, batch recordBatch, rows []int32, most int,
) (arrow.Array, error) {
	lists := make([][]rowscore.Reason, len(rows))
	err := parallel.For(ctx, (len(rows)+batchRows-1)/batchRows, func(_, i int) error {
		from, to := i*batchRows, min((i+1)*batchRows, len(rows))
		reasons, err := s.Explain(batch, rows[from:to])
		copy(lists[from:], reasons)
		return err
	})
	if err != nil {
		return nil, err
	}
	builder := array.NewListBuilder(memory.DefaultAllocator, reasonType())
	defer builder.Release()
	elements := builder.ValueBuilder().(*array.StructBuilder)
	columns := elements.FieldBuilder(0).(*array.StringBuilder)
	values := elements.FieldBuilder(1).(*array.StringBuilder)
	contributions := elements.FieldBuilder(2).(*array.Float64Builder)
	for _, list := range lists {
		builder.Append(list != nil)
		for _, reason := range list[:min(most, len(list))] {
			elements.Append(true)
			columns.Append(reason.Column)
			if reason.Value == nil {
				values.AppendNull()
			} else {
				values.Append(*reason.Value)
			}
			contributions.Append(reason.Contribution)
		}
	}
	return builder.NewArray(), nil
}
