package serve

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/internal/report"
	"github.com/tablebayes/tablebayes/stages/ask"
	"github.com/tablebayes/tablebayes/stages/infer"
)

// A run is an open model, and its page.
type run struct {
	model *infer.Model
	asker *ask.Asker
	page  []byte
	users sync.WaitGroup
}

func openRun(path string) (_ *run, err error) {
	model, err := infer.Open(path)
	if err != nil {
		return nil, err
	}
	c := &artifacts.Contents{Manifest: model.Manifest(), Network: model.Network()}
	var page bytes.Buffer
	if c.Edges, err = model.Run().Edges(); err == nil {
		c.Insights, err = model.Run().Insights()
	}
	if err == nil {
		err = report.Write(&page, c, true)
	}
	if err != nil {
		return nil, errors.Join(err, model.Close())
	}
	return &run{model: model, asker: ask.New(model, ask.Options{}), page: page.Bytes()}, nil
}

// retire closes the run once its last request has ended.
func (r *run) retire() {
	r.users.Wait()
	_ = r.model.Close() // it was only read
}

// recheck is how long the server trusts that a run is still current.
const recheck = time.Second

// A follower holds a model's current run.
type follower struct {
	locate  func(context.Context) (string, error)
	mu      sync.Mutex
	path    string
	current *run
	checked time.Time
}

func (f *follower) refresh(ctx context.Context) error {
	f.checked = time.Now()
	path, err := f.locate(ctx)
	if err == nil {
		path, err = artifacts.Current(path)
	}
	if err != nil || path == f.path {
		return err
	}
	next, err := openRun(path)
	if err != nil {
		return err
	}
	if f.current != nil {
		go f.current.retire()
	}
	f.path, f.current = path, next
	return nil
}

// acquire returns the run to answer from. The caller marks its users done.
func (f *follower) acquire(ctx context.Context) *run {
	f.mu.Lock()
	defer f.mu.Unlock()
	if time.Since(f.checked) > recheck {
		if err := f.refresh(ctx); err != nil {
			slog.Warn("still serving the last run", "cause", err)
		}
	}
	f.current.users.Add(1)
	return f.current
}

func (f *follower) close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.current.retire()
}
