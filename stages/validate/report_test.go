package validate

import (
	"errors"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/internal/tabletest"
	"github.com/tablebayes/tablebayes/internal/tally"
	"github.com/tablebayes/tablebayes/stages/discretize"
	"github.com/tablebayes/tablebayes/stages/fit"
	"github.com/tablebayes/tablebayes/stages/infer"
)

// noisyCopy returns a table in which a is a fair coin and b agrees with it 9 times in 10, and half of its rows.
func noisyCopy() (table *arrowbn.Table, heldOut []int) {
	const rows = 40_000
	random := rand.New(rand.NewPCG(1, 1))
	a := tabletest.Numbers("a", arrowbn.Integer, rows, func(int) float64 { return float64(random.IntN(2)) })
	b := tabletest.Numbers("b", arrowbn.Integer, rows, func(row int) float64 { return math.Abs(tabletest.At(a, row) - float64(random.IntN(10)/9)) })
	return tabletest.Of(a, b), random.Perm(rows)[:rows/2]
}

func gradeCopy(t *testing.T, agreement, weight float64) *artifacts.ReportCard {
	t.Helper()
	coin := func(name string) *arrowbn.Variable {
		states := []arrowbn.State{{Label: "0", Low: math.Inf(-1), High: 1}, {Label: "1", Low: 1, High: math.Inf(1)}}
		cells := []arrowbn.Cell{{State: 0, Low: 0, High: 0}, {State: 1, Low: 1, High: 1}}
		return &arrowbn.Variable{Field: arrowbn.Field{Name: name, Kind: arrowbn.Integer}, States: states, Cells: cells}
	}
	net, err := arrowbn.NewNetwork([]arrowbn.Node{
		{Variable: coin("b"), Parents: []int{1}, Probabilities: []float64{agreement, 1 - agreement, 1 - agreement, agreement}},
		{Variable: coin("a"), Probabilities: []float64{0.5, 0.5}},
	})
	if err != nil {
		t.Fatal(err)
	}
	table, heldOut := noisyCopy()
	exam, err := NewExam(t.Context(), table, heldOut, 1)
	if err != nil {
		t.Fatal(err)
	}
	card, err := must(exam.Grade(t.Context(), net)).Report(t.Context(), weight)
	if err != nil {
		t.Fatal(err)
	}
	return card
}

func TestReportMatchesKnownEntropies(t *testing.T) {
	right, wrong := gradeCopy(t, 0.9, 7), gradeCopy(t, 0.5, 7)
	entropy := -0.9*math.Log(0.9) - 0.1*math.Log(0.1)
	for name, c := range map[string]struct{ got, want float64 }{
		"log-loss":             {right.LogLoss, math.Ln2 + entropy},
		"baseline":             {right.BaselineLogLoss, 2 * math.Ln2},
		"b's gain":             {right.Variables[0].Gain, 1 - entropy/math.Ln2},
		"a's gain":             {right.Variables[1].Gain, 0},
		"network error":        {right.Questions.NetworkError, 0},
		"weight":               {right.NetworkWeight, 7},
		"held-out rows":        {float64(right.HeldOutRows), 20_000},
		"wrong gain":           {wrong.Gain, 0},
		"wrong network Brier":  {wrong.Questions.NetworkBrier, 0.25},
		"wrong network, blend": {wrong.Questions.Error, 0},
	} {
		if math.Abs(c.got-c.want) > 0.01 {
			t.Errorf("%s is %.4f, want %.4f", name, c.got, c.want)
		}
	}
	if q := wrong.Questions; q.NetworkError < 0.2 || q.Asked != examQuestions {
		t.Errorf("a network that knows nothing got %+v", q)
	}
	for _, band := range right.Calibration {
		if math.Abs(band.Predicted-band.Observed) > 0.01 {
			t.Errorf("a true network is miscalibrated: %+v", band)
		}
	}
}

func TestQuestionCountsMatchAScan(t *testing.T) {
	const rows = 333
	random := rand.New(rand.NewPCG(2, 2))
	table := tabletest.Of(
		tabletest.Numbers("x", arrowbn.Number, rows, func(int) float64 { return math.Sqrt(random.Float64() - 0.2) }),
		tabletest.Numbers("empty", arrowbn.Number, rows, func(int) float64 { return math.NaN() }),
		tabletest.Texts("letter", rows, func(int) string { return string(rune('a' + random.IntN(26))) }))
	e, err := NewExam(t.Context(), table, random.Perm(rows)[:70], 3)
	if err != nil {
		t.Fatal(err)
	}
	held := map[int]bool{}
	for _, row := range e.heldOut.rows {
		held[row] = true
	}
	for _, q := range e.questions {
		sides := map[bool]*counted{false: {}, true: {}}
		for row := range rows {
			meets := func(conditions ...condition) float64 {
				for _, c := range conditions {
					if level := e.columns[c.column].level(row); level < c.first || level > c.last {
						return 0
					}
				}
				return 1
			}
			sides[held[row]].matched += meets(q.given...)
			sides[held[row]].hits += meets(q.given...) * meets(q.target)
		}
		if *sides[false] != q.train || *sides[true] != q.heldOut || q.heldOut.matched == 0 {
			t.Fatalf("%+v: a scan counts %v and %v", q, sides[false], sides[true])
		}
	}
}

