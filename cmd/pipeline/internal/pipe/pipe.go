// Package pipe answers one client, a line for a line, so that the Python package needs one process for each open
// model and none for each question.
//
// A request is a method's name, a space and a JSON object. A reply is {"result": ...}, or an api.Failure. Before any
// request, the server sends a result that describes the model and gives the path of its run.
package pipe

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"io"
	"path/filepath"

	"github.com/tablebayes/tablebayes/cmd/pipeline/internal/api"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/stages/infer"
)

type success struct {
	Result any `json:"result"`
}

type greeting struct {
	Path        string           `json:"path"`
	Description *api.Description `json:"description"`
}

// Serve answers requests until the input ends. That means the client has gone, so it also stops a request under way.
func Serve(ctx context.Context, model *infer.Model, in io.Reader, out io.Writer) error {
	service, encoder := api.New(model), json.NewEncoder(out)
	description, err := service.Describe()
	if err != nil {
		return err
	}
	path, err := filepath.Abs(model.Run().Path())
	if err != nil {
		return err
	}
	if err := encoder.Encode(success{greeting{path, description}}); err != nil {
		return err
	}

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	requests := make(chan []byte)
	go func() {
		defer stop()
		readLines(ctx, in, requests)
	}()
	for {
		select {
		case <-ctx.Done():
			return nil
		case request := <-requests:
			if _, err := out.Write(append(reply(ctx, service, request), '\n')); err != nil {
				return err
			}
		}
	}
}

func readLines(ctx context.Context, in io.Reader, lines chan<- []byte) {
	reader := bufio.NewReader(in)
	for {
		line, err := reader.ReadBytes('\n')
		if err != nil {
			return
		}
		select {
		case lines <- line:
		case <-ctx.Done():
			return
		}
	}
}

func reply(ctx context.Context, service *api.Service, request []byte) []byte {
	encoded, err := answer(ctx, service, request)
	if err != nil {
		encoded, _ = json.Marshal(api.FailureOf(err)) // two strings always encode
	}
	return encoded
}

func answer(ctx context.Context, service *api.Service, request []byte) ([]byte, error) {
	name, body, _ := bytes.Cut(request, []byte(" "))
	method, known := api.Methods[string(name)]
	if !known {
		return nil, fault.Input("there is no method %q", name)
	}
	result, err := method(ctx, service, body)
	if err != nil {
		return nil, err
	}
	return json.Marshal(success{result})
}
