package sqlexport

import (
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/internal/duck"
	"github.com/tablebayes/tablebayes/internal/fault"
)

func cutAt(f arrowbn.Field, cut float64, null bool) *arrowbn.Variable {
	v := &arrowbn.Variable{Field: f, States: []arrowbn.State{{Label: "low", Low: math.Inf(-1), High: cut}, {Label: "high", Low: cut, High: math.Inf(1)}}}
	if null {
		v.States = append(v.States, arrowbn.State{Label: "NULL", Null: true})
	}
	return v
}

// star makes each of several awkward variables a child of the first, "y".
func star(t *testing.T) *arrowbn.Network {
	const newYork = "America/New_York"
	noon := float64(time.Date(2020, 1, 1, 12, 0, 0, 0, time.UTC).UnixMicro())
	variables := []*arrowbn.Variable{
		cutAt(arrowbn.Field{Name: "y", Kind: arrowbn.Integer}, 1, false),
		cutAt(arrowbn.Field{Name: `a "b"`, Kind: arrowbn.Number}, 0.1, true),
		cutAt(arrowbn.Field{Name: "f", Kind: arrowbn.Number, SQLType: "FLOAT"}, 0.7, false),
		cutAt(arrowbn.Field{Name: "flag", Kind: arrowbn.Boolean}, 1, false),
		cutAt(arrowbn.Field{Name: "day", Kind: arrowbn.Date}, 18262, true),
		cutAt(arrowbn.Field{Name: "clock", Kind: arrowbn.Time}, 3600e6, false),
		cutAt(arrowbn.Field{Name: "at", Kind: arrowbn.Timestamp, TimeZone: newYork}, noon, false),
		cutAt(arrowbn.Field{Name: "at_hour", Kind: arrowbn.Integer, Source: "at", Derivation: arrowbn.Hour}, 12, false),
		cutAt(arrowbn.Field{Name: "day_weekday", Kind: arrowbn.Integer, Source: "day", Derivation: arrowbn.Weekday}, 7, true),
		{Field: arrowbn.Field{Name: "select", Kind: arrowbn.Text, Markers: map[string]int64{"?": 1}},
			States: []arrowbn.State{{Label: "1", Members: []string{`it's\`}}, {Label: "2", Other: true}, {Label: "NULL", Null: true}},
			Cells:  []arrowbn.Cell{{Text: `it's\`, Count: 1}, {State: 1, Text: "rare", Count: 1}}},
	}
	random := rand.New(rand.NewPCG(1, 1))
	nodes := []arrowbn.Node{{Variable: variables[0], Probabilities: []float64{0.4, 0.6}}}
	for _, v := range variables[1:] {
		node := arrowbn.Node{Variable: v, Parents: []int{0}}
		for range 2 {
			p := 0.1 + 0.3*random.Float64()
			node.Probabilities = append(node.Probabilities, map[int][]float64{2: {p, 1 - p}, 3: {p, p / 2, 1 - 1.5*p}}[len(v.States)]...)
		}
		nodes = append(nodes, node)
	}
	n, err := arrowbn.NewNetwork(nodes)
	if err != nil {
		t.Fatal(err)
	}
	return n
}

func score(t *testing.T, n *arrowbn.Network, o Options) string {
	t.Helper()
	var sql strings.Builder
	if err := Write(t.Context(), &sql, n, artifacts.Manifest{}, o); err != nil {
		t.Fatal(err)
	}
	db, err := duck.Open(t.Context(), duck.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	rows, err := db.Strings(t.Context(), "SELECT coalesce(probability::VARCHAR, 'NULL') FROM ("+sql.String()+")")
	if err != nil || len(rows) != 1 {
		t.Fatalf("%v, %v in\n%s", rows, err, &sql)
	}
	return rows[0][0]
}

func TestDuckDBScoresByTheRowRules(t *testing.T) {
	n := star(t)
	// Each case has the state of each variable from the second on, or - where it is unobserved.
	for row, states := range map[string]string{
		`0.1, 0.7, true, DATE '2020-01-01', TIME '01:00:00', TIMESTAMPTZ '2020-01-01 12:00:00+00', 'it''s\'`: "101111000",
		`0.09, 0.8, false, DATE '2019-12-29', TIME '00:59:59', TIMESTAMPTZ '2020-01-01 03:00:00+00', 'rare'`: "010000111",
		`NULL, NULL, NULL, NULL, NULL, NULL, NULL`:                                                           "2--2---22",
		`'nan'::DOUBLE, 'inf'::DOUBLE, NULL, DATE 'infinity', NULL, TIMESTAMPTZ '-infinity', 'new'`:          "2--2---2-",
		`-1e300, NULL, NULL, NULL, NULL, NULL, ' ? '`:                                                        "0--2---22",
	} {
		odds := 0.6 / 0.4
		for i, state := range states {
			if node := n.Nodes()[i+1]; state != '-' {
				odds *= node.Probabilities[len(node.Variable.States)+int(state-'0')] / node.Probabilities[state-'0']
			}
		}
		got, err := strconv.ParseFloat(score(t, n, Options{Target: "y >= 1", Given: []string{`A "b"`, "f", "flag", "day", "clock", "at", "select", "y"},
			From: `(FROM (VALUES (` + row + `)) t("a ""b""", f, flag, day, clock, "at", "select"))`}), 64)
		if want := odds / (1 + odds); err != nil || math.Abs(got-want) > 1e-12 {
			t.Errorf("%s: %v, want %v", row, got, want)
		}
	}
}

func readNetwork(t *testing.T, name string) *arrowbn.Network {
	file, err := os.Open("../../../../../fixtures/networks/" + name + ".bif")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	n, err := arrowbn.ReadBIF(file)
	if err != nil {
		t.Fatal(err)
	}
	return n
}

func TestImpossibleRowIsNull(t *testing.T) {
	o := Options{Target: "xray = 'yes'", Given: []string{"either", "lung", "tub"}, From: "(SELECT 'yes' AS either, 'no' AS lung, 'no' AS tub)"}
	if got := score(t, readNetwork(t, "asia"), o); got != "NULL" {
		t.Errorf("scored %s", got)
	}
}

func TestRefusals(t *testing.T) {
	n := readNetwork(t, "alarm")
	const target = "BP = 'LOW'"
	for want, o := range map[string]Options{
		"combinations":         {Target: target, Given: slices.Clone(n.Graph().Variables)},
		"no dialect":           {Target: target, Given: []string{"HR"}, Dialect: "oracle"},
		"only a column's name": {Target: "BP", Given: []string{"HR"}},
	} {
		if err := Write(t.Context(), io.Discard, n, artifacts.Manifest{}, o); !errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), want) {
			t.Errorf("error %v, want %q", err, want)
		}
	}
}

func TestRowsAreReadAsTheBuildReadThem(t *testing.T) {
	categories := func(a, b string) *arrowbn.Variable {
		return &arrowbn.Variable{Field: arrowbn.Field{Name: "x", Kind: arrowbn.Text},
			States: []arrowbn.State{{Label: a, Members: []string{a}}, {Label: b, Members: []string{b}}, {Label: "NULL", Null: true}},
			Cells:  []arrowbn.Cell{{Text: a, Count: 1}, {State: 1, Text: b, Count: 1}}}
	}
	marked := cutAt(arrowbn.Field{Name: "x", Kind: arrowbn.Number, Markers: map[string]int64{"-999": 1, "NA": 1}}, 0, true)
	const first, second, null, unobserved = "0.2", "0.75", "0.6", "0.5"
	for v, rows := range map[*arrowbn.Variable]map[string]string{
		marked:                       {"-999": null, "-999::DOUBLE": null, "' NA'": null, "-998": first, "'3'": second},
		categories("no", "yes"):      {"true": second, "false": first, "'true'": unobserved, "'yes '": second},
		categories("NG", "US"):       {"'ng'": first, "' Us'": second, "'de'": unobserved},
		categories("AB", "Ab"):       {"'ab'": unobserved, "'Ab'": second},
		categories("F", "T"):         {"true": second, "1": unobserved},
		categories("02134", "90210"): {"2134": first, "90210::DOUBLE": second, "'2134'": unobserved, "7": unobserved},
		categories(" é", "é"):        {"' é'": first, "'e\u0301 '": second},
	} {
		n, err := arrowbn.NewNetwork([]arrowbn.Node{
			{Variable: cutAt(arrowbn.Field{Name: "y", Kind: arrowbn.Integer}, 1, false), Probabilities: []float64{0.5, 0.5}},
			{Variable: v, Parents: []int{0}, Probabilities: []float64{0.6, 0.16, 0.24, 0.15, 0.48, 0.37}},
		})
		if err != nil {
			t.Fatal(err)
		}
		for value, want := range rows {
			if got := score(t, n, Options{Target: "y >= 1", Given: []string{"x"}, From: "(SELECT " + value + " AS x)"}); !strings.HasPrefix(got, want) {
				t.Errorf("%s among %s and %s scored %s, want %s", value, v.States[0].Label, v.States[1].Label, got, want)
			}
		}
	}
}

func TestScoreDoesNotTakeAColumnsName(t *testing.T) {
	var sql strings.Builder
	manifest := artifacts.Manifest{Columns: []artifacts.Treatment{{Column: "Probability"}}}
	err := Write(t.Context(), &sql, star(t), manifest, Options{Target: "y >= 1", Given: []string{"f"}})
	if err != nil || !strings.Contains(sql.String(), "bn_row.*, bn_scores.bn_probability") {
		t.Errorf("%v in\n%s", err, &sql)
	}
}
