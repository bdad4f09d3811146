package artifacts

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/tablebayes/tablebayes/internal/fault"
)

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	os.Exit(m.Run())
}

func refused(t *testing.T, err error, words string) {
	t.Helper()
	if !errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want an input error with %q", err, words)
	}
}

func put(t *testing.T, path, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o777))
	must(t, os.WriteFile(path, []byte(text), 0o666))
}

func names(t *testing.T, dir string) []string {
	t.Helper()
	entries, err := os.ReadDir(dir)
	must(t, err)
	return convert(entries, fs.DirEntry.Name)
}

// buildOn publishes through a disk, with a file of the caller's own in the run.
func buildOn(ctx context.Context, model string, c *Contents, on disk) (string, error) {
	d, err := begin(ctx, model, on)
	if err != nil {
		return "", err
	}
	defer d.Abort()
	index := filepath.Join(d.Dir(), "index.bleve")
	if err := errors.Join(os.Mkdir(index, 0o700), os.WriteFile(filepath.Join(index, "root"), []byte("index"), 0o600), d.Write(ctx, c)); err != nil {
		return "", err
	}
	// One file is adopted early, and the folder after it is left for Publish to find.
	if err := os.WriteFile(filepath.Join(d.Dir(), "early.html"), []byte("page"), 0o600); err != nil {
		return "", err
	}
	if err := d.Adopt(ctx, "early.html"); err != nil {
		return "", err
	}
	return d.Publish(ctx, c.Manifest, 1)
}

func TestAnAdoptedFolderIsSyncedOnceAndChecked(t *testing.T) {
	var syncs atomic.Int64
	model, c := t.TempDir(), sampleContents(t)
	d, err := begin(t.Context(), model, disk{func(operation, path string) error {
		if operation == "sync" && strings.Contains(path, "extra") {
			syncs.Add(1)
		}
		return nil
	}})
	must(t, err)
	defer d.Abort()
	put(t, filepath.Join(d.Dir(), "extra", "part"), "text")
	must(t, d.Adopt(t.Context(), "extra"))
	equal(t, "syncs on adoption", syncs.Load(), int64(2))
	must(t, d.Write(t.Context(), c))
	path, err := d.Publish(t.Context(), c.Manifest, 1)
	must(t, err)
	equal(t, "syncs in all", syncs.Load(), int64(2))
	must(t, Verify(t.Context(), model))
	put(t, filepath.Join(path, "extra", "part"), "test")
	if Verify(t.Context(), model) == nil {
		t.Error("a change to an adopted file went unseen")
	}
}

// followLinks turns a model into what cp -rL makes of it.
func followLinks(t *testing.T, model string) {
	run, err := Current(model)
	must(t, err)
	must(t, os.Remove(filepath.Join(model, "current")))
	must(t, os.CopyFS(filepath.Join(model, "current"), os.DirFS(run)))
}

// Failing one operation is a passing fault. Failing it and all that follow is what a kill does.
func TestEachOperationFailsInTurn(t *testing.T) {
	c := &Contents{Network: sampleContents(t).Network}
	for start, kinds := range map[string][]bool{"new": {true}, "model": {false, true}, "copy": {false}} {
		for _, killed := range kinds {
			t.Run(fmt.Sprint(start, " killed=", killed), func(t *testing.T) {
				t.Parallel()
				at := int64(1)
				for failOnce(t, c, start, at, killed) {
					at++
				}
				if at < 40 {
					t.Errorf("only %d operations were seen", at)
				}
			})
		}
	}
}

// failOnce reports whether the build reached its operation number at.
func failOnce(t *testing.T, c *Contents, start string, at int64, killed bool) bool {
	model, old := filepath.Join(t.TempDir(), "m.bn"), ""
	if start != "new" {
		old = publish(t, model, c, 1)
	}
	if start == "copy" {
		followLinks(t, model)
	}
	var done atomic.Int64
	path, err := buildOn(t.Context(), model, c, disk{func(string, string) error {
		if n := done.Add(1); n == at || (killed && n > at) {
			return syscall.ENOSPC
		}
		return nil
	}})
	want := path
	if err != nil {
		if want = old; !errors.Is(err, syscall.ENOSPC) {
			t.Fatalf("operation %d: the cause is lost from %v", at, err)
		}
	}
	if got, _ := Current(model); got != want {
		t.Fatalf("operation %d: current is %q, want %q, after %v", at, got, want, err)
	}
	if want != "" {
		must(t, Verify(t.Context(), model))
	}
	next := publish(t, model, c, 2)
	equal(t, "the swept model", names(t, model), []string{lockFile, "current", "runs"})
	published := slices.DeleteFunc([]string{want, next}, func(p string) bool { return p == "" })
	equal(t, "the runs", names(t, filepath.Join(model, "runs")), convert(published, filepath.Base))
	return done.Load() >= at
}

func TestAllIsSyncedBeforeTheSwitch(t *testing.T) {
	var mu sync.Mutex
	var synced []string
	switched := false
	path, err := buildOn(t.Context(), t.TempDir(), sampleContents(t), disk{func(operation, path string) error {
		mu.Lock()
		defer mu.Unlock()
		if switched = switched || (operation == "rename" && filepath.Base(path) == nextLink); operation == "sync" && !switched {
			synced = append(synced, strings.TrimPrefix(filepath.Base(path), scrapPrefix+"draft-"))
		}
		return nil
	}})
	must(t, err)
	for _, name := range append(names(t, path), "root", "runs", filepath.Base(path)) {
		if !slices.Contains(synced, name) {
			t.Errorf("%s was not synced", name)
		}
	}
}

