package api

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/predicate"
	"github.com/tablebayes/tablebayes/stages/infer"
)

// A ScoreRequest has rows to score. Its other fields are those of infer.ScoreOptions.
type ScoreRequest struct {
	// Rows maps each row's columns to their values, as encoding/json reads them. A column that a row lacks is
	// unobserved, and one that is null is NULL.
	Rows         []map[string]any `json:"rows"`
	Target       string           `json:"target,omitempty"`
	Reasons      int              `json:"reasons,omitempty"`
	Predict      string           `json:"predict,omitempty"`
	Surprise     bool             `json:"surprise,omitempty"`
	GivenColumns []string         `json:"given_columns,omitempty"`
}

// Scores has the columns that scoring adds to each row, in the rows' order.
type Scores struct {
	Rows []map[string]any `json:"rows"`
	// Unseen counts the categories that the model does not list, by column and then by value.
	Unseen map[string]map[string]int64 `json:"unseen"`
	RunID  string                      `json:"run_id"`
}

// addedPrefix keeps the added columns apart from a row's own, which may have the same names.
const addedPrefix = "added:"

// Score scores rows. Those that have the same columns are scored together, since a record cannot tell a column that
// one row lacks from a NULL.
func (s *Service) Score(ctx context.Context, r ScoreRequest) (*Scores, error) {
	if len(r.Rows) == 0 {
		return nil, fault.Input("there are no rows to score; give %s, a list of objects", fault.Option("rows"))
	}
	options := infer.ScoreOptions{
		Target: r.Target, Reasons: r.Reasons, Predict: r.Predict, Surprise: r.Surprise,
		GivenColumns: r.GivenColumns, Prefix: addedPrefix,
	}
	scores := &Scores{
		Rows:   make([]map[string]any, len(r.Rows)),
		Unseen: map[string]map[string]int64{},
		RunID:  s.Run().RunID,
	}
	for _, b := range batchesOf(r.Rows) {
		if err := s.scoreBatch(ctx, b, options, scores); err != nil {
			return nil, err
		}
	}
	return scores, nil
}

// A batch is rows that have the same columns, with their places in the request.
type batch struct {
	columns []string
	rows    []map[string]any
	places  []int
}

func batchesOf(rows []map[string]any) []*batch {
	var batches []*batch
	byColumns := map[string]*batch{}
	for place, nested := range rows {
		row := map[string]any{}
		flatten(nested, "", row)
		columns := slices.Sorted(maps.Keys(row))
		key := fmt.Sprintf("%q", columns)
		if byColumns[key] == nil {
			byColumns[key] = &batch{columns: columns}
			batches = append(batches, byColumns[key])
		}
		b := byColumns[key]
		b.rows, b.places = append(b.rows, row), append(b.places, place)
	}
	return batches
}

// flatten names an object's fields parent.field, as a build does.
func flatten(object map[string]any, prefix string, row map[string]any) {
	for name, value := range object {
		if inner, ok := value.(map[string]any); ok {
			flatten(inner, prefix+name+".", row)
		} else {
			row[prefix+name] = value
		}
	}
}

func (s *Service) scoreBatch(ctx context.Context, b *batch, options infer.ScoreOptions, scores *Scores) error {
	record := b.record()
	defer record.Release()
	scorer, err := s.model.Scorer(record.Schema(), options)
	if err != nil {
		return err
	}
	scored, err := scorer.Score(ctx, record)
	if err != nil {
		return err
	}
	defer scored.Release()
	for i, place := range b.places {
		scores.Rows[place] = addedTo(scored, len(b.columns), i)
	}
	unseen, err := scorer.Unseen(record)
	for column, counts := range unseen {
		if scores.Unseen[column] == nil {
			scores.Unseen[column] = map[string]int64{}
		}
		for value, count := range counts {
			scores.Unseen[column][value] += count
		}
	}
	return err
}

// addedTo reads a row's columns from the first added one on.
func addedTo(scored arrow.RecordBatch, first, row int) map[string]any {
	added := map[string]any{}
	for c := first; c < int(scored.NumCols()); c++ {
		value := scored.Column(c).GetOneForMarshal(row)
		if numbers, ok := scored.Column(c).(*array.Float64); ok && math.IsInf(numbers.Value(row), 0) {
			value = nil // JSON has no infinity
		}
		added[strings.TrimPrefix(scored.ColumnName(c), addedPrefix)] = value
	}
	return added
}

func (b *batch) record() arrow.RecordBatch {
	var fields []arrow.Field
	for _, name := range b.columns {
		fields = append(fields, arrow.Field{Name: name, Type: b.typeOf(name), Nullable: true})
	}
	var columns []arrow.Array
	for _, field := range fields {
		builder := array.NewBuilder(memory.DefaultAllocator, field.Type)
		for _, row := range b.rows {
			appendValue(builder, row[field.Name])
		}
		column := builder.NewArray()
		builder.Release()
		defer column.Release()
		columns = append(columns, column)
	}
	return array.NewRecordBatch(arrow.NewSchema(fields, nil), columns, int64(len(b.rows)))
}

// typeOf is the type of all a column's values, or text where they differ, which the scorer parses.
func (b *batch) typeOf(column string) arrow.DataType {
	numbers, booleans, values := 0, 0, 0
	for _, row := range b.rows {
		switch value := row[column].(type) {
		case nil:
			continue
		case []any:
			return arrow.ListOf(arrow.Null) // which the scorer refuses, if it needs the column
		case bool:
			booleans++
		default:
			if _, ok := numberOf(value); ok {
				numbers++
			}
		}
		values++
	}
	switch {
	case values > 0 && numbers == values:
		return arrow.PrimitiveTypes.Float64
	case values > 0 && booleans == values:
		return arrow.FixedWidthTypes.Boolean
	}
	return arrow.BinaryTypes.String
}

// numberOf gives a JSON number's value, unless it is so large that only its digits tell it from its neighbours.
func numberOf(value any) (float64, bool) {
	switch value := value.(type) {
	case float64:
		return value, true
	case json.Number:
		x, err := value.Float64()
		return x, err == nil && math.Abs(x) < predicate.ExactIntegers
	}
	return 0, false
}

func appendValue(builder array.Builder, value any) {
	if value == nil {
		builder.AppendNull()
		return
	}
	switch builder := builder.(type) {
	case *array.Float64Builder:
		x, _ := numberOf(value)
		builder.Append(x)
	case *array.BooleanBuilder:
		builder.Append(value == true)
	case *array.StringBuilder:
		builder.Append(fmt.Sprint(value))
	default:
		builder.AppendNull()
	}
}
