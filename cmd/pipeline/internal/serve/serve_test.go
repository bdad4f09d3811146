package serve

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/artifacts"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// publish makes one of the standard networks a model's current run, and returns the run's id.
func publish(t *testing.T, model, network string) string {
	file := must(os.Open("../../../../fixtures/networks/" + network + ".bif"))
	defer file.Close()
	c := &artifacts.Contents{Manifest: artifacts.Manifest{Command: "import", TimeZone: "UTC"}, Network: must(arrowbn.ReadBIF(file))}
	c.Edges = c.Network.Graph().Edges
	return filepath.Base(must(artifacts.Write(t.Context(), model, c, 1)))
}

// start serves a model until the test ends, and returns its URL.
func start(t *testing.T, locate func(context.Context) (string, error)) string {
	t.Helper()
	return startWithToken(t, locate, "")
}

func startWithToken(t testing.TB, locate func(context.Context) (string, error), token string) string {
	server, listener := must(New(t.Context(), locate)), must(net.Listen("tcp", "127.0.0.1:0"))
	ended := make(chan error)
	go func() { ended <- server.Serve(t.Context(), listener, token) }()
	t.Cleanup(func() {
		if err := <-ended; err != nil {
			t.Error(err)
		}
	})
	return "http://" + listener.Addr().String()
}

func at(model string) func(context.Context) (string, error) {
	return func(context.Context) (string, error) { return model, nil }
}

func send(method, url, body string, header ...string) (int, string) {
	request := must(http.NewRequest(method, url, strings.NewReader(body)))
	if len(header) > 0 {
		if request.Header.Set(header[0], header[1]); header[0] == "Host" {
			request.Host = header[1]
		}
	}
	response, err := http.DefaultClient.Do(request)
	must(0, err)
	defer response.Body.Close()
	return response.StatusCode, string(must(io.ReadAll(response.Body)))
}

func serveAsia(t *testing.T) string {
	model := filepath.Join(t.TempDir(), "m.bn")
	publish(t, model, "asia")
	return start(t, at(model))
}

func TestReplies(t *testing.T) {
	url := serveAsia(t)
	for _, c := range []struct {
		method, path, body string
		header             []string
		status             int
		words              string
	}{
		{"GET", "/", "", nil, 200, `id="question"`},
		{"POST", "/v1/ask", `{"question": "How likely is it that lung is yes when smoke is yes?"}`, nil, 200, `"given":"smoke = 'yes'"`},
		{"POST", "/v1/ask", `{"question": "How likely is a unicorn?"}`, nil, 422, "unicorn"},
		{"POST", "/v1/ask", `{"question": "How likely is it that lung is yes?", "given": "smoke = 'yes'"}`, nil, 400, "given"},
		{"POST", "/v1/query", `{"target": "lung", "givne": "smoke = 'yes'"}`, nil, 400, "givne"},
		{"POST", "/v1/query", `{"target": "lung", "given": "smok = 'yes'"}`, nil, 422, "did you mean"},
		{"POST", "/v1/query", `{"target": "lung", "given": "smoke ="}`, nil, 400, `"kind":"input"`},
		{"POST", "/v1/query", `{"target": "lung", "given": "tub = 'yes' AND either = 'no'"}`, nil, 422, `"kind":"impossible"`},
		{"POST", "/v1/query", `given`, nil, 400, "JSON object"},
		{"POST", "/v1/query", `{"target": "lung"} {"target": "tub"}`, nil, 400, "nothing after it"},
		{"POST", "/v1/query", `{"given": "` + strings.Repeat(" ", largestRequest) + `"}`, nil, 413, "1 MiB"},
		{"POST", "/v1/score", `{"target": "lung = 'yes'"}`, nil, 400, "no rows"},
		{"POST", "/v1/score", `{"target": "lung = 'yes'", "rows": [{"smoke": ["yes"]}]}`, nil, 400, "cannot be scored"},
		{"GET", "/v1/query", "", nil, 405, ""},
		{"GET", "/api/run", "", nil, 404, ""},
		{"GET", "/", "", []string{"Cookie", strings.Repeat("x", 2*largestHeaders)}, 431, ""},
		{"GET", "/manifest.json", "", nil, 404, ""},
		{"DELETE", "/", "", nil, 405, ""},
		{"GET", "/v1/run", "", []string{"Host", "LocalHost:80"}, 200, "run_id"},
		{"GET", "/v1/run", "", []string{"Host", "[::1]"}, 200, "run_id"},
		{"GET", "/v1/run", "", []string{"Host", "localhost.example"}, 403, "only to localhost"},
		{"POST", "/v1/query", `{}`, []string{"Origin", "http://site.example"}, 403, ""},
	} {
		if status, body := send(c.method, url+c.path, c.body, c.header...); status != c.status || !strings.Contains(body, c.words) {
			t.Errorf("%s %s %.80s %.40q: got %d %.300s, want %d %s", c.method, c.path, c.body, c.header, status, body, c.status, c.words)
		}
	}
}

