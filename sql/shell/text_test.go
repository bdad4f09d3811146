package shell

import (
	"slices"
	"strings"
	"testing"
)

func TestSplit(t *testing.T) {
	for _, statements := range [][]string{
		{"SELECT 1", "SELECT 2"},
		{`SELECT ';', 'it''s;', "a;""b"`, `SELECT '\'`},
		{`SELECT E'\';''\';', date'\'`, "SELECT 1 -- not; here\n"},
		{"SELECT $$;$$, $a$ $$; $a$, $1, a$b$c", "SELECT /* ; /* ; */ ; */ 1"},
		{"SELECT 1", "SELECT 'never; closed"},
	} {
		script := "; -- first;\n /* ; */ " + strings.Join(statements, ";\n;")
		if got := split(script); !slices.Equal(got, statements) {
			t.Errorf("split(%q) = %q", script, got)
		}
	}
}

func FuzzSplit(f *testing.F) {
	f.Add(`SELECT E'\';', $a$;$a$; /* ; */ "x;" -- ;`)
	f.Fuzz(func(t *testing.T, script string) {
		statements := split(script)
		if again := split(strings.Join(statements, ";")); !slices.Equal(again, statements) {
			t.Errorf("%q became %q", statements, again)
		}
	})
}
