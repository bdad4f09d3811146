// Package serve shows a model's report page with a live question panel. It only reads.
package serve

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"runtime"
	"slices"
	"time"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/stages/infer"
)

const (
	// largestRequest holds hundreds of conditions.
	largestRequest = 64 << 10
	// longestAnswer is thousands of times what a question takes.
	longestAnswer = 10 * time.Second
)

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

// Serve answers requests until ctx ends, and then closes the model. Every request must carry the token, unless
// that is empty.
func (s *Server) Serve(ctx context.Context, listener net.Listener, token string) error {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", s.page)
	mux.Handle("GET /api/run", s.api(func(_ context.Context, r *run, _ request) (any, error) {
		return map[string]string{"run_id": r.model.Manifest().RunID}, nil
	}))
	mux.Handle("POST /api/distributions", s.api(distributions))
	mux.Handle("POST /api/ask", s.api(english))
	handler := http.NewCrossOriginProtection().Handler(http.TimeoutHandler(mux, longestAnswer, `{"error":"the answer took too long"}`))
	if token != "" {
		handler = tokenOnly(token, handler)
	}
	if address, ok := listener.Addr().(*net.TCPAddr); ok && address.IP.IsLoopback() {
		handler = localOnly(handler)
	}
	server := &http.Server{Handler: handler, ReadTimeout: longestAnswer, WriteTimeout: 2 * longestAnswer, IdleTimeout: time.Minute, MaxHeaderBytes: largestRequest}
	defer s.runs.close()
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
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

type request struct {
	Given    string `json:"given"`
	Question string `json:"question"`
}

func (s *Server) api(answer func(context.Context, *run, request) (any, error)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var q request
		if r.Method == http.MethodPost {
			decoder := json.NewDecoder(http.MaxBytesReader(w, r.Body, largestRequest))
			decoder.DisallowUnknownFields() // or a misspelt given would be answered as no given
			if err := decoder.Decode(&q); err != nil {
				reply(w, nil, fault.Input(`the request must be a JSON object of at most %d KiB, with "given" or "question": %w`, largestRequest>>10, err))
				return
			}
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
		result, err := answer(r.Context(), current.Value, q)
		reply(w, result, err)
	})
}

func reply(w http.ResponseWriter, result any, err error) {
	switch {
	case err == nil:
		writeJSON(w, http.StatusOK, result)
	case errors.As(err, new(*http.MaxBytesError)):
		refuse(w, http.StatusRequestEntityTooLarge, err.Error())
	case errors.Is(err, arrowbn.ErrInput) || errors.Is(err, arrowbn.ErrNoAnswer):
		refuse(w, http.StatusBadRequest, fault.Spell(err, fault.Flag))
	default:
		refuse(w, http.StatusInternalServerError, fault.Spell(err, fault.Flag))
	}
}

func refuse(w http.ResponseWriter, status int, message string) {
	writeJSON(w, status, map[string]string{"error": message})
}

func writeJSON(w http.ResponseWriter, status int, value any) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value) // the client has gone
}

func english(ctx context.Context, r *run, q request) (any, error) {
	if q.Given != "" {
		return nil, fault.Input(`a question in English takes no "given"; put the conditions in its words`)
	}
	return r.asker.Ask(ctx, q.Question)
}

// distributions answers for every variable at once.
func distributions(ctx context.Context, r *run, q request) (any, error) {
	type column struct {
		Column        string    `json:"column"`
		Probabilities []float64 `json:"probabilities"`
	}
	if q.Question != "" {
		return nil, fault.Input(`distributions take a "given"; send a "question" to /api/ask`)
	}
	var columns []column
	var matched *int64
	warnings := []string{}
	for _, node := range r.model.Network().Nodes() {
		asked := infer.Request{Kind: infer.KindStates, Target: node.Variable.Name, Given: q.Given}
		d, err := infer.As[*infer.Distribution](r.model.Answer(ctx, asked))
		if err != nil {
			return nil, err
		}
		c := column{Column: node.Variable.Name}
		for _, state := range d.States {
			c.Probabilities = append(c.Probabilities, state.Probability)
		}
		columns, matched = append(columns, c), d.Matched
		for _, warning := range d.Warnings {
			if !slices.Contains(warnings, warning.Message) {
				warnings = append(warnings, warning.Message)
			}
		}
	}
	return map[string]any{"run_id": r.model.Manifest().RunID, "matched": matched, "distributions": columns, "warnings": warnings}, nil
}
