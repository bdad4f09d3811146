package duck

import (
	"context"
	"errors"
	"os"
	"reflect"
	"testing"

	"github.com/tablebayes/tablebayes/internal/fault"
)

func open(t *testing.T, o Options) *DB {
	t.Helper()
	db, err := Open(t.Context(), o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		db.Close()
		if _, err := os.Stat(db.TempDir()); err == nil {
			t.Error("the temporary directory outlived the database")
		}
	})
	return db
}

func TestSettingsAndQuoting(t *testing.T) {
	db := open(t, Options{Threads: 3, MemoryLimit: 64 << 20, TimeZone: "Asia/Tokyo"})
	const odd = "it's a \"long\"\x00 text"
	got, err := db.Strings(t.Context(), `SELECT current_setting('threads'), current_setting('memory_limit'),
		current_setting('autoinstall_known_extensions'), hour(to_timestamp(0)), NULL, `+Literal(odd)+" AS "+Quote(`a"b`))
	want := [][]string{{"3", "64.0 MiB", "false", "9", "", odd}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestLateErrorIsReported(t *testing.T) {
	db := open(t, Options{})
	err := db.Exec(t.Context(), "SELECT 1; SELECT CASE WHEN range = 3000000 THEN error('late') END FROM range(4000000)")
	if !errors.Is(err, fault.ErrInput) {
		t.Errorf("got %v, want an input error", err)
	}
}

func TestCancelInterrupts(t *testing.T) {
	db := open(t, Options{})
	ctx, cancel := context.WithTimeout(t.Context(), 30e6)
	defer cancel()
	if err := db.Exec(ctx, "SELECT sum(hash(range)) FROM range(1000000000000)"); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v, want the context's error", err)
	}
}
