package pipeline

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/stages/elicit"
	"github.com/tablebayes/tablebayes/stages/scan"
)

// readFiles loads the metadata and the starting graph into the options, so that their content, rather
// than their paths, decides whether a build has changed.
func (j *job) readFiles() (err error) {
	if j.Init != "" {
		if j.Structure.Init, err = artifacts.ReadGraph(j.Init); err != nil {
			return err
		}
	}
	if j.Metadata == "" {
		return nil
	}
	file, err := os.Open(j.Metadata)
	if err != nil {
		return fault.Input("reading the metadata: %w", err)
	}
	defer file.Close()
	if j.Elicit.Metadata, err = elicit.ReadMetadata(file); err != nil {
		return fmt.Errorf("%s: %w", j.Metadata, err)
	}
	return nil
}

// applyMetadata describes the columns that the config has not, and notes the entries that match no column.
func (j *job) applyMetadata(sample *scan.Sample) (notes []string) {
	var strangers []string
	for _, entry := range j.Elicit.Metadata {
		if column := sample.Table.Column(entry.Name); column != nil {
			describeField(&column.Field, entry)
		} else if !slices.ContainsFunc(sample.Treatments, func(t artifacts.Treatment) bool { return strings.EqualFold(t.Column, entry.Name) }) {
			strangers = append(strangers, entry.Name)
		}
	}
	if len(strangers) > 0 {
		notes = append(notes, fmt.Sprintf("the metadata describes columns that the table lacks: %q", strangers))
	}
	return notes
}

func describeField(f *arrowbn.Field, entry elicit.Variable) {
	f.Description = cmp.Or(f.Description, entry.Description, entry.Title)
	if entry.Title != "" && !strings.EqualFold(entry.Title, f.Name) {
		f.Synonyms = append(slices.Clip(f.Synonyms), entry.Title)
	}
}
