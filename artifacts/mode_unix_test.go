//go:build unix

package artifacts

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func eachEntry(t *testing.T, dir string, visit func(path string, info fs.FileInfo)) {
	t.Helper()
	must(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode()&fs.ModeSymlink == 0 {
			visit(path, info)
		}
		return err
	}))
}

func TestModesFollowTheUmask(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0))
	for _, umask := range []fs.FileMode{0o022, 0o007, 0o077} {
		syscall.Umask(int(umask))
		model := filepath.Join(t.TempDir(), "m.bn")
		_, err := buildOn(t.Context(), model, sampleContents(t), disk{})
		must(t, err)
		eachEntry(t, model, func(path string, info fs.FileInfo) {
			want := 0o666 &^ umask
			if info.IsDir() {
				want = 0o777 &^ umask
			}
			equal(t, path, info.Mode().Perm(), want)
		})
	}
}

// Root may write anywhere, so the test also looks for any sign of a write.
func TestReadingWritesNothing(t *testing.T) {
	model, c := t.TempDir(), sampleContents(t)
	publish(t, model, c, 0)
	times := func() map[string]int64 {
		seen := map[string]int64{}
		eachEntry(t, model, func(path string, info fs.FileInfo) { seen[path] = info.ModTime().UnixNano() })
		return seen
	}
	chmod := func(mode fs.FileMode) {
		eachEntry(t, model, func(path string, _ fs.FileInfo) { must(t, os.Chmod(path, mode)) })
	}
	chmod(0o555)
	defer chmod(0o755)
	before := times()
	sameContents(t, open(t, model), c)
	must(t, Verify(t.Context(), model))
	equal(t, "modification times", times(), before)
}
