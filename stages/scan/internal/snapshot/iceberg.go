package snapshot

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"io"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/lake"
)

// icebergMetadata is what is used of a table's metadata file.
type icebergMetadata struct {
	FormatVersion int    `json:"format-version"`
	TableUUID     string `json:"table-uuid"`
	Location      string
	LastUpdated   int64 `json:"last-updated-ms"`
	Properties    map[string]string

	Schemas         []*schemaType
	CurrentSchemaID int `json:"current-schema-id"`
	PartitionSpecs  []struct {
		ID     int32 `json:"spec-id"`
		Fields []partitionField
	} `json:"partition-specs"`
	// Format version 1 may have only these in place of the lists above.
	Schema        *schemaType
	PartitionSpec []partitionField `json:"partition-spec"`

	CurrentSnapshotID *int64 `json:"current-snapshot-id"`
	Snapshots         []icebergSnapshot
	Refs              map[string]struct {
		SnapshotID int64 `json:"snapshot-id"`
		Type       string
	}
}

type partitionField struct {
	SourceID  int `json:"source-id"`
	Transform string
}

type icebergSnapshot struct {
	ID           int64  `json:"snapshot-id"`
	ManifestList string `json:"manifest-list"`
	SchemaID     *int   `json:"schema-id"`
	KeyID        string `json:"key-id"`
}

// maxMetadataBytes bounds an unpacked metadata file. Those of tables with very long histories have tens of MB.
const maxMetadataBytes = 1 << 30

func parseMetadata(content []byte) (*icebergMetadata, error) {
	var in io.Reader = bytes.NewReader(content)
	if bytes.HasPrefix(content, []byte("\x1f\x8b")) {
		unpacked, err := gzip.NewReader(in)
		if err != nil {
			return nil, err
		}
		in = io.LimitReader(unpacked, maxMetadataBytes)
	}
	m := &icebergMetadata{}
	return m, json.NewDecoder(in).Decode(m)
}

func (t *Table) readMetadata(ctx context.Context, name string) (*icebergMetadata, error) {
	content, err := t.read(ctx, t.inMetadata(name))
	if err != nil {
		return nil, err
	}
	m, err := parseMetadata(content)
	if err != nil {
		return nil, t.unreadable(ctx, name, err)
	}
	return m, nil
}

func (t *Table) openIceberg(ctx context.Context, choice string) error {
	m, err := t.currentMetadata(ctx)
	if err != nil {
		return err
	}
	snapshot, err := t.adoptMetadata(m, choice)
	if err != nil {
		return err
	}
	t.list = func(ctx context.Context) error { return t.listIceberg(ctx, m, snapshot) }
	return nil
}

// adoptMetadata takes the table's identity and columns from its metadata. It returns the chosen snapshot, which
// is nil for a table that has never had rows.
func (t *Table) adoptMetadata(m *icebergMetadata, choice string) (*icebergSnapshot, error) {
	if m.FormatVersion < 1 || m.FormatVersion > 3 {
		return nil, t.unhandled("format version %d", m.FormatVersion)
	}
	snapshot, schemaID, err := t.chooseSnapshot(m, choice)
	if err != nil {
		return nil, err
	}
	schema := m.Schema
	for _, s := range m.Schemas {
		if s != nil && s.SchemaID == schemaID {
			schema = s
		}
	}
	if schema == nil || schema.Type != "struct" {
		return nil, t.damaged("it has no schema %d", schemaID)
	}
	var mapping []mappedName
	if text := m.Properties["schema.name-mapping.default"]; text != "" {
		if err := json.Unmarshal([]byte(text), &mapping); err != nil {
			return nil, t.damaged("its name mapping cannot be read: %v", err)
		}
	}
	names := map[int][]string{}
	addNames(names, mapping)
	root := &field{}
	if err := t.icebergType(root, schema, names); err != nil {
		return nil, err
	}
	t.columns = root.parts
	t.tableID = m.TableUUID
	if t.tableID == "" {
		t.tableID = digest(m.Location)
	}
	if snapshot != nil {
		t.id = strconv.FormatInt(snapshot.ID, 10)
	}
	// A change of columns makes no new snapshot.
	columns, err := json.Marshal([]any{schema, mapping})
	t.Fingerprint = digest(t.tableID, t.id, string(columns))
	return snapshot, err
}

// chooseSnapshot follows Iceberg's engines: a snapshot id or a tag is read with the columns that it had, and
// a branch with today's.
func (t *Table) chooseSnapshot(m *icebergMetadata, choice string) (_ *icebergSnapshot, schemaID int, err error) {
	ref, isRef := m.Refs[choice]
	id := ref.SnapshotID
	switch {
	case choice == "" && (m.CurrentSnapshotID == nil || *m.CurrentSnapshotID == -1):
		return nil, m.CurrentSchemaID, nil
	case choice == "":
		id = *m.CurrentSnapshotID
	case !isRef:
		id, err = strconv.ParseInt(choice, 10, 64)
	}
	at := slices.IndexFunc(m.Snapshots, func(s icebergSnapshot) bool { return s.ID == id })
	switch {
	case choice == "" && at < 0:
		return nil, 0, t.damaged("its current snapshot, %d, is not listed", id)
	case err != nil || at < 0:
		choices := slices.Sorted(maps.Keys(m.Refs))
		const shown = 3
		for _, s := range m.Snapshots[max(0, len(m.Snapshots)-shown):] {
			choices = append(choices, strconv.FormatInt(s.ID, 10))
		}
		return nil, 0, fault.Input("the Iceberg table %s has no snapshot, tag or branch %q; %s may be one of: %s",
			t.Name(), choice, fault.Option("snapshot"), strings.Join(choices, ", "))
	}
	snapshot := &m.Snapshots[at]
	if choice != "" && ref.Type != "branch" && snapshot.SchemaID != nil {
		return snapshot, *snapshot.SchemaID, nil
	}
	return snapshot, m.CurrentSchemaID, nil
}

// icebergPlace finds a file by its full path in the log. A table that has been copied or moved keeps the paths of
// its first place, so those beneath that are looked for beneath its folder.
func (t *Table) icebergPlace(m *icebergMetadata, logged string) (string, error) {
	location := strings.TrimSuffix(lake.LocalPath(m.Location), "/") + "/"
	if rest, ok := strings.CutPrefix(lake.LocalPath(logged), location); ok && m.Location != "" {
		return path.Join(t.folder.Root, rest), nil
	}
	return t.folder.Resolve(logged)
}
