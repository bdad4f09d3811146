package lake

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gocloud.dev/blob"
	"gocloud.dev/gcerrors"

	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/layout"
)

const (
	// fetchTries bounds how often a fetch starts again because its run was pruned meanwhile.
	fetchTries = 5
	// cacheGrace is how long after its last use a run stays cached, however many have been fetched since.
	cacheGrace = time.Hour
	// maxPointerBytes is far more than a run's id takes.
	maxPointerBytes = 256
)

// A model is a model's prefix in a store.
type model struct {
	*store
	prefix string
	// pinned is set where the URL names one run.
	pinned string
}

func openModel(ctx context.Context, url string) (*model, error) {
	s, err := connect(ctx, url)
	if err != nil {
		return nil, err
	}
	m := &model{store: s, prefix: folder(s.key)}
	parent, last := path.Split(strings.TrimSuffix(s.key, "/"))
	if above, name := path.Split(strings.TrimSuffix(parent, "/")); name == layout.Runs && layout.IsID(last) {
		m.prefix, m.pinned = above, last
	} else if last == layout.Current {
		m.prefix = parent
	}
	return m, nil
}

func (m *model) runPrefix(id string) string { return m.prefix + layout.Runs + "/" + id + "/" }

// current returns the current run's id, or "" if nothing has been published.
func (m *model) current(ctx context.Context) (string, error) {
	key := m.prefix + layout.Current
	reader, err := m.NewReader(ctx, key, nil)
	if gcerrors.Code(err) == gcerrors.NotFound {
		return "", nil
	}
	if err != nil {
		return "", m.failed("reading", key, err)
	}
	defer reader.Close()
	text, err := io.ReadAll(io.LimitReader(reader, maxPointerBytes))
	if err != nil {
		return "", m.failed("reading", key, err)
	}
	if id := strings.TrimSpace(string(text)); layout.IsID(id) {
		return id, nil
	}
	return "", fault.Input("%s is damaged or not a model: its %q does not hold a run's id", m.at(m.prefix), layout.Current)
}

// Fetch returns the local path of a model's current run, or of the run that the URL names. A run never
// changes, so it is downloaded once and cached, and later calls read only the small current object.
func Fetch(ctx context.Context, url string) (string, error) { return fetchURL(ctx, url, false) }

// FetchAgain is Fetch, but downloads and verifies the run even if it is cached.
func FetchAgain(ctx context.Context, url string) (string, error) { return fetchURL(ctx, url, true) }

func fetchURL(ctx context.Context, url string, again bool) (string, error) {
	m, err := openModel(ctx, url)
	if err != nil {
		return "", err
	}
	defer m.Close()
	if m.pinned != "" {
		return m.fetch(ctx, m.pinned, again)
	}
	var tried string
	var failure error
	for range fetchTries {
		id, err := m.current(ctx)
		switch {
		case err != nil:
			return "", err
		case id == "":
			return "", fault.Input("no model at %s: %w; make one with pipeline build", m.at(m.prefix), fs.ErrNotExist)
		case id == tried:
			return "", failure
		}
		var dir string
		if dir, failure = m.fetch(ctx, id, again); failure == nil {
			return dir, nil
		}
		tried = id
	}
	return "", failure
}

// cachePath needs no endpoint to tell stores apart, since run ids are unique.
func (m *model) cachePath(id string) (string, error) {
	name := sha256.Sum256([]byte(m.at(m.prefix)))
	dir, err := cacheDir("models", hex.EncodeToString(name[:8]))
	return filepath.Join(dir, id), err
}

func (m *model) fetch(ctx context.Context, id string, again bool) (string, error) {
	cached, err := m.cachePath(id)
	if err != nil {
		return "", err
	}
	if !again && opens(cached) {
		_ = os.Chtimes(cached, time.Time{}, time.Now()) // only the order of eviction depends on it
		return cached, nil
	}
	scratch, err := scratchDir()
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	fresh := filepath.Join(scratch, id)
	if err := m.downloadRun(ctx, id, fresh); err != nil {
		return "", err
	}
	if _, err := os.Stat(cached); err == nil && artifacts.Verify(ctx, cached) != nil && ctx.Err() == nil {
		_ = os.Rename(cached, filepath.Join(scratch, "damaged")) // another process may have moved it first
	}
	return cached, admit(fresh, cached)
}

func opens(dir string) bool {
	run, err := artifacts.Open(dir)
	return err == nil && run.Close() == nil
}

func (m *model) downloadRun(ctx context.Context, id, dir string) error {
	prefix := m.runPrefix(id)
	var names []string
	err := m.list(ctx, prefix, func(o *blob.ListObject) error {
		// Azure's hierarchical accounts list each folder as an empty object. No file of a run is empty.
		if name := strings.TrimPrefix(o.Key, prefix); layout.IsRunFile(name) && o.Size > 0 {
			names = append(names, name)
		}
		return nil
	})
	if err != nil {
		return err
	}
	if !slices.Contains(names, layout.Manifest) {
		return fault.Input("no run at %s: it was pruned, or never finished; open the model, or build it again", m.at(prefix))
	}
	err = each(ctx, names, func(ctx context.Context, name string) error { return m.download(ctx, prefix+name, dir, name) })
	if err != nil {
		return err
	}
	return Reword(artifacts.Verify(ctx, dir), strings.NewReplacer(dir, m.at(prefix)).Replace)
}

// admit moves a whole run into the cache, and evicts that model's runs that have gone unused.
func admit(dir, cached string) error {
	if err := os.Rename(dir, cached); err != nil && !opens(cached) {
		return err
	}
	entries, _ := os.ReadDir(filepath.Dir(cached))
	var used []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			used = append(used, info)
		}
	}
	slices.SortFunc(used, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, info := range used[min(len(used), layout.DefaultKeepRuns):] {
		if time.Since(info.ModTime()) > cacheGrace {
			os.RemoveAll(filepath.Join(filepath.Dir(cached), info.Name()))
		}
	}
	return nil
}
