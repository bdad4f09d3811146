package cloud

import (
	"bytes"
	"compress/gzip"
	"crypto/md5"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"mime"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"gocloud.dev/blob"
	"gocloud.dev/gcerrors"
	"google.golang.org/api/storage/v1"
)

func crcOf(content []byte) string {
	crc := crc32.Checksum(content, crc32.MakeTable(crc32.Castagnoli))
	return base64.StdEncoding.EncodeToString(binary.BigEndian.AppendUint32(nil, crc))
}

// A googleMock is a bucket behind the JSON API. It lists two names to a page.
type googleMock struct {
	sync.Mutex
	objects map[string][]byte
}

func (m *googleMock) describe(key string) *storage.Object {
	digest := md5.Sum(m.objects[key])
	return &storage.Object{
		Name: key, Size: uint64(len(m.objects[key])), Md5Hash: base64.StdEncoding.EncodeToString(digest[:]),
		Etag: "CAE=", Generation: 7, Updated: "2024-01-02T03:04:05.678Z",
	}
}

func (m *googleMock) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	m.Lock()
	defer m.Unlock()
	key, isObject := strings.CutPrefix(r.URL.Path, "/storage/v1/b/bucket/o/")
	content, exists := m.objects[key]
	switch {
	case r.URL.Path == "/upload/storage/v1/b/bucket/o":
		m.insert(w, r)
	case r.URL.Path == "/storage/v1/b/bucket/o":
		m.list(w, r.URL.Query())
	case !isObject || !exists:
		http.Error(w, `{"error": {"code": 404, "message": "No such object"}}`, http.StatusNotFound)
	case r.Method == http.MethodDelete:
		delete(m.objects, key)
		w.WriteHeader(http.StatusNoContent)
	case r.URL.Query().Get("alt") == "media":
		w.Header().Set("X-Goog-Hash", "crc32c="+crcOf(content)+", md5=unused")
		w.Header().Set("X-Goog-Generation", "7")
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content))
	default:
		_ = json.NewEncoder(w).Encode(m.describe(key))
	}
}

// insert refuses an upload that does not carry its content's CRC.
func (m *googleMock) insert(w http.ResponseWriter, r *http.Request) {
	_, parameters, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	var parts [2][]byte
	reader := multipart.NewReader(r.Body, parameters["boundary"])
	for i := range parts {
		if part, err := reader.NextPart(); err == nil {
			parts[i], _ = io.ReadAll(part)
		}
	}
	var object storage.Object
	if json.Unmarshal(parts[0], &object) != nil || object.Crc32c != crcOf(parts[1]) {
		http.Error(w, "bad upload", http.StatusBadRequest)
		return
	}
	if _, exists := m.objects[object.Name]; exists && r.URL.Query().Get("ifGenerationMatch") == "0" {
		w.WriteHeader(http.StatusPreconditionFailed)
		return
	}
	m.objects[object.Name] = parts[1]
	_ = json.NewEncoder(w).Encode(m.describe(object.Name))
}

func (m *googleMock) list(w http.ResponseWriter, query url.Values) {
	var listing storage.Objects
	last := query.Get("pageToken")
	for _, key := range slices.Sorted(maps.Keys(m.objects)) {
		rest, listed := strings.CutPrefix(key, query.Get("prefix"))
		folder, _, isFolder := strings.Cut(rest, "/")
		if isFolder = isFolder && query.Get("delimiter") == "/"; isFolder {
			key = query.Get("prefix") + folder + "/"
		}
		if !listed || key <= last {
			continue
		}
		if len(listing.Items)+len(listing.Prefixes) == 2 {
			listing.NextPageToken = last
			break
		}
		if last = key; isFolder {
			listing.Prefixes = append(listing.Prefixes, key)
		} else {
			listing.Items = append(listing.Items, m.describe(key))
		}
	}
	_ = json.NewEncoder(w).Encode(&listing)
}

