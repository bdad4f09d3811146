package lake

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"gocloud.dev/blob"
	"gocloud.dev/gcerrors"

	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/layout"
	"github.com/tablebayes/tablebayes/internal/textutil"
)

// A Table is the objects that a URL names: one object, those beneath a prefix, or those that match a glob.
type Table struct {
	store   *store
	objects []*object
	scratch string
}

type object struct {
	key  string
	size int64
	// version changes whenever the content does.
	version string
}

// ErrAbsent marks the error for a table whose folder holds no object at all. A bucket cannot tell a mistyped prefix
// from one that has been emptied.
var ErrAbsent = errors.New("nothing is there")

// OpenTable lists a table's objects, and downloads none. The caller closes it. For a Delta or Iceberg table it
// returns ErrLogged.
func OpenTable(ctx context.Context, url string) (*Table, error) {
	s, err := connect(ctx, url)
	if err != nil {
		return nil, err
	}
	t := &Table{store: s}
	if err := t.list(ctx); err != nil {
		s.Close()
		return nil, err
	}
	return t, nil
}

func (t *Table) list(ctx context.Context) error {
	s := t.store
	logged, err := openLogged(ctx, s, s.key)
	if err != nil {
		return err
	}
	if logged != nil {
		return ErrLogged
	}
	logs := map[string]string{}
	if t.objects, err = s.find(ctx, logs); err != nil {
		return err
	}
	if len(t.objects) == 0 {
		return s.whyEmpty(ctx)
	}
	keys := make([]string, len(t.objects))
	for i, o := range t.objects {
		keys[i] = o.key
	}
	// The listing has shown the logs beneath the table's folder, and those above it take a look each.
	bucket := &Logged{store: s}
	return bucket.checkPlain(s.String(), keys, func(dir string) (string, error) {
		isAbove := dir == "." || strings.HasPrefix(s.folder(), dir+"/")
		if isAbove && logs[dir] == "" {
			return bucket.formatAt(ctx, dir)
		}
		return logs[dir], nil
	})
}

// folder returns the prefix that a table's key names, up to the first part with a wildcard.
func (s *store) folder() string {
	if at := strings.IndexAny(s.key, textutil.Wildcards); at >= 0 {
		dir, _ := path.Split(s.key[:at])
		return dir
	}
	return folder(s.key)
}

// whyEmpty tells a folder that is there, and holds none of the table's files, from one that is not.
func (s *store) whyEmpty(ctx context.Context) error {
	_, err := s.List(&blob.ListOptions{Prefix: s.folder()}).Next(ctx)
	switch {
	case err == nil:
		return fault.NoRows("%s holds no files; check the path", s.location)
	case errors.Is(err, io.EOF):
		return fault.Input("table %s does not exist: %w; give the URL of an object or a prefix, or a quoted glob",
			s.location, ErrAbsent)
	}
	return s.failed("listing", s.folder(), err)
}

// find returns the objects in the order of their keys. It notes in logs the format of each folder seen to have one.
func (s *store) find(ctx context.Context, logs map[string]string) ([]*object, error) {
	var empty *object // an empty file, or a folder that is named like one
	if s.key != "" && !strings.HasSuffix(s.key, "/") {
		one, err := s.stat(ctx, s.key)
		switch {
		case err == nil && one.size > 0:
			return []*object{one}, nil
		case err == nil:
			empty = one
		case gcerrors.Code(err) != gcerrors.NotFound && !strings.ContainsAny(s.key, textutil.Wildcards):
			return nil, s.failed("reading", s.key, err)
		}
	}
	objects, err := s.search(ctx, logs)
	if err != nil {
		return nil, err
	}
	if len(objects) == 0 && empty != nil && !namedLikeFolder(empty.key) {
		return []*object{empty}, nil
	}
	return objects, each(ctx, objects, func(ctx context.Context, o *object) error {
		if o.version != "" {
			return nil
		}
		found, err := s.stat(ctx, o.key)
		if err == nil {
			*o = *found
		}
		return s.failed("reading", o.key, err)
	})
}

// stat gives the version that a listing would, or the ETag where a listing has no MD5.
func (s *store) stat(ctx context.Context, key string) (*object, error) {
	attributes, err := s.Attributes(ctx, key)
	if err != nil {
		return nil, err
	}
	o := &object{key: key, size: attributes.Size, version: hex.EncodeToString(attributes.MD5)}
	if o.version == "" {
		o.version = attributes.ETag
	}
	if o.version == "" {
		o.version = fmt.Sprint(key, attributes.ModTime.UnixNano())
	}
	return o, nil
}

