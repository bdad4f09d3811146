package artifacts

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/access"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/layout"
	"github.com/tablebayes/tablebayes/internal/parallel"
	"github.com/tablebayes/tablebayes/premises"
)

// A Draft is a run that is being written. It holds its model's lock until Publish or Abort.
// Its Write methods and Adopt may run at the same time as each other, each once, and must return before Publish.
type Draft struct {
	model modelDir
	id    string
	dir   string
	// limits are applied again to each file, once it has been written.
	limits []access.Limit

	mu        sync.Mutex
	checksums map[string]Checksum
	adopted   map[string]bool // the files and folders of the caller's that are on disk already
	keptRows  int64
	failed    error // the first failed write, after which the draft cannot be published
	ended     bool
}

// Begin starts a new run in a model's directory, which it makes if need be. It refuses a directory that holds
// something else, waits for any other build there to end, and removes what builds that died have left.
func Begin(ctx context.Context, model string) (*Draft, error) { return begin(ctx, model, disk{}) }

func begin(ctx context.Context, model string, disk disk) (*Draft, error) {
	if model == "" {
		return nil, fault.Input("the model's path is empty; give one with %s", fault.Option("out"))
	}
	d := &Draft{
		model:     modelDir{disk: disk, path: filepath.Clean(model)},
		checksums: map[string]Checksum{},
		adopted:   map[string]bool{},
	}
	if err := d.model.acquire(ctx); err != nil {
		return nil, err
	}
	last := ""
	if ids := runIDs(model); len(ids) > 0 {
		last = ids[len(ids)-1]
	}
	d.id = layout.NewID(time.Now(), last)
	d.dir = d.model.join(scrapPrefix + "draft-" + d.id)
	if err := errors.Join(d.model.sweep(), disk.mkdir(d.dir)); err != nil {
		d.Abort()
		return nil, err
	}
	return d, nil
}

// Dir returns the draft's directory. Files that the caller puts there become part of the run.
func (d *Draft) Dir() string { return d.dir }

// RunID returns the id that the run will have.
func (d *Draft) RunID() string { return d.id }

// Restrict closes the model, with its older runs and all that the draft will hold, to those whom the limit shuts
// out. Call it before anything is written.
func (d *Draft) Restrict(limit access.Limit) error {
	d.limits = append(d.limits, limit)
	return d.restrict()
}

