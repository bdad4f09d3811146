//go:build unix

package access

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
)

func create(t *testing.T, path string, dirMode, mode fs.FileMode) string {
	t.Helper()
	dir := filepath.Dir(path)
	err := errors.Join(os.MkdirAll(dir, 0o700), os.WriteFile(path, nil, 0o600), os.Chmod(path, mode), os.Chmod(dir, dirMode))
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func TestOutputIsNoMoreReadableThanItsSources(t *testing.T) {
	for name, c := range map[string]struct {
		dir, source, before, want fs.FileMode
		beside                    bool
	}{
		"public":                   {dir: 0o755, source: 0o644, before: 0o664, want: 0o664},
		"read-only":                {dir: 0o755, source: 0o444, before: 0o644, want: 0o644},
		"private":                  {dir: 0o755, source: 0o600, before: 0o666, want: 0o600},
		"one group":                {dir: 0o755, source: 0o640, before: 0o644, want: 0o640},
		"all but one group":        {dir: 0o755, source: 0o604, before: 0o644, want: 0o600},
		"nothing is added":         {dir: 0o755, source: 0o640, before: 0o600, want: 0o600},
		"in a private directory":   {dir: 0o700, source: 0o644, before: 0o644, want: 0o600},
		"in a group's directory":   {dir: 0o750, source: 0o644, before: 0o644, want: 0o640},
		"hidden by the same place": {dir: 0o700, source: 0o644, before: 0o644, want: 0o644, beside: true},
	} {
		root := t.TempDir()
		out := create(t, filepath.Join(root, "out", "o"), 0o755, c.before)
		if c.beside {
			out = create(t, filepath.Join(root, "in", "o"), c.dir, c.before)
		}
		public := create(t, filepath.Join(root, "public", "t"), 0o755, 0o644)
		link := filepath.Join(root, "public", "link")
		if err := os.Symlink(create(t, filepath.Join(root, "in", "t"), c.dir, c.source), link); err != nil {
			t.Fatal(err)
		}
		if err := Of(out, public, link, "s3://bucket/t", os.DevNull).Apply(out); err != nil {
			t.Fatal(err)
		}
		if info, err := os.Stat(out); err != nil || info.Mode() != c.want {
			t.Errorf("%s: got %v, %v; want %v", name, info.Mode(), err, c.want)
		}
	}
}

func TestOnlyTheSourcesGroupMayRead(t *testing.T) {
	root := t.TempDir()
	source := create(t, filepath.Join(root, "a"), 0o755, 0o640)
	second := create(t, filepath.Join(root, "b"), 0o755, 0o640)
	out := create(t, filepath.Join(root, "out"), 0o755, 0o644)
	const group = 4321
	if err := os.Chown(source, -1, group); err != nil {
		t.Skip("only root can give a file to any group")
	}
	check := func(want fs.FileMode, sources ...string) {
		t.Helper()
		err := Of(out, sources...).Apply(out)
		info, _ := os.Stat(out)
		if got, _ := groupOf(info); err != nil || got != group || info.Mode() != want {
			t.Errorf("got %v in group %d, %v; want %v", info.Mode(), got, err, want)
		}
	}
	check(0o640, source)
	check(0o600, source, second)
}
