package infer_test

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/premises"
	"github.com/tablebayes/tablebayes/stages/infer"
)

// trips has 20,000 rows: delay is even and below 200 or NULL, late follows it, hour is clock / 100, and
// plane has more categories than there are cells.
func trips(t testing.TB) *artifacts.Contents {
	fields := []arrowbn.Field{
		{Name: "delay", Kind: arrowbn.Integer, SQLType: "INTEGER"},
		{Name: "late", Kind: arrowbn.Boolean, SQLType: "BOOLEAN"},
		{Name: "clock", Kind: arrowbn.Integer, SQLType: "INTEGER"},
		{Name: "hour", Kind: arrowbn.Integer, SQLType: "INTEGER"},
		{Name: "carrier", Kind: arrowbn.Text, SQLType: "VARCHAR", Labels: map[string]string{"UA": "United Air Lines"}},
		{Name: "plane", Kind: arrowbn.Text, SQLType: "VARCHAR"},
		{Name: "rain", Kind: arrowbn.Number, SQLType: "DOUBLE", Markers: map[string]int64{"T": 7}},
	}
	random := rand.New(rand.NewPCG(1, 2))
	values := make([][]arrowbn.Value, len(fields))
	for i := range 20_000 {
		delay, hour, late := 2*random.IntN(100), random.IntN(24), 0.0
		if random.IntN(200) < delay {
			late = 1
		}
		row := []arrowbn.Value{{Number: float64(delay)}, {Number: late}, {Number: float64(hour*100 + random.IntN(60))}, {Number: float64(hour)},
			{Text: []string{"AA", "DL", "UA"}[i%3]}, {Text: fmt.Sprintf("N%05d", i%12_000)}, {Number: random.Float64()}}
		if i%10 == 0 {
			row[0], row[6] = arrowbn.Value{Null: true}, arrowbn.Value{Null: true}
		}
		for column, value := range row {
			values[column] = append(values[column], value)
		}
	}
	table := &arrowbn.Table{}
	for i, field := range fields {
		table.Columns = append(table.Columns, columnOf(field, values[i]))
	}
	c := contentsOf(t, table, map[int][]int{1: {0}, 3: {2}})
	c.Manifest.Columns = []artifacts.Treatment{
		{Column: "trip id", Action: "skipped", Reason: "an id", Cause: artifacts.SkipDistinct},
		{Column: "year", Action: "skipped", Reason: "constant: 2013", Cause: artifacts.SkipConstant},
	}
	return c
}

func asia(t testing.TB) *artifacts.Contents {
	file, err := os.Open("../../fixtures/networks/asia.bif")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	network, err := arrowbn.ReadBIF(file)
	if err != nil {
		t.Fatal(err)
	}
	return &artifacts.Contents{Network: network}
}

func mustAnswer(t *testing.T, m *infer.Model, target, given string) *infer.Answer {
	t.Helper()
	a, err := m.Query(infer.Question{Target: target, Given: given})
	if err != nil {
		t.Fatalf("%s given %s: %v", target, given, err)
	}
	return a
}

func codesOf(warnings []infer.Warning) string {
	var codes []string
	for _, w := range warnings {
		codes = append(codes, w.Code)
	}
	slices.Sort(codes)
	return strings.Join(slices.Compact(codes), " ")
}