// restrict leaves alone the user's own files beside the runs.
func (d *Draft) restrict() error {
	for _, limit := range d.limits {
		if err := limit.Apply(d.model.path + "/."); err != nil { // the dot follows a link to the model
			return err
		}
		for _, name := range []string{filepath.Base(d.dir), layout.Runs, layout.Current, lockFile} {
			if err := limit.ApplyAll(d.model.join(name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	return nil
}

// Write writes every part of c but its manifest, which Publish takes.
func (d *Draft) Write(ctx context.Context, c *Contents) error {
	parts := []func() error{
		func() error { return d.WritePremises(ctx, c.Premises, c.Insights) },
		func() error { return d.WriteRows(ctx, c.Rows) },
		func() error { return d.WriteNetwork(ctx, c.Network, c.Edges) },
		func() error { return d.WriteVectors(ctx, c.Vectors) },
		func() error { return d.WriteTrace(ctx, c.Trace) },
		func() error { return d.WriteTrees(ctx, c.Trees) },
		func() error { return d.WriteRules(ctx, c.Rules) },
	}
	return parallel.For(ctx, len(parts), func(_, i int) error { return parts[i]() })
}

// WriteNetwork writes the variables, their states and cells, the probability tables and the edges.
func (d *Draft) WriteNetwork(ctx context.Context, network *arrowbn.Network, edges []arrowbn.Edge) error {
	if network == nil {
		return errors.New("a run needs a network")
	}
	nodes := network.Nodes()
	variables := convert(nodes, func(n arrowbn.Node) *arrowbn.Variable { return n.Variable })
	return d.files(ctx, map[string]func(io.Writer) error{
		variablesFile: func(w io.Writer) error { return writeVariables(w, nodes) },
		statesFile:    func(w io.Writer) error { return WriteStates(w, variables) },
		valuesFile:    func(w io.Writer) error { return writeCells(w, variables) },
		cptsFile:      func(w io.Writer) error { return writeTables(w, nodes) },
		edgesFile: func(w io.Writer) error {
			return writeTable(w, len(edges), func(i int) edgeRow { return edgeRow(edges[i]) })
		},
	})
}

// WritePremises writes the premises and the insights. Either list may be empty.
func (d *Draft) WritePremises(ctx context.Context, list, insights []premises.Premise) error {
	return d.files(ctx, map[string]func(io.Writer) error{
		premisesFile: func(w io.Writer) error {
			return writeTable(w, len(list), func(i int) premiseRow { return newPremiseRow(&list[i]) })
		},
		insightsFile: func(w io.Writer) error {
			return writeTable(w, len(insights), func(i int) insightRow {
				return insightRow{int32(insights[i].Rank), newPremiseRow(&insights[i])}
			})
		},
	})
}

// WriteRows writes the kept rows, with their places and weights. It writes nothing for a table that is nil or empty.
func (d *Draft) WriteRows(ctx context.Context, t *arrowbn.Table) error {
	if t == nil || t.Rows() == 0 {
		return nil
	}
	d.mu.Lock()
	d.keptRows = int64(t.Rows())
	d.mu.Unlock()
	err := d.file(ctx, rowsFile, func(w io.Writer) error { return writeRows(ctx, w, t) })
	if err == nil && t.Weights != nil {
		err = d.file(ctx, weightsFile, func(w io.Writer) error { return writeWeights(w, t.Weights, t.Rows()) })
	}
	if err != nil || t.Places == nil {
		return err
	}
	return d.file(ctx, placesFile, func(w io.Writer) error {
		if len(t.Places) != t.Rows() {
			return fmt.Errorf("%d rows have %d places", t.Rows(), len(t.Places))
		}
		return writePlaces(w, t.Places)
	})
}

// WriteVectors writes the embeddings, if there are any.
func (d *Draft) WriteVectors(ctx context.Context, vectors []Vector) error {
	if len(vectors) == 0 {
		return nil
	}
	return d.file(ctx, vectorsFile, func(w io.Writer) error { return writeSlice(w, vectors) })
}

// WriteTrace writes the steps of an LLM-guided search, if there are any.
func (d *Draft) WriteTrace(ctx context.Context, steps []Step) error {
	if len(steps) == 0 {
		return nil
	}
	return d.file(ctx, traceFile, func(w io.Writer) error { return writeSlice(w, steps) })
}

// files writes several files at once, so that none waits while another goes to disk.
func (d *Draft) files(ctx context.Context, writers map[string]func(io.Writer) error) error {
	var group errgroup.Group
	for name, write := range writers {
		group.Go(func() error { return d.file(ctx, name, write) })
	}
	return group.Wait()
}

// file writes one file and notes its checksum. Once one has failed, the rest fail with the same error.
func (d *Draft) file(ctx context.Context, name string, write func(io.Writer) error) error {
	d.mu.Lock()
	err := d.failed
	d.mu.Unlock()
	if err != nil {
		return err
	}
	sum, err := d.create(ctx, name, write)
	d.mu.Lock()
	defer d.mu.Unlock()
	if err != nil {
		d.failed = cmp.Or(d.failed, fmt.Errorf("writing %s of %s: %w", name, d.model.path, err))
		return d.failed
	}
	d.checksums[name] = sum
	return nil
}

func (d *Draft) create(ctx context.Context, name string, write func(io.Writer) error) (Checksum, error) {
	disk, path := d.model.disk, filepath.Join(d.dir, name)
	file, err := disk.open(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL)
	if err != nil {
		return Checksum{}, err
	}
	defer file.Close()
	sum := newSummer()
	buffer := bufio.NewWriterSize(io.MultiWriter(untilDone{ctx}, diskWriter{disk, file}, sum), blockSize)
	if err := write(buffer); err != nil {
		return Checksum{}, err
	}
	if err := buffer.Flush(); err != nil {
		return Checksum{}, err
	}
	if err := disk.do("sync", path, file.Sync); err != nil {
		return Checksum{}, err
	}
	return sum.checksum(), disk.do("close", path, file.Close)
}

// untilDone is a writer that fails once its context ends.
type untilDone struct{ ctx context.Context }

func (w untilDone) Write(p []byte) (int, error) { return len(p), w.ctx.Err() }

// Publish makes the draft the model's current run, in one atomic step, and returns the run's path. It then
// prunes all but the last keepRuns runs, or three if keepRuns is not positive. If it fails, the run that
// was current still is. The draft has ended either way.
//
// It fills in the manifest's FormatVersion, RunID, KeptRows and checksums, and Created and Program if empty.
func (d *Draft) Publish(ctx context.Context, m Manifest, keepRuns int) (string, error) {
	if d.ended {
		return "", errors.New("the draft was already published or aborted")
	}
	defer d.Abort()
	if err := d.finish(ctx, m); err != nil {
		return "", err
	}
	if err := d.model.install(d.dir, d.id); err != nil {
		return "", fmt.Errorf("publishing to %s: %w", d.model.path, err)
	}
	if keepRuns <= 0 {
		keepRuns = layout.DefaultKeepRuns
	}
	// The run is published, so the build has succeeded. Old runs stay unless the new link is safely on disk.
	err := d.model.disk.sync(d.model.path)
	if err == nil {
		err = d.model.prune(keepRuns, time.Now())
	}
	if err != nil {
		slog.WarnContext(ctx, "the run is published, but tidying up after it failed", "error", err)
	}
	return d.model.join(layout.Runs, d.id), nil
}

// finish writes the manifest, and leaves the whole draft on disk.
func (d *Draft) finish(ctx context.Context, m Manifest) error {
	if d.failed != nil {
		return d.failed
	}
	if _, ok := d.checksums[cptsFile]; !ok {
		return errors.New("a run needs a network")
	}
	if _, ok := d.checksums[premisesFile]; !ok {
		if err := d.WritePremises(ctx, nil, nil); err != nil {
			return err
		}
	}
	if err := d.adoptFiles(ctx, "."); err != nil {
		return fmt.Errorf("publishing to %s: %w", d.model.path, err)
	}
	m.FormatVersion, m.RunID, m.KeptRows, m.Checksums = FormatVersion, d.id, d.keptRows, d.checksums
	m.Program = cmp.Or(m.Program, ProgramVersion)
	if m.Created.IsZero() {
		m.Created = time.Now().UTC().Truncate(time.Millisecond)
	}
	text, err := sealed(m)
	if err != nil {
		return fmt.Errorf("writing the manifest of %s: %w", d.model.path, err)
	}
	if err := d.file(ctx, manifestFile, func(w io.Writer) error { _, err := w.Write(text); return err }); err != nil {
		return err
	}
	if err := d.model.disk.mkdir(d.model.join(layout.Runs)); err != nil {
		return err
	}
	return cmp.Or(d.restrict(), d.model.disk.sync(d.dir), ctx.Err())
}

// Adopt takes in a file or folder that the caller has put at the top of the draft, and will not change again.
// Publish would do the same, but a caller with other work in hand need not then wait for the disk.
func (d *Draft) Adopt(ctx context.Context, name string) error {
	err := d.adoptFiles(ctx, name)
	d.mu.Lock()
	defer d.mu.Unlock()
	if err != nil {
		d.failed = cmp.Or(d.failed, fmt.Errorf("writing %s of %s: %w", name, d.model.path, err))
		return d.failed
	}
	d.adopted[name] = true
	return nil
}

// adoptFiles checksums and syncs what the caller put under a name in the draft, and makes its modes follow the umask.
func (d *Draft) adoptFiles(ctx context.Context, under string) error {
	root, err := os.Stat(d.dir)
	if err != nil {
		return err
	}
	mode := root.Mode() & (fs.ModePerm | fs.ModeSetgid)
	var group errgroup.Group
	err = fs.WalkDir(os.DirFS(d.dir), under, func(name string, entry fs.DirEntry, err error) error {
		d.mu.Lock()
		_, written := d.checksums[name]
		adopted := d.adopted[name]
		d.mu.Unlock()
		path := filepath.Join(d.dir, name)
		switch {
		case err != nil || written || name == ".":
			return err
		case adopted:
			return fs.SkipDir
		case entry.IsDir():
			if err := d.setMode(path, mode); err != nil {
				return err
			}
			group.Go(func() error { return d.model.disk.sync(path) })
		default:
			group.Go(func() error { return d.adoptFile(name, mode&0o666) })
		}
		return ctx.Err()
	})
	return cmp.Or(group.Wait(), err)
}

func (d *Draft) adoptFile(name string, mode fs.FileMode) error {
	path := filepath.Join(d.dir, name)
	file, err := d.model.disk.open(path, os.O_RDONLY)
	if err != nil {
		return err
	}
	defer file.Close()
	sum, err := checksumOf(file)
	d.mu.Lock()
	d.checksums[name] = sum
	d.mu.Unlock()
	return cmp.Or(err, d.setMode(path, mode), d.model.disk.sync(path))
}

// setMode leaves a right mode alone, since some mounts give every file one mode and refuse to change it.
func (d *Draft) setMode(path string, mode fs.FileMode) error {
	if info, err := os.Stat(path); err == nil && info.Mode()&0o666 == mode&0o666 {
		return nil
	}
	return d.model.disk.chmod(path, mode)
}

// Abort removes the draft and unlocks the model. It does nothing after Publish, so it may be deferred.
func (d *Draft) Abort() {
	if d.ended {
		return
	}
	d.ended = true
	_ = d.model.sweep() // the next build sweeps again
	d.model.release()
}
