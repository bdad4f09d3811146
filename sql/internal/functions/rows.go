package functions

import (
	"math"
	"strings"
	"sync"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/rowscore"
	"github.com/tablebayes/tablebayes/sql/internal/capi"
)

func score(call *capi.Call) error    { return scoreValues(call, rowscore.Probability) }
func surprise(call *capi.Call) error { return scoreValues(call, rowscore.Surprise) }

func scoreValues(call *capi.Call, measure rowscore.Measure) error {
	return scoreRows(call, measure, func(_ *rowscore.Scorer, rows []int32, results []rowscore.Result) {
		out := call.Result.Doubles()
		for i, row := range rows {
			if out[row] = results[i].Value; math.IsNaN(out[row]) {
				call.Result.SetNull(int(row))
			}
		}
	})
}

func predictionType() capi.Type {
	return structOf(field("state", varchar), field("probability", double), field("value", varchar), field("number", double))
}

func predict(call *capi.Call) error {
	fields := call.Result.Fields()
	return scoreRows(call, rowscore.Prediction, func(s *rowscore.Scorer, rows []int32, results []rowscore.Result) {
		for i, result := range results {
			row := int(rows[i])
			if math.IsNaN(result.Value) {
				call.Result.SetNull(row)
				continue
			}
			outcome := &s.Outcomes()[result.State]
			fields[0].SetText(row, outcome.Label)
			fields[1].SetNumber(row, result.Value)
			if outcome.Value == nil {
				fields[2].SetNull(row)
			} else {
				fields[2].SetText(row, *outcome.Value)
			}
			fields[3].SetNumber(row, s.Number(result))
		}
	})
}

func impute(call *capi.Call) error {
	return scoreTexts(call, rowscore.Imputation, (*rowscore.Scorer).Fill)
}

func surpriseColumn(call *capi.Call) error {
	return scoreTexts(call, rowscore.Culprit, func(s *rowscore.Scorer, result rowscore.Result) *string {
		if math.IsNaN(result.Value) {
			return nil
		}
		return &s.Outcomes()[result.State].Label
	})
}

// scoreTexts scores a call whose result is a text, or NULL where that is nil.
func scoreTexts(call *capi.Call, measure rowscore.Measure, text func(*rowscore.Scorer, rowscore.Result) *string) error {
	return scoreRows(call, measure, func(s *rowscore.Scorer, rows []int32, results []rowscore.Result) {
		for i, row := range rows {
			if value := text(s, results[i]); value == nil {
				call.Result.SetNull(int(row))
			} else {
				call.Result.SetText(int(row), *value)
			}
		}
	})
}

func unseenType() capi.Type {
	return listOf(structOf(field("column", varchar), field("value", varchar)))
}

func unseen(call *capi.Call) error {
	lists := make([][]rowscore.Unseen, call.Rows)
	// A surprise has no target, and so reads every field.
	err := eachScorer(call, rowscore.Surprise, func(s *rowscore.Scorer, b *batch, rows []int32) error {
		for _, u := range s.Unseen(b, rows) {
			lists[u.Row] = append(lists[u.Row], u)
		}
		return nil
	})
	if err != nil {
		return err
	}
	capi.SetLists(call.Result, lists, func(element []*capi.Vector, at int, u rowscore.Unseen) {
		element[0].SetText(at, u.Column)
		element[1].SetText(at, strings.ToValidUTF8(u.Value, "\uFFFD")) // a BLOB need not be text
	})
	return nil
}

var resultBuffers = sync.Pool{New: func() any { return new([]rowscore.Result) }}

// scoreRows scores a call, and hands write the results of each group.
func scoreRows(call *capi.Call, measure rowscore.Measure, write func(*rowscore.Scorer, []int32, []rowscore.Result)) error {
	buffer := resultBuffers.Get().(*[]rowscore.Result)
	defer resultBuffers.Put(buffer)
	if len(*buffer) < call.Rows {
		*buffer = make([]rowscore.Result, call.Rows)
	}
	return eachScorer(call, measure, func(s *rowscore.Scorer, b *batch, rows []int32) error {
		results := (*buffer)[:len(rows)]
		if err := s.Score(b, rows, results); err != nil {
			return err
		}
		write(s, rows, results)
		return nil
	})
}

// eachScorer runs work for each group of a call whose last argument is the row.
func eachScorer(call *capi.Call, measure rowscore.Measure, work func(*rowscore.Scorer, *batch, []int32) error) error {
	last := len(call.Arguments) - 1
	var b batch
	b.add("", call.Arguments[last])
	return eachGroup(call, last, func(r *run, g group) error {
		if len(b.columns) == 0 || b.columns[0].Name == "" {
			return fault.Input("the row must be a STRUCT with named fields, such as {carrier: carrier, hour: hour}, or a table's name")
		}
		scorer, err := r.engine.Scorer(rowscore.Goal{Measure: measure, Text: g.texts[1]}, b.columns)
		if err != nil {
			return err
		}
		return work(scorer, &b, g.rows)
	})
}

// A batch is the fields of a row argument.
type batch struct {
	columns []rowscore.Column
	vectors []*capi.Vector
}

// add adds a column, or a struct's fields as parent.field, which is how a build names them.
func (b *batch) add(name string, v *capi.Vector) {
	if id := v.Type.ID; id != capi.Struct {
		b.columns = append(b.columns, rowscore.Column{Name: name, Kind: kindOf(id), Zoned: id == capi.TimestampTZ})
		b.vectors = append(b.vectors, v)
		// DuckDB gives a bare NULL in a struct the type INTEGER.
		b.columns[len(b.columns)-1].Null = (id == capi.Null || id == capi.Integer) && v.AllNull()
		return
	}
	if name != "" {
		name += "."
	}
	for i, child := range v.Fields() {
		b.add(name+v.Type.Fields[i].Name, child)
	}
}

func kindOf(id capi.ID) arrowbn.Kind {
	switch id {
	case capi.Boolean:
		return arrowbn.Boolean
	case capi.BigInt, capi.UBigInt, capi.HugeInt, capi.UHugeInt:
		return arrowbn.Integer
	case capi.TinyInt, capi.SmallInt, capi.Integer, capi.UTinyInt, capi.USmallInt, capi.UInteger,
		capi.Float, capi.Double, capi.Decimal, capi.Interval, capi.Null:
		return arrowbn.Number
	case capi.Varchar, capi.Enum, capi.UUID, capi.Blob:
		return arrowbn.Text
	case capi.Date:
		return arrowbn.Date
	case capi.Timestamp, capi.TimestampS, capi.TimestampMS, capi.TimestampNS, capi.TimestampTZ:
		return arrowbn.Timestamp
	case capi.Time, capi.TimeNS, capi.TimeTZ:
		return arrowbn.Time
	}
	return ""
}

func (b *batch) Numbers(column int, rows []int32, out []float64) {
	b.vectors[column].Numbers(rows, out)
}

func (b *batch) Texts(column int, rows []int32, out []string, null []bool) {
	b.vectors[column].Texts(rows, out, null)
}
