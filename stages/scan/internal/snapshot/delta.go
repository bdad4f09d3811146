package snapshot

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/internal/duck"
)

// An action is a line of a commit, or a row of a checkpoint.
type action struct {
	Add, Remove *fileAction
	MetaData    *deltaMetadata
	Protocol    *deltaProtocol
	Sidecar     *struct{ Path string }
}

// actionType is action in SQL. DuckDB casts structs by name, with NULL for what a checkpoint lacks. A checkpoint's
// remove actions only serve VACUUM.
const actionType = `STRUCT(
	"add" STRUCT(path VARCHAR, size BIGINT, modificationTime BIGINT, partitionValues MAP(VARCHAR, VARCHAR),
		deletionVector STRUCT(storageType VARCHAR, pathOrInlineDv VARCHAR, "offset" BIGINT, sizeInBytes BIGINT,
			cardinality BIGINT)),
	metaData STRUCT(id VARCHAR, format STRUCT(provider VARCHAR), schemaString VARCHAR, partitionColumns VARCHAR[],
		configuration MAP(VARCHAR, VARCHAR)),
	protocol STRUCT(minReaderVersion INTEGER, readerFeatures VARCHAR[]),
	sidecar STRUCT(path VARCHAR))`

type fileAction struct {
	Path                   string
	Size, ModificationTime int64
	PartitionValues        map[string]*string
	DeletionVector         *deltaVector
}

type deltaMetadata struct {
	ID               string
	Format           struct{ Provider string }
	SchemaString     string
	PartitionColumns []string
	Configuration    map[string]string
}

type deltaProtocol struct {
	MinReaderVersion int
	ReaderFeatures   []string
}

// readerFeatures are those that are handled. A column of the variant type is refused by its type.
var readerFeatures = []string{
	"columnMapping", "deletionVectors", "timestampNtz", "v2Checkpoint", "vacuumProtocolCheck",
	"typeWidening", "typeWidening-preview", "variantType", "variantType-preview",
}

// A replay is the state that a log's actions have built so far.
type replay struct {
	metadata *deltaMetadata
	protocol *deltaProtocol
	// live has the files by path and deletion vector, since one commit may add a path and remove it with another.
	live     map[[2]string]*fileAction
	sidecars []string
}

func (r *replay) apply(a action) error {
	if a.MetaData != nil {
		r.metadata = a.MetaData
	}
	if a.Protocol != nil {
		r.protocol = a.Protocol
	}
	if a.Sidecar != nil {
		r.sidecars = append(r.sidecars, a.Sidecar.Path)
	}
	for _, f := range []*fileAction{a.Remove, a.Add} {
		if f == nil {
			continue
		}
		// Writers differ in which characters they escape.
		plain, err := url.PathUnescape(f.Path)
		if err != nil {
			return err
		}
		f.Path = plain
		key := [2]string{plain, f.DeletionVector.id()}
		if f == a.Add {
			r.live[key] = f
		} else {
			delete(r.live, key)
		}
	}
	return nil
}

func (r *replay) applyJSON(in io.Reader) error {
	for decoder := json.NewDecoder(in); ; {
		var a action
		err := decoder.Decode(&a)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if err := r.apply(a); err != nil {
			return err
		}
	}
}

func (r *replay) applyFile(ctx context.Context, db *duck.DB, local string) error {
	if strings.HasSuffix(local, ".json") {
		file, err := os.Open(local)
		if err != nil {
			return err
		}
		defer file.Close()
		if info, err := file.Stat(); err == nil && info.Size() == 0 {
			return errors.New("it is empty")
		}
		return r.applyJSON(file)
	}
	rows, err := db.Query(ctx, "SELECT to_json(t::"+actionType+")::VARCHAR FROM "+readParquet(local)+" t")
	if err != nil {
		return err
	}
	defer rows.Close()
	return rows.Each(func(chunk *duck.Chunk) error {
		lines := chunk.Vector(0)
		for row := range chunk.Len() {
			if err := r.applyJSON(strings.NewReader(lines.String(row))); err != nil {
				return err
			}
		}
		return nil
	})
}

// replayFiles applies some of the log's files, in order.
func (t *Table) replayFiles(ctx context.Context, r *replay, places []string) error {
	locals, err := t.fetch(ctx, places...)
	if err != nil {
		return err
	}
	for i, local := range locals {
		if err := r.applyFile(ctx, t.db, local); err != nil {
			return t.unreadable(ctx, places[i], err)
		}
	}
	return nil
}

func (t *Table) unreadable(ctx context.Context, place string, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return t.damaged("%s cannot be read: %v", path.Base(place), err)
}