func TestAnswersAndWarnings(t *testing.T) {
	m := modelOf(t, trips(t))
	for _, c := range []struct {
		target, given   string
		network, within float64
		warnings        string
	}{
		{"late = TRUE", "delay > 150", 0.875, 0.04, ""},
		{"TRUE AND late", "", 0.5, 0.02, ""},
		{"delay >= 100", "", 0.45, 0.01, ""},
		{"delay >= 102", "delay BETWEEN 100 AND 102", 0.5, 0.08, ""},
		{"delay > 10", "delay > 20", 1, 0, "settled_by_given"},
		{"delay >= 21", "delay > 20", 1, 0, "settled_by_given"},
		{"delay < 20", "delay > 20", 0, 0, "impossible_target"},
		{"delay < 2 AND delay > 4", "", 0, 0, "impossible_target"},
		{"delay NOT IN (2, NULL)", "", 0, 0, "impossible_target"},
		{"late = TRUE", "delay = 177", 0.885, 0.07, "no_matching_rows unseen_value"},
		{"late = TRUE", "delay > 5000", 0.93, 0.06, "no_matching_rows unseen_value"},
		{"late = TRUE", "delay IN (20, 177)", 0.1, 0.06, "unseen_value"},
		{"delay > 176", "delay = 177", 1, 0, "no_matching_rows settled_by_given unseen_value"},
		{"delay > 177", "delay = 177", 0, 0, "impossible_target no_matching_rows unseen_value"},
		{"delay = 177", "", 0, 0, "unseen_value"},
		{"delay > 5000", "", 0, 0, "unseen_value"},
		{"delay = 9007199254740993", "", 0, 0, "rounded_value unseen_value"},
		{"rain < 0.25", "", 0.225, 0.01, "markers_as_null"},
		{"late = TRUE", "rain BETWEEN 0.5 AND 0.5005", 0.5, 0.02, "coarse_state markers_as_null"},
		{"late = TRUE", "plane = 'N11999'", 0.5, 0.02, "merged_category"},
		{"plane = 'N11999'", "", 1.0 / 20_000, 1e-5, "merged_category"},
		{"plane <> 'N11999'", "", 1 - 1.0/20_000, 1e-5, "merged_category"},
		{"late = TRUE", "hour = 5 AND clock > 2000", 0.5, 0.02, "no_matching_rows violates_dependency"},
		{"hour = 5", "clock > 2000", 0, 0.01, "violates_dependency"},
		{"hour >= 20", "clock > 2100", 1, 0.05, "settled_by_given"},
	} {
		a := mustAnswer(t, m, c.target, c.given)
		if !(math.Abs(a.Network-c.network) <= c.within) || codesOf(a.Warnings) != c.warnings {
			t.Errorf("%s given %s: network %v, warnings %v", c.target, c.given, a.Network, a.Warnings)
		}
		prior := *cmp.Or(a.Prior, &a.Network)
		if want := (float64(*a.Hits) + 20*prior) / (float64(*a.Matched) + 20); math.Abs(a.Probability-want) > 1e-15 {
			t.Errorf("%s given %s: probability %v, want %v", c.target, c.given, a.Probability, want)
		}
	}
}

func TestADateTellsItsParts(t *testing.T) {
	fields := []arrowbn.Field{
		{Name: "at", Kind: arrowbn.Timestamp, SQLType: "TIMESTAMP WITH TIME ZONE", TimeZone: "Asia/Kolkata"},
		{Name: "at_weekday", Kind: arrowbn.Integer, SQLType: "INTEGER", Source: "at", Derivation: arrowbn.Weekday},
		{Name: "at_hour", Kind: arrowbn.Integer, SQLType: "INTEGER", Source: "at", Derivation: arrowbn.Hour},
		{Name: "shut", Kind: arrowbn.Boolean, SQLType: "BOOLEAN"},
	}
	values := make([][]arrowbn.Value, len(fields))
	for i := range 4000 {
		at := float64(time.Date(2024, 1, 1, 5*i, 0, 0, 0, time.UTC).UnixMicro())
		weekday := arrowbn.Weekday.Of(fields[0].Instant(at))
		for column, x := range []float64{at, weekday, arrowbn.Hour.Of(fields[0].Instant(at)), math.Floor(weekday / 6)} {
			values[column] = append(values[column], arrowbn.Value{Number: x})
		}
	}
	table := &arrowbn.Table{}
	for i, field := range fields {
		table.Columns = append(table.Columns, columnOf(field, values[i]))
	}
	m := modelOf(t, contentsOf(t, table, map[int][]int{3: {1}}))
	for _, c := range []struct {
		target, given string
		network       float64
	}{
		{"shut = TRUE", "at::DATE = '2024-03-09'", 1},
		{"shut = TRUE", "at = '2031-03-10 00:00:00'", 0},
		{"shut = TRUE", "at >= '2024-03-08' AND at < '2024-03-10'", 0.5},
		{"shut = TRUE", "at >= '2024-03-08'", 2.0 / 7},
		{"at_weekday = 6", "at::DATE = '2024-03-09'", 1},
		{"at_weekday = 7", "at::DATE = '2024-03-09'", 0},
		{"at_hour = 7", "at BETWEEN '2024-03-09 07:00' AND '2024-03-09 07:59:59.999999'", 1},
		{"at_hour = 8", "at BETWEEN '2024-03-09 07:00' AND '2024-03-09 08:00'", 0.5},
	} {
		if a := mustAnswer(t, m, c.target, c.given); math.Abs(a.Network-c.network) > 0.03 {
			t.Errorf("%s given %s: got %v, want %v", c.target, c.given, a.Network, c.network)
		}
	}
}