// The exam counts by levels, and a model by the SQL that it is given, so each checks the other.
func TestCardGradesTheServedEstimate(t *testing.T) {
	const rows, trainRows, weight = 600, 450, 7
	random := rand.New(rand.NewPCG(3, 3))
	numbers := func(name string, kind arrowbn.Kind, sqlType string, value func() float64) *arrowbn.Column {
		c := tabletest.Numbers(name, kind, rows, func(int) float64 { return value() })
		c.SQLType = sqlType
		return c
	}
	table := tabletest.Of(
		numbers("x y", arrowbn.Number, "DOUBLE", func() float64 { return math.Sqrt(random.Float64() - 0.2) }),
		numbers("tiny", arrowbn.Number, "FLOAT", func() float64 { return float64(random.Float32() * 1e-6) }),
		numbers("flag", arrowbn.Boolean, "BOOLEAN", func() float64 { return float64(random.IntN(2)) }),
		numbers("day", arrowbn.Date, "DATE", func() float64 { return float64(random.IntN(20_000)) }),
		numbers("at", arrowbn.Timestamp, "TIMESTAMP", func() float64 { return float64(random.Int64N(1e15)) }),
		numbers("clock", arrowbn.Time, "TIME", func() float64 { return float64(random.Int64N(86_400e6)) }),
		tabletest.Texts("it's", rows, func(int) string { return "'" + string(rune('a'+random.IntN(26))) }))
	var heldOut []int
	for row := trainRows; row < rows; row++ {
		heldOut = append(heldOut, row)
	}
	exam := must(NewExam(t.Context(), table, heldOut, 1))
	variables := must(discretize.Table(t.Context(), table, discretize.Options{}))
	counts := must(tally.Table(t.Context(), table, variables, [][]int{nil, {0}, {1}, {2}, nil, nil, {2}}))
	g := must(exam.Grade(t.Context(), must(fit.Network(t.Context(), counts, fit.Options{}))))
	must(g.Report(t.Context(), weight))
	answers := g.answers
	if len(answers) != examQuestions {
		t.Fatalf("%d questions were refused", examQuestions-len(answers))
	}

	train := &arrowbn.Table{}
	for _, c := range table.Columns {
		head := *c
		head.Codes = c.Codes[:trainRows]
		train.Columns = append(train.Columns, &head)
	}
	manifest := artifacts.Manifest{NetworkWeight: weight}
	served := must(infer.New(&artifacts.Contents{Network: g.net, Rows: train, Manifest: manifest}))
	for _, a := range answers {
		request := exam.request(a.question)
		got := must(infer.As[*infer.Answer](served.Answer(t.Context(), request)))
		if math.Abs(got.Probability-a.estimate(weight)) > 1e-12 {
			t.Fatalf("%s is served as %v, and graded as %v", request, got.Probability, a.estimate(weight))
		}
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestBestWeightFollowsTheNetworksMerit(t *testing.T) {
	weight := func(miss float64) float64 {
		var answers []answer
		for i := range 800 {
			truth, luck := 0.5+miss*float64(i%2*2-1), float64(i/2%2*2-1)
			answers = append(answers, answer{question: &question{train: counted{5, 5*truth + luck}, heldOut: counted{20, 20 * truth}}, network: 0.5, prior: 0.5})
		}
		return bestWeight(answers)
	}
	if good, bad, unknown := weight(0), weight(0.3), bestWeight(nil); good < 20 || bad >= 7 || unknown != infer.DefaultNetworkWeight {
		t.Errorf("a right network is worth %v rows, a wrong one %v and an untried one %v", good, bad, unknown)
	}
}

func TestExamRefusesBadRows(t *testing.T) {
	table := tabletest.Of(tabletest.Texts("a", 3, func(int) string { return "a" }))
	for _, heldOut := range [][]int{nil, {0, 1, 2}, {1, 1}, {3}, {-1}} {
		if _, err := NewExam(t.Context(), table, heldOut, 0); !errors.Is(err, arrowbn.ErrInput) {
			t.Errorf("holding out %v gave %v", heldOut, err)
		}
	}
}
