package source

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/tablebayes/tablebayes/internal/fault"
)

const (
	// A Parquet file up to wholeDigestBytes is hashed whole. For a larger one, the footer already holds
	// each column chunk's size and range, and evenly spaced probes tell apart rows that were only moved.
	wholeDigestBytes = 32 << 20
	probes           = 128
	probeBytes       = 32 << 10
)

// Digest identifies the rows that a file gives, wherever it lies: its content, the partition that its
// folders name, and the table chosen from it. It is empty if there is no file.
func (in *Input) Digest(ctx context.Context, f File) (string, error) {
	if f.local == "" {
		return "", nil
	}
	hash := sha256.New()
	fmt.Fprintf(hash, "%d %q %q %q\n", f.Size, f.partition, in.spec.From, in.spec.SQL)
	err := digestFile(ctx, hash, f.local, in.Format == formatParquet && f.Size > wholeDigestBytes)
	// A database's latest rows may be in its log alone.
	if log := map[string]string{formatSQLite: "-wal", formatDuckDB: ".wal"}[in.Format]; log != "" && err == nil {
		if err = digestFile(ctx, hash, f.local+log, false); errors.Is(err, fs.ErrNotExist) {
			err = nil
		}
	}
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	if err != nil {
		return "", fault.Input("cannot read %s: %w", f.Path, err)
	}
	return hex.EncodeToString(hash.Sum(nil)), nil
}

func digestFile(ctx context.Context, hash io.Writer, path string, probe bool) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if !probe {
		_, err := io.Copy(hash, contextReader{ctx, file})
		return err
	}
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	var tail [8]byte // the footer's length, and the magic
	if _, err := file.ReadAt(tail[:], size-8); err != nil {
		return err
	}
	footer := min(size, int64(binary.LittleEndian.Uint32(tail[:]))+8)
	sections := []io.Reader{io.NewSectionReader(file, size-footer, footer)}
	for i := range int64(probes) {
		sections = append(sections, io.NewSectionReader(file, size/probes*i, probeBytes))
	}
	_, err = io.Copy(hash, contextReader{ctx, io.MultiReader(sections...)})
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
