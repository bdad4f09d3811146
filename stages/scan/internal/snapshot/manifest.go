package snapshot

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/avro/ocf"
)

// An Iceberg snapshot is an Avro list of manifests, each of which is an Avro list of data files or delete files.

// A record is a decoded Avro record. A field that it lacks, as in an older format version, reads as zero.
type record map[string]any

func get[T any](r record, name string) T {
	value, _ := r[name].(T)
	return value
}

// eachRecord visits the records of an Avro file, and gives visit the file's schema too.
func eachRecord(content []byte, visit func(r record, schema []byte) error) error {
	reader, err := ocf.NewReader(bytes.NewReader(content))
	if err != nil {
		return err
	}
	defer reader.Close()
	for {
		var r map[string]any
		err := reader.Decode(&r)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if err := visit(r, reader.Metadata()["avro.schema"]); err != nil {
			return err
		}
	}
}

// The values of a manifest entry's status, and of its file's content.
const (
	statusDeleted = 2

	contentData            = 0
	contentPositionDeletes = 1
	contentEqualityDeletes = 2
)

// An entry is a live file of a manifest.
type entry struct {
	path, format string
	content      int32
	size, rows   int64
	sequence     int64
	encrypted    bool

	specID int32
	// partition has a value for each field of the spec. scope is equal for the files of one partition.
	partition []*string
	scope     string

	// referenced is the one data file that a delete file applies to, if it says so. A deletion vector is at offset.
	referenced string
	offset     int64
}

// parseManifest returns the live entries of a manifest, given its record in the list of manifests.
func parseManifest(content []byte, manifest record) (entries []entry, err error) {
	var keys []string
	err = eachRecord(content, func(r record, schema []byte) error {
		if get[int32](r, "status") == statusDeleted {
			return nil
		}
		if keys == nil {
			keys = partitionKeys(schema)
		}
		file := record(get[map[string]any](r, "data_file"))
		e := entry{
			path: get[string](file, "file_path"), format: strings.ToUpper(get[string](file, "file_format")),
			content: get[int32](file, "content"), encrypted: len(get[[]byte](file, "key_metadata")) > 0,
			size: get[int64](file, "file_size_in_bytes"), rows: get[int64](file, "record_count"),
			sequence: get[int64](manifest, "sequence_number"), specID: get[int32](manifest, "partition_spec_id"),
			referenced: get[string](file, "referenced_data_file"), offset: get[int64](file, "content_offset"),
		}
		if own, ok := r["sequence_number"].(int64); ok { // otherwise it is inherited from the manifest
			e.sequence = own
		}
		if e.path == "" {
			return errors.New("an entry has no path")
		}
		e.scope = strconv.Itoa(int(e.specID))
		for _, key := range keys {
			value := partitionText(get[map[string]any](file, "partition")[key])
			e.partition = append(e.partition, value)
			e.scope += "," + literal(value)
		}
		entries = append(entries, e)
		return nil
	})
	return entries, err
}

// partitionKeys returns the names of the partition's fields in a manifest's Avro schema. They are in the order of
// the spec's fields, whose own names Avro may not allow.
func partitionKeys(schema []byte) []string {
	type avroRecord struct {
		Fields []struct {
			Name string
			Type json.RawMessage
		}
	}
	var r avroRecord
	for _, name := range []string{"data_file", "partition", ""} {
		r = avroRecord{}
		if json.Unmarshal(schema, &r) != nil {
			return []string{} // which matches no spec that has fields
		}
		schema = nil
		for _, f := range r.Fields {
			if f.Name == name {
				schema = f.Type
			}
		}
	}
	keys := []string{}
	for _, f := range r.Fields {
		keys = append(keys, f.Name)
	}
	return keys
}

// partitionText writes a decoded Avro value as text that DuckDB casts to the column's type.
func partitionText(value any) *string {
	switch v := value.(type) {
	case nil:
		return nil
	case time.Time:
		return new(v.UTC().Format("2006-01-02 15:04:05.999999999+00"))
	case time.Duration:
		return new(time.Time{}.Add(v).Format("15:04:05.999999"))
	case *big.Rat:
		digits, _ := v.FloatPrec()
		return new(v.FloatString(digits))
	case float32:
		return new(fmt.Sprint(float64(v))) // exactly, since the column may have been widened
	case []byte, [16]byte:
		return new(fmt.Sprintf("%x", v))
	}
	return new(fmt.Sprint(value))
}