// listDelta replays the checkpoint, then its sidecars, and then the commits.
func (t *Table) listDelta(ctx context.Context, checkpoint, commits []string) error {
	r := &replay{live: map[[2]string]*fileAction{}}
	if err := t.replayFiles(ctx, r, checkpoint); err != nil {
		return err
	}
	var sidecars []string
	for _, uri := range r.sidecars {
		// A sidecar is always in the table's own folder for them, so its name is enough.
		name, err := url.PathUnescape(path.Base(uri))
		if err != nil {
			return t.damaged("its checkpoint names the sidecar %q", uri)
		}
		sidecars = append(sidecars, path.Join(t.folder.Root, deltaLog, "_sidecars", name))
	}
	if err := t.replayFiles(ctx, r, slices.Concat(sidecars, commits)); err != nil {
		return err
	}
	return t.adopt(r)
}

// adopt takes the table's columns and files from a finished replay.
func (t *Table) adopt(r *replay) (err error) {
	if r.metadata == nil || r.protocol == nil {
		return t.damaged("its log has no metadata, or no protocol")
	}
	mode, err := t.checkProtocol(r.protocol, r.metadata)
	if err != nil {
		return err
	}
	t.tableID = r.metadata.ID
	var schema schemaType
	if err := json.Unmarshal([]byte(r.metadata.SchemaString), &schema); err != nil {
		return t.damaged("its schema cannot be read: %v", err)
	}
	root := &field{}
	if err := t.deltaType(root, &schema, mode); err != nil {
		return err
	}
	t.columns = root.parts
	var keys []*field
	for _, name := range r.metadata.PartitionColumns {
		at := slices.IndexFunc(t.columns, func(f *field) bool { return strings.EqualFold(f.name, name) })
		if at < 0 {
			return t.damaged("it is partitioned by %q, which is not one of its columns", name)
		}
		if key := t.columns[at]; key.sqlType == "BLOB" || key.parts != nil {
			return t.unhandled("a binary or nested partition column, %q", name)
		}
		keys = append(keys, t.columns[at])
	}
	for _, add := range r.live {
		f, err := t.deltaFile(add, keys)
		if err != nil {
			return err
		}
		t.Files = append(t.Files, f)
	}
	return nil
}

// checkProtocol refuses what is not handled, and returns the mode of column mapping that is in force.
func (t *Table) checkProtocol(p *deltaProtocol, m *deltaMetadata) (mode string, err error) {
	if p.MinReaderVersion < 1 || p.MinReaderVersion > 3 {
		return "", t.unhandled("reader version %d", p.MinReaderVersion)
	}
	for _, feature := range p.ReaderFeatures {
		if !slices.Contains(readerFeatures, feature) {
			return "", t.unhandled("the feature %q", feature)
		}
	}
	if provider := m.Format.Provider; provider != "parquet" {
		return "", t.unhandled("data files in the format %q", provider)
	}
	mode = strings.ToLower(m.Configuration["delta.columnMapping.mode"])
	supported := p.MinReaderVersion == 2 || slices.Contains(p.ReaderFeatures, "columnMapping")
	switch {
	case !supported || mode == "" || mode == "none":
		return "none", nil
	case mode == "name" || mode == "id":
		return mode, nil
	}
	return "", t.unhandled("the column mapping mode %q", mode)
}

var endsInZone = regexp.MustCompile(`(Z|[+-]\d\d:\d\d)$`)

func (t *Table) deltaFile(add *fileAction, keys []*field) (*File, error) {
	place, err := t.deltaPlace(add.Path)
	if err != nil {
		return nil, err
	}
	f := &File{
		Size: add.Size, place: place, logged: add.Path, written: add.ModificationTime, partition: map[string]*string{},
	}
	for _, key := range keys {
		value, found := add.PartitionValues[key.key]
		for name, other := range add.PartitionValues {
			if !found && strings.EqualFold(name, key.key) {
				value = other
			}
		}
		switch {
		case value == nil || *value == "": // the protocol takes the empty text for NULL, in any type
			value = nil
		case key.sqlType == zonedType && !endsInZone.MatchString(*value):
			t.note(fmt.Sprintf("the log gives the partition column %q no time zone; it was read as UTC", key.name))
			value = new(*value + "+00:00")
		}
		f.partition[key.key] = value
	}
	if add.DeletionVector != nil {
		d, err := t.deltaDeletion(add.DeletionVector)
		if err != nil {
			return nil, err
		}
		f.deletes = []deletion{d}
	}
	return f, nil
}

var absolutePath = regexp.MustCompile(`^([A-Za-z][A-Za-z0-9+.-]*:)?/`)

// deltaPlace finds a file by its unescaped path in the log.
func (t *Table) deltaPlace(logged string) (string, error) {
	if absolutePath.MatchString(logged) {
		return t.folder.Resolve(logged)
	}
	return path.Join(t.folder.Root, logged), nil
}
