package lake

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gocloud.dev/blob"
	"gocloud.dev/blob/memblob"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/internal/fault"
)

// A memory is one bucket that outlives each connection to it. It ignores conditions, as some servers do.
type memory struct {
	*testing.T
	bucket *blob.Bucket
}

func newMemory(t *testing.T) memory {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	t.Setenv("HOME", t.TempDir())
	slog.SetDefault(slog.New(slog.DiscardHandler))
	m := memory{t, memblob.OpenBucket(nil)}
	drivers := Drivers
	t.Cleanup(func() { Drivers = drivers })
	Drivers = map[string]Driver{}
	Drivers["s3"] = Driver{
		Settings: []string{"endpoint"},
		Open: func(context.Context, string, url.Values) (*blob.Bucket, error) {
			return blob.NewBucket(shared{m.bucket}), nil
		},
		IfUnchanged: func(*blob.Attributes, func(any) bool) bool { return true },
	}
	return m
}

func (m memory) must(err error) {
	m.Helper()
	if err != nil {
		m.Fatal(err)
	}
}

func (m memory) equal(what string, got, want any) {
	m.Helper()
	if !reflect.DeepEqual(got, want) {
		m.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func (m memory) refused(err error, words string) {
	m.Helper()
	if !errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), words) {
		m.Errorf("got %v, want an input error with %q", err, words)
	}
}

func (m memory) put(text string, keys ...string) {
	for _, key := range keys {
		m.must(m.bucket.WriteAll(m.Context(), key, []byte(text), nil))
	}
}

// runs lists the ids under which m.bn has any object.
func (m memory) runs() (ids []string) {
	m.must((&store{Bucket: m.bucket}).list(m.Context(), "m.bn/runs/", func(o *blob.ListObject) error {
		ids = append(ids, strings.Split(o.Key, "/")[2])
		return nil
	}))
	return slices.Compact(ids)
}

const modelURL = "s3://b/m.bn"

// begin builds a run, and returns its id and the function that publishes it.
func (m memory) begin() (string, func(context.Context) error) {
	out, err := OpenOutput(m.Context(), modelURL)
	m.must(err)
	m.Cleanup(func() { out.Close() })
	network, err := arrowbn.ReadBIF(strings.NewReader("network n {}\nvariable a { type discrete [2] {x, y}; }\nprobability (a) { table 0.5, 0.5; }"))
	m.must(err)
	run, err := artifacts.Write(m.Context(), out.Dir(), &artifacts.Contents{Network: network}, 0)
	m.must(err)
	return filepath.Base(run), func(ctx context.Context) error { return out.Publish(ctx, run, 2) }
}

func (m memory) publish() string {
	id, publish := m.begin()
	m.must(publish(m.Context()))
	return id
}

func (m memory) fetch(url string) string {
	m.Helper()
	dir, err := FetchAgain(m.Context(), url)
	m.must(err)
	return filepath.Base(dir)
}

func TestPublishPruneAndFetch(t *testing.T) {
	m := newMemory(t)
	_, err := Fetch(t.Context(), modelURL)
	m.refused(err, "no model at s3://b/m.bn")
	const dead = "20200101T000000.000Z-abcdef"
	m.put("half", "m.bn/runs/"+dead+"/rows.parquet")
	first, second := m.publish(), m.publish()
	m.put("mine", "m.bn/runs/"+first+"/notes.txt")
	third, fourth := m.publish(), m.publish()
	m.equal("runs", m.runs(), []string{first, third, fourth})
	for url, want := range map[string]string{"": fourth, "/": fourth, "/current": fourth, "/runs/" + third: third} {
		m.equal("the run at "+url, m.fetch(modelURL+url), want)
	}
	for _, id := range []string{first, second} {
		_, err = FetchAgain(t.Context(), modelURL+"/runs/"+id)
		m.refused(err, "pruned")
	}
}