// serveGoogle starts a server that is the only place for the driver to go, and makes retries quick.
func serveGoogle(t *testing.T, handler http.HandlerFunc) *httptest.Server {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	useOnly(t, server)
	usual := googleBackoff
	t.Cleanup(func() { googleBackoff = usual })
	googleBackoff.Initial, googleBackoff.Max = time.Millisecond, time.Millisecond
	return server
}

func openGoogleWith(t *testing.T, settings url.Values) *blob.Bucket {
	t.Helper()
	bucket, err := openGoogle(t.Context(), "bucket", settings)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { bucket.Close() })
	return bucket
}

func anonymousGoogle(t *testing.T, handler http.HandlerFunc) *blob.Bucket {
	t.Helper()
	return openGoogleWith(t, url.Values{"endpoint": {serveGoogle(t, handler).URL}, "anonymous": {"true"}})
}

func keysIn(t *testing.T, bucket *blob.Bucket, options *blob.ListOptions) (keys []string) {
	t.Helper()
	for objects := bucket.List(options); ; {
		object, err := objects.Next(t.Context())
		if errors.Is(err, io.EOF) {
			return keys
		}
		if err != nil {
			t.Fatal(err)
		}
		keys = append(keys, object.Key)
	}
}

func TestGoogleKeepsObjectsThoughEveryOtherRequestFails(t *testing.T) {
	mock := &googleMock{objects: map[string][]byte{}}
	var requests atomic.Int64
	bucket := anonymousGoogle(t, func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1)%2 == 1 {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		mock.ServeHTTP(w, r)
	})
	ctx := t.Context()
	keys := []string{"t/a b+c%20?#.csv", "t/m=1/x.csv", "t/m=1/y.csv", "t/z", "t/東京.csv"}
	for _, key := range append([]string{"other"}, keys...) {
		if err := bucket.Upload(ctx, key, strings.NewReader(key), &blob.WriterOptions{ContentType: "text/csv"}); err != nil {
			t.Fatal(err)
		}
		if content, err := bucket.ReadAll(ctx, key); err != nil || string(content) != key {
			t.Errorf("%s holds %q, %v", key, content, err)
		}
	}
	if got := keysIn(t, bucket, &blob.ListOptions{Prefix: "t/"}); !slices.Equal(got, keys) {
		t.Errorf("listed %q", got)
	}
	shallow := []string{keys[0], "t/m=1/", keys[3], keys[4]}
	if got := keysIn(t, bucket, &blob.ListOptions{Prefix: "t/", Delimiter: "/"}); !slices.Equal(got, shallow) {
		t.Errorf("listed %q", got)
	}
	seen, err := bucket.Attributes(ctx, "t/z")
	digest := md5.Sum([]byte("t/z"))
	if err != nil || seen.Size != 3 || !bytes.Equal(seen.MD5, digest[:]) || seen.ETag != `"CAE="` || seen.ModTime.Year() != 2024 {
		t.Errorf("attributes %+v, %v", seen, err)
	}
	onlyNew := &blob.WriterOptions{ContentType: "text/plain", IfNotExist: true}
	if err := bucket.WriteAll(ctx, "t/z", []byte("new"), onlyNew); gcerrors.Code(err) != gcerrors.FailedPrecondition {
		t.Errorf("writing over an object gave %v", err)
	}
	if err := bucket.Delete(ctx, "t/z"); err != nil {
		t.Fatal(err)
	}
	if _, err := bucket.ReadAll(ctx, "t/z"); gcerrors.Code(err) != gcerrors.NotFound {
		t.Errorf("reading a deleted object gave %v", err)
	}
	if err := bucket.WriteAll(ctx, "t/z", []byte("new"), onlyNew); err != nil {
		t.Error(err)
	}
}

