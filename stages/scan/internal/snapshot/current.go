package snapshot

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/lake"
)

// Iceberg's spec has two ways to commit. A file-system table renames its new metadata to vN.metadata.json, and the
// rename is the commit, so the highest N is current even if version-hint.text lags behind. A catalog's table writes
// N-uuid.metadata.json first, and then asks the catalog to point at it. If that fails the file may stay, and
// nothing in it shows that it never was current.

const versionHint = "version-hint.text"

// A metadataFile is a file of an Iceberg table's metadata folder, with the number in its name.
type metadataFile struct {
	name   string
	number uint64
}

// currentMetadata reads the table's current metadata file, and refuses to guess which that is.
func (t *Table) currentMetadata(ctx context.Context) (*icebergMetadata, error) {
	if t.folder.Metadata != "" {
		return t.readMetadata(ctx, t.folder.Metadata)
	}
	names, err := t.folder.List(ctx, t.inMetadata(""))
	if err != nil {
		return nil, err
	}
	var renamed, catalogued []metadataFile
	for _, name := range names {
		match := lake.IcebergMetadata.FindStringSubmatch(name)
		if match == nil {
			continue
		}
		number, _ := strconv.ParseUint(match[1], 10, 64) // the greatest number, if it is too long
		if strings.HasPrefix(name, "v"+match[1]+".") {
			renamed = append(renamed, metadataFile{name, number})
		} else {
			catalogued = append(catalogued, metadataFile{name, number})
		}
	}
	byNumber := func(a, b metadataFile) int { return cmp.Compare(a.number, b.number) }
	slices.SortStableFunc(renamed, byNumber)
	slices.SortStableFunc(catalogued, byNumber)
	switch {
	case len(catalogued) > 0: // any renamed files are from before a catalog took the table over
		return t.hintedMetadata(ctx, catalogued, slices.Contains(names, versionHint))
	case len(renamed) > 0:
		return t.lastRenamed(ctx, renamed)
	}
	return nil, t.damaged("it has no metadata file")
}

// inMetadata returns the place of a file of the metadata folder.
func (t *Table) inMetadata(name string) string { return path.Join(t.folder.Root, "metadata", name) }

// hintedMetadata reads the file that the version hint of a catalog's table names. No catalog keeps that hint, so a
// file with a higher number may be a later commit as well as a failed one.
func (t *Table) hintedMetadata(ctx context.Context, files []metadataFile, hasHint bool) (*icebergMetadata, error) {
	highest := files[len(files)-1]
	if hasHint {
		content, err := t.read(ctx, t.inMetadata(versionHint))
		if err != nil {
			return nil, err
		}
		hint := strings.TrimSpace(string(content))
		spellings := []string{hint, hint + ".metadata.json", hint + ".gz.metadata.json"}
		for _, f := range files {
			if !slices.Contains(spellings, f.name) {
				continue
			}
			if f.number < highest.number {
				return nil, t.unclear(f.name, highest.name)
			}
			return t.readMetadata(ctx, f.name)
		}
	}
	return nil, fault.Input("only the catalog of the Iceberg table %s knows which metadata file is current, since a "+
		"commit that fails can leave one behind; give as %s the table's metadata_location in the catalog, "+
		"a path such as %s", t.Name(), fault.Option("table"), t.folder.Show(t.inMetadata(highest.name)))
}

// lastRenamed reads the last commit of a file-system table.
func (t *Table) lastRenamed(ctx context.Context, files []metadataFile) (*icebergMetadata, error) {
	lowest, highest := files[0], files[len(files)-1]
	if len(files) > 1 && files[len(files)-2].number == highest.number { // one is compressed
		return nil, t.unclear(files[len(files)-2].name, highest.name)
	}
	last, err := t.readMetadata(ctx, highest.name)
	if err != nil {
		return nil, err
	}
	// A table that was dropped and made anew in the same folder counts from the start again.
	first, err := t.readMetadata(ctx, lowest.name)
	if err != nil {
		return nil, err
	}
	if first.TableUUID != last.TableUUID && first.LastUpdated > last.LastUpdated {
		return nil, t.unclear(highest.name, lowest.name)
	}
	return last, nil
}

func (t *Table) unclear(a, b string) error {
	return fault.Input("either %s or %s may be the current metadata of the Iceberg table %s; "+
		"give as %s the path of the file that its catalog names", a, b, t.Name(), fault.Option("table"))
}
