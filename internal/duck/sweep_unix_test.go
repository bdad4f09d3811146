//go:build unix

package duck

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestOpenSweepsOnlyWhatWasAbandoned(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	live := open(t, Options{}).TempDir()
	abandoned, foreign := filepath.Join(os.TempDir(), tempPrefix+"1"), filepath.Join(os.TempDir(), "other")
	for _, dir := range []string{live, abandoned, foreign} {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.Chtimes(dir, time.Time{}, time.Now().Add(-time.Hour)); err != nil {
			t.Fatal(err)
		}
	}
	open(t, Options{})
	for dir, want := range map[string]bool{live: true, abandoned: false, foreign: true} {
		if _, err := os.Stat(dir); (err == nil) != want {
			t.Errorf("%s: exists = %v, want %v", dir, err == nil, want)
		}
	}
}
