package artifacts

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/layout"
)

// Current returns the path of a model's current run. Given the path of a run, it returns that run's.
// The result never leads through the link, so it names the same run after the next build.
func Current(path string) (string, error) {
	if path == "" {
		return "", fault.Input("the model's path is empty")
	}
	if err := fault.CheckURL("the model", path); err != nil {
		return "", err
	}
	if filepath.Base(path) == layout.Current {
		if run, err := currentOf(filepath.Dir(filepath.Clean(path))); err == nil {
			return run, nil
		}
	}
	if isRun(path) && !isModel(path) {
		return followLink(filepath.Clean(path))
	}
	return currentOf(path)
}

func followLink(path string) (string, error) {
	if info, err := os.Lstat(path); err == nil && info.Mode()&fs.ModeSymlink != 0 {
		return filepath.EvalSymlinks(path)
	}
	return path, nil
}

func currentOf(model string) (string, error) {
	current := filepath.Join(model, layout.Current)
	id := namedRun(current)
	if id == "" && isRun(current) {
		// A copy that followed links has the run twice. The one under runs is the one that stays.
		if m, err := readManifest(current); err == nil && isRun(filepath.Join(model, layout.Runs, m.RunID)) {
			return filepath.Join(model, layout.Runs, m.RunID), nil
		}
		return followLink(current)
	}
	if _, err := os.Lstat(current); id == "" && errors.Is(err, fs.ErrNotExist) {
		id = newestRun(model) // some archives and copies drop links
	}
	if id == "" {
		id = namedRun(current) // a first build may have published meanwhile
	}
	if id == "" {
		return "", notAModel(model)
	}
	return filepath.Join(model, layout.Runs, id), nil
}

func notAModel(path string) error {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fault.Input("no model at %s: %w; make one with pipeline build", path, fs.ErrNotExist)
	case err != nil:
		return fault.Input("cannot open the model: %w", err)
	case !info.IsDir():
		return fault.Input("%s is a file, and a model is a directory; make one with pipeline build or pipeline import", path)
	}
	if _, err := os.Lstat(filepath.Join(path, layout.Current)); err == nil {
		return fault.Input(`%s is damaged or not a model: its "current" names no run; open a directory under %s`, path, filepath.Join(path, layout.Runs))
	} else if errors.Is(err, fs.ErrPermission) {
		return fault.Input("cannot open the model: %w", err)
	}
	return fault.Input("%s is not a model: it has no published run and no %s; make one with pipeline build", path, manifestFile)
}

// maxPointerBytes is far more than a run's id or path takes.
const maxPointerBytes = 256

// namedRun returns the id that a link leads to, or "". An object store, and an archive that has no links,
// leave a small file that holds the id or the link's text instead.
func namedRun(pointer string) string {
	target, err := os.Readlink(pointer)
	if err != nil {
		if info, err := os.Lstat(pointer); err != nil || !info.Mode().IsRegular() || info.Size() > maxPointerBytes {
			return ""
		}
		text, _ := os.ReadFile(pointer)
		target = strings.TrimSpace(string(text))
	}
	id := strings.TrimPrefix(filepath.ToSlash(filepath.Clean(target)), layout.Runs+"/")
	if !layout.IsID(id) {
		return ""
	}
	return id
}

func isRun(dir string) bool {
	info, err := os.Stat(filepath.Join(dir, manifestFile))
	return err == nil && info.Mode().IsRegular()
}

func isModel(dir string) bool { return namedRun(filepath.Join(dir, layout.Current)) != "" }

// runIDs lists the directories that are named as runs are, oldest first.
func runIDs(model string) []string {
	entries, _ := os.ReadDir(filepath.Join(model, layout.Runs))
	var ids []string
	for _, entry := range entries {
		if entry.IsDir() && layout.IsID(entry.Name()) {
			ids = append(ids, entry.Name())
		}
	}
	return ids
}

// newestRun returns the id of the last run that was published, or "".
func newestRun(model string) string {
	for _, id := range slices.Backward(runIDs(model)) {
		if id != namedRun(filepath.Join(model, nextLink)) && isRun(filepath.Join(model, layout.Runs, id)) {
			return id
		}
	}
	return ""
}
