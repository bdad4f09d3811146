// Package api is what a model offers to other programs, whatever carries the messages: it decodes a JSON request,
// asks the model, and gives a result or a classed failure that encodes as JSON. It only reads.
package api

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"time"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/index"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/stages/ask"
	"github.com/tablebayes/tablebayes/stages/infer"
)

// A Service answers from one open model, which its caller closes. It is safe for concurrent use.
type Service struct {
	model *infer.Model
	asker *ask.Asker
}

// New makes the service of a model that infer.Open has opened.
func New(model *infer.Model) *Service {
	return &Service{model: model, asker: ask.New(model, ask.Options{})}
}

// A Method is one of a service's methods, with its request still in JSON.
type Method func(ctx context.Context, s *Service, body []byte) (any, error)

// Methods has each method that takes a request, by its name.
var Methods = map[string]Method{
	"query":      decoding((*Service).Query),
	"ask":        decoding((*Service).Ask),
	"why":        decoding((*Service).Why),
	"score":      decoding((*Service).Score),
	"search":     decoding((*Service).Search),
	"conditions": decoding((*Service).Conditions),
}

func decoding[Request, Result any](method func(*Service, context.Context, Request) (Result, error)) Method {
	return func(ctx context.Context, s *Service, body []byte) (any, error) {
		var request Request
		if err := Decode(body, &request); err != nil {
			return nil, err
		}
		return method(s, ctx, request)
	}
}

// Decode reads one JSON object. It refuses an unknown field, or a misspelt given would be answered as no given.
func Decode(body []byte, request any) error {
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	decoder.UseNumber()
	if err := decoder.Decode(request); err != nil {
		return fault.Input("the request must be a JSON object with the documented fields: %w", err)
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return fault.Input("the request must be one JSON object, with nothing after it")
	}
	return nil
}

// The kinds of failure.
const (
	KindInput      = "input"      // the request is malformed
	KindNoAnswer   = "no_answer"  // it is well formed, and the model cannot answer it
	KindImpossible = "impossible" // its given cannot happen
	KindInternal   = "internal"
)

// A Failure is an error as a client is told it.
type Failure struct {
	Message string `json:"error"`
	Kind    string `json:"kind"`
}

// FailureOf classes an error.
func FailureOf(err error) Failure {
	failure := Failure{Message: err.Error(), Kind: KindInternal}
	switch {
	case errors.Is(err, arrowbn.ErrImpossible):
		failure.Kind = KindImpossible
	case errors.Is(err, arrowbn.ErrNoAnswer):
		failure.Kind = KindNoAnswer
	case errors.Is(err, arrowbn.ErrInput):
		failure.Kind = KindInput
	}
	return failure
}

// Query answers a request of any kind.
func (s *Service) Query(ctx context.Context, r infer.Request) (infer.Result, error) {
	return s.model.Answer(ctx, r)
}

// A WhyRequest asks what drives a target. Its fields are those of an infer.Request.
type WhyRequest struct {
	Target  string   `json:"target"`
	Given   string   `json:"given,omitempty"`
	Columns []string `json:"columns,omitempty"`
	Exclude []string `json:"exclude,omitempty"`
}

// Why finds a target's drivers and segments.
func (s *Service) Why(ctx context.Context, r WhyRequest) (*infer.Why, error) {
	request := infer.Request{Kind: infer.KindWhy, Target: r.Target, Given: r.Given, Columns: r.Columns, Exclude: r.Exclude}
	return infer.As[*infer.Why](s.model.Answer(ctx, request))
}

// An AskRequest is a question in English.
type AskRequest struct {
	Question string `json:"question"`
}

// Ask answers with the built-in translator. The result has the fields of an ask.Result in JSON, and under "request"
// the reading as Query takes it.
func (s *Service) Ask(ctx context.Context, r AskRequest) (map[string]json.RawMessage, error) {
	result, err := s.asker.Ask(ctx, r.Question)
	if err != nil {
		return nil, err
	}
	encoded, err := json.Marshal(result)
	if err != nil {
		return nil, err
	}
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(encoded, &fields); err != nil {
		return nil, err
	}
	fields["request"], err = json.Marshal(result.Request)
	return fields, err
}

// A SearchRequest looks for premises and insights by their words. Its fields are those of an index.Query.
type SearchRequest struct {
	Text   string     `json:"text"`
	Target string     `json:"target,omitempty"`
	Kind   index.Kind `json:"kind,omitempty"`
	Limit  int        `json:"limit,omitempty"`
}

// Found has the best hits first.
type Found struct {
	Hits  []index.Hit `json:"hits"`
	RunID string      `json:"run_id"`
}

// Search ranks the run's premises and insights.
func (s *Service) Search(ctx context.Context, r SearchRequest) (*Found, error) {
	x, err := index.Open(s.model.Run().Path())
	if err != nil {
		return nil, err
	}
	hits, err := x.Search(ctx, index.Query{Text: r.Text, Target: r.Target, Kind: r.Kind, Limit: r.Limit})
	if err := errors.Join(err, x.Close()); err != nil {
		return nil, err
	}
	return &Found{Hits: append([]index.Hit{}, hits...), RunID: s.Run().RunID}, nil
}

// A Run names the run that answers.
type Run struct {
	RunID   string    `json:"run_id"`
	Created time.Time `json:"created"`
}

// Run says which run answers.
func (s *Service) Run() Run {
	manifest := s.model.Manifest()
	return Run{RunID: manifest.RunID, Created: manifest.Created}
}
