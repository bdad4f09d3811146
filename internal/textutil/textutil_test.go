package textutil

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestMatchPath(t *testing.T) {
	for _, c := range []struct {
		pattern, path string
		want          bool
	}{
		{"d/**/*.parquet", "d/a.parquet", true},
		{"d/**/*.parquet", "d/x/y/a.parquet", true},
		{"d/*.parquet", "d/x/a.parquet", false},
		{"s3://b/d/", "s3://b/d/x/a.csv", true},
		{"d", "d2/a.csv", false},
		{"", "a.csv", true},
		{"d/k=*", "d/k=1/a.csv", true},
		{"d/**", "d/_temporary/a.csv", false},
		{"d/**", "d/_k=1/a.csv", true},
		{"d", "d/m.bn/rows.parquet", false},
		{"/.cache/*/_a*", "/.cache/x/_a.csv", true},
		{"{a,b}/*", "{a,b}/c", true},
	} {
		if got := MatchPath(c.pattern, c.path); got != c.want {
			t.Errorf("MatchPath(%q, %q) = %v", c.pattern, c.path, got)
		}
	}
}

func TestGlob(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, path := range []string{"a.csv", "d/b.csv", "d/x/c.csv", "d/.e.csv", "d/_t/f.csv", "{g}/h.csv"} {
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for link, target := range map[string]string{"d/x/loop": "..", "link": "d/x"} {
		if err := os.Symlink(target, link); err != nil {
			t.Fatal(err)
		}
	}
	for pattern, want := range map[string]string{
		"./*.csv":     "a.csv",
		"**/*.csv":    "a.csv d/b.csv d/x/c.csv {g}/h.csv",
		"l*/**/*.csv": "link/c.csv",
		"*/c.csv":     "link/c.csv",
		"d/.*.csv":    "d/.e.csv",
		"{g}/*.csv":   "{g}/h.csv",
		"{g}/**/h*":   "{g}/h.csv",
		"none/**/*":   "",
	} {
		paths, err := Glob(pattern)
		slices.Sort(paths)
		if got := strings.Join(paths, " "); err != nil || got != want {
			t.Errorf("%s: got %q, %v; want %q", pattern, got, err, want)
		}
	}
}

func TestMatchName(t *testing.T) {
	for pattern, want := range map[string]bool{"KM/H [X]": true, "*": true, "k*/*]": true, "km": false, "k?/*": false, "*]*]": false} {
		if got := MatchName(pattern, "km/h [x]"); got != want {
			t.Errorf("%s: got %v", pattern, got)
		}
	}
}

func TestReadAll(t *testing.T) {
	for _, raw := range []string{"é€", "\ufeffé€", "\xe9\x80", "\xff\xfe\xe9\x00\xac\x20", "\xfe\xff\x00\xe9\x20\xac"} {
		if got, err := ReadAll(strings.NewReader(raw), 1); err != nil || got != "é€" {
			t.Errorf("%q: got %q, %v", raw, got, err)
		}
	}
	for _, raw := range []string{"a\x00b\x00", "\xff\xfe\x00\x00a\x00\x00\x00", strings.Repeat("a", 1<<20+1)} {
		if _, err := ReadAll(strings.NewReader(raw), 1); err == nil {
			t.Errorf("%.20q was read", raw)
		}
	}
}