func TestAllButHealthNeedsTheToken(t *testing.T) {
	model := filepath.Join(t.TempDir(), "m.bn")
	publish(t, model, "asia")
	url := startWithToken(t, at(model), "se cret")
	if status, body := send("GET", url+"/healthz", ""); status != http.StatusOK || body != `{"status":"ok"}`+"\n" {
		t.Errorf("/healthz gives %d %s", status, body)
	}
	for _, path := range []string{"GET /", "GET /v1/run", "GET /v1/describe", "POST /v1/query", "POST /v1/ask"} {
		method, path, _ := strings.Cut(path, " ")
		body := `{"target": "lung"}`
		if path == "/v1/ask" {
			body = `{"question": "How likely is it that lung is yes?"}`
		}
		for _, c := range []struct {
			query, authorization string
			status               int
		}{
			{"", "", 401},
			{"?token=", "Bearer ", 401},
			{"?token=se", "", 401},
			{"", "Bearer se crets", 401},
			{"", "Basic se cret", 401},
			{"?token=se+cret", "", 200},
			{"", "bearer se cret", 200},
		} {
			status, reply := send(method, url+path+c.query, body, "Authorization", c.authorization)
			if status != c.status || strings.Contains(reply, "se cret") {
				t.Errorf("%s with %+v: got %d %.200s", path, c, status, reply)
			}
		}
	}
}

func TestNoModel(t *testing.T) {
	if _, err := New(t.Context(), at(t.TempDir())); !errors.Is(err, arrowbn.ErrInput) {
		t.Errorf("got %v", err)
	}
}

// eventually asks for the run until the reply is as wanted. Every reply must be a success.
func eventually(t *testing.T, url string, done func(body string) bool) {
	t.Helper()
	for end := time.Now().Add(time.Minute); time.Now().Before(end); time.Sleep(50 * time.Millisecond) {
		if status, body := send("GET", url+"/v1/run", ""); status != http.StatusOK {
			t.Fatalf("got %d %s", status, body)
		} else if done(body) {
			return
		}
	}
	t.Fatal("it never happened")
}

func TestNewRunsArePickedUp(t *testing.T) {
	t.Parallel()
	model := filepath.Join(t.TempDir(), "m.bn")
	publish(t, model, "asia")
	url := start(t, at(model))
	next := publish(t, model, "cancer") // this also prunes the run being served
	eventually(t, url, func(body string) bool { return strings.Contains(body, next) })
	if _, page := send("GET", url, ""); !strings.Contains(page, "Pollution") {
		t.Error("the page is the old run's")
	}
}

func TestFailedOrSlowFetchLeavesTheLastRun(t *testing.T) {
	t.Parallel()
	old, fresh := filepath.Join(t.TempDir(), "m.bn"), filepath.Join(t.TempDir(), "m.bn")
	first, next := publish(t, old, "asia"), publish(t, fresh, "cancer")
	var looks atomic.Int32
	fetched := make(chan struct{})
	url := start(t, func(ctx context.Context) (string, error) {
		switch looks.Add(1) {
		case 1:
			return old, nil
		case 2:
			return "", errors.New("the store is down")
		}
		select {
		case <-fetched:
			return fresh, nil
		case <-ctx.Done():
			return "", ctx.Err()
		}
	})
	eventually(t, url, func(body string) bool { return looks.Load() == 3 && strings.Contains(body, first) })
	close(fetched)
	eventually(t, url, func(body string) bool { return strings.Contains(body, next) })
}
