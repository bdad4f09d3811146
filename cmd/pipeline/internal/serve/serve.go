// Package serve is the HTTP front of a model: its API, and the page that uses it. It only reads.
package serve

import (
	"bytes"
	"context"
	_ "embed" // for the OpenAPI file
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"runtime"
	"time"

	"github.com/tablebayes/tablebayes/cmd/pipeline/internal/api"
)

const (
	// largestRequest holds thousands of rows to score.
	largestRequest = 1 << 20
	largestHeaders = 64 << 10
	// longestAnswer is thousands of times what most questions take.
	longestAnswer = 10 * time.Second
)

// The kinds of failure that HTTP adds to those of package api.
const (
	kindUnauthorized = "unauthorized"
	kindForbidden    = "forbidden"
	kindTimeout      = "timeout"
)

//go:embed openapi.yaml
var openAPI []byte

// A Server answers from a model's current run.
type Server struct {
	runs *poller
	// turns bounds the questions being worked on, which go on after their request has timed out.
	turns chan struct{}
}

// New opens the model that locate names. It calls locate again now and then, to find new runs.
func New(ctx context.Context, locate func(context.Context) (string, error)) (*Server, error) {
	runs, err := follow(ctx, locate)
	if err != nil {
		return nil, err
	}
	return &Server{runs: runs, turns: make(chan struct{}, 2*runtime.GOMAXPROCS(0))}, nil
}

// Serve answers requests until ctx ends, and then closes the model. Every request but one for /healthz must carry the
// token, unless that is empty.
func (s *Server) Serve(ctx context.Context, listener net.Listener, token string) error {
	handler := s.handler(token)
	if address, ok := listener.Addr().(*net.TCPAddr); ok && address.IP.IsLoopback() {
		handler = localOnly(handler)
	}
	server := &http.Server{
		Handler: handler, MaxHeaderBytes: largestHeaders,
		ReadTimeout: longestAnswer, WriteTimeout: 2 * longestAnswer, IdleTimeout: time.Minute,
	}
	defer s.runs.close()
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// routes has the handler of each pattern of the API that needs the token.
func (s *Server) routes() map[string]http.Handler {
	routes := map[string]http.Handler{
		"GET /v1/run": s.answer(func(_ context.Context, service *api.Service, _ []byte) (any, error) {
			return service.Run(), nil
		}),
		"GET /v1/describe": s.answer(func(_ context.Context, service *api.Service, _ []byte) (any, error) {
			return service.Describe()
		}),
		"GET /v1/openapi.yaml": http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/yaml")
			_, _ = w.Write(openAPI) // the client has gone
		}),
	}
	for name, method := range api.Methods {
		routes["POST /v1/"+name] = s.answer(method)
	}
	return routes
}

func (s *Server) handler(token string) http.Handler {
	private := http.NewServeMux()
	private.HandleFunc("GET /{$}", s.page)
	for pattern, handler := range s.routes() {
		private.Handle(pattern, handler)
	}
	origins := http.NewCrossOriginProtection()
	origins.SetDenyHandler(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		refuse(w, http.StatusForbidden, kindForbidden, "another site's page may not call this server")
	}))
	guarded := origins.Handler(private)
	if token != "" {
		guarded = tokenOnly(token, guarded)
	}
	all := http.NewServeMux()
	all.Handle("/", guarded)
	all.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) {
		writeJSON(w, http.StatusOK, map[string]string{"status": "ok"})
	})
	return all
}

func (s *Server) page(w http.ResponseWriter, r *http.Request) {
	current := s.runs.acquire()
	if current == nil {
		return // the server has closed, and the connection with it
	}
	defer current.Release()
	w.Header().Set("X-Frame-Options", "DENY")
	w.Header().Set("Cache-Control", "no-store")
	http.ServeContent(w, r, "report.html", time.Time{}, bytes.NewReader(current.Value.page))
}

// answer runs a method on the current run, in its turn and within the time limit.
func (s *Server) answer(method api.Method) http.Handler {
	work := func(w http.ResponseWriter, r *http.Request) {
		body, ok := readBody(w, r)
		if !ok {
			return
		}
		select {
		case s.turns <- struct{}{}:
			defer func() { <-s.turns }()
		case <-r.Context().Done():
			return
		}
		current := s.runs.acquire()
		if current == nil {
			return
		}
		defer current.Release()
		result, err := method(r.Context(), current.Value.service, body)
		if err != nil {
			failure := api.FailureOf(err)
			writeJSON(w, statusOf(failure), failure)
			return
		}
		writeJSON(w, http.StatusOK, result)
	}
	tooLong := fmt.Sprintf(`{"error":"the answer took over %v","kind":%q}`, longestAnswer, kindTimeout)
	timed := http.TimeoutHandler(http.HandlerFunc(work), longestAnswer, tooLong)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json") // which the TimeoutHandler does not set for its message
		timed.ServeHTTP(w, r)
	})
}

func readBody(w http.ResponseWriter, r *http.Request) (body []byte, ok bool) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, largestRequest))
	if errors.As(err, new(*http.MaxBytesError)) {
		message := fmt.Sprintf("the request is over %d MiB; send fewer rows at a time", largestRequest>>20)
		refuse(w, http.StatusRequestEntityTooLarge, api.KindInput, message)
	} else if err != nil {
		refuse(w, http.StatusBadRequest, api.KindInput, "reading the request: "+err.Error())
	}
	return body, err == nil
}

func statusOf(failure api.Failure) int {
	switch failure.Kind {
	case api.KindInput:
		return http.StatusBadRequest
	case api.KindNoAnswer, api.KindImpossible:
		return http.StatusUnprocessableEntity
	}
	return http.StatusInternalServerError
}

func refuse(w http.ResponseWriter, status int, kind, message string) {
	writeJSON(w, status, api.Failure{Message: message, Kind: kind})
}

func writeJSON(w http.ResponseWriter, status int, value any) {
	var body bytes.Buffer
	encoder := json.NewEncoder(&body)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		refuse(w, http.StatusInternalServerError, api.KindInternal, "writing the answer: "+err.Error())
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_, _ = body.WriteTo(w) // the client has gone
}
