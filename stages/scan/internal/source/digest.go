package source

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/zeebo/xxh3"
)

// A Parquet file over fastDigestBytes is hashed with XXH3, which is many times faster than SHA-256. Other files
// keep SHA-256, by which stored models know them.
const (
	fastDigestBytes  = 32 << 20
	fastDigestPrefix = "xxh3:"
)

// Digest identifies the rows that a file gives, wherever it lies: its whole content, the partition that its
// folders name, and the table chosen from it. It is empty if there is no file, or if the table is a view.
func (in *Input) Digest(ctx context.Context, f File) (string, error) {
	if f.logged != nil {
		return f.logged.Digest, nil
	}
	if f.local == "" || in.isView {
		return "", nil
	}
	sum := sha256.New()
	prefix := ""
	if in.Format == formatParquet && f.Size > fastDigestBytes {
		sum, prefix = xxh3.New(), fastDigestPrefix
	}
	fmt.Fprintf(sum, "%d %q %q %q\n", f.Size, f.partition, in.spec.From, in.spec.SQL)
	if err := digestFile(ctx, sum, f.local); err != nil {
		return "", unreadable(ctx, f, err)
	}
	for _, log := range in.logs(f) {
		err := digestFile(ctx, sum, log)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", unreadable(ctx, f, err)
		}
	}
	return prefix + hex.EncodeToString(sum.Sum(nil)), nil
}

// logs lists where a database's write-ahead log may be, which alone may hold its latest rows. For a file that is
// reached through a link, that is beside the link or beside its target.
func (in *Input) logs(f File) []string {
	suffix := map[string]string{formatSQLite: "-wal", formatDuckDB: ".wal"}[in.Format]
	if suffix == "" {
		return nil
	}
	logs := []string{f.local + suffix}
	if _, err := os.Readlink(f.local); err != nil {
		return logs
	}
	if target, err := filepath.EvalSymlinks(f.local); err == nil {
		logs = append(logs, target+suffix)
	}
	return logs
}

func digestFile(ctx context.Context, sum io.Writer, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.CopyBuffer(sum, contextReader{ctx, file}, make([]byte, 256<<10))
	return err
}

// A contextReader fails once its context has ended.
type contextReader struct {
	ctx context.Context
	r   io.Reader
}

func (c contextReader) Read(p []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.r.Read(p)
}
