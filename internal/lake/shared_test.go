package lake

import (
	"context"
	"errors"
	"sync/atomic"

	"gocloud.dev/blob"
	"gocloud.dev/blob/driver"
	"gocloud.dev/gcerrors"
)

// shared is a driver over another bucket, which it leaves open.
type shared struct{ bucket *blob.Bucket }

type writesKey struct{}

// withWrites returns a context under which the connection is lost after so many writes.
func withWrites(ctx context.Context, n int64) context.Context {
	left := new(atomic.Int64)
	left.Store(n)
	return context.WithValue(ctx, writesKey{}, left)
}

func (s shared) NewTypedWriter(ctx context.Context, key, _ string, o *driver.WriterOptions) (driver.Writer, error) {
	if left, ok := ctx.Value(writesKey{}).(*atomic.Int64); ok && left.Add(-1) < 0 {
		return nil, errors.New("connection lost")
	}
	return s.bucket.NewWriter(ctx, key, &blob.WriterOptions{BeforeWrite: o.BeforeWrite})
}

func (s shared) Attributes(ctx context.Context, key string) (*driver.Attributes, error) {
	a, err := s.bucket.Attributes(ctx, key)
	if err != nil {
		return nil, err
	}
	return &driver.Attributes{Size: a.Size, MD5: a.MD5, ETag: a.ETag}, nil
}

func (s shared) ListPaged(ctx context.Context, o *driver.ListOptions) (*driver.ListPage, error) {
	token := o.PageToken
	if len(token) == 0 {
		token = blob.FirstPageToken
	}
	objects, next, err := s.bucket.ListPage(ctx, token, 1000, &blob.ListOptions{Prefix: o.Prefix, Delimiter: o.Delimiter})
	page := &driver.ListPage{NextPageToken: next}
	for _, object := range objects {
		page.Objects = append(page.Objects, &driver.ListObject{Key: object.Key, Size: object.Size, MD5: object.MD5, IsDir: object.IsDir})
	}
	return page, err
}

type sharedReader struct{ *blob.Reader }

func (r sharedReader) Attributes() *driver.ReaderAttributes {
	return &driver.ReaderAttributes{Size: r.Size()}
}

func (s shared) NewRangeReader(ctx context.Context, key string, offset, length int64, _ *driver.ReaderOptions) (driver.Reader, error) {
	reader, err := s.bucket.NewRangeReader(ctx, key, offset, length, nil)
	return sharedReader{reader}, err
}

func (s shared) Delete(ctx context.Context, key string, _ *driver.DeleteOptions) error {
	return s.bucket.Delete(ctx, key)
}

func (shared) ErrorCode(err error) gcerrors.ErrorCode { return gcerrors.Code(err) }
func (shared) As(any) bool                            { return false }
func (shared) ErrorAs(error, any) bool                { return false }
func (shared) Close() error                           { return nil }

func (shared) Copy(context.Context, string, string, *driver.CopyOptions) error {
	return errors.ErrUnsupported
}

func (shared) SignedURL(context.Context, string, *driver.SignedURLOptions) (string, error) {
	return "", errors.ErrUnsupported
}
