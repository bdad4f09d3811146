package llm

import (
	"bytes"
	"errors"
	"io"
	"math"
	"net/http"
	"strings"
)

const (
	// maxChatBytes is about ten times the longest reply that any model writes.
	maxChatBytes = 4 << 20
	// maxEmbeddingBytes holds a batch of vectors of 16,000 dimensions, written as text.
	maxEmbeddingBytes = 48 << 20

	// zeroTemperature stands in for 0, which go-openai leaves out of a request. The transport puts the 0
	// back, since some servers divide by any other temperature.
	zeroTemperature = math.SmallestNonzeroFloat32
)

var (
	errTooLarge = errors.New("the reply is past the size limit (4 MiB for chat, 48 MiB for vectors)")
	errRedirect = errors.New("the server redirects")
)

// transport stands between go-openai and the network, to mend what the library lets through.
type transport struct{ client *http.Client }

func newTransport() transport {
	// A redirect would carry the prompt, and Azure's key header, to a host that the user did not name.
	return transport{&http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return errRedirect }}}
}

func (t transport) Do(request *http.Request) (*http.Response, error) {
	sent, err := io.ReadAll(request.Body)
	if err != nil {
		return nil, err
	}
	sent = bytes.Replace(sent, []byte(`"temperature":1e-45`), []byte(`"temperature":0`), 1)
	request.Body, request.ContentLength = io.NopCloser(bytes.NewReader(sent)), int64(len(sent))
	request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(sent)), nil }

	response, err := t.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	limit := maxChatBytes
	if strings.HasSuffix(request.URL.Path, "/embeddings") {
		limit = maxEmbeddingBytes
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, int64(limit)+1))
	if err != nil {
		return nil, err
	}
	if len(body) > limit {
		return nil, errTooLarge
	}
	if found := errorIn(body); found != nil {
		if body, err = found.restate(response); err != nil {
			return nil, err
		}
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	return response, nil
}