func TestGoogleStopsTrying(t *testing.T) {
	for status, want := range map[int]int64{http.StatusBadGateway: googleTries, http.StatusUnauthorized: 1} {
		var requests atomic.Int64
		bucket := anonymousGoogle(t, func(w http.ResponseWriter, _ *http.Request) {
			requests.Add(1)
			w.WriteHeader(status)
		})
		_, readErr := bucket.ReadAll(t.Context(), "t")
		writeErr := bucket.WriteAll(t.Context(), "t", []byte("x"), nil)
		if readErr == nil || writeErr == nil || requests.Load() != 2*want || denied(readErr) != (want == 1) {
			t.Errorf("status %d gave %v and %v, after %d requests", status, readErr, writeErr, requests.Load())
		}
	}
}

// A cutWriter breaks the connection after a few bytes of the body.
type cutWriter struct{ http.ResponseWriter }

func (w cutWriter) Write(p []byte) (int, error) {
	const sent = 5
	if len(p) <= sent {
		return w.ResponseWriter.Write(p)
	}
	_, _ = w.ResponseWriter.Write(p[:sent])
	_ = http.NewResponseController(w.ResponseWriter).Flush()
	panic(http.ErrAbortHandler)
}

func TestGoogleDownloadsAreWholeOrFail(t *testing.T) {
	content := []byte(strings.Repeat("0123456789", 9))
	mock := &googleMock{objects: map[string][]byte{"t": content}}
	var zipped bytes.Buffer
	zipper := gzip.NewWriter(&zipped)
	_, _ = zipper.Write(content)
	zipper.Close()
	for name, test := range map[string]struct {
		serve   http.HandlerFunc
		failure string
	}{
		"broken connections": {serve: func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Range") != "" && r.URL.Query().Get("generation") != "7" {
				t.Error("the rest was asked of any generation")
			}
			mock.ServeHTTP(cutWriter{w}, r)
		}},
		"no ranges": {failure: "cannot send only the rest", serve: func(w http.ResponseWriter, r *http.Request) {
			r.Header.Del("Range")
			mock.ServeHTTP(cutWriter{w}, r)
		}},
		"damaged": {failure: "checksum", serve: func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("X-Goog-Hash", "crc32c="+crcOf(content))
			_, _ = w.Write(content[1:])
		}},
		"stored gzipped": {serve: func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("X-Goog-Hash", "crc32c="+crcOf(zipped.Bytes()))
			w.Header().Set("Content-Encoding", "gzip")
			_, _ = w.Write(zipped.Bytes())
		}},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := anonymousGoogle(t, test.serve).ReadAll(t.Context(), "t")
			if test.failure == "" && (err != nil || !bytes.Equal(got, content)) {
				t.Errorf("read %q, %v", got, err)
			}
			if test.failure != "" && !strings.Contains(fmt.Sprint(err), test.failure) {
				t.Errorf("the error is %v", err)
			}
		})
	}
}

func TestGoogleSignsIn(t *testing.T) {
	server := serveGoogle(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/token" {
			w.Header().Set("Content-Type", "application/json")
			_, _ = io.WriteString(w, `{"access_token": "granted", "token_type": "Bearer", "expires_in": 3600}`)
			return
		}
		_, _ = io.WriteString(w, r.Header.Get("Authorization"))
	})
	credentials := filepath.Join(t.TempDir(), "credentials.json")
	text := `{"type": "authorized_user", "client_id": "id", "client_secret": "secret", "refresh_token": "refresh",
		"token_uri": "` + server.URL + `/token"}`
	if err := os.WriteFile(credentials, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", credentials)
	for _, test := range []struct {
		emulator, want string
		settings       url.Values
	}{
		{want: "Bearer granted", settings: url.Values{"endpoint": {server.URL}}},
		{settings: url.Values{"endpoint": {server.URL}, "anonymous": {"true"}}},
		{emulator: server.URL},
		{emulator: server.Listener.Addr().String()},
	} {
		t.Setenv("STORAGE_EMULATOR_HOST", test.emulator)
		if got, err := openGoogleWith(t, test.settings).ReadAll(t.Context(), "t"); err != nil || string(got) != test.want {
			t.Errorf("%+v sent %q, %v", test, got, err)
		}
	}
}
