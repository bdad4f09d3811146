//go:build integration

package cloud_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"gocloud.dev/blob"

	_ "github.com/tablebayes/tablebayes/cmd/pipeline/internal/cloud"
	"github.com/tablebayes/tablebayes/internal/lake"
)

// A site is a bucket on a real S3 server, which the program reaches through a proxy that a test can watch.
type site struct {
	*testing.T
	bucket *blob.Bucket
	dir    string
	watch  atomic.Pointer[func(*http.Request) (pass bool)]
}

func (s *site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

// startSeaweed returns the address of a server that listens on loopback alone, and is killed when the test ends.
func (s *site) startSeaweed() *url.URL {
	dir := s.TempDir()
	identities := `{"identities": [{"name": "test", "credentials": [{"accessKey": "key", "secretKey": "s3cr3t"}], "actions": ["Admin", "Read", "List", "Write"]}]}`
	s.must(os.WriteFile(filepath.Join(dir, "s3.json"), []byte(identities), 0o600))
	args := strings.Fields(`server -ip=127.0.0.1 -ip.bind=127.0.0.1 -s3.ip.bind=127.0.0.1 -master.telemetry=false -master.peers=none
		-dir=. -s3 -s3.config=s3.json -s3.port.iceberg=0 -s3.localSocket=s3.sock -filer.localSocket=filer.sock
		-master.volumeSizeLimitMB=256 -volume.max=32 -volume.minFreeSpace=100MiB`)
	var listeners []net.Listener
	for _, flag := range strings.Fields("s3.port s3.port.grpc master.port master.port.grpc volume.port volume.port.grpc filer.port filer.port.grpc") {
		l, err := net.Listen("tcp", "127.0.0.1:0")
		s.must(err)
		port := l.Addr().(*net.TCPAddr).Port
		listeners, args = append(listeners, l), append(args, fmt.Sprintf("-%s=%d", flag, port))
		if service, ok := strings.CutSuffix(flag, ".port.grpc"); ok { // the server also makes a socket, which no flag moves
			s.Cleanup(func() { os.Remove(fmt.Sprintf("/tmp/seaweedfs-%s-grpc-%d.sock", service, port)) })
		}
	}
	for _, l := range listeners {
		l.Close()
	}
	var log bytes.Buffer
	cmd := exec.CommandContext(s.Context(), os.Getenv("WEED"), args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &log, &log
	s.must(cmd.Start())
	s.Cleanup(func() {
		if _ = cmd.Wait(); s.Failed() {
			s.Logf("the server's log ends:\n%s", log.Bytes()[max(0, log.Len()-2000):])
		}
	})
	return &url.URL{Scheme: "http", Host: listeners[0].Addr().String()}
}

func newSite(t *testing.T) *site {
	if os.Getenv("WEED") == "" || os.Getenv("PIPELINE") == "" {
		t.Skip("run make integration-s3")
	}
	s := &site{T: t, dir: t.TempDir()}
	server := s.startSeaweed()
	forward := httputil.NewSingleHostReverseProxy(server)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if watch := s.watch.Load(); watch != nil && !(*watch)(r) {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		forward.ServeHTTP(w, r)
	}))
	t.Cleanup(proxy.Close)
	for name, value := range map[string]string{
		"AWS_ACCESS_KEY_ID": "key", "AWS_SECRET_ACCESS_KEY": "s3cr3t", "AWS_SESSION_TOKEN": "", "AWS_PROFILE": "", "AWS_EC2_METADATA_DISABLED": "true",
		"AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull, "AWS_ENDPOINT_URL": proxy.URL, "AWS_ENDPOINT_URL_S3": proxy.URL,
	} {
		t.Setenv(name, value)
	}
	var err error
	s.bucket, err = lake.Drivers["s3"].Open(t.Context(), "lake", url.Values{"endpoint": {server.String()}})
	s.must(err)
	var client *s3.Client
	s.bucket.As(&client)
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	for {
		_, _ = client.CreateBucket(ctx, &s3.CreateBucketInput{Bucket: new("lake")}) // the write shows whether it worked
		if err = s.bucket.WriteAll(ctx, "ready", []byte("yes"), nil); err == nil || ctx.Err() != nil {
			s.must(err)
			return s
		}
		time.Sleep(200 * time.Millisecond)
	}
}

func (s *site) put(key string, data []byte) { s.must(s.bucket.WriteAll(s.Context(), key, data, nil)) }

func (s *site) get(key string) string {
	data, err := s.bucket.ReadAll(s.Context(), key)
	s.must(err)
	return string(data)
}

// run runs the program as the user of that name, who has a cache of their own.
func (s *site) run(user string, code int, args ...string) (result map[string]any, all string) {
	s.Helper()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(s.Context(), os.Getenv("PIPELINE"), append(args, "--json")...)
	home := filepath.Join(s.dir, user)
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.Env = s.dir, &stdout, &stderr, append(os.Environ(), "HOME="+home, "XDG_CACHE_HOME="+home)
	_ = cmd.Run() // judged by the exit code
	if all = stdout.String() + stderr.String(); cmd.ProcessState.ExitCode() != code {
		s.Fatalf("%q exited %d, want %d:\n%s", args, cmd.ProcessState.ExitCode(), code, all)
	}
	s.must(json.Unmarshal(stdout.Bytes(), &result))
	return result, all
}

