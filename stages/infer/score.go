package infer

import (
	"context"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/parallel"
	"github.com/tablebayes/tablebayes/internal/rowscore"
)

// ScoreOptions chooses the columns that scoring adds to a table. It needs a Target, Predict or Surprise.
type ScoreOptions struct {
	// Target adds "probability": the probability of this condition given the row, by its own scorer if the build
	// declared it, and otherwise by the network. A declared target may be given by its name.
	Target string
	// Reasons adds "reasons": a list of that many columns that move the target's probability most, each with its
	// "column", "value" and "contribution". All of a row's contributions add up to its probability less the baseline.
	Reasons int
	// Predict adds the likeliest state of this column other than NULL: "prediction", its
	// "prediction_probability", and a typical value of it as "prediction_value". For a column of numbers,
	// "prediction_number" is the median of the whole posterior.
	Predict string
	// Surprise adds "surprise": -ln P(row), and "surprise_column": the column that adds most to it.
	Surprise bool
	// GivenColumns limits the evidence to these columns. By default it is all that the model knows.
	GivenColumns []string
	// Prefix goes before the name of each added column.
	Prefix string
}

// rowScoring is a model's row engine, which is made when it is first needed.
type rowScoring struct {
	once   sync.Once
	engine *rowscore.Engine
	err    error
}

// RowEngine returns the engine behind all of the model's row scores, which share its plans. It serves this module's
// front ends, whose rows are not Arrow records; other programs use Scorer.
func (m *Model) RowEngine() (*rowscore.Engine, error) {
	m.scoring.once.Do(func() {
		manifest := *m.manifest
		if m.trees == nil { // after an intervention, the trees do not describe the network's world
			manifest.Targets = nil
		}
		m.scoring.engine, m.scoring.err = rowscore.New(m.network, manifest, m.trees)
	})
	return m.scoring.engine, m.scoring.err
}

// A Scorer adds scores to Arrow records of one schema. It is safe for concurrent use, and grows faster as
// it remembers the rows that it has seen, in bounded memory.
type Scorer struct {
	input, output *arrow.Schema
	// paths leads to each column of evidence, through the structs that hold it.
	paths [][]int
	// scorers go with outputs.
	outputs []rowscore.Output
	scorers []*rowscore.Scorer
}

// Scorer returns a scorer for records of that schema.
//
// A column that the schema lacks is unobserved. So is a NULL, unless its variable has that state, and a
// category never seen in any letter case, which Unseen counts. Columns that the model lacks, the target's own
// and those derived from them are ignored, but a name that is nearly a missing variable's is an error.
func (m *Model) Scorer(schema *arrow.Schema, o ScoreOptions) (*Scorer, error) {
	engine, err := m.RowEngine()
	if err != nil {
		return nil, err
	}
	columns, paths := flatten(schema.Fields(), "", nil)
	var names []string
	for _, c := range columns {
		names = append(names, c.Name)
	}
	job, err := engine.Job(rowscore.Options(o), names)
	if err != nil {
		return nil, err
	}
	if len(job.Outputs) == 0 {
		return nil, rowscore.ErrNothingToScore
	}
	s := &Scorer{input: schema, outputs: job.Outputs}
	var evidence []rowscore.Column
	for _, pick := range job.Evidence {
		column := columns[pick.Place]
		column.Name = pick.Name
		evidence, s.paths = append(evidence, column), append(s.paths, paths[pick.Place])
	}
	fields := schema.Fields()
	for _, output := range job.Outputs {
		scorer, err := engine.Scorer(output.Goal, evidence)
		if err != nil {
			return nil, err
		}
		s.scorers = append(s.scorers, scorer)
		for i, name := range output.Names {
			field := arrow.Field{Name: name, Type: arrow.PrimitiveTypes.Float64, Nullable: true}
			measure := output.Goal.Measure
			if measure == rowscore.Culprit || (measure == rowscore.Prediction && i%2 == 0) {
				field.Type = arrow.BinaryTypes.String
			}
			if output.Reasons > 0 {
				field.Type = arrow.ListOf(reasonType())
			}
			fields = append(fields, field)
		}
	}
	s.output = arrow.NewSchema(fields, new(schema.Metadata()))
	return s, nil
}

// Schema returns the schema of the scored records: the input's, and then the added columns.
func (s *Scorer) Schema() *arrow.Schema { return s.output }

// batchRows is how many rows are scored at a time: few enough to stay in the processor's cache.
const batchRows = 2048

