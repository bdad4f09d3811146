package atomicfile

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/tablebayes/tablebayes/internal/fault"
)

func TestFileIsOldOrNewAndNothingElseIsLeft(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "out.txt")
	failure := errors.New("failed")
	for _, step := range []struct {
		text, want string
		err        error
	}{{"first", "first", nil}, {"second", "first", failure}, {"third", "third", nil}} {
		err := Write(path, func(f *os.File) error {
			_, err := f.WriteString(step.text)
			return errors.Join(err, step.err)
		})
		got, _ := os.ReadFile(path)
		entries, _ := os.ReadDir(dir)
		if !errors.Is(err, step.err) || string(got) != step.want || len(entries) != 1 {
			t.Errorf("after writing %q: error %v, content %q, %d files", step.text, err, got, len(entries))
		}
	}
	for _, bad := range []string{dir, filepath.Join(dir, "missing", "out.txt")} {
		if err := Write(bad, nil); !errors.Is(err, fault.ErrInput) {
			t.Errorf("Write(%s) = %v, want an input error", bad, err)
		}
	}
}