func (s *store) search(ctx context.Context, logs map[string]string) ([]*object, error) {
	pattern := strings.TrimSuffix(s.key, "/")
	if err := textutil.CheckGlob(pattern); err != nil {
		return nil, fault.Input("cannot expand %s: %w", s.location, err)
	}
	prefix := folder(pattern)
	if at := strings.IndexAny(pattern, textutil.Wildcards); at >= 0 {
		prefix = pattern[:at]
	}
	var objects []*object
	folders := map[string]bool{} // those that hold an object
	var models []string
	err := s.list(ctx, prefix, func(o *blob.ListObject) error {
		if format, root := logOf(o.Key); format != "" && logs[root] == "" {
			logs[root] = format
		}
		folders[path.Dir(o.Key)] = true
		if model := modelOf(o.Key); len(model) > len(prefix) && !slices.Contains(models, model) {
			models = append(models, model)
		}
		if textutil.MatchPath(pattern, o.Key) {
			objects = append(objects, &object{key: o.Key, size: o.Size, version: hex.EncodeToString(o.MD5)})
		}
		return nil
	})
	objects = slices.DeleteFunc(objects, func(o *object) bool {
		isFolder := o.size == 0 && (folders[o.key] || namedLikeFolder(o.key))
		return isFolder || slices.ContainsFunc(models, func(model string) bool { return strings.HasPrefix(o.key, model) })
	})
	slices.SortFunc(objects, func(a, b *object) int { return strings.Compare(a.key, b.key) })
	return objects, err
}

// modelOf returns the prefix of the model that a key is a run's file of, or "". A model may lie under its own
// table's prefix, with any name, and is no part of the table.
func modelOf(key string) string {
	const runs = "/" + layout.Runs + "/"
	at := strings.LastIndex(key, runs)
	if at < 0 {
		return ""
	}
	id, name, _ := strings.Cut(key[at+len(runs):], "/")
	if !layout.IsID(id) || !layout.IsRunFile(name) {
		return ""
	}
	return key[:at+1]
}

// folder returns the prefix of the keys beneath a key.
func folder(key string) string {
	if key = strings.TrimSuffix(key, "/"); key == "" {
		return ""
	}
	return key + "/"
}

// namedLikeFolder tells, of the empty objects with nothing beneath them, those that stand for folders, as in Azure's
// hierarchical accounts, from the empty files that a failed writer leaves, which the scan should get to judge.
func namedLikeFolder(key string) bool {
	return path.Ext(key) == "" || strings.Contains(path.Base(key), "=")
}

// Describe fingerprints the table from its listing. Objects for which skip, if it is not nil, returns true
// are dropped from the table. salt holds any option that changes which rows a file gives.
func (t *Table) Describe(salt string, skip func(artifacts.File) bool) artifacts.Source {
	source := artifacts.Source{Table: t.store.String()}
	fingerprint := sha256.New()
	t.objects = slices.DeleteFunc(t.objects, func(o *object) bool {
		// A Hive partition's folders are part of its rows, and other folders are not.
		partition := slices.DeleteFunc(strings.Split(path.Dir(o.key), "/"), func(name string) bool { return !strings.Contains(name, "=") })
		digest := sha256.Sum256(fmt.Appendf(nil, "%d %q %q %q", o.size, o.version, partition, salt))
		file := artifacts.File{Path: t.store.at(o.key), Size: o.size, Digest: hex.EncodeToString(digest[:])}
		if skip != nil && skip(file) {
			return true
		}
		source.Files = append(source.Files, file)
		fingerprint.Write(digest[:])
		return false
	})
	source.Fingerprint = hex.EncodeToString(fingerprint.Sum(nil))
	return source
}

// Download copies the objects to local files, which last until Close, and returns the path of the table there.
func (t *Table) Download(ctx context.Context) (_ string, err error) {
	if len(t.objects) == 0 {
		return "", fault.Input("%s has no files left to read", t.store.location)
	}
	// The copy is read as a folder, which would pass over a hidden name that the glob had spelled out.
	root := t.root()
	for _, o := range t.objects {
		if slices.ContainsFunc(strings.Split(strings.TrimPrefix(o.key, root+"/"), "/"), textutil.Hidden) && o.key != root {
			return "", fault.Input("%s has a hidden name after a wildcard; name its folder in full", t.store.at(o.key))
		}
	}
	if t.scratch, err = scratchDir(); err != nil {
		return "", err
	}
	err = each(ctx, t.objects, func(ctx context.Context, o *object) error {
		if err := t.store.download(ctx, o.key, t.scratch, o.key); err != nil {
			return err
		}
		// Otherwise the manifest would describe one version, and the model count another.
		now, err := t.store.stat(ctx, o.key)
		if err == nil && *now != *o {
			return fmt.Errorf("%s changed while the table was read; run the command again", t.store.at(o.key))
		}
		return t.store.failed("reading", o.key, err)
	})
	return filepath.Join(t.scratch, filepath.FromSlash(root)), err
}

// root returns the one object's key, or the deepest folder that holds all the objects.
func (t *Table) root() string {
	first, last := t.objects[0].key, t.objects[len(t.objects)-1].key
	root := first
	for root != last && root != "." && !strings.HasPrefix(last, root+"/") {
		root = path.Dir(root)
	}
	return root
}

// Remote puts the objects' URLs in place of their local copies' paths in a message.
func (t *Table) Remote(text string) string {
	if t.scratch == "" {
		return text
	}
	return strings.ReplaceAll(text, t.scratch, t.store.at(""))
}

// Close removes the local files.
func (t *Table) Close() error {
	t.store.Close()
	return os.RemoveAll(t.scratch)
}
