package artifacts

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/parquet-go/parquet-go"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/parallel"
	"github.com/tablebayes/tablebayes/premises"
)

// A Run is an opened run. It is safe for concurrent use, and holds off the run's pruning until Close.
type Run struct {
	path     string
	manifest Manifest
	files    map[string]*os.File
	network  func() (*arrowbn.Network, error)
	rows     func() (*parquet.File, error)
}

// Path returns the run's directory.
func (r *Run) Path() string { return r.path }

// Manifest returns the run's manifest, whose maps and slices the caller must not change.
func (r *Run) Manifest() Manifest { return r.manifest }

// Network returns the network. Only the first call reads it.
func (r *Run) Network() (*arrowbn.Network, error) { return r.network() }

// Edges reads the edges.
func (r *Run) Edges() ([]arrowbn.Edge, error) {
	rows, err := readFile[edgeRow](r, edgesFile)
	return convert(rows, func(e edgeRow) arrowbn.Edge { return arrowbn.Edge(e) }), err
}

// Premises reads the premises.
func (r *Run) Premises() ([]premises.Premise, error) {
	if !r.has(premisesFile) {
		return nil, nil
	}
	return r.readPremises()
}

// Insights reads the insights.
func (r *Run) Insights() ([]premises.Premise, error) {
	rows, err := readFile[insightRow](r, insightsFile)
	return convert(rows, insightRow.insight), err
}

// Vectors reads the embeddings. It returns nil if the run has none.
func (r *Run) Vectors() ([]Vector, error) { return readFile[Vector](r, vectorsFile) }

// Trace reads the steps of an LLM-guided search. It returns nil if the run has none.
func (r *Run) Trace() ([]Step, error) { return readFile[Step](r, traceFile) }

// Contents reads the whole run.
func (r *Run) Contents() (*Contents, error) {
	c := &Contents{Manifest: r.manifest}
	var errs [9]error
	c.Network, errs[0] = r.Network()
	c.Edges, errs[1] = r.Edges()
	c.Premises, errs[2] = r.Premises()
	c.Insights, errs[3] = r.Insights()
	c.Rows, errs[4] = r.Rows()
	c.Vectors, errs[5] = r.Vectors()
	c.Trace, errs[6] = r.Trace()
	c.Trees, errs[7] = r.Trees()
	c.Rules, errs[8] = r.Rules()
	if err := cmp.Or(errs[:]...); err != nil {
		return nil, err
	}
	return c, nil
}

// Close lets the run be pruned. What has been read from it stays valid. Closing twice does no harm.
func (r *Run) Close() error {
	var failed error
	for _, file := range r.files {
		if err := file.Close(); !errors.Is(err, os.ErrClosed) {
			failed = cmp.Or(failed, err)
		}
	}
	return failed
}

func (r *Run) has(name string) bool { return r.files[name] != nil }

// guard words read's error.
func (r *Run) guard(name string, read func() error) error {
	if err := recovering(read); err != nil {
		return damaged(r.path, name, err)
	}
	return nil
}

// recovering turns a panic into an error. parquet-go panics on some files that are not what it expects; one can only
// get past the checksums if another program wrote it.
func recovering(read func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	return read()
}

// smallBuffer is enough for page headers. A page passes it by, and is copied straight from the checked block.
const smallBuffer = 4 << 10

// decode opens one Parquet file, and hands it to read.
func (r *Run) decode(name string, read func(*parquet.File) error) error {
	return r.guard(name, func() error {
		sum := r.manifest.Checksums[name]
		file, err := parquet.OpenFile(checkedFile{r.files[name], sum}, sum.Size,
			parquet.ReadBufferSize(smallBuffer), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
		if err != nil {
			return err
		}
		return read(file)
	})
}

func readFile[T any](r *Run, name string) (rows []T, err error) {
	if !r.has(name) {
		return nil, nil
	}
	err = r.decode(name, func(file *parquet.File) error {
		rows, err = readSlice[T](file)
		return err
	})
	return rows, err
}

func (r *Run) readNetwork() (*arrowbn.Network, error) {
	variables, err := readFile[variableRow](r, variablesFile)
	if err != nil {
		return nil, err
	}
	nodes, err := nodesOf(variables)
	if err != nil {
		return nil, damaged(r.path, variablesFile, err)
	}
	sizes, err := tableSizes(nodes, variables)
	if err != nil {
		return nil, damaged(r.path, variablesFile, err)
	}
	// Each part fills different fields of the nodes.
	parts := []struct {
		file string
		read func(*parquet.File) error
	}{
		{cptsFile, func(f *parquet.File) error { return addProbabilities(nodes, sizes, f) }},
		{cptsFile, func(f *parquet.File) error { return addCounts(nodes, variables, sizes, f) }},
		{valuesFile, func(f *parquet.File) error { return addCells(nodes, variables, f) }},
		{statesFile, func(f *parquet.File) error { return addStates(nodes, variables, f) }},
	}
	if err := parallel.For(context.Background(), len(parts), func(_, i int) error { return r.decode(parts[i].file, parts[i].read) }); err != nil {
		return nil, err
	}
	network, err := arrowbn.NewNetwork(nodes)
	if err != nil {
		return nil, damaged(r.path, "", err)
	}
	return network, nil
}
