// Package atomicfile writes a file so that readers see the old one or the new one, whole.
package atomicfile

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/tablebayes/tablebayes/internal/fault"
)

// Write has write fill a temporary sibling of path, through the file or by its name, and then puts that in
// path's place. If anything fails, path is as it was. A device or pipe, such as /dev/null, is written directly.
func Write(path string, write func(*os.File) error) error {
	old, err := os.Stat(path)
	switch {
	case err != nil:
	case old.IsDir():
		return fault.Input("cannot write %s: it is a directory; name a file", path)
	case !old.Mode().IsRegular():
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return cannotCreate(path, err)
		}
		return errors.Join(write(file), file.Close())
	default:
		if target, err := filepath.EvalSymlinks(path); err == nil {
			path = target
		}
	}
	temporary := filepath.Join(filepath.Dir(path), ".partial-"+rand.Text())
	file, err := os.OpenFile(temporary, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return cannotCreate(path, err)
	}
	defer os.Remove(temporary)
	defer file.Close()
	if old != nil {
		_ = file.Chmod(old.Mode().Perm() | 0o200) // some file systems have no modes
	}
	if err := write(file); err != nil {
		return err
	}
	if err = errors.Join(file.Sync(), file.Close()); err == nil {
		err = os.Rename(temporary, path)
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return nil
}

func cannotCreate(path string, err error) error {
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
		return fault.Input("cannot write %s: %w; name a file in a directory that exists and can be written", path, errors.Unwrap(err))
	}
	return fmt.Errorf("cannot write %s: %w", path, err)
}
