package functions

import (
	"strings"
	"sync/atomic"

	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/sql/internal/capi"
	"github.com/tablebayes/tablebayes/stages/infer"
)

// fetcher is nil in a host that links no client for buckets, as the extension does not.
var fetcher atomic.Pointer[func(url string) (string, error)]

// FetchWith lets a model be a URL. fetch returns the local copy of its current run, and is called at most once for
// each statement.
func FetchWith(fetch func(url string) (string, error)) { fetcher.Store(&fetch) }

func isURL(name string) bool { return strings.Contains(name, "://") }

// openURL is open for a model in a bucket.
func openURL(session capi.Session, url string) (*infer.Lease[*run], error) {
	if fetcher.Load() == nil {
		return nil, fault.Input("the model is a URL, and not a local path, and this host cannot fetch it; " +
			"copy it to a directory, or use pipeline sql")
	}
	if err := fault.CheckURL("the model", url); err != nil {
		return nil, err
	}
	if session.Restricted() {
		return nil, fault.Input("Permission Error: cannot fetch the model %q: %w", url, errForbidden)
	}
	began, err := session.Began()
	if err != nil {
		return nil, err
	}
	return models.lease(url, began)
}

// locate gives the local path of a model that open has accepted.
func locate(name string) (string, error) {
	if !isURL(name) {
		return name, nil
	}
	return (*fetcher.Load())(name)
}