func TestTheCacheIsUsedAndMended(t *testing.T) {
	m := newMemory(t)
	id := m.publish()
	dir, err := Fetch(t.Context(), modelURL)
	m.must(err)
	m.must(os.Remove(filepath.Join(dir, "cpts.parquet")))
	_, err = Fetch(t.Context(), modelURL)
	m.must(err)
	m.must(artifacts.Verify(t.Context(), dir))

	m.put("damaged", "m.bn/runs/"+id+"/cpts.parquet")
	_, err = Fetch(t.Context(), modelURL)
	m.must(err)
	_, err = FetchAgain(t.Context(), modelURL)
	m.refused(err, modelURL+"/runs/"+id+"/cpts.parquet is damaged")

	out, err := OpenOutput(t.Context(), modelURL)
	m.must(err)
	defer out.Close()
	_, err = artifacts.Open(out.Dir())
	m.refused(err, "no model")
	m.equal("the run that replaces a damaged one", m.publish(), m.fetch(modelURL))
}

func TestTheSlowerBuildIsDropped(t *testing.T) {
	m := newMemory(t)
	for range 2 { // a new model, and then one that has a run
		slowID, slow := m.begin()
		winner := m.publish()
		if err := slow(t.Context()); !errors.Is(err, errOvertaken) {
			t.Errorf("the slower build: %v", err)
		}
		m.equal("current", m.fetch(modelURL), winner)
		m.equal("the dropped run is left", slices.Contains(m.runs(), slowID), false)
	}
}

func TestAnUploadThatDiesLeavesTheOldRun(t *testing.T) {
	m := newMemory(t)
	old := m.publish()
	for writes := int64(0); ; writes++ {
		id, publish := m.begin()
		if publish(withWrites(t.Context(), writes)) == nil {
			m.equal("writes needed", writes, int64(9))
			m.equal("current", m.fetch(modelURL), id)
			m.equal("runs", len(m.runs()), 2)
			m.equal("the run before", m.runs()[0], old)
			return
		}
		m.equal("current", m.fetch(modelURL), old)
	}
}

func TestOutRefusesWhatIsNotAModel(t *testing.T) {
	m := newMemory(t)
	m.put("mine", "data/a.parquet", "logs/runs/monday/manifest.json", "app/current")
	for _, key := range []string{"", "data", "logs/", "app", "m.bn/current"} {
		_, err := OpenOutput(t.Context(), "s3://b/"+key)
		m.refused(err, "model")
	}
}

func TestTables(t *testing.T) {
	m := newMemory(t)
	m.put("x", "t/y=1/a.csv", "t/y=2/a.csv", "t/y=2/b.txt", "t/_SUCCESS", "t/_temporary/a.csv", "t/.a.crc", "t2/a.csv", "a b%20.csv", "odd[1].csv")
	const run = "/runs/20200101T000000.000Z-abcdef/"
	m.put("x", "t/m.bn/current", "t/model/current", "t/model"+run+"rows.parquet", "t/model"+run+"manifest.json")
	m.put("x", "spark.parquet/v1.2/a.parquet")
	m.put("", "spark.parquet", "spark.parquet/v1.2", "t", "t/y=1", "t/y=3/", "t2/empty.csv")
	for key, want := range map[string]string{
		"t":                              "t/y=1/a.csv t/y=2/a.csv t/y=2/b.txt",
		"t/?endpoint=http://127.0.0.1:1": "t/y=1/a.csv t/y=2/a.csv t/y=2/b.txt",
		"t/y=?/*.csv":                    "t/y=1/a.csv t/y=2/a.csv",
		"t*/**/a.csv":                    "t/y=1/a.csv t/y=2/a.csv t2/a.csv",
		"t/y=[2-3]":                      "t/y=2/a.csv t/y=2/b.txt",
		"t2":                             "t2/a.csv t2/empty.csv",
		"t/_temporary":                   "t/_temporary/a.csv",
		"a b%20.csv":                     "a b%20.csv",
		"t/**":                           "t/y=1/a.csv t/y=2/a.csv t/y=2/b.txt",
		"t/model/runs/*/rows.parquet":    "t/model" + run + "rows.parquet",
		"spark.parquet":                  "spark.parquet/v1.2/a.parquet",
		"spark*":                         "spark.parquet/v1.2/a.parquet",
		"t2/empty.csv":                   "t2/empty.csv",
		"odd[1].csv":                     "odd[1].csv",
	} {
		table, err := OpenTable(t.Context(), "s3://b/"+key)
		m.must(err)
		var listed, saved []string
		for _, f := range table.Describe("", nil).Files {
			listed = append(listed, strings.TrimPrefix(f.Path, "s3://b/"))
		}
		root, err := table.Download(t.Context())
		m.must(err)
		m.must(filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				saved = append(saved, strings.TrimPrefix(table.Remote(path), "s3://b/"))
			}
			return err
		}))
		m.equal(key, strings.Join(listed, " "), want)
		m.equal(key+" as saved", saved, listed)
		m.must(table.Close())
		if _, err := os.Stat(root); err == nil {
			t.Errorf("%s is left after Close", root)
		}
	}
	m.put("x", "t2/_temporary/a.csv")
	table, err := OpenTable(t.Context(), "s3://b/t*/_temporary")
	m.must(err)
	_, err = table.Download(t.Context())
	m.refused(err, "after a wildcard")
	for key, words := range map[string]string{"absent": "does not exist", "t/*.parquet": "holds no files", "t/[": "cannot expand"} {
		_, err := OpenTable(t.Context(), "s3://b/"+key)
		m.refused(err, words)
	}
}

