package llm

import (
	"net/http"
	"testing"
)

func FuzzErrorIn(f *testing.F) {
	f.Add(`[{"error":{"code":429,"message":"m","details":[{"retryDelay":"1s"}]}}]`)
	f.Add(`{"choices":[{"error":{"message":["m"],"metadata":{"raw":"{\"error\":\"cause\"}"}}}]}`)
	f.Fuzz(func(t *testing.T, body string) {
		found := errorIn([]byte(body))
		if found == nil {
			return
		}
		response := &http.Response{StatusCode: http.StatusOK, Header: http.Header{}}
		restated, err := found.restate(response)
		if err != nil || response.StatusCode < 400 || errorIn(restated) == nil {
			t.Errorf("restated as %d %s, %v", response.StatusCode, restated, err)
		}
	})
}
