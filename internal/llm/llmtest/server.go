// Package llmtest is a scripted, OpenAI-compatible server on the loopback interface, for tests.
package llmtest

import (
	"cmp"
	"encoding/json"
	"hash/fnv"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tablebayes/tablebayes/internal/llm"
)

// A Reply is what the server does with one request. To an embeddings request, the zero Reply gives
// each text's Vector.
type Reply struct {
	Content      string
	FinishReason string // "stop" if empty
	Refusal      string
	// PromptTokens is the count to report: by default, one for four bytes of the request.
	PromptTokens int

	// Status and Body, if either is set, are sent as they are.
	Status int
	Body   string
	Header map[string]string
	Delay  time.Duration
	// HangUp closes the connection with no reply.
	HangUp bool
}

// A Message is one turn of a conversation.
type Message struct{ Role, Content string }

// A Request is what the server was sent.
type Request struct {
	Model    string
	Messages []Message
	Input    []string

	URL    string      `json:"-"`
	Header http.Header `json:"-"`
	Body   string      `json:"-"`
}

// Last returns the text of the last turn.
func (r Request) Last() string {
	if len(r.Messages) == 0 {
		return ""
	}
	return r.Messages[len(r.Messages)-1].Content
}

// A Server records its requests. It closes when the test ends.
type Server struct {
	// URL is the value for --llm-url.
	URL string

	mu       sync.Mutex
	respond  func(Request) Reply
	requests []Request
}

// Say starts a server that gives these texts in order, and then the last one again.
func Say(t testing.TB, texts ...string) *Server {
	replies := make([]Reply, len(texts))
	for i, text := range texts {
		replies[i].Content = text
	}
	return Script(t, replies...)
}

// Script starts a server that gives these replies in order, and then the last one again.
func Script(t testing.TB, replies ...Reply) *Server {
	var last Reply
	return Serve(t, func(Request) Reply {
		if len(replies) > 0 {
			last, replies = replies[0], replies[1:]
		}
		return last
	})
}

// Serve starts a server that asks respond what to do, one request at a time.
func Serve(t testing.TB, respond func(Request) Reply) *Server {
	s := &Server{respond: respond}
	server := httptest.NewServer(http.HandlerFunc(s.handle))
	t.Cleanup(server.Close)
	s.URL = server.URL + "/v1"
	return s
}

// Options returns settings for this server, with a dummy key and no cache.
func (s *Server) Options() llm.Options {
	return llm.Options{URL: s.URL, Model: "scripted", Key: "scripted-key", NoCache: true}
}

// Client returns a client with the server's Options.
func (s *Server) Client(t testing.TB) *llm.Client {
	t.Helper()
	client, err := llm.New(s.Options())
	if err != nil {
		t.Fatal(err)
	}
	return client
}

// Requests returns what has been sent so far.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

func (s *Server) handle(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	request := Request{URL: r.URL.String(), Header: r.Header, Body: string(body)}
	if err != nil || json.Unmarshal(body, &request) != nil {
		http.Error(w, "the request is not JSON", http.StatusBadRequest)
		return
	}
	s.mu.Lock()
	s.requests = append(s.requests, request)
	reply := s.respond(request)
	s.mu.Unlock()

	select {
	case <-time.After(reply.Delay):
	case <-r.Context().Done():
	}
	if reply.HangUp {
		panic(http.ErrAbortHandler)
	}
	for name, value := range reply.Header {
		w.Header().Set(name, value)
	}
	w.WriteHeader(cmp.Or(reply.Status, http.StatusOK))
	// A write fails only when the client has given up, which some tests intend.
	if reply.Status != 0 || reply.Body != "" {
		_, _ = io.WriteString(w, reply.Body)
	} else {
		_ = json.NewEncoder(w).Encode(success(request, reply))
	}
}

func success(request Request, reply Reply) map[string]any {
	type object = map[string]any
	promptTokens := cmp.Or(reply.PromptTokens, len(request.Body)/4)
	usage := object{"prompt_tokens": promptTokens, "completion_tokens": len(reply.Content) / 4}
	if request.Input == nil {
		message := object{"role": "assistant", "content": reply.Content, "refusal": reply.Refusal}
		return object{"usage": usage, "choices": []object{{"message": message, "finish_reason": cmp.Or(reply.FinishReason, "stop")}}}
	}
	data := make([]object, len(request.Input))
	for i, text := range request.Input {
		data[i] = object{"index": i, "embedding": Vector(text)}
	}
	return object{"usage": usage, "data": data}
}

// Vector counts a text's words into 64 buckets, so that texts that share words lie close.
func Vector(text string) []float32 {
	vector := make([]float32, 64)
	for word := range strings.FieldsSeq(strings.ToLower(text)) {
		hash := fnv.New32a()
		hash.Write([]byte(word))
		vector[hash.Sum32()%uint32(len(vector))]++
	}
	return vector
}
