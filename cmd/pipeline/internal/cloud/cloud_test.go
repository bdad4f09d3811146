package cloud

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"testing"

	"gocloud.dev/blob"
	"gocloud.dev/gcerrors"

	"github.com/tablebayes/tablebayes/internal/lake"
)

// useOnly gives each SDK dummy keys and a server on loopback, and no other place to look.
func useOnly(t *testing.T, server *httptest.Server) {
	for name, value := range map[string]string{
		"AWS_ACCESS_KEY_ID": "key", "AWS_SECRET_ACCESS_KEY": "secret", "AWS_EC2_METADATA_DISABLED": "true", "AWS_PROFILE": "",
		"AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull, "AWS_REGION": "us-east-1",
		"AWS_ENDPOINT_URL": server.URL, "AWS_ENDPOINT_URL_S3": server.URL,
		"GCE_METADATA_HOST": server.Listener.Addr().String(), "STORAGE_EMULATOR_HOST": "",
		"AZURE_STORAGE_ACCOUNT": "", "AZURE_STORAGE_KEY": "", "AZURE_STORAGE_SAS_TOKEN": "",
		"AZURE_TOKEN_CREDENTIALS": "EnvironmentCredential", "AZURE_STORAGEBLOB_CONNECTIONSTRING": "",
		"AZURE_STORAGE_PROTOCOL": "http", "AZURE_STORAGE_IS_LOCAL_EMULATOR": "true",
		"AZURE_STORAGE_DOMAIN":            server.Listener.Addr().String(),
		"AZURE_STORAGE_CONNECTION_STRING": "AccountName=test;AccountKey=a2V5;BlobEndpoint=" + server.URL + "/test",
		"XDG_CACHE_HOME":                  t.TempDir(),
	} {
		t.Setenv(name, value)
	}
}

// Each real SDK talks to a mock on loopback, which describes one object and refuses to overwrite it.
func TestWritesCarryTheirCondition(t *testing.T) {
	conditions := make(chan string, 16)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		if r.Method == http.MethodPut || r.Method == http.MethodPost {
			conditions <- r.Header.Get("If-Match") + r.URL.Query().Get("ifGenerationMatch")
			w.Header().Set("x-ms-error-code", "ConditionNotMet")
			w.WriteHeader(http.StatusPreconditionFailed)
			_, _ = io.WriteString(w, "<Error><Code>PreconditionFailed</Code></Error>")
			return
		}
		w.Header().Set("ETag", `"v1"`)
		for _, name := range []string{"Last-Modified", "x-ms-creation-time"} {
			w.Header().Set(name, "Mon, 02 Jan 2006 15:04:05 GMT")
		}
		_, _ = io.WriteString(w, `{"name": "current", "generation": "17"}`)
	}))
	defer server.Close()
	useOnly(t, server)
	for _, test := range []struct {
		scheme, want string
		settings     url.Values
	}{
		{"s3", `"v1"`, url.Values{"endpoint": {server.URL}}},
		{"gs", "17", url.Values{"endpoint": {server.URL}, "anonymous": {"true"}}},
		{"az", `"v1"`, nil},
	} {
		t.Run(test.scheme, func(t *testing.T) {
			driver := lake.Drivers[test.scheme]
			bucket, err := driver.Open(t.Context(), "bucket", test.settings)
			if err != nil {
				t.Fatal(err)
			}
			defer bucket.Close()
			seen, err := bucket.Attributes(t.Context(), "current")
			if err != nil {
				t.Fatal(err)
			}
			err = bucket.WriteAll(t.Context(), "current", []byte("id"), &blob.WriterOptions{ContentType: "text/plain", BeforeWrite: func(write func(any) bool) error {
				if !driver.IfUnchanged(seen, write) {
					t.Error("the driver set no condition")
				}
				return nil
			}})
			if gcerrors.Code(err) != gcerrors.FailedPrecondition {
				t.Fatalf("the write gave %v", err)
			}
			if got := <-conditions; got != test.want {
				t.Errorf("the condition is %q, want %q", got, test.want)
			}
		})
	}
}
