package lake

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"gocloud.dev/blob"
	"golang.org/x/sync/errgroup"

	"github.com/tablebayes/tablebayes/internal/fault"
)

const (
	// transfers is how many requests run at once. They wait on the network, so --threads does not bound them.
	transfers = 8
	// scratchLife is when a scratch directory is taken to be a dead process's.
	scratchLife = 48 * time.Hour
)

// list visits the objects whose keys start with prefix, a page at a time, passing over folder markers.
func (s *store) list(ctx context.Context, prefix string, visit func(*blob.ListObject) error) error {
	objects := s.List(&blob.ListOptions{Prefix: prefix})
	for {
		object, err := objects.Next(ctx)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return s.failed("listing", prefix, err)
		}
		if object.IsDir || strings.HasSuffix(object.Key, "/") || strings.HasSuffix(object.Key, "_$folder$") {
			continue
		}
		if err := visit(object); err != nil {
			return err
		}
	}
}

func each[T any](ctx context.Context, items []T, work func(context.Context, T) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(transfers)
	for _, item := range items {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return work(ctx, item)
		})
	}
	return group.Wait()
}

// download streams an object to the file of that name under dir.
func (s *store) download(ctx context.Context, key, dir, name string) error {
	local, err := filepath.Localize(name)
	if err != nil {
		return fault.Input("%q cannot be saved as a file, because its key has an empty, . or .. part; rename it, or leave it out", s.at(key))
	}
	path := filepath.Join(dir, local)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	defer file.Close()
	reader, err := s.NewReader(ctx, key, nil)
	if err != nil {
		return s.failed("downloading", key, err)
	}
	defer reader.Close()
	if _, err := io.Copy(file, reader); err != nil {
		return s.failed("downloading", key, err)
	}
	return file.Close()
}

func (s *store) upload(ctx context.Context, path, key string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	options := &blob.WriterOptions{ContentType: "application/octet-stream"}
	switch filepath.Ext(path) {
	case ".json":
		options.ContentType = "application/json"
	case ".html":
		options.ContentType = "text/html; charset=utf-8"
	}
	return s.failed("uploading", key, s.Upload(ctx, key, file, options))
}

// cacheDir returns a folder of the user's cache. Only the user may enter it, since it holds copies of what
// their credentials can read.
func cacheDir(parts ...string) (string, error) {
	root, err := os.UserCacheDir()
	dir := filepath.Join(append([]string{root, "tablebayes", "lake"}, parts...)...)
	if err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	if err != nil {
		return "", fmt.Errorf("making a cache for the object store: %w; set XDG_CACHE_HOME to a folder that can be written", err)
	}
	return dir, nil
}

// scratchDir makes a directory for the caller to remove, and removes those that dead processes have left.
func scratchDir() (string, error) {
	parent, err := cacheDir("scratch")
	if err != nil {
		return "", err
	}
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > scratchLife {
			os.RemoveAll(filepath.Join(parent, entry.Name()))
		}
	}
	return os.MkdirTemp(parent, "")
}
