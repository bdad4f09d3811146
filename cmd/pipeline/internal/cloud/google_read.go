package cloud

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"hash"
	"hash/crc32"
	"io"
	"net/http"
	"strconv"
	"strings"

	"gocloud.dev/blob/driver"
	"google.golang.org/api/storage/v1"
)

// A googleReader downloads one whole object. It goes on from where a connection broke, and checks the object's CRC
// at the end. Neither is possible if the store holds the object gzipped, since it arrives decompressed.
type googleReader struct {
	ctx        context.Context
	call       *storage.ObjectsGetCall
	body       io.ReadCloser
	attributes driver.ReaderAttributes

	resumable bool
	offset    int64
	stalls    int // connections in a row that broke before their first byte

	crc       hash.Hash32
	storedCRC string // in base64, or empty if there is none to check
}

func (b *googleBucket) NewRangeReader(
	ctx context.Context, key string, offset, length int64, _ *driver.ReaderOptions,
) (driver.Reader, error) {
	if offset != 0 || length >= 0 {
		return nil, fmt.Errorf("reading part of an object: %w", errors.ErrUnsupported)
	}
	call := b.objects.Get(b.name, key).Context(ctx)
	reply, err := withRetries(ctx, call.Download) //nolint:bodyclose // by Close
	if err != nil {
		return nil, err
	}
	r := &googleReader{ctx: ctx, call: call, body: reply.Body, crc: crc32.New(crc32.MakeTable(crc32.Castagnoli))}
	r.attributes = driver.ReaderAttributes{ContentType: reply.Header.Get("Content-Type"), Size: reply.ContentLength}
	if reply.Uncompressed || reply.Header.Get("X-Goog-Stored-Content-Encoding") == "gzip" {
		return r, nil
	}
	r.storedCRC = storedCRC(reply.Header)
	// The rest must come from the same generation, though the object be replaced meanwhile.
	if generation, err := strconv.ParseInt(reply.Header.Get("X-Goog-Generation"), 10, 64); err == nil {
		call.Generation(generation)
		r.resumable = true
	}
	return r, nil
}

func storedCRC(header http.Header) string {
	for digest := range strings.SplitSeq(strings.Join(header.Values("X-Goog-Hash"), ","), ",") {
		if crc, ok := strings.CutPrefix(strings.TrimSpace(digest), "crc32c="); ok {
			return crc
		}
	}
	return ""
}

func (r *googleReader) Read(p []byte) (int, error) {
	n, err := r.body.Read(p)
	r.crc.Write(p[:n])
	r.offset += int64(n)
	if n > 0 {
		r.stalls = 0
	}
	switch {
	case err == nil:
		return n, nil
	case errors.Is(err, io.EOF):
		if r.storedCRC != "" && r.storedCRC != base64.StdEncoding.EncodeToString(r.crc.Sum(nil)) {
			return n, errors.New("what arrived does not match the object's checksum")
		}
		return n, io.EOF
	case r.resumable && r.stalls < googleTries:
		return n, r.resume()
	}
	return n, err
}

// resume asks for the bytes that have not arrived.
func (r *googleReader) resume() error {
	r.stalls++
	r.body.Close()
	r.call.Header().Set("Range", fmt.Sprintf("bytes=%d-", r.offset))
	reply, err := withRetries(r.ctx, r.call.Download) //nolint:bodyclose // by Close
	if err != nil {
		return err
	}
	r.body = reply.Body
	if reply.StatusCode != http.StatusPartialContent && r.offset > 0 {
		return errors.New("the connection broke, and the store cannot send only the rest")
	}
	return nil
}

func (r *googleReader) Close() error                         { return r.body.Close() }
func (r *googleReader) Attributes() *driver.ReaderAttributes { return &r.attributes }
func (r *googleReader) As(any) bool                          { return false }