func TestRefusals(t *testing.T) {
	m := modelOf(t, trips(t))
	for _, c := range []struct {
		target, given string
		kind          error
		message       string
	}{
		{"dealy > 1", "", arrowbn.ErrNoAnswer, `did you mean "delay"?`},
		{"dealy > 1", "hour >", arrowbn.ErrInput, "syntax error"},
		{`"Trip ID" = 1`, "", arrowbn.ErrNoAnswer, "was skipped (an id); build with `include: trip id`"},
		{"late = TRUE", "year = 2013", arrowbn.ErrNoAnswer, "(constant: 2013); it is the same in every row"},
		{"carrier <> 'ua'", "", arrowbn.ErrNoAnswer, `did you mean "UA"?`},
		{"carrier IN ('AA', 'United')", "", arrowbn.ErrNoAnswer, `"UA" (United Air Lines)`},
		{"plane = 'N99999'", "", arrowbn.ErrNoAnswer, `no category "N99999"`},
		{"plane = 5", "", arrowbn.ErrInput, "holds text"},
		{"carrier > 5", "", arrowbn.ErrInput, "holds text"},
		{"rain = 'T'", "", arrowbn.ErrNoAnswer, "ask about rain IS NULL"},
		{"delay > 'soon'", "", arrowbn.ErrInput, "'soon' is not a whole number"},
		{"delay > DATE '2013-01-01'", "", arrowbn.ErrInput, "cannot be compared with a date"},
		{"delay = 2 OR 4", "", arrowbn.ErrInput, "use IN"},
		{"late", "", arrowbn.ErrInput, "late = TRUE"},
		{"", "late", arrowbn.ErrInput, "names no column"},
		{"late = TRUE", "delay", arrowbn.ErrInput, "not a boolean"},
		{"late = TRUE", "delay > 5 AND hour = 1 AND delay < 3", arrowbn.ErrImpossible, "`delay > 5 AND delay < 3`"},
		{"late = TRUE", "hour > 3 AND hour < 4", arrowbn.ErrImpossible, `no value of "hour"`},
		{"late = TRUE", "delay = NULL", arrowbn.ErrImpossible, "IS NULL"},
		{"late = TRUE", "hour IS NULL", arrowbn.ErrImpossible, "never NULL"},
		{"late = TRUE", "carrier > 'ZZ'", arrowbn.ErrImpossible, "no known value"},
		{"hour = 1", "late AND NOT late", arrowbn.ErrImpossible, "cannot happen"},
		{"hour = 1", "late <> TRUE AND late <> FALSE", arrowbn.ErrImpossible, "cannot happen"},
		{"delay > 6000", "delay > 5000", arrowbn.ErrNoAnswer, "nothing shows how often"},
	} {
		if _, err := m.Query(infer.Question{Target: c.target, Given: c.given}); !errors.Is(err, c.kind) || !strings.Contains(err.Error(), c.message) {
			t.Errorf("%s given %s: %v; want %q", c.target, c.given, err, c.message)
		}
	}
}

func TestSampledAndAbsentKeptRows(t *testing.T) {
	c := trips(t)
	c.Manifest.TotalRows *= 10
	if a := mustAnswer(t, modelOf(t, c), "late = TRUE", "plane = 'N99999'"); codesOf(a.Warnings) != "merged_category no_matching_rows unseen_value" {
		t.Errorf("a category that the sample lacks: %v", a.Warnings)
	}
	c.Rows = nil
	m := modelOf(t, c)
	common, rare := mustAnswer(t, m, "late = TRUE", "delay > 100"), mustAnswer(t, m, "late = TRUE", "delay = 101")
	if common.Probability != common.Network || common.Matched != nil || common.Hits != nil || common.TargetNulls != nil || common.KeptRows != 0 {
		t.Errorf("without kept rows: %+v", common)
	}
	if *common.High-*common.Low > 0.2 || *rare.High-*rare.Low < 0.4 {
		t.Errorf("intervals %v to %v, and %v to %v", *common.Low, *common.High, *rare.Low, *rare.High)
	}
	for given, want := range map[string]string{"clock > 2000": "violates_dependency", "clock < 530": "unchecked_dependency"} {
		if a := mustAnswer(t, m, "hour = 5", given); codesOf(a.Warnings) != want {
			t.Errorf("%s: %v", given, a.Warnings)
		}
	}
}

