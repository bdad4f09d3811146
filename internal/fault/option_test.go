package fault

import (
	"errors"
	"fmt"
	"testing"
)

func TestEachFrontEndSpellsOptionsItsOwnWay(t *testing.T) {
	skipped := NoAnswer("build with %s", Option("include").Set("it's $5"))
	cases := []struct {
		err          error
		plain, flags string
	}{
		{Input("give %s", Option("keep_rows").Set("0")), "give `keep_rows: 0`", "give --keep-rows 0"},
		{
			Errorf("raise %s or %s", Option("llm.max_calls"), Option("structure.max_parents")),
			"raise `llm.max_calls` or `structure.max_parents`", "raise --llm-max-calls or --max-parents",
		},
		{skipped, "build with `include: it's $5`", `build with --include 'it'\''s $5'`},
		{
			fmt.Errorf("row 3: %w", errors.Join(errors.New("`out` is text"), Input("set %s", Option("sql")))),
			"row 3: `out` is text\nset `sql`", "row 3: `out` is text\nset --sql",
		},
		{NoAnswer("read so: %v", Input("set %s", Option("sql"))), "read so: set `sql`", "read so: set --sql"},
	}
	for _, c := range cases {
		if got := c.err.Error(); got != c.plain {
			t.Errorf("got %q, want %q", got, c.plain)
		}
		if got := Spell(c.err, Flag); got != c.flags {
			t.Errorf("got %q, want %q", got, c.flags)
		}
	}
}

func TestErrorfHasNoKind(t *testing.T) {
	err := Errorf("raise %s", Option("threads"))
	if errors.Is(err, ErrInput) || errors.Is(err, ErrGate) || errors.Is(err, ErrNoAnswer) {
		t.Error("it matches a kind")
	}
}