func TestAFailedFirstBuildLeavesNothing(t *testing.T) {
	parent := t.TempDir()
	ctx, cancel := context.WithCancel(t.Context())
	d, err := Begin(ctx, filepath.Join(parent, "m.bn"))
	must(t, err)
	must(t, d.Write(ctx, sampleContents(t)))
	cancel()
	if _, err := d.Publish(ctx, Manifest{}, 0); !errors.Is(err, context.Canceled) {
		t.Errorf("Publish after Ctrl-C: %v", err)
	}
	equal(t, "left behind", names(t, parent), []string(nil))
}

func TestOutRefusesWhatIsNotAModel(t *testing.T) {
	c := sampleContents(t)
	for file, words := range map[string]string{
		"":                 "it is a file",
		"notes.txt":        `holds "notes.txt"`,
		"runs/monday/a.md": `holds "runs"`,
		"current":          `holds "current"`,
		"manifest.json":    "manifest.json",
	} {
		out := filepath.Join(t.TempDir(), "out")
		put(t, filepath.Join(out, file), "mine")
		_, err := Write(t.Context(), out, c, 1)
		refused(t, err, words)
		if file != "" && len(names(t, out)) != 1 {
			t.Errorf("the refusal left %q", names(t, out))
		}
	}
	model := t.TempDir()
	_, err := Write(t.Context(), publish(t, model, c, 1), c, 1)
	refused(t, err, "one run of a model")
	followLinks(t, model)
	put(t, filepath.Join(model, "current", "notes.txt"), "mine")
	_, err = Write(t.Context(), model, c, 1)
	refused(t, err, `"current"`)
}

func TestPruningTakesOnlyOldRuns(t *testing.T) {
	model, c := t.TempDir(), sampleContents(t)
	annotated := publish(t, model, c, 0)
	mine := []string{filepath.Join(annotated, "notes.txt"), filepath.Join(model, "README"), filepath.Join(model, "runs", "0-backup", "manifest.json")}
	for _, path := range mine {
		put(t, path, "mine")
	}
	var ids []string
	for range 5 {
		ids = append(ids, filepath.Base(publish(t, model, c, 0)))
	}
	equal(t, "runs", names(t, filepath.Join(model, "runs")), append([]string{"0-backup", filepath.Base(annotated)}, ids[2:]...))
	for _, path := range mine {
		_, err := os.Stat(path)
		must(t, err)
	}
}

func TestAnOpenRunHoldsOffPruningForADay(t *testing.T) {
	model, c := t.TempDir(), sampleContents(t)
	closed := open(t, publish(t, model, c, 1))
	forgotten := open(t, publish(t, model, c, 1))
	publish(t, model, c, 1)
	equal(t, "runs while two are open", len(runIDs(model)), 3)
	must(t, closed.Close())
	publish(t, model, c, 1)
	equal(t, "runs while one is open", len(runIDs(model)), 2)

	must(t, (&modelDir{path: model}).prune(1, time.Now().Add(pinLimit+time.Minute)))
	equal(t, "runs a day later", len(runIDs(model)), 1)
	sameContents(t, forgotten, c)
}

func TestReadersAndTwoBuildsAtOnce(t *testing.T) {
	model, base := filepath.Join(t.TempDir(), "m.bn"), sampleContents(t)
	var stamps atomic.Int64
	build := func() error {
		c := *base
		c.Manifest.Subject = fmt.Sprint(stamps.Add(1))
		c.Trace = []Step{{Reasoning: c.Manifest.Subject}}
		_, err := buildOn(t.Context(), model, &c, disk{})
		return err
	}
	read := func() error {
		run, err := Open(model)
		if err != nil {
			return err
		}
		defer run.Close()
		trace, err := run.Trace()
		if err == nil && trace[0].Reasoning != run.Manifest().Subject {
			return errors.New("the manifest and the trace are of different runs")
		}
		return errors.Join(err, run.Check("index.bleve"))
	}
	must(t, build())
	var group sync.WaitGroup
	for _, work := range []func() error{build, build, read, read} {
		group.Go(func() {
			for stamps.Load() < 20 {
				if err := work(); err != nil {
					t.Error(err)
					stamps.Add(20)
				}
				time.Sleep(time.Millisecond)
			}
		})
	}
	group.Wait()
	must(t, Verify(t.Context(), model))
}

func TestASecondBuildWaits(t *testing.T) {
	model := filepath.Join(t.TempDir(), "m.bn")
	first, err := Begin(t.Context(), model)
	must(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), 2*lockPoll)
	defer cancel()
	if _, err := Begin(ctx, model); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("Begin during another build: %v", err)
	}
	time.AfterFunc(lockPoll, first.Abort)
	must(t, Verify(t.Context(), publish(t, model, sampleContents(t), 0)))
}

func TestCopiesOpenAndTakeNewRuns(t *testing.T) {
	c := sampleContents(t)
	pointer := func(prefix string) func(*testing.T, string) {
		return func(t *testing.T, model string) {
			must(t, os.Remove(filepath.Join(model, "current")))
			put(t, filepath.Join(model, "current"), prefix+newestRun(model)+"\n")
		}
	}
	for name, change := range map[string]func(*testing.T, string){
		"links followed":       followLinks,
		"link dropped":         func(t *testing.T, model string) { must(t, os.Remove(filepath.Join(model, "current"))) },
		"link as text":         pointer("runs/"),
		"from an object store": pointer(""),
	} {
		t.Run(name, func(t *testing.T) {
			model := t.TempDir()
			publish(t, model, c, 0)
			want := publish(t, model, c, 0)
			change(t, model)
			must(t, os.Remove(filepath.Join(model, lockFile)))
			for _, path := range []string{model, model + "/", model + "/current", want} {
				equal(t, "the run at "+path, open(t, path).Path(), want)
			}
			next := publish(t, model, c, 0)
			equal(t, "the next run", open(t, model).Path(), next)
		})
	}
}
