// Package lake reads tables from object stores, and publishes and fetches models there. It links no cloud's
// SDK: a program that wants them imports package cloud.
package lake

import (
	"context"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"gocloud.dev/blob"

	"github.com/tablebayes/tablebayes/internal/fault"
)

// A Driver reaches one kind of store.
type Driver struct {
	// Settings lists the query parameters that a URL may have. None may be a secret.
	Settings []string
	Open     func(ctx context.Context, bucket string, settings url.Values) (*blob.Bucket, error)
	// IfUnchanged makes a write fail unless the object is still as it was seen. It reports whether it could.
	IfUnchanged func(seen *blob.Attributes, write func(any) bool) bool
	// Denied, if set, reports whether an error says that the user lacks a right.
	Denied func(error) bool
}

// Drivers holds a driver for each scheme. It is filled during initialization.
var Drivers = map[string]Driver{}

var (
	schemePattern = regexp.MustCompile(`^(s3|gs|az)://`)
	bucketPattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]*$`)
	// A question mark starts the settings only if a name and = follow. Otherwise it is a glob's wildcard.
	queryPattern = regexp.MustCompile(`\?[A-Za-z][\w-]*=[^\s"]*`)
)

// IsURL reports whether a table or a model is in an object store.
func IsURL(path string) bool { return schemePattern.MatchString(path) }

// Name returns what logs, manifests and messages call a path: for a URL, its scheme, bucket and key alone.
func Name(path string) string {
	if !IsURL(path) {
		return path
	}
	l, _, err := split(path)
	if err != nil {
		return l.scheme + "://..."
	}
	return l.String()
}

// A location is a key in a bucket. The key is taken as typed, with no percent-decoding, as the clouds' own
// tools take it.
type location struct {
	scheme, bucket, key string
}

func (l location) String() string { return l.at(l.key) }

func (l location) at(key string) string {
	return strings.TrimSuffix(l.scheme+"://"+l.bucket+"/"+key, "/")
}

// split's errors repeat nothing of the URL, since any part of a malformed one may be a secret.
func split(raw string) (l location, query string, err error) {
	scheme, rest, _ := strings.Cut(raw, "://")
	if at := queryPattern.FindStringIndex(rest); at != nil {
		rest, query = rest[:at[0]], rest[at[0]+1:]
	}
	l.scheme = scheme
	if l.bucket, l.key, _ = strings.Cut(rest, "/"); !bucketPattern.MatchString(l.bucket) {
		return l, "", fault.Input("the %s:// URL must start with a bucket's name; credentials go in the environment, never in a URL", scheme)
	}
	return l, query, nil
}

func parseSettings(scheme, query string, allowed []string) (url.Values, error) {
	settings, err := url.ParseQuery(query)
	if err != nil {
		return nil, fault.Input("the settings after ? in the %s:// URL are malformed; write them as name=value&name=value", scheme)
	}
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		if !slices.Contains(allowed, name) {
			return nil, fault.Input("the %s:// URL has a setting other than %s; credentials go in the environment, never in a URL",
				scheme, strings.Join(allowed, ", "))
		}
	}
	if settings.Has("endpoint") {
		u, err := url.Parse(settings.Get("endpoint"))
		if err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Host == "" || u.User != nil || u.RawQuery != "" || u.Fragment != "" {
			return nil, fault.Input("the endpoint of the %s:// URL must be like https://host:9000, with no credentials or query", scheme)
		}
	}
	return settings, nil
}

// A store is an opened bucket.
type store struct {
	location
	driver Driver
	*blob.Bucket
}

func connect(ctx context.Context, raw string) (*store, error) {
	l, query, err := split(raw)
	if err != nil {
		return nil, err
	}
	driver, ok := Drivers[l.scheme]
	if !ok {
		return nil, fault.Input("this program has no driver for %s://; use the pipeline command, or a local copy of %s", l.scheme, l)
	}
	settings, err := parseSettings(l.scheme, query, driver.Settings)
	if err != nil {
		return nil, err
	}
	s := &store{location: l, driver: driver}
	if s.Bucket, err = driver.Open(ctx, l.bucket, settings); err != nil {
		return nil, s.failed("connecting to", l.key, err)
	}
	return s, nil
}

// failed words an SDK's error, without the query of any request that it quotes: Azure signs requests there.
func (s *store) failed(doing, key string, err error) error {
	if err == nil {
		return nil
	}
	return Reword(fmt.Errorf("%s %s: %w", doing, s.at(key), err), func(text string) string {
		return fault.HideSecrets(queryPattern.ReplaceAllString(text, ""))
	})
}

// Reword changes an error's text, and keeps what errors.Is and errors.As find in it.
func Reword(err error, change func(string) string) error {
	if err == nil {
		return nil
	}
	return reworded{err, change(err.Error())}
}

type reworded struct {
	cause error
	text  string
}

func (e reworded) Error() string { return e.text }
func (e reworded) Unwrap() error { return e.cause }
