package cloud

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/lake"
)

// regionalS3 answers only requests that are signed for a region, and tells the others of eu-west-2 as S3 does.
func regionalS3(t *testing.T, served string, status int) (refusals *atomic.Int64) {
	refusals = new(atomic.Int64)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.Contains(r.Header.Get("Authorization"), "/"+served+"/s3/") {
			refusals.Add(1)
			w.Header().Set("x-amz-bucket-region", "eu-west-2")
			w.WriteHeader(status)
			return
		}
		w.Header().Set("ETag", `"v1"`)
		_, _ = io.WriteString(w, `<ListBucketResult><Contents><Key>t/a.csv</Key><Size>9</Size>
			<LastModified>2020-01-01T00:00:00Z</LastModified></Contents></ListBucketResult>`)
	}))
	t.Cleanup(server.Close)
	useOnly(t, server)
	return refusals
}

func TestABucketInAnotherRegion(t *testing.T) {
	for _, status := range []int{http.StatusMovedPermanently, http.StatusBadRequest} {
		for _, url := range []string{"s3://lake/t/", "s3://lake/t/a.csv", "s3://lake/t/a.csv?region=us-west-1"} {
			refusals := regionalS3(t, "eu-west-2", status)
			table, err := lake.OpenTable(t.Context(), url)
			if err != nil {
				t.Fatalf("%s after a %d: %v", url, status, err)
			}
			if _, err := table.Download(t.Context()); err != nil || refusals.Load() != 1 {
				t.Errorf("%s after a %d: %d refusals, %v", url, status, refusals.Load(), err)
			}
			if err := table.Close(); err != nil {
				t.Error(err)
			}
		}
	}
}

func TestAnEndpointOfAnotherRegion(t *testing.T) {
	regionalS3(t, "none", http.StatusMovedPermanently)
	_, err := lake.Fetch(t.Context(), "s3://lake/m.bn")
	if !errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), "in the region eu-west-2") {
		t.Errorf("got %v", err)
	}
}
