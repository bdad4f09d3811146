package lake

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gocloud.dev/blob"
	"gocloud.dev/gcerrors"

	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/layout"
)

// settleTime is how long a cancelled publisher may still take to learn whether current moved.
const settleTime = time.Second

// An Output is a model in a store, with a local model that a build writes to in its place.
type Output struct {
	model *model
	// seen is the current object, and base the run that it named, when the build began. seen is nil for a new model.
	seen    *blob.Attributes
	base    string
	scratch string
}

// OpenOutput notes which run is current, and copies it to the local model. It refuses a prefix that holds
// something other than a model. The caller closes it.
func OpenOutput(ctx context.Context, url string) (*Output, error) {
	m, err := openModel(ctx, url)
	if err != nil {
		return nil, err
	}
	o := &Output{model: m}
	if err := o.prepare(ctx); err != nil {
		o.Close()
		return nil, err
	}
	return o, nil
}

// Dir returns the local model.
func (o *Output) Dir() string { return filepath.Join(o.scratch, "model") }

// Remote puts the model's URL in place of the local model's path in a path or a message.
func (o *Output) Remote(text string) string {
	return strings.ReplaceAll(text, o.Dir(), o.model.at(o.model.prefix))
}

// Close removes the local model.
func (o *Output) Close() error {
	o.model.Close()
	return os.RemoveAll(o.scratch)
}

func (o *Output) prepare(ctx context.Context) (err error) {
	m := o.model
	if m.prefix != folder(m.key) {
		return fault.Input("cannot write a model to %s: it names one run; give %s the model's own URL",
			m.location, fault.Option("out"))
	}
	// The version is read before the id. If another build comes between, this one is refused in the end.
	o.seen, err = m.Attributes(ctx, m.prefix+layout.Current)
	if err != nil && gcerrors.Code(err) != gcerrors.NotFound {
		return m.failed("reading", m.prefix+layout.Current, err)
	}
	if o.scratch, err = scratchDir(); err != nil {
		return err
	}
	if o.seen == nil {
		return m.checkUnused(ctx)
	}
	if o.base, err = m.current(ctx); err != nil {
		return err
	}
	cached, err := m.fetch(ctx, o.base, false)
	if err == nil && !m.sameSizes(ctx, o.base, cached) {
		cached, err = m.fetch(ctx, o.base, true)
	}
	if errors.Is(err, fault.ErrInput) {
		slog.WarnContext(ctx, "the current run cannot be read", "error", err) // a new run is the cure
		return nil
	}
	if err != nil {
		return err
	}
	if err := linkFiles(cached, filepath.Join(o.Dir(), layout.Runs, o.base)); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(o.Dir(), layout.Current), []byte(o.base), 0o666)
}

// sameSizes reports whether the store still has a cached run's files. A lifecycle rule may have taken some,
// and the model must not then pass for up to date.
func (m *model) sameSizes(ctx context.Context, id, cached string) bool {
	sizes := map[string]int64{}
	listed := m.list(ctx, m.runPrefix(id), func(o *blob.ListObject) error {
		sizes[o.Key] = o.Size
		return nil
	})
	names, err := filesIn(cached)
	return listed == nil && err == nil && !slices.ContainsFunc(names, func(name string) bool {
		info, err := os.Stat(filepath.Join(cached, name))
		return err != nil || info.Size() != sizes[m.runPrefix(id)+name]
	})
}

// checkUnused allows only what the upload of a first run may have left.
func (m *model) checkUnused(ctx context.Context) error {
	return m.list(ctx, m.prefix, func(o *blob.ListObject) error {
		if _, ours := m.runOf(o.Key); ours || o.Size == 0 || o.Key == m.prefix+layout.Current {
			return nil
		}
		return fault.Input("cannot write a model to %s: it is not a model, and holds %q; give %s an unused prefix, or a model",
			m.location, strings.TrimPrefix(o.Key, m.prefix), fault.Option("out"))
	})
}

// runOf returns the run that a key is one of the files of.
func (m *model) runOf(key string) (id string, ok bool) {
	rest, under := strings.CutPrefix(key, m.prefix+layout.Runs+"/")
	id, name, _ := strings.Cut(rest, "/")
	return id, under && layout.IsID(id) && layout.IsRunFile(name)
}

func filesIn(dir string) (names []string, err error) {
	err = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			names = append(names, name)
		}
		return err
	})
	return names, err
}

// linkFiles shares a run's files with another directory, or copies them where there are no hard links.
func linkFiles(from, to string) error {
	names, err := filesIn(from)
	for _, name := range names {
		target := filepath.Join(to, name)
		if os.MkdirAll(filepath.Dir(target), 0o777) != nil || os.Link(filepath.Join(from, name), target) != nil {
			return cmp.Or(os.RemoveAll(to), os.CopyFS(to, os.DirFS(from)))
		}
	}
	return err
}