// Score returns a record with the input's columns and the scores. The caller releases it. A row that cannot
// happen has NULL for its probability and its prediction, and an infinite surprise.
func (s *Scorer) Score(ctx context.Context, record arrow.RecordBatch) (arrow.RecordBatch, error) {
	if err := s.check(record); err != nil {
		return nil, err
	}
	rows, batch := rowscore.Sequence(int(record.NumRows())), newRecordBatch(record, s.paths)
	results, columns := make([]rowscore.Result, len(rows)), slices.Clone(record.Columns())
	defer func() {
		for _, added := range columns[record.NumCols():] {
			added.Release()
		}
	}()
	for at, scorer := range s.scorers {
		if most := s.outputs[at].Reasons; most > 0 {
			reasons, err := reasonsColumn(ctx, scorer, batch, rows, most)
			if err != nil {
				return nil, err
			}
			columns = append(columns, reasons)
			continue
		}
		err := parallel.For(ctx, (len(rows)+batchRows-1)/batchRows, func(_, i int) error {
			from, to := i*batchRows, min((i+1)*batchRows, len(rows))
			return scorer.Score(batch, rows[from:to], results[from:to])
		})
		if err != nil {
			return nil, err
		}
		columns = append(columns, resultColumns(s.outputs[at].Goal.Measure, scorer, results)...)
	}
	return array.NewRecordBatch(s.output, columns, record.NumRows()), nil
}

func (s *Scorer) check(record arrow.RecordBatch) error {
	same := func(a, b arrow.Field) bool { return a.Name == b.Name && arrow.TypeEqual(a.Type, b.Type) }
	if !slices.EqualFunc(record.Schema().Fields(), s.input.Fields(), same) {
		return fault.Input("the record's columns are not those that the scorer was made for; make another from its schema")
	}
	if record.NumRows() > math.MaxInt32 {
		return fault.Input("the record has %d rows, and the limit is %d; score it in slices", record.NumRows(), math.MaxInt32)
	}
	return nil
}

// Unseen counts a record's categories that the model does not list, by column and then by value. Score takes them as
// unobserved, or as the "other" state, so a column that is mostly unseen has lost its evidence.
func (s *Scorer) Unseen(record arrow.RecordBatch) (map[string]map[string]int64, error) {
	if err := s.check(record); err != nil {
		return nil, err
	}
	counts := map[string]map[string]int64{}
	batch := newRecordBatch(record, s.paths)
	for rows := range slices.Chunk(rowscore.Sequence(int(record.NumRows())), batchRows) {
		found := map[rowscore.Unseen]bool{} // several scores may read one value
		for _, scorer := range s.scorers {
			for _, u := range scorer.Unseen(batch, rows) {
				found[u] = true
			}
		}
		for u := range found {
			if counts[u.Column] == nil {
				counts[u.Column] = map[string]int64{}
			}
			counts[u.Column][strings.Clone(u.Value)]++
		}
	}
	return counts, nil
}

// resultColumns gives the one column of a measure, or the four of a prediction.
func resultColumns(measure rowscore.Measure, scorer *rowscore.Scorer, results []rowscore.Result) []arrow.Array {
	outcomes := scorer.Outcomes()
	value := func(r rowscore.Result) float64 { return r.Value }
	label := func(r rowscore.Result) *string { return &outcomes[r.State].Label }
	switch measure {
	case rowscore.Culprit:
		return []arrow.Array{textColumn(results, label)}
	case rowscore.Prediction:
		return []arrow.Array{
			textColumn(results, label),
			numberColumn(results, value),
			textColumn(results, func(r rowscore.Result) *string { return outcomes[r.State].Value }),
			numberColumn(results, scorer.Number),
		}
	}
	return []arrow.Array{numberColumn(results, value)}
}

func numberColumn(results []rowscore.Result, number func(rowscore.Result) float64) arrow.Array {
	b := array.NewFloat64Builder(memory.DefaultAllocator)
	defer b.Release()
	b.Reserve(len(results))
	for _, r := range results {
		if x := number(r); math.IsNaN(r.Value) || math.IsNaN(x) {
			b.AppendNull()
		} else {
			b.UnsafeAppend(x)
		}
	}
	return b.NewArray()
}

func textColumn(results []rowscore.Result, text func(rowscore.Result) *string) arrow.Array {
	b := array.NewStringBuilder(memory.DefaultAllocator)
	defer b.Release()
	b.Reserve(len(results))
	for _, r := range results {
		if t := text(r); math.IsNaN(r.Value) || t == nil {
			b.AppendNull()
		} else {
			b.Append(*t)
		}
	}
	return b.NewArray()
}
