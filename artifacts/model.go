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
	"time"

	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/layout"
)

const (
	// lockFile marks a directory as a model, and is locked by the one build that may write there.
	lockFile = ".tablebayes"
	// scrapPrefix starts the name of all that is unfinished or half removed, which any build may sweep away.
	scrapPrefix = ".tablebayes-"
	// nextLink is made before a draft becomes a run, and renamed to current after. While it exists, the run
	// that it names has not been published.
	nextLink = scrapPrefix + "next"

	lockPoll = 50 * time.Millisecond
	// pinLimit is how long after it was replaced an open run still holds off pruning, so that a reader that
	// never closes cannot fill the disk. That reader goes on reading the Parquet files that it has open.
	pinLimit = 24 * time.Hour
)

// A modelDir is a model's directory, locked for writing.
type modelDir struct {
	disk    disk
	path    string
	lock    *os.File
	created bool
}

func (m *modelDir) join(parts ...string) string {
	return filepath.Join(append([]string{m.path}, parts...)...)
}

// acquire makes the directory if need be, checks that it is a model's own, and waits for its lock.
func (m *modelDir) acquire(ctx context.Context) error {
	for waited := false; ; waited = true {
		if err := m.checkOwned(); err != nil {
			return err
		}
		if locked, err := m.tryAcquire(); locked || err != nil {
			return err
		}
		if !waited {
			slog.InfoContext(ctx, "waiting for another build to finish", "model", m.path)
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("waiting for another build of %s: %w", m.path, ctx.Err())
		case <-time.After(lockPoll):
		}
	}
}

func (m *modelDir) tryAcquire() (bool, error) {
	if err := m.disk.mkdir(m.path); err != nil {
		return false, err
	}
	file, err := m.disk.open(m.join(lockFile), os.O_RDWR|os.O_CREATE)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil // a first build failed, and has just taken its directory away
	}
	if err != nil {
		return false, err
	}
	locked, err := tryLock(file, true)
	if err != nil {
		err = fmt.Errorf("locking %s: %w", file.Name(), err)
	}
	if !locked || !stillAt(file) {
		file.Close()
		return false, err
	}
	m.lock = file
	return true, nil
}

// stillAt reports whether an open file has been neither removed nor replaced.
func stillAt(file *os.File) bool {
	held, err := file.Stat()
	if err != nil {
		return false
	}
	named, err := os.Stat(file.Name())
	return err == nil && os.SameFile(held, named)
}

// checkOwned refuses a path unless it is absent, an empty directory or a model.
func (m *modelDir) checkOwned() error {
	refuse := func(why string) error {
		return fault.Input("cannot write a model to %s: %s; give %s a new or empty directory, or a model",
			m.path, why, fault.Option("out"))
	}
	if info, err := os.Stat(m.path); err == nil && !info.IsDir() {
		return refuse("it is a file")
	}
	entries, err := m.disk.list(m.path)
	if errors.Is(err, fs.ErrNotExist) {
		m.created = true
		return nil
	}
	if err != nil {
		return err
	}
	// A new volume has a lost+found, and a copy of a model may have left its dot files behind.
	entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return e.Name() == "lost+found" })
	marked := slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == lockFile })
	switch {
	case len(entries) == 0:
		return nil
	case !marked && isRun(m.path):
		return refuse("it has a manifest.json, as one run of a model does")
	case !marked && newestRun(m.path) == "":
		return refuse(fmt.Sprintf("it is not a model, and holds %q", entries[0].Name()))
	case !m.ownsCurrent():
		return refuse(`its "current" does not name one of its runs`)
	}
	return nil
}

func (m *modelDir) ownsCurrent() bool {
	info, err := os.Lstat(m.join(layout.Current))
	if err != nil {
		return errors.Is(err, fs.ErrNotExist)
	}
	if info.IsDir() {
		return holdsOnlyARun(m.join(layout.Current))
	}
	return namedRun(m.join(layout.Current)) != ""
}