// Publish uploads a run of the local model, and then makes it current, on condition that no other build has
// published since OpenOutput. It prunes all but the last keepRuns runs. The run that was already current
// needs nothing done.
func (o *Output) Publish(ctx context.Context, run string, keepRuns int) error {
	m, id := o.model, filepath.Base(run)
	if id == o.base {
		return nil
	}
	names, err := filesIn(run)
	if err != nil {
		return err
	}
	// The manifest goes last, so that a run that has one is whole.
	names = slices.DeleteFunc(names, func(name string) bool { return name == layout.Manifest })
	upload := func(ctx context.Context, name string) error {
		return m.upload(ctx, filepath.Join(run, name), m.runPrefix(id)+name)
	}
	if err := each(ctx, names, upload); err != nil {
		return err
	}
	if err := upload(ctx, layout.Manifest); err != nil {
		return err
	}
	if err := o.point(ctx, id); errors.Is(err, errOvertaken) {
		_ = m.prune(ctx, func(map[string][]string) []string { return []string{id} }) // later builds prune it otherwise
		return fmt.Errorf("%s: %w, so this run was dropped; run the command again", m.location, err)
	} else if err != nil {
		return err
	}
	if err := m.prune(ctx, func(runs map[string][]string) []string { return o.stale(runs, id, keepRuns) }); err != nil {
		slog.WarnContext(ctx, "the run is published, but tidying up after it failed", "error", err)
	}
	if cached, err := m.cachePath(id); err == nil {
		_ = admit(run, cached) // a reader downloads it otherwise
	}
	return nil
}

var errOvertaken = errors.New("another build published while this one ran")

// point writes the current object.
func (o *Output) point(ctx context.Context, id string) error {
	m := o.model
	// Some stores ignore a write's condition. Looking first leaves them only an instant in which to go wrong.
	if now, err := m.current(ctx); err != nil {
		return err
	} else if now != o.base {
		return errOvertaken
	}
	options := &blob.WriterOptions{ContentType: "text/plain", CacheControl: "no-cache", IfNotExist: o.seen == nil}
	if o.seen != nil {
		options.BeforeWrite = func(write func(any) bool) error {
			if !m.driver.IfUnchanged(o.seen, write) {
				return errors.New("the driver cannot make a write conditional")
			}
			return nil
		}
	}
	err := m.WriteAll(ctx, m.prefix+layout.Current, []byte(id), options)
	if err == nil {
		return nil
	}
	// The write may have gone through though its reply was lost. The SDK's retry is then refused.
	settle, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(settleTime, cancel) })()
	switch now, unknown := m.current(settle); {
	case now == id:
		return nil
	case unknown == nil && now != o.base:
		return errOvertaken
	}
	return m.failed("writing", m.prefix+layout.Current, err)
}

// stale picks, among the runs before the current one, those that are past keep or were never published: any
// that has no manifest, or comes after the run that was replaced. A build that is still uploading one of
// those began before this one published, and so will be refused anyway.
func (o *Output) stale(runs map[string][]string, current string, keep int) (ids []string) {
	if keep <= 0 {
		keep = layout.DefaultKeepRuns
	}
	for _, id := range slices.Backward(slices.Sorted(maps.Keys(runs))) {
		published := slices.Contains(runs[id], o.model.runPrefix(id)+layout.Manifest) && (o.base == "" || id <= o.base)
		switch {
		case id >= current:
		case published && keep > 1:
			keep--
		default:
			ids = append(ids, id)
		}
	}
	return ids
}

// prune deletes the files of the runs that pick chooses, each run's manifest first, then their folders, and
// no other object.
func (m *model) prune(ctx context.Context, pick func(keysByRun map[string][]string) []string) error {
	runs, folders := map[string][]string{}, map[string][]string{}
	err := m.list(ctx, m.prefix+layout.Runs+"/", func(o *blob.ListObject) error {
		id, ours := m.runOf(o.Key)
		_, holdsOurs := m.runOf(o.Key + "/")
		isRunFolder := layout.IsID(id) && o.Key+"/" == m.runPrefix(id)
		switch {
		case o.Size == 0 && (holdsOurs || isRunFolder):
			folders[id] = append(folders[id], o.Key)
		case ours:
			runs[id] = append(runs[id], o.Key)
		}
		return nil
	})
	if err != nil {
		return err
	}
	for id := range folders {
		if runs[id] == nil { // an earlier pruning stopped short of them
			runs[id] = []string{}
		}
	}
	remove := func(ctx context.Context, key string) error {
		if err := m.Delete(ctx, key); gcerrors.Code(err) != gcerrors.NotFound {
			return m.failed("deleting", key, err)
		}
		return nil
	}
	for _, id := range pick(runs) {
		if err := remove(ctx, m.runPrefix(id)+layout.Manifest); err != nil {
			return err
		}
		if err := each(ctx, runs[id], remove); err != nil {
			return err
		}
		// Where folders are objects, one can be deleted only once it is empty, so the deepest go first.
		for _, key := range slices.Backward(slices.Sorted(slices.Values(folders[id]))) {
			_ = m.Delete(ctx, key) // it stays if it holds something that is not the run's
		}
	}
	return nil
}
