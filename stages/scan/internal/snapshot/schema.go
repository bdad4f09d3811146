package snapshot

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
)

// A schemaType is a type as either format writes it in JSON: a primitive's name, or an object for a nested type.
type schemaType struct {
	Type   string
	Fields []schemaField
	// Delta's names for the parts of lists and maps, and then Iceberg's.
	ElementType, KeyType, ValueType *schemaType
	Element, Key, Value             *schemaType
	// SchemaID numbers an Iceberg table's schemas.
	SchemaID int `json:"schema-id"`
}

func (s *schemaType) UnmarshalJSON(text []byte) error {
	if bytes.HasPrefix(text, []byte(`"`)) {
		return json.Unmarshal(text, &s.Type)
	}
	type object schemaType
	return json.Unmarshal(text, (*object)(s))
}

type schemaField struct {
	Name string
	Type *schemaType
	// Metadata is Delta's, and the rest are Iceberg's.
	Metadata struct {
		ID           int    `json:"delta.columnMapping.id"`
		PhysicalName string `json:"delta.columnMapping.physicalName"`
	}
	ID             int
	InitialDefault json.RawMessage `json:"initial-default"`
}

const zonedType = "TIMESTAMP WITH TIME ZONE"

var deltaTypes = map[string]string{
	"boolean": "BOOLEAN", "byte": "TINYINT", "short": "SMALLINT", "integer": "INTEGER", "long": "BIGINT",
	"float": "FLOAT", "double": "DOUBLE", "string": "VARCHAR", "binary": "BLOB", "date": "DATE",
	"timestamp": zonedType, "timestamp_ntz": "TIMESTAMP", "void": "INTEGER",
}

var icebergTypes = map[string]string{
	"boolean": "BOOLEAN", "int": "INTEGER", "long": "BIGINT", "float": "FLOAT", "double": "DOUBLE", "string": "VARCHAR",
	"uuid": "UUID", "binary": "BLOB", "date": "DATE", "time": "TIME", "timestamp": "TIMESTAMP",
	"timestamptz": zonedType, "timestamp_ns": "TIMESTAMP_NS", "timestamptz_ns": zonedType, "unknown": "INTEGER",
}

// deltaType gives a field its type and its parts, under a mode of column mapping.
func (t *Table) deltaType(f *field, s *schemaType, mode string) (err error) {
	if s == nil {
		return t.damaged("column %q has no type", f.name)
	}
	var types []*schemaType
	switch s.Type {
	case "struct":
		f.sqlType = structType
		for _, member := range s.Fields {
			part := &field{name: member.Name, key: member.Name}
			if mode != "none" {
				part.key = member.Metadata.PhysicalName
			}
			if mode == "id" {
				part.id = member.Metadata.ID
			} else {
				part.stored = []string{part.key}
			}
			if part.key == "" || (mode == "id" && part.id == 0) {
				return t.damaged("column %q has no physical name, or no id", member.Name)
			}
			f.parts, types = append(f.parts, part), append(types, member.Type)
		}
	case "array":
		f.sqlType = listType
		f.parts, types = []*field{{name: f.name}}, []*schemaType{s.ElementType}
	case "map":
		f.sqlType = mapType
		f.parts, types = []*field{{name: f.name}, {name: f.name}}, []*schemaType{s.KeyType, s.ValueType}
	default:
		f.sqlType, err = t.primitive(f.name, s.Type, deltaTypes)
		return err
	}
	for i, part := range f.parts {
		if err := t.deltaType(part, types[i], mode); err != nil {
			return err
		}
	}
	return nil
}

// icebergType gives a field its type and its parts. names has each field's names in files that have no field ids.
func (t *Table) icebergType(f *field, s *schemaType, names map[int][]string) (err error) {
	if s == nil {
		return t.damaged("column %q has no type", f.name)
	}
	var types []*schemaType
	switch {
	case s.Type == "struct":
		f.sqlType = structType
		for _, member := range s.Fields {
			part := &field{name: member.Name, key: strconv.Itoa(member.ID), id: member.ID, stored: names[member.ID]}
			if part.initial, err = t.initialDefault(member); err != nil {
				return err
			}
			f.parts, types = append(f.parts, part), append(types, member.Type)
		}
	case s.Type == "list":
		f.sqlType = listType
		f.parts, types = []*field{{name: f.name}}, []*schemaType{s.Element}
	case s.Type == "map":
		f.sqlType = mapType
		f.parts, types = []*field{{name: f.name}, {name: f.name}}, []*schemaType{s.Key, s.Value}
	case strings.HasPrefix(s.Type, "fixed["):
		f.sqlType = "BLOB"
	default:
		f.sqlType, err = t.primitive(f.name, s.Type, icebergTypes)
		return err
	}
	for i, part := range f.parts {
		if err := t.icebergType(part, types[i], names); err != nil {
			return err
		}
		if part.initial != nil && (part.sqlType == "BLOB" || part.parts != nil) {
			return t.unhandled("a default for the binary or nested column %q", part.name)
		}
	}
	return nil
}

// initialDefault returns, as text, a field's value in the rows that are older than the field.
func (t *Table) initialDefault(member schemaField) (*string, error) {
	text := string(member.InitialDefault)
	if text == "" || text == "null" {
		return nil, nil
	}
	if strings.HasPrefix(text, `"`) {
		if err := json.Unmarshal(member.InitialDefault, &text); err != nil {
			return nil, t.damaged("the default of column %q cannot be read: %v", member.Name, err)
		}
	}
	return &text, nil
}

// A mappedName is an entry of an Iceberg table's name mapping.
type mappedName struct {
	ID     int `json:"field-id"`
	Names  []string
	Fields []mappedName
}

func addNames(byID map[int][]string, mapping []mappedName) {
	for _, entry := range mapping {
		byID[entry.ID] = slices.Concat(byID[entry.ID], entry.Names)
		addNames(byID, entry.Fields)
	}
}