func (s *site) during(watch func(*http.Request) bool, f func()) {
	s.watch.Store(&watch)
	defer s.watch.Store(nil)
	f()
}

func (s *site) want(what string, got, want any) {
	s.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		s.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func TestS3(t *testing.T) {
	s := newSite(t)
	s.flights()
	s.partitions()
	s.deltaNights()
	s.faults()
	s.longListing()
}

func noDownloads(r *http.Request) bool {
	return r.Method != http.MethodGet || !strings.HasSuffix(r.URL.Path, ".parquet")
}

func (s *site) flights() {
	table, err := os.ReadFile("../../../../fixtures/airlines.parquet")
	s.must(err)
	s.put("raw/airlines.parquet", table)
	const model = "s3://lake/models/airlines.bn"
	build := []string{"build", "--table", "s3://lake/raw/airlines.parquet?region=us-east-1", "--out", model}
	built, log := s.run("job", 0, build...)
	s.want("current", s.get("models/airlines.bn/current"), built["run_id"])
	manifest := s.get(fmt.Sprintf("models/airlines.bn/runs/%s/manifest.json", built["run_id"]))
	for _, private := range []string{"s3cr3t", "region=", s.dir} {
		s.want(private+" is shown", strings.Contains(manifest+log, private), false)
	}
	ask := func() {
		answer, _ := s.run("analyst", 0, "query", model, "arr_delay > 60", "--given", "dep_delay > 120")
		s.want("the answer", []any{answer["matched"], answer["hits"], answer["run_id"]}, []any{9723, 9596, built["run_id"]})
	}
	ask()
	s.during(noDownloads, func() {
		ask()
		again, _ := s.run("job", 0, build...)
		s.want("unchanged", again["unchanged"], true)
	})
	s.run("analyst", 0, "verify", model)
}

func (s *site) partition(day int) {
	var csv bytes.Buffer
	csv.WriteString("a,b\n")
	for i := range 100 {
		fmt.Fprintf(&csv, "%d,x%d\n", i%3, (i*day)%4)
	}
	s.put(fmt.Sprintf("events/day=%d/part.csv", day), csv.Bytes())
}

func buildEvents() []string {
	return []string{"build", "--table", "s3://lake/events/", "--out", "s3://lake/events.bn", "--keep-runs", "2", "--force"}
}

func (s *site) partitions() {
	s.put("events/_SUCCESS", []byte("done"))
	var first any
	for day := 1; day <= 3; day++ {
		s.partition(day)
		built, _ := s.run("job", 0, buildEvents()...)
		s.want("rows", built["total_rows"], 100*day)
		if day == 1 {
			first = built["run_id"]
		}
	}
	answer, _ := s.run("analyst", 0, "query", "s3://lake/events.bn", "day = 2")
	s.want("rows of one partition", answer["hits"], 100)
	s.run("analyst", 2, "verify", fmt.Sprint("s3://lake/events.bn/runs/", first))
	s.run("job", 2, "build", "--table", "s3://lake/events/", "--out", "s3://lake/raw")

	const grown = "s3://lake/events/model" // under its own table's prefix
	s.run("job", 0, "build", "--table", "s3://lake/events/day=[12]/*.csv", "--out", grown, "--exclude", "day")
	for _, unchanged := range []bool{false, true} {
		updated, _ := s.run("another job", 0, "update", grown, "--table", "s3://lake/events")
		s.want("the update", []any{updated["total_rows"], updated["unchanged"]}, []any{300, unchanged})
	}
}

func (s *site) faults() {
	const pointer = "events.bn/current"
	old := s.get(pointer)
	for _, lost := range []string{"rows.parquet", "manifest.json", "current"} {
		s.during(func(r *http.Request) bool { return r.Method != http.MethodPut || !strings.HasSuffix(r.URL.Path, lost) }, func() {
			s.run("job", 1, buildEvents()...)
		})
		verified, _ := s.run("analyst", 0, "verify", "s3://lake/events.bn")
		s.want("current after losing "+lost, verified["run_id"], old)
	}
	// current moves after the build's last look at it, so only the server's condition can stop the write.
	const rival = "20200101T000000.000Z-abcdef"
	race := func(r *http.Request) bool {
		if r.Method == http.MethodPut && strings.HasSuffix(r.URL.Path, pointer) {
			return s.bucket.WriteAll(r.Context(), pointer, []byte(rival), nil) == nil
		}
		return true
	}
	for range 2 { // over a current object, and then where there is none
		s.during(race, func() {
			_, log := s.run("job", 1, buildEvents()...)
			s.want("the refusal is explained", strings.Contains(log, "another build published"), true)
		})
		s.want("current after a race", s.get(pointer), rival)
		s.must(s.bucket.Delete(s.Context(), pointer))
	}
}

func (s *site) longListing() {
	const objects = 1005 // a page has 1,000
	for i := range objects {
		s.put(fmt.Sprintf("many/%04d.csv", i), []byte("a\n1\n"))
	}
	table, err := lake.OpenTable(s.Context(), "s3://lake/many")
	s.must(err)
	defer table.Close()
	s.want("objects listed", len(table.Describe("", nil).Files), objects)
}
