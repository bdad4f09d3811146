// Package index finds premises and insights: by words with BM25, by meaning with vectors, or by both.
package index

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"github.com/blevesearch/bleve/v2"
	"github.com/blevesearch/bleve/v2/analysis/analyzer/keyword"
	"github.com/blevesearch/bleve/v2/document"
	"github.com/blevesearch/bleve/v2/index/scorch"
	"github.com/blevesearch/bleve/v2/util"
	api "github.com/blevesearch/bleve_index_api"
	"golang.org/x/sync/errgroup"

	"github.com/tablebayes/tablebayes/premises"
)

// Folder is the index's name in a run's directory.
const Folder = "index.bleve"

const (
	textField = "text"
	// tagField holds each document's kind and target, and whether any row supports it.
	tagField, tagsEach = "tag", 3
	// lengthKey stores the total of the texts' lengths, which BM25 needs and bleve gets wrong.
	lengthKey = "text_length"
)

// Write builds the BM25 index of both wordings in a run's directory.
func Write(ctx context.Context, runDir string, lists ...[]premises.Premise) error {
	if err := write(ctx, filepath.Join(runDir, Folder), lists); err != nil {
		return fmt.Errorf("writing the search index: %w", err)
	}
	return nil
}

func write(ctx context.Context, dir string, lists [][]premises.Premise) error {
	inverted, err := invert(ctx, lists)
	if err != nil {
		return err
	}
	if len(inverted.ids) == 0 {
		return errors.New("there are no premises")
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	// Making the store is mostly waiting for the disk, so the segment is written meanwhile.
	var (
		group       errgroup.Group
		placeholder string
	)
	group.Go(func() (err error) {
		placeholder, err = createStore(dir, inverted.text.totalLength())
		return err
	})
	segment := filepath.Join(dir, "segment")
	group.Go(func() error {
		file, err := os.Create(segment)
		if err != nil {
			return err
		}
		return errors.Join(writeSegment(file, inverted), file.Close())
	})
	if err := group.Wait(); err != nil {
		return err
	}
	return os.Rename(segment, placeholder)
}

// createStore has bleve make an index of one segment, and returns the path of that segment, which the caller
// replaces. The rest of the index names the segment's file and format, and knows nothing of its documents.
func createStore(dir string, textLength int) (string, error) {
	mapping := bleve.NewIndexMapping()
	mapping.ScoringModel = api.BM25Scoring
	mapping.DefaultAnalyzer = keyword.Name
	mapping.DefaultField = textField
	mappingJSON, err := json.Marshal(mapping)
	if err != nil {
		return "", err
	}
	const meta = `{"storage":"scorch","index_type":"scorch"}`
	if err := os.WriteFile(filepath.Join(dir, "index_meta.json"), []byte(meta), 0o666); err != nil {
		return "", err
	}
	store := filepath.Join(dir, "store")
	builder, err := scorch.NewBuilder(map[string]any{
		"path": store, "buildPathPrefix": dir, "forceSegmentType": "zap", "forceSegmentVersion": zapVersion,
		"internal": map[string][]byte{
			string(util.MappingInternalKey): mappingJSON,
			lengthKey:                       []byte(strconv.Itoa(textLength)),
		},
	})
	if err != nil {
		return "", err
	}
	if err := errors.Join(builder.Index(document.NewDocument("placeholder")), builder.Close()); err != nil {
		return "", err
	}
	files, err := os.ReadDir(store)
	if err != nil {
		return "", err
	}
	for _, file := range files {
		if filepath.Ext(file.Name()) == ".zap" {
			return filepath.Join(store, file.Name()), nil
		}
	}
	return "", errors.New("bleve wrote no segment")
}