// readEntries returns the live entries of all of a snapshot's manifests.
func (t *Table) readEntries(ctx context.Context, m *icebergMetadata, snapshot *icebergSnapshot) ([]entry, error) {
	if snapshot.KeyID != "" {
		return nil, t.unhandled("encryption")
	}
	if snapshot.ManifestList == "" {
		return nil, t.unhandled("a snapshot with no manifest list")
	}
	list, err := t.icebergPlace(m, snapshot.ManifestList)
	if err != nil {
		return nil, err
	}
	content, err := t.read(ctx, list)
	if err != nil {
		return nil, err
	}
	var manifests []record
	err = eachRecord(content, func(r record, _ []byte) error {
		manifests = append(manifests, r)
		return nil
	})
	if err != nil {
		return nil, t.unreadable(ctx, list, err)
	}
	places := make([]string, len(manifests))
	for i, manifest := range manifests {
		if len(get[[]byte](manifest, "key_metadata")) > 0 {
			return nil, t.unhandled("encryption")
		}
		if places[i], err = t.icebergPlace(m, get[string](manifest, "manifest_path")); err != nil {
			return nil, err
		}
	}
	if _, err := t.fetch(ctx, places...); err != nil { // all at once
		return nil, err
	}
	var entries []entry
	for i, place := range places {
		content, err := t.read(ctx, place)
		if err != nil {
			return nil, err
		}
		// An Avro file that is cut between two blocks would read as a shorter one.
		if int64(len(content)) < get[int64](manifests[i], "manifest_length") {
			return nil, t.unreadable(ctx, place, io.ErrUnexpectedEOF)
		}
		found, err := parseManifest(content, manifests[i])
		if err != nil {
			return nil, t.unreadable(ctx, place, err)
		}
		entries = append(entries, found...)
	}
	return entries, nil
}

func (t *Table) listIceberg(ctx context.Context, m *icebergMetadata, snapshot *icebergSnapshot) error {
	if snapshot == nil {
		return nil
	}
	entries, err := t.readEntries(ctx, m, snapshot)
	if err != nil {
		return err
	}
	// Delete files are kept by the data file that they name, or else by their partition, or else under "".
	deletes := map[string][]entry{}
	for _, e := range entries {
		isVector := e.content == contentPositionDeletes && e.format == "PUFFIN"
		switch {
		case e.encrypted:
			return t.unhandled("encryption")
		case e.content != contentEqualityDeletes && e.format != "PARQUET" && !isVector:
			return t.unhandled("files in the %s format", e.format)
		case e.content == contentData:
		case e.content == contentPositionDeletes && e.referenced != "":
			deletes[e.referenced] = append(deletes[e.referenced], e)
		case e.content == contentEqualityDeletes && !isPartitioned(m.spec(e.specID)):
			deletes[""] = append(deletes[""], e)
		case e.content == contentPositionDeletes || e.content == contentEqualityDeletes:
			deletes[e.scope] = append(deletes[e.scope], e)
		default:
			return t.unhandled("files of content type %d", e.content)
		}
	}
	for _, e := range entries {
		if e.content != contentData {
			continue
		}
		f, err := t.icebergFile(m, e)
		if err != nil {
			return err
		}
		for _, key := range []string{"", e.scope, e.path} {
			if err := t.addDeletes(m, f, deletes[key]); err != nil {
				return err
			}
		}
		t.Files = append(t.Files, f)
	}
	return nil
}

func (m *icebergMetadata) spec(id int32) []partitionField {
	for _, spec := range m.PartitionSpecs {
		if spec.ID == id {
			return spec.Fields
		}
	}
	return m.PartitionSpec
}

func isPartitioned(spec []partitionField) bool {
	for _, f := range spec {
		if f.Transform != "void" {
			return true
		}
	}
	return false
}

func (t *Table) icebergFile(m *icebergMetadata, e entry) (*File, error) {
	place, err := t.icebergPlace(m, e.path)
	if err != nil {
		return nil, err
	}
	spec := m.spec(e.specID)
	if len(spec) != len(e.partition) {
		return nil, t.damaged("the partition of %s does not fit spec %d", e.path, e.specID)
	}
	f := &File{Size: e.size, place: place, logged: e.path, written: e.sequence, partition: map[string]*string{}}
	for i, key := range spec {
		if key.Transform == "identity" {
			f.partition[strconv.Itoa(key.SourceID)] = e.partition[i]
		}
	}
	return f, nil
}

// addDeletes gives a data file those delete files of its scope that are new enough to apply to it. A deletion vector
// holds all the older position deletes too, so applying both changes nothing.
func (t *Table) addDeletes(m *icebergMetadata, f *File, candidates []entry) error {
	for _, d := range candidates {
		if d.content == contentEqualityDeletes && d.sequence > f.written {
			return t.unhandled("equality deletes")
		}
		if d.content == contentEqualityDeletes || d.sequence < f.written {
			continue
		}
		place, err := t.icebergPlace(m, d.path)
		if err != nil {
			return err
		}
		f.deletes = append(f.deletes, deletion{
			id: fmt.Sprint(d.path, "@", d.offset), place: place,
			isVector: d.format == "PUFFIN", offset: d.offset, rows: d.rows,
		})
	}
	return nil
}
