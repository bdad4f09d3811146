package cloud

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/googleapis/gax-go/v2"
	"gocloud.dev/blob"
	"gocloud.dev/blob/driver"
	"gocloud.dev/gcerrors"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"
	"google.golang.org/api/googleapi"
	"google.golang.org/api/option"
	"google.golang.org/api/storage/v1"
)

// A googleBucket drives Google's store through the generated client of its JSON API. gocloud's own driver uses
// cloud.google.com/go/storage, which links gRPC's xDS, Envoy and monitoring: over 200 packages, many of which do work
// whenever the program starts. This one has only what package lake calls.
type googleBucket struct {
	name    string
	objects *storage.ObjectsService
}

func openGoogle(ctx context.Context, bucket string, settings url.Values) (*blob.Bucket, error) {
	anonymous, err := boolean(settings, "anonymous", false)
	if err != nil {
		return nil, err
	}
	emulator := os.Getenv("STORAGE_EMULATOR_HOST")
	if emulator != "" && !strings.Contains(emulator, "://") {
		emulator = "http://" + emulator
	}
	client := http.DefaultClient
	if !anonymous && emulator == "" {
		credentials, err := google.FindDefaultCredentials(ctx, storage.CloudPlatformScope)
		if err != nil {
			return nil, fmt.Errorf("%w; for a public bucket, set anonymous to true in the URL", err)
		}
		client = oauth2.NewClient(ctx, credentials.TokenSource)
	}
	options := []option.ClientOption{option.WithHTTPClient(client)}
	if endpoint := cmp.Or(settings.Get("endpoint"), emulator); endpoint != "" {
		options = append(options, option.WithEndpoint(strings.TrimSuffix(endpoint, "/")+"/storage/v1/"))
	}
	service, err := storage.NewService(ctx, options...)
	if err != nil {
		return nil, err
	}
	return blob.NewBucket(&googleBucket{name: bucket, objects: service.Objects}), nil
}

func ifUnchangedGoogle(seen *blob.Attributes, write func(any) bool) bool {
	var object *storage.Object
	var call *storage.ObjectsInsertCall
	if !seen.As(&object) || !write(&call) {
		return false
	}
	call.IfGenerationMatch(object.Generation)
	return true
}

// offer returns the function by which gocloud hands a driver's own value to a caller who asks for its type.
func offer[T any](value T) func(any) bool {
	return func(target any) bool {
		wanted, ok := target.(*T)
		if ok {
			*wanted = value
		}
		return ok
	}
}

// googleTries bounds how often one request is sent. With googleBackoff, the last try comes within about 30 seconds.
const googleTries = 8

var googleBackoff = gax.Backoff{Initial: 250 * time.Millisecond, Max: 16 * time.Second, Multiplier: 2}

// transient reports whether Google advises sending a request again after an error.
func transient(err error) bool {
	if reply, ok := errors.AsType[*googleapi.Error](err); ok {
		return reply.Code == http.StatusRequestTimeout || reply.Code == http.StatusTooManyRequests || reply.Code >= 500
	}
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		return !lookup.IsNotFound
	}
	_, broken := errors.AsType[*net.OpError](err)
	return broken || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}

// newRetryPolicy returns the function that says, after each failure of one request, whether to send it again.
func newRetryPolicy() func(error) bool {
	failures := 0
	return func(err error) bool {
		if !transient(err) {
			return false
		}
		failures++
		return failures < googleTries
	}
}

// withRetries sends a request that is safe to repeat.
func withRetries[T any](ctx context.Context, send func(...googleapi.CallOption) (T, error)) (reply T, err error) {
	call := func(context.Context, gax.CallSettings) (err error) {
		reply, err = send()
		return err
	}
	retryer := func() gax.Retryer { return gax.OnErrorFunc(googleBackoff, newRetryPolicy()) }
	err = gax.Invoke(ctx, call, gax.WithRetry(retryer))
	return reply, err
}

func (b *googleBucket) Attributes(ctx context.Context, key string) (*driver.Attributes, error) {
	object, err := withRetries(ctx, b.objects.Get(b.name, key).Context(ctx).Do)
	if err != nil {
		return nil, err
	}
	listed := listedObject(object)
	return &driver.Attributes{
		ContentType: object.ContentType, ModTime: listed.ModTime, Size: listed.Size, MD5: listed.MD5,
		ETag: `"` + strings.Trim(object.Etag, `"`) + `"`, AsFunc: offer(object),
	}, nil
}