// holdsOnlyARun reports whether a directory has a manifest, and no file that someone has added since.
func holdsOnlyARun(dir string) bool {
	manifest, err := readManifest(dir)
	if err != nil {
		return false
	}
	extra, err := unlisted(dir, manifest)
	return err == nil && len(extra) == 0
}

// sweep removes what a build that died has left.
func (m *modelDir) sweep() error {
	if id := namedRun(m.join(nextLink)); id != "" && id != namedRun(m.join(layout.Current)) {
		if err := m.discard(m.join(layout.Runs, id)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	entries, err := m.disk.list(m.path)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), scrapPrefix) {
			err = errors.Join(err, m.disk.removeAll(m.join(entry.Name())))
		}
	}
	return err
}

// discard renames a directory before it removes it, so that no one finds half of it under its own name.
func (m *modelDir) discard(dir string) error {
	scrap := m.join(scrapPrefix + "old-" + filepath.Base(dir))
	if err := m.disk.rename(dir, scrap); err != nil {
		return err
	}
	return m.disk.removeAll(scrap)
}

// install makes a finished and synced directory the current run. It fails only while the old run is current.
func (m *modelDir) install(dir, id string) error {
	if err := m.disk.symlink(filepath.Join(layout.Runs, id), m.join(nextLink)); err != nil {
		return err
	}
	if err := m.disk.rename(dir, m.join(layout.Runs, id)); err != nil {
		return err
	}
	if err := m.disk.sync(m.join(layout.Runs)); err != nil {
		return err
	}
	// In a copy that followed links, current is a directory, and a link cannot be renamed over one. Until
	// the link is there, readers take the newest published run.
	current := m.join(layout.Current)
	if info, err := os.Lstat(current); err == nil && info.IsDir() {
		if err := m.retire(current); err != nil {
			return err
		}
	}
	return m.disk.rename(m.join(nextLink), current)
}

// retire moves a copied run among the others, unless it is there already.
func (m *modelDir) retire(dir string) error {
	manifest, err := readManifest(dir)
	if err != nil {
		return err
	}
	if home := m.join(layout.Runs, manifest.RunID); !isRun(home) {
		return m.disk.rename(dir, home)
	}
	return m.discard(dir)
}

// prune removes all but the newest keep runs, of which current is one. It leaves a run that is being read,
// and a directory that holds anything but a run's own files.
func (m *modelDir) prune(keep int, now time.Time) error {
	ids := runIDs(m.path)
	var failed error
	for i := 0; i < len(ids)-keep; i++ {
		dir := m.join(layout.Runs, ids[i])
		if ids[i] == namedRun(m.join(layout.Current)) || !holdsOnlyARun(dir) {
			continue
		}
		replaced, _ := layout.Time(ids[i+1])
		failed = errors.Join(failed, m.pruneRun(dir, now.Sub(replaced) > pinLimit))
	}
	return failed
}

func (m *modelDir) pruneRun(dir string, force bool) error {
	// NFS gives an exclusive lock only on a file that is open for writing.
	pin, err := m.disk.open(filepath.Join(dir, manifestFile), os.O_RDWR)
	if errors.Is(err, fs.ErrPermission) {
		pin, err = m.disk.open(filepath.Join(dir, manifestFile), os.O_RDONLY)
	}
	if err != nil {
		return err
	}
	defer pin.Close()
	if free, err := tryLock(pin, true); !free && !force {
		return err
	}
	return m.discard(dir)
}

// release unlocks the model. A directory that was made for a build that failed goes too.
func (m *modelDir) release() {
	if _, err := os.Lstat(m.join(layout.Current)); m.created && errors.Is(err, fs.ErrNotExist) {
		os.Remove(m.join(layout.Runs))
		if entries, _ := os.ReadDir(m.path); len(entries) == 1 {
			os.Remove(m.join(lockFile))
			os.Remove(m.path)
		}
	}
	m.lock.Close()
}

// RunsWithRows lists the ids of a model's runs that hold kept rows, oldest first.
func RunsWithRows(model string) []string {
	return slices.DeleteFunc(runIDs(model), func(id string) bool {
		_, err := os.Stat(filepath.Join(model, layout.Runs, id, rowsFile))
		return err != nil
	})
}