func TestFingerprints(t *testing.T) {
	m := newMemory(t)
	open := func() *Table {
		table, err := OpenTable(t.Context(), "s3://b/t")
		m.must(err)
		t.Cleanup(func() { table.Close() })
		return table
	}
	const files = 2500 // more than two pages of a listing
	for i := range files {
		m.put("x", fmt.Sprintf("t/day=%04d/a.csv", i))
	}
	before := open().Describe("", nil)
	m.equal("files", len(before.Files), files)
	m.equal("two partitions with the same bytes are one", before.Files[0].Digest == before.Files[1].Digest, false)
	m.put("x", "t/day=0000/a.csv")
	m.equal("after the same bytes are written", open().Describe("", nil), before)

	table := open()
	m.equal("files not skipped", table.Describe("", func(f artifacts.File) bool { return f != before.Files[0] }).Files, before.Files[:1])
	m.put("y", "t/day=0000/a.csv")
	m.equal("changed", open().Describe("", nil).Fingerprint != before.Fingerprint, true)
	if _, err := table.Download(t.Context()); err == nil || !strings.Contains(err.Error(), "changed while") {
		t.Errorf("downloading a table that has changed: %v", err)
	}
}

func TestSecretsAreNeverRepeated(t *testing.T) {
	m := newMemory(t)
	for _, url := range []string{
		"s3://key:SECRET@b/t", "s3://key:SEC/RET@b/t", "s3://b/t?X-Amz-Signature=SECRET", "s3://b/t?endpoint=%zzSECRET",
		"s3://b/t?endpoint=http://key:SECRET@127.0.0.1", "s3://b/t?endpoint=http://127.0.0.1/?sig=SECRET", "az://b/t?sv=1&sig=SECRET",
	} {
		_, err := OpenTable(t.Context(), url)
		m.refused(err, "://")
		if text := fmt.Sprint(err, Name(url)); strings.Contains(text, "SEC") {
			t.Errorf("%s gives %s", url, text)
		}
	}
	err := new(store).failed("reading", "t", fmt.Errorf(`Get "http://127.0.0.1/t?sv=1&sig=SECRET": %w`, context.Canceled))
	if strings.Contains(err.Error(), "SECRET") || !errors.Is(err, context.Canceled) {
		t.Errorf("an SDK's error becomes %v", err)
	}
}

func FuzzName(f *testing.F) {
	f.Add("b/t/y=?/*.csv?endpoint=http://127.0.0.1&sig=1")
	f.Fuzz(func(t *testing.T, rest string) {
		if name := Name("s3://" + rest); queryPattern.MatchString(name) {
			t.Errorf("%q keeps its query", name)
		}
	})
}