func TestRowsThatRejectTheNetworkWidenTheInterval(t *testing.T) {
	c := trips(t)
	c = contentsOf(t, c.Rows, nil)
	// As one condition, the given has no sub-questions to correct the network with.
	a := mustAnswer(t, modelOf(t, c), "late = TRUE", "NOT (delay <> 0 OR hour >= 4) OR (delay = 0 AND hour < 1)")
	if *a.Hits != 0 || *a.High-*a.Low < 0.4 || codesOf(a.Warnings) != "network_disagrees" {
		t.Errorf("%d of %d, %v to %v, %v", *a.Hits, *a.Matched, *a.Low, *a.High, a.Warnings)
	}
}

func TestImportedNetwork(t *testing.T) {
	m := modelOf(t, asia(t))
	got, err := json.Marshal(mustAnswer(t, m, "either = 'yes'", "lung"))
	want := `{"target":"either = 'yes'","given":"lung","probability":1,"low":null,"high":null,"network":1,"hits":null,` +
		`"target_nulls":null,"matched":null,"kept_rows":0,"total_rows":0,"warnings":[],"run_id":""}`
	if err != nil || string(got) != want {
		t.Errorf("got %s, %v", got, err)
	}
	const given = "smoke = 'yes' AND either = 'yes' AND lung = 'no' AND xray = 'no' AND tub = 'no'"
	_, queryErr := m.Query(infer.Question{Target: "smoke = 'yes'", Given: given})
	_, distributionErr := m.Distribution("dysp", given)
	_, samplerErr := m.Sampler(given, 1)
	for _, err := range []error{queryErr, distributionErr, samplerErr} {
		if !errors.Is(err, arrowbn.ErrImpossible) || !errors.Is(err, arrowbn.ErrNoAnswer) ||
			!strings.HasSuffix(err.Error(), "`either = 'yes' AND lung = 'no' AND tub = 'no'`") {
			t.Errorf("got %v", err)
		}
	}
}

func TestDistributionAgreesWithQuery(t *testing.T) {
	m := modelOf(t, trips(t))
	const given = "late AND (delay > 33 OR delay IS NULL)"
	request := infer.Request{Kind: infer.KindStates, Target: `"DELAY"`, Given: given}
	d, err := infer.As[*infer.Distribution](m.Answer(t.Context(), request))
	if err != nil {
		t.Fatal(err)
	}
	sum := 0.0
	for i, state := range m.Network().Nodes()[0].Variable.States {
		target := fmt.Sprintf("delay >= '%v'::DOUBLE AND delay < '%v'::DOUBLE", state.Low, state.High)
		if state.Null {
			target = "delay IS NULL"
		}
		a, got := mustAnswer(t, m, target, given), d.States[i]
		if sum += got.Probability; got.State != state.Label || *got.Hits != *a.Hits || math.Abs(got.Probability-a.Probability) > 1e-12 {
			t.Errorf("%s: %+v, but Query gives %+v", target, got, a.Estimate)
		}
	}
	if math.Abs(sum-1) > 1e-12 {
		t.Errorf("the states sum to %v", sum)
	}
}

func TestDoCutsTheArrowsIntoAColumn(t *testing.T) {
	m := modelOf(t, asia(t))
	for _, setting := range []string{"lung=yes", `"LUNG" = 'yes'`} {
		done, err := m.Do(setting)
		if err != nil {
			t.Fatal(err)
		}
		cause, effect := mustAnswer(t, done, "smoke = 'yes'", ""), mustAnswer(t, done, "xray = 'yes'", "")
		if math.Abs(cause.Probability-0.5) > 1e-12 || math.Abs(effect.Probability-0.98) > 1e-12 ||
			codesOf(cause.Warnings) != "intervention no_causal_path" || codesOf(effect.Warnings) != "intervention" {
			t.Errorf("%s: %+v and %+v", setting, cause, effect)
		}
	}
	c := trips(t)
	c.Edges = c.Network.Graph().Edges
	graph, err := json.Marshal(c.Network.Graph())
	if err != nil {
		t.Fatal(err)
	}
	c.Manifest.Options = json.RawMessage(`{"structure": {"search": "none", "init": ` + string(graph) + `}}`)
	m = modelOf(t, c)
	done, err := m.Do("delay=100", "carrier=UA")
	if err != nil {
		t.Fatal(err)
	}
	if a := mustAnswer(t, done, "delay = 100", ""); a.Probability != 1 || a.Matched != nil || a.Low != nil || a.KeptRows != 0 {
		t.Errorf("got %+v", a)
	}
	for settings, kind := range map[string]error{
		"delay": arrowbn.ErrInput, "delay>=5": arrowbn.ErrInput, "delay=1;delay=2": arrowbn.ErrInput, "delay=1 OR delay=2": arrowbn.ErrInput,
		"delay=hour": arrowbn.ErrInput, "dealy=1": arrowbn.ErrNoAnswer, "carrier=ZZ": arrowbn.ErrNoAnswer, "hour=NULL": arrowbn.ErrNoAnswer,
		"plane=N99999": arrowbn.ErrNoAnswer,
	} {
		if _, err := m.Do(strings.Split(settings, ";")...); !errors.Is(err, kind) {
			t.Errorf("%s: got %v", settings, err)
		}
	}
}

