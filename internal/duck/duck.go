// Package duck runs an in-memory DuckDB whose results stream, which the database/sql driver's do not.
package duck

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"

	api "github.com/duckdb/duckdb-go-bindings"

	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/predicate"
)

// Options bounds what DuckDB may use.
type Options struct {
	// Threads is GOMAXPROCS if zero.
	Threads int
	// MemoryLimit is in bytes. Zero leaves DuckDB's own, which is most of the machine's memory.
	MemoryLimit int64
	// TimeZone is an IANA name, and UTC if empty.
	TimeZone string
}

// A DB is an in-memory database with a temporary directory. It is safe for concurrent use.
type DB struct {
	handle  api.Database
	dir     string
	release func()
	options Options

	mu      sync.Mutex
	onClose []func()
}

// tempPrefix starts the name of each database's temporary directory.
const tempPrefix = "tablebayes-duckdb-"

// Open starts a database that never installs an extension by itself.
func Open(ctx context.Context, o Options) (*DB, error) {
	if o.Threads <= 0 {
		o.Threads = runtime.GOMAXPROCS(0)
	}
	dir, err := os.MkdirTemp("", tempPrefix)
	if err != nil {
		return nil, fmt.Errorf("cannot make a temporary directory; set TMPDIR to a writable one: %w", err)
	}
	db := &DB{dir: dir, release: claim(dir), options: o}
	if err := db.start(ctx); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

func (db *DB) start(ctx context.Context) error {
	settings := map[string]string{
		"threads":                      strconv.Itoa(db.options.Threads),
		"temp_directory":               filepath.Join(db.dir, "spill"),
		"autoinstall_known_extensions": "false",
		// The cache would keep every Parquet page that is read, and so grow with the table.
		"enable_external_file_cache": "false",
	}
	if db.options.MemoryLimit > 0 {
		settings["memory_limit"] = fmt.Sprintf("%dB", db.options.MemoryLimit)
	}
	var config api.Config
	if api.CreateConfig(&config) != api.StateSuccess {
		return errors.New("cannot configure DuckDB")
	}
	defer api.DestroyConfig(&config)
	for name, value := range settings {
		if api.SetConfig(config, name, value) != api.StateSuccess {
			return fmt.Errorf("DuckDB refused %s = %s", name, value)
		}
	}
	var message string
	if api.OpenExt("", &db.handle, config, &message) != api.StateSuccess {
		return fmt.Errorf("cannot start DuckDB: %s", message)
	}
	zone := db.options.TimeZone
	if zone == "" {
		zone = "UTC"
	}
	err := db.Exec(ctx, "SET GLOBAL TimeZone = "+Literal(zone))
	if errors.Is(err, fault.ErrInput) {
		return fault.Input("unknown time zone %q; use an IANA name such as America/New_York", zone)
	}
	return err
}

// Options returns the options in force.
func (db *DB) Options() Options { return db.options }

// TempDir returns a directory for scratch files, which Close removes.
func (db *DB) TempDir() string { return db.dir }

// OnClose has Close call a function, for what must last as long as the database's relations.
func (db *DB) OnClose(f func()) {
	db.mu.Lock()
	defer db.mu.Unlock()
	db.onClose = append(db.onClose, f)
}

// Close stops the database, whose connections and results must be closed already.
func (db *DB) Close() error {
	api.Close(&db.handle)
	defer db.release()
	for _, f := range db.onClose {
		f()
	}
	return os.RemoveAll(db.dir)
}

// Exec runs statements on a connection of their own, and drops their results.
func (db *DB) Exec(ctx context.Context, statements string) error {
	conn, err := db.Connect()
	if err != nil {
		return err
	}
	defer conn.Close()
	return conn.Exec(ctx, statements)
}

// Query runs statements on a connection of their own, and streams the result of the last.
func (db *DB) Query(ctx context.Context, statements string) (*Rows, error) {
	conn, err := db.Connect()
	if err != nil {
		return nil, err
	}
	rows, err := conn.Query(ctx, statements)
	if err != nil {
		conn.Close()
		return nil, err
	}
	rows.owned = conn
	return rows, nil
}

// Strings returns a query's small result as text, with NULL as the empty string.
func (db *DB) Strings(ctx context.Context, query string) ([][]string, error) {
	rows, err := db.Query(ctx, "SELECT COLUMNS(*)::VARCHAR FROM (\n"+query+"\n)")
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var table [][]string
	err = rows.Each(func(chunk *Chunk) error {
		first := len(table)
		for range chunk.Len() {
			table = append(table, make([]string, len(rows.Names())))
		}
		for column := range rows.Names() {
			vector := chunk.Vector(column)
			for row := range chunk.Len() {
				if vector.Valid(row) {
					table[first+row][column] = strings.Clone(vector.String(row))
				}
			}
		}
		return nil
	})
	return table, err
}

// Quote writes a name as a SQL identifier.
func Quote(name string) string { return predicate.Identifier(name) }

// Literal writes text as a SQL string.
func Literal(text string) string {
	quoted := predicate.Quote(text)
	if strings.Contains(text, "\x00") { // a statement ends at its first NUL
		return "(" + strings.ReplaceAll(quoted, "\x00", "' || chr(0) || '") + ")"
	}
	return quoted
}