// listedObject leaves out a time or a digest that the store does not give. A composite object has no MD5.
func listedObject(object *storage.Object) *driver.ListObject {
	updated, _ := time.Parse(time.RFC3339, object.Updated)
	digest, _ := base64.StdEncoding.DecodeString(object.Md5Hash)
	return &driver.ListObject{Key: object.Name, ModTime: updated, Size: int64(object.Size), MD5: digest}
}

func (b *googleBucket) ListPaged(ctx context.Context, options *driver.ListOptions) (*driver.ListPage, error) {
	call := b.objects.List(b.name).Context(ctx).Prefix(options.Prefix).Delimiter(options.Delimiter)
	if len(options.PageToken) > 0 {
		call.PageToken(string(options.PageToken))
	}
	listing, err := withRetries(ctx, call.Do)
	if err != nil {
		return nil, err
	}
	page := &driver.ListPage{NextPageToken: []byte(listing.NextPageToken)}
	for _, object := range listing.Items {
		page.Objects = append(page.Objects, listedObject(object))
	}
	for _, prefix := range listing.Prefixes {
		page.Objects = append(page.Objects, &driver.ListObject{Key: prefix, IsDir: true})
	}
	slices.SortFunc(page.Objects, func(a, b *driver.ListObject) int { return strings.Compare(a.Key, b.Key) })
	return page, nil
}

func (b *googleBucket) Delete(ctx context.Context, key string, _ *driver.DeleteOptions) error {
	_, err := withRetries(ctx, func(...googleapi.CallOption) (struct{}, error) {
		return struct{}{}, b.objects.Delete(b.name, key).Context(ctx).Do()
	})
	return err
}

func (b *googleBucket) NewTypedWriter(
	ctx context.Context, key, contentType string, options *driver.WriterOptions,
) (driver.Writer, error) {
	call := b.objects.Insert(b.name, &storage.Object{
		Name: key, ContentType: contentType, CacheControl: options.CacheControl,
		Md5Hash: base64.StdEncoding.EncodeToString(options.ContentMD5),
	})
	// A write can be repeated, since each is conditional or is to a key that no other run has.
	call.Context(ctx).Name(key).WithRetry(&googleBackoff, newRetryPolicy())
	if options.IfNotExist {
		call.IfGenerationMatch(0)
	}
	if options.BeforeWrite != nil {
		if err := options.BeforeWrite(offer(call)); err != nil {
			return nil, err
		}
	}
	return &googleWriter{call: call}, nil
}

// A googleWriter streams what is given to Upload. What is given to Write, which should be small, it sends on Close.
type googleWriter struct {
	call     *storage.ObjectsInsertCall
	written  bytes.Buffer
	uploaded bool
}

func (w *googleWriter) Upload(content io.Reader) error {
	w.uploaded = true
	_, err := w.call.Media(content, googleapi.EnableAutoChecksum()).Do()
	return err
}

func (w *googleWriter) Write(p []byte) (int, error) { return w.written.Write(p) }

func (w *googleWriter) Close() error {
	if w.uploaded {
		return nil
	}
	return w.Upload(&w.written)
}

func (b *googleBucket) ErrorCode(err error) gcerrors.ErrorCode {
	reply, ok := errors.AsType[*googleapi.Error](err)
	if !ok {
		return gcerrors.Unknown
	}
	switch reply.Code {
	// A user whose rights cover only what is beneath a prefix is forbidden to ask whether the prefix is an object.
	case http.StatusNotFound, http.StatusForbidden:
		return gcerrors.NotFound
	case http.StatusPreconditionFailed:
		return gcerrors.FailedPrecondition
	}
	return gcerrors.Unknown
}

func (b *googleBucket) As(any) bool                        { return false }
func (b *googleBucket) ErrorAs(err error, target any) bool { return errors.As(err, target) }
func (b *googleBucket) Close() error                       { return nil }

func (b *googleBucket) Copy(context.Context, string, string, *driver.CopyOptions) error {
	return errors.ErrUnsupported
}

func (b *googleBucket) SignedURL(context.Context, string, *driver.SignedURLOptions) (string, error) {
	return "", errors.ErrUnsupported
}