func TestExplain(t *testing.T) {
	c := asia(t)
	var err error
	if c.Premises, err = premises.List(c.Network); err != nil {
		t.Fatal(err)
	}
	e, err := modelOf(t, c).Explain(infer.Question{Target: "lung = 'yes'", Given: "asia = 'yes' AND smoke = 'yes'"})
	if err != nil {
		t.Fatal(err)
	}
	got := fmt.Sprintf("%.3f %.3f %s %.3f %.3f; %v %v", e.Probability, e.Baseline, e.Effects[0].Condition, e.Effects[0].Change,
		math.Abs(e.Effects[1].Change), e.Premises[0].Conditions, e.Premises[0].Weight)
	if want := "0.100 0.055 smoke = 'yes' 0.045 0.000; [{smoke yes}] 1"; got != want || len(e.Premises) != 1 {
		t.Errorf("got %s, with %d premises", got, len(e.Premises))
	}
}

func TestLongConditions(t *testing.T) {
	m := modelOf(t, trips(t))
	for _, given := range []string{strings.Repeat("delay <> 4 AND ", 30_000) + "late", "late AND (" + strings.Repeat("delay <> 4 OR ", 30_000) + "FALSE)"} {
		if got, want := mustAnswer(t, m, "hour > 3", given), mustAnswer(t, m, "hour > 3", "delay <> 4 AND late"); got.Probability != want.Probability {
			t.Errorf("got %v, want %v", got.Probability, want.Probability)
		}
	}
	if _, err := m.Query(infer.Question{Target: strings.Repeat("rain::INT = 1 AND ", 30_000) + "late"}); !errors.Is(err, arrowbn.ErrInput) {
		t.Errorf("got %v", err)
	}
}

func FuzzQuery(f *testing.F) {
	f.Add("late = TRUE", "delay NOT BETWEEN -1e3 AND 5.5::INT AND NOT (carrier IN ('AA', NULL) OR carrier IS NULL)")
	f.Add(`CAST("rain" AS DECIMAL(3,1)) >= '0.5'`, "plane > 'N0' AND rain <> 'inf' AND 5 < hour -- c")
	f.Add("clock IS DISTINCT FROM TIMESTAMPTZ '2013-01-01 10:00:00.5+01:00'::DATE", "(late) IS NOT FALSE AND hour = TIME '1:00'")
	f.Add("delay > clock % 100 OR NOT (late AND carrier ILIKE 'u_')", "round(rain * 2.5, 1) BETWEEN hour / 24 AND 2")
	f.Add("(coalesce(delay, -hour) // 0 IS NULL OR late) IS NOT NULL", "length(upper(plane)) IN (6, hour, NULL)")
	f.Add("extract(dow FROM DATE '2013-01-01' + hour) = 0", "nullif(abs(delay - 9), 1)::DECIMAL(9,2) * 0.1 > 3")
	m := modelOf(f, trips(f))
	f.Fuzz(func(t *testing.T, target, given string) {
		a, err := m.Query(infer.Question{Target: target, Given: given})
		if err != nil && errors.Is(err, arrowbn.ErrInput) == errors.Is(err, arrowbn.ErrNoAnswer) {
			t.Fatalf("an error of no one kind: %v", err)
		}
		if err == nil && !slices.IsSorted([]float64{0, *a.Low, a.Probability, *a.High, 1}) {
			t.Fatalf("%v is not within %v and %v", a.Probability, *a.Low, *a.High)
		}
	})
}
