package serve

import (
	"fmt"
	"io"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tablebayes/tablebayes/pipeline"
)

func build(tb testing.TB, config pipeline.Config) string {
	config.Out = filepath.Join(tb.TempDir(), "m.bn")
	must(pipeline.Build(tb.Context(), config))
	return config.Out
}

// built is a model of 600 rows, in which a smoker has lung = 'yes' in 60 of 300.
func built(t *testing.T, keepsRows bool) string {
	word := map[bool]string{true: "yes", false: "no"}
	rows := "smoke,lung,xray,tub,either,age\n"
	for i := range 600 {
		smoke, lung, tub := i%2 == 0, i%10 == 0 || i%50 == 1, i%31 == 0
		xray := lung != (i%13 == 0)
		rows += fmt.Sprintf("%s,%s,%s,%s,%s,%d\n", word[smoke], word[lung], word[xray], word[tub], word[lung || tub], 20+i%7)
	}
	config := pipeline.Config{Table: filepath.Join(t.TempDir(), "t.csv")}
	must(0, os.WriteFile(config.Table, []byte(rows), 0o600))
	if !keepsRows {
		config.KeepRows = new(0)
	}
	return build(t, config)
}

func TestQueryCounts(t *testing.T) {
	_, body := send("POST", start(t, at(built(t, true)))+"/v1/query", `{"target": "lung = 'yes'", "given": "smoke = 'yes'"}`)
	if !strings.Contains(body, `"hits":60,`) || !strings.Contains(body, `"matched":300,`) {
		t.Errorf("got %s", body)
	}
}

func TestEachRowIsScoredOnItsOwnColumns(t *testing.T) {
	const rows = `[{"smoke": "yes"}, {"asia": "no"}, {"smoke": "no", "probability": [1]}, {"smoke": "pipe"}, {"smoke": null}]`
	_, body := send("POST", serveAsia(t)+"/v1/score", `{"target": "lung = 'yes'", "rows": `+rows+`}`)
	reply := decoded(body).(object)
	want := []float64{0.1, 0.055, 0.01, 0.055, 0.055}
	if len(listOf(reply["rows"])) != len(want) || child(reply, "unseen", "smoke")["pipe"] != 1.0 {
		t.Fatalf("got %s", body)
	}
	for i, row := range listOf(reply["rows"]) {
		if got := row.(object)["probability"].(float64); math.Abs(got-want[i]) > 1e-9 {
			t.Errorf("row %d has %v, want %v", i, got, want[i])
		}
	}
}

func TestConditions(t *testing.T) {
	url := start(t, at(built(t, true))) + "/v1/conditions"
	for conditions, want := range map[string]string{
		``:                                     `{"given":"","parts":[]}`,
		`"age = 20 -- young", "smoke = 'no'"`:  `"given":"age = 20 AND smoke = 'no'"`,
		`"age = 20 OR age = 21", "tub = 'no'"`: `"given":"(age = 20 OR age = 21) AND tub = 'no'"`,
		`"age > 20", "AGE < 23"`:               `"parts":[{"sql":"age > 20 AND AGE < 23","column":"age"`,
		`"age = 20", "age = 21"`:               `"impossible":true`,
		`"age > 0"`:                            `"states":[0`,
		`"age = 20 OR tub = 'no'"`:             `"parts":[{"sql":"age = 20 OR tub = 'no'"}]`,
		`"agee = 20"`:                          `did you mean`,
	} {
		if _, body := send("POST", url, `{"conditions": [`+conditions+`]}`); !strings.Contains(body, want) {
			t.Errorf("%s gives %s, want %s", conditions, body, want)
		}
	}
}

// BenchmarkFiftyClients asks of the flights, over loopback, with givens that differ from one request to the next.
func BenchmarkFiftyClients(b *testing.B) {
	const clients = 50
	model := build(b, pipeline.Config{Table: "../../../../fixtures/airlines.parquet"})
	url := startWithToken(b, at(model), "token") + "/v1/query?token=token"
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: clients}}
	defer client.CloseIdleConnections()
	var sent atomic.Int64
	var group sync.WaitGroup
	b.ResetTimer()
	for range clients {
		group.Go(func() {
			for i := sent.Add(1); i <= int64(b.N); i = sent.Add(1) {
				body := fmt.Sprintf(`{"target": "arr_delay > 15", "given": "month = %d AND distance > %d"}`, 1+i%12, i%2000)
				response, err := client.Post(url, "application/json", strings.NewReader(body))
				must(0, err)
				reply := must(io.ReadAll(response.Body))
				must(0, response.Body.Close())
				if response.StatusCode != http.StatusOK {
					b.Errorf("%s gave %s", body, reply)
				}
			}
		})
	}
	group.Wait()
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "requests/s")
}
