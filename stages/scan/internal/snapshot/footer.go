package snapshot

import (
	"context"
	"strconv"
	"strings"

	"github.com/tablebayes/tablebayes/internal/duck"
)

// A storedFile is what a Parquet file's footer says.
type storedFile struct {
	rows int64
	root *node
	// signature is equal for files with the same schema.
	signature string
}

// A node is an element of a Parquet schema.
type node struct {
	name, sqlType string
	id            int
	children      []*node
}

// element returns the node of a list's elements. Today's writers wrap it in a repeated group, which older ones
// used as the element itself; Parquet's specification tells the two apart in this way.
func (n *node) element() *node {
	if len(n.children) != 1 {
		return n
	}
	repeated := n.children[0]
	if len(repeated.children) != 1 || repeated.name == "array" || repeated.name == n.name+"_tuple" {
		return repeated
	}
	return repeated.children[0]
}

// readFooters describes files by their paths. Files with the same schema share its tree.
func readFooters(ctx context.Context, db *duck.DB, locals []string) (map[string]*storedFile, error) {
	const batch = 256 // bounds the memory that the schemas of a wide table's files take
	footers := map[string]*storedFile{}
	trees := map[string]*node{}
	for start := 0; start < len(locals); start += batch {
		list := fileList(locals[start:min(start+batch, len(locals))])
		const columns = "file_name, name, num_children, field_id, duckdb_type, repetition_type"
		elements, err := db.Strings(ctx,
			"SELECT "+columns+" FROM parquet_schema("+list+") ORDER BY file_name, column_id")
		if err != nil {
			return nil, err
		}
		byFile := map[string][][]string{}
		for _, element := range elements {
			byFile[element[0]] = append(byFile[element[0]], element[1:])
		}
		lengths, err := db.Strings(ctx, "SELECT file_name, num_rows FROM parquet_file_metadata("+list+")")
		if err != nil {
			return nil, err
		}
		for _, length := range lengths {
			schema := byFile[length[0]]
			if len(schema) == 0 {
				continue
			}
			var parts []string
			for _, element := range schema[1:] { // writers differ in what they call the root
				parts = append(parts, strings.Join(element, "\x00"))
			}
			f := &storedFile{signature: digest(parts...)}
			if trees[f.signature] == nil {
				trees[f.signature], _ = parseNode(schema)
			}
			f.root = trees[f.signature]
			if f.rows, err = strconv.ParseInt(length[1], 10, 64); err != nil {
				return nil, err
			}
			footers[length[0]] = f
		}
	}
	return footers, nil
}

// parseNode takes one node, with all beneath it, from the start of a schema's elements, which are listed depth first.
func parseNode(elements [][]string) (n *node, rest [][]string) {
	first, rest := elements[0], elements[1:]
	n = &node{name: first[0], sqlType: first[3]}
	children, _ := strconv.Atoi(first[1]) // NULL is none
	n.id, _ = strconv.Atoi(first[2])
	for len(n.children) < children && len(rest) > 0 {
		var child *node
		child, rest = parseNode(rest)
		n.children = append(n.children, child)
	}
	return n, rest
}
