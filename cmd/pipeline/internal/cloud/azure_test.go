package cloud

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/lake"
)

// A hierarchicalAccount mocks the container "lake" of a Data Lake Gen2 account. Each folder is an empty blob, which
// outlives its files, and cannot be deleted before them.
type hierarchicalAccount struct {
	mu    sync.Mutex
	blobs map[string]string
	// last is the last request's account and signature.
	last string
}

func newAccount(t *testing.T) (*hierarchicalAccount, string) {
	a := &hierarchicalAccount{blobs: map[string]string{}}
	server := httptest.NewServer(a)
	t.Cleanup(server.Close)
	useOnly(t, server)
	return a, server.URL
}

func (a *hierarchicalAccount) put(key, content string) {
	a.blobs[key] = content
	for folder := path.Dir(key); folder != "."; folder = path.Dir(folder) {
		a.blobs[folder] = ""
	}
}

func (a *hierarchicalAccount) beneath(prefix string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(a.blobs)), func(key string) bool { return !strings.HasPrefix(key, prefix) })
}

func (a *hierarchicalAccount) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	const date = "Mon, 02 Jan 2006 15:04:05 GMT"
	body, _ := io.ReadAll(r.Body) // a short body fails the model's checksums
	a.mu.Lock()
	defer a.mu.Unlock()
	account, key, _ := strings.Cut(r.URL.Path[1:], "/lake")
	key = strings.TrimPrefix(key, "/")
	a.last = account + " " + r.URL.Query().Get("sig")
	content, exists := a.blobs[key]
	switch {
	case r.URL.Query().Get("comp") == "list":
		listing := "<EnumerationResults><Blobs>"
		for _, key := range a.beneath(r.URL.Query().Get("prefix")) {
			listing += fmt.Sprintf("<Blob><Name>%s</Name><Properties><Last-Modified>%s</Last-Modified>"+
				"<Content-Length>%d</Content-Length></Properties></Blob>", key, date, len(a.blobs[key]))
		}
		_, _ = io.WriteString(w, listing+"</Blobs></EnumerationResults>")
	case r.Method == http.MethodPut:
		a.put(key, string(body))
		w.WriteHeader(http.StatusCreated)
	case !exists:
		w.WriteHeader(http.StatusNotFound)
	case r.Method == http.MethodDelete && len(a.beneath(key+"/")) > 0:
		w.Header().Set("x-ms-error-code", "DirectoryIsNotEmpty")
		w.WriteHeader(http.StatusConflict)
	case r.Method == http.MethodDelete:
		delete(a.blobs, key)
		w.WriteHeader(http.StatusAccepted)
	default:
		w.Header().Set("ETag", `"v1"`)
		w.Header().Set("Last-Modified", date)
		w.Header().Set("x-ms-creation-time", date)
		w.Header().Set("Content-Length", strconv.Itoa(len(content)))
		_, _ = io.WriteString(w, content)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestAModelInAHierarchicalAccount(t *testing.T) {
	account, _ := newAccount(t)
	const model = "az://lake/m.bn"
	const bif = "network n {}\nvariable a { type discrete [2] {x, y}; }\nprobability (a) { table 0.5, 0.5; }"
	var id string
	for range 3 {
		out := must(lake.OpenOutput(t.Context(), model))
		contents := &artifacts.Contents{Network: must(arrowbn.ReadBIF(strings.NewReader(bif)))}
		run := must(artifacts.Write(t.Context(), out.Dir(), contents, 0))
		id = filepath.Base(run)
		// The search index is the part of a run that has folders.
		must(0, os.MkdirAll(filepath.Join(run, "index.bleve", "store"), 0o700))
		must(0, os.WriteFile(filepath.Join(run, "index.bleve", "store", "root.bolt"), []byte("x"), 0o600))
		must(0, errors.Join(out.Publish(t.Context(), run, 1), out.Close()))
		if got := must(lake.FetchAgain(t.Context(), model)); filepath.Base(got) != id {
			t.Errorf("fetched %s, want %s", got, id)
		}
	}
	if all, last := account.beneath("m.bn/runs/"), account.beneath("m.bn/runs/"+id); len(last) == 0 || !slices.Equal(all, last) {
		t.Errorf("pruning left %q", all)
	}
}

func TestWhichAzureAccountIsUsed(t *testing.T) {
	account, server := newAccount(t)
	account.put("t.parquet/part-0.parquet", "x")
	keyed := "AccountName=one;AccountKey=a2V5;BlobEndpoint=" + server + "/one"
	signed := "BlobEndpoint=" + server + "/one;SharedAccessSignature=sv=1&sig=SECRET%3D"
	for name, c := range map[string]struct {
		connection, account, key, token, settings string
		want                                      string // "" is a refusal
	}{
		"a key":                        {connection: keyed, want: "one "},
		"a signature":                  {connection: signed, want: "one SECRET="},
		"a signature after a ?":        {connection: strings.Replace(signed, "=sv", "=?sv", 1), want: "one SECRET="},
		"the same account":             {connection: signed, settings: "?storage_account=one", want: "one SECRET="},
		"another in the URL":           {connection: keyed, settings: "?storage_account=two"},
		"another, and a signature":     {connection: signed, settings: "?storage_account=two"},
		"another in the environment":   {connection: keyed, account: "two"},
		"another domain":               {connection: keyed, settings: "?domain=blob.example"},
		"another with its own key":     {connection: keyed, account: "two", key: "a2V5", want: "two "},
		"the URL picks the connection": {connection: keyed, account: "two", key: "a2V5", settings: "?storage_account=one", want: "one "},
		"another account's key":        {account: "two", key: "a2V5", settings: "?storage_account=one"},
		"a token after a ?":            {account: "two", token: "?sig=SECRET", want: "two SECRET"},
		"a damaged connection":         {connection: "SECRET"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("AZURE_STORAGE_CONNECTION_STRING", c.connection)
			t.Setenv("AZURE_STORAGE_ACCOUNT", c.account)
			t.Setenv("AZURE_STORAGE_KEY", c.key)
			t.Setenv("AZURE_STORAGE_SAS_TOKEN", c.token)
			account.last = ""
			table, err := lake.OpenTable(t.Context(), "az://lake/t.parquet"+c.settings)
			if account.last != c.want || errors.Is(err, fault.ErrInput) != (c.want == "") {
				t.Fatalf("reached %q with %v, want %q", account.last, err, c.want)
			}
			if err != nil {
				if c.want != "" || strings.Contains(err.Error(), "SECRET") {
					t.Error(err)
				}
				return
			}
			defer table.Close()
			if files := table.Describe("", nil).Files; len(files) != 1 || path.Base(files[0].Path) != "part-0.parquet" {
				t.Errorf("the table is %v", files)
			}
		})
	}
}
