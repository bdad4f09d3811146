package infer_test

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/stages/infer"
)

// coinModel has a fair "y", and a column "box.x" that is low, high or NULL in the proportions 6:3:1 when y
// is 'a' and 2:3:5 when it is 'b'. Low is below the cut, or for text the category "1".
func coinModel(t *testing.T, kind arrowbn.Kind, cut float64) *infer.Model {
	t.Helper()
	y := &arrowbn.Variable{Field: arrowbn.Field{Name: "y", Source: "y", Kind: arrowbn.Text}, States: []arrowbn.State{
		{Label: "a", Natural: "a", Members: []string{"a"}}, {Label: "b", Natural: "b", Members: []string{"b"}},
	}}
	x := &arrowbn.Variable{Field: arrowbn.Field{Name: "box.x", Source: "box.x", Kind: kind}, States: []arrowbn.State{
		{Label: "low", Natural: "low", Low: math.Inf(-1), High: cut}, {Label: "high", Natural: "high", Low: cut, High: math.Inf(1)},
		{Label: "NULL", Natural: "missing", Null: true},
	}}
	if kind == arrowbn.Text {
		x.States[0], x.States[1] = arrowbn.State{Label: "low", Natural: "low", Members: []string{"1"}}, arrowbn.State{Label: "high", Natural: "high", Members: []string{"2"}}
	}
	network, err := arrowbn.NewNetwork([]arrowbn.Node{
		{Variable: y, Probabilities: []float64{0.5, 0.5}},
		{Variable: x, Parents: []int{0}, Probabilities: []float64{0.6, 0.3, 0.1, 0.2, 0.3, 0.5}},
	})
	if err != nil {
		t.Fatal(err)
	}
	model, err := infer.New(&artifacts.Contents{Network: network})
	if err != nil {
		t.Fatal(err)
	}
	return model
}

// boxed makes a record with a low, a high and a NULL x, and then a NULL box. It is a slice of a longer one.
func boxed(t *testing.T, x arrow.DataType, low, high string) arrow.RecordBatch {
	t.Helper()
	schema := arrow.NewSchema([]arrow.Field{{Name: "box", Type: arrow.StructOf(arrow.Field{Name: "x", Type: x, Nullable: true}), Nullable: true}}, nil)
	rows := fmt.Sprintf(`[{"box": {"x": %[2]s}}, {"box": {"x": %[1]s}}, {"box": {"x": %[2]s}}, {"box": {"x": null}}, {"box": null}]`, low, high)
	record, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(rows))
	if err != nil {
		t.Fatal(err)
	}
	return record.NewSlice(1, 5)
}

func TestScorerReadsArrowTypes(t *testing.T) {
	const day = 24 * 60 * 60 * 1e6
	number, fixed := arrow.PrimitiveTypes, arrow.FixedWidthTypes
	for _, c := range []struct {
		kind      arrowbn.Kind
		cut       float64
		low, high string
		types     []arrow.DataType
	}{
		{arrowbn.Number, 2, "1", "2", []arrow.DataType{
			number.Int8, number.Int16, number.Int32, number.Int64, number.Uint8, number.Uint16, number.Uint32, number.Uint64,
			fixed.Float16, number.Float32, number.Float64, fixed.Duration_s, &arrow.DictionaryType{IndexType: number.Int8, ValueType: number.Int64},
		}},
		{arrowbn.Number, 0.3, `"0.29"`, `"0.30"`, []arrow.DataType{
			&arrow.Decimal32Type{Precision: 5, Scale: 2}, &arrow.Decimal64Type{Precision: 12, Scale: 3},
			&arrow.Decimal128Type{Precision: 30, Scale: 5}, &arrow.Decimal256Type{Precision: 50, Scale: 2}, arrow.BinaryTypes.String,
		}},
		{arrowbn.Boolean, 1, "false", "true", []arrow.DataType{fixed.Boolean}},
		{arrowbn.Text, 0, `"1"`, `"2"`, []arrow.DataType{
			arrow.BinaryTypes.String, arrow.BinaryTypes.LargeString, arrow.BinaryTypes.StringView,
			&arrow.DictionaryType{IndexType: number.Int16, ValueType: arrow.BinaryTypes.String},
		}},
		{arrowbn.Text, 0, "1", "2", []arrow.DataType{number.Int32}},
		{arrowbn.Timestamp, 9 * day, `"1970-01-09"`, `"1970-01-10"`, []arrow.DataType{
			fixed.Date32, fixed.Date64, &arrow.TimestampType{Unit: arrow.Microsecond},
		}},
		{arrowbn.Timestamp, 9 * day, `"1970-01-09T23:59:59Z"`, `"1970-01-10T00:00:00Z"`, []arrow.DataType{fixed.Timestamp_s, fixed.Timestamp_ms, fixed.Timestamp_ns}},
		{arrowbn.Time, day / 2, `"11:59:59"`, `"12:00:00"`, []arrow.DataType{fixed.Time32s, fixed.Time64ns}},
	} {
		model := coinModel(t, c.kind, c.cut)
		for _, x := range c.types {
			record := boxed(t, x, c.low, c.high)
			scorer, err := model.Scorer(record.Schema(), infer.ScoreOptions{Target: "y = 'a'", Predict: "y", Surprise: true, Prefix: "bn_"})
			if err != nil {
				t.Fatal(x, err)
			}
			scored, err := scorer.Score(t.Context(), record)
			if err != nil {
				t.Fatal(x, err)
			}
			var got string
			for i, column := range scored.Columns()[1:] {
				if numbers, ok := column.(*array.Float64); ok && column.NullN() == 0 {
					got += fmt.Sprintf("%s %.3f; ", scored.ColumnName(i+1), numbers.Values())
				} else {
					got += fmt.Sprintf("%s %v; ", scored.ColumnName(i+1), column)
				}
			}
			const want = `bn_probability [0.750 0.500 0.167 0.167]; bn_prediction ["a" "a" "b" "b"]; bn_prediction_probability [0.750 0.500 0.833 0.833]; ` +
				`bn_prediction_value ["a" "a" "b" "b"]; bn_prediction_number [(null) (null) (null) (null)]; bn_surprise [0.916 1.204 1.204 1.204]; ` +
				`bn_surprise_column [(null) "box.x" "box.x" "box.x"]; `
			if got != want {
				t.Errorf("%v:\n got %s\nwant %s", x, got, want)
			}
		}
	}
}

func TestScorerRefusals(t *testing.T) {
	model, record := coinModel(t, arrowbn.Number, 2), boxed(t, arrow.PrimitiveTypes.Int8, "1", "2")
	for message, o := range map[string]infer.ScoreOptions{
		"nothing to score":            {},
		`the table has no column "y"`: {Surprise: true, GivenColumns: []string{"y"}},
		`did you mean "box.x"`:        {Surprise: true, GivenColumns: []string{"box.z"}},
	} {
		if _, err := model.Scorer(record.Schema(), o); err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("%+v gave %v, want %q", o, err, message)
		}
	}
	scorer, err := model.Scorer(record.Schema(), infer.ScoreOptions{Surprise: true})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := scorer.Score(t.Context(), boxed(t, arrow.BinaryTypes.String, `"1"`, `"2"`)); !errors.Is(err, arrowbn.ErrInput) {
		t.Errorf("a record of another schema gave %v", err)
	}
}
