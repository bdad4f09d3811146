//go:build unix

package duck

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// claim marks a temporary directory as in use until release, and removes its siblings that killed
// processes left, since they may hold copies of whole tables. A failure only leaves litter.
func claim(dir string) (release func()) {
	held, err := lock(dir)
	if err != nil {
		return func() {}
	}
	siblings, _ := os.ReadDir(filepath.Dir(dir))
	for _, sibling := range siblings {
		if !sibling.IsDir() || !strings.HasPrefix(sibling.Name(), tempPrefix) {
			continue
		}
		// A new directory may be about to be locked.
		if info, err := sibling.Info(); err != nil || time.Since(info.ModTime()) < time.Minute {
			continue
		}
		path := filepath.Join(filepath.Dir(dir), sibling.Name())
		if abandoned, err := lock(path); err == nil {
			_ = os.RemoveAll(path)
			abandoned.Close()
		}
	}
	return func() { held.Close() }
}

func lock(dir string) (*os.File, error) {
	file, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}
