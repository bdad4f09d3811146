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

const (
	// recheck is how long the server trusts that a run is still current.
	recheck = time.Second
	// patience is how long a request waits for a look at the model. A new run that takes longer to fetch
	// is fetched all the same, while the last one answers.
	patience = 2 * time.Second
)

// A follower holds a model's current run.
type follower struct {
	locate func(context.Context) (string, error)
	// life bounds each look, which outlasts the request that set it off.
	life  context.Context
	stop  context.CancelFunc
	looks sync.WaitGroup
	path  string // only the look under way uses it

	mu      sync.Mutex
	current *run
	checked time.Time
	// looking is closed when the look under way ends or has been waited for long enough. It is nil between looks.
	looking <-chan struct{}
}

func follow(ctx context.Context, locate func(context.Context) (string, error)) (*follower, error) {
	f := &follower{locate: locate}
	f.life, f.stop = context.WithCancel(ctx)
	if err := f.refresh(); err != nil {
		f.stop()
		return nil, err
	}
	return f, nil
}

func (f *follower) refresh() error {
	path, err := f.locate(f.life)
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
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.current != nil {
		go f.current.retire()
	}
	f.path, f.current = path, next
	return nil
}

// look starts a look for a new run if one is due, and returns what to wait on, or nil.
func (f *follower) look() <-chan struct{} {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.looking != nil || time.Since(f.checked) <= recheck || f.life.Err() != nil {
		return f.looking
	}
	wait, done := context.WithTimeout(f.life, patience)
	f.looking = wait.Done()
	f.looks.Go(func() {
		defer done()
		if err := f.refresh(); err != nil && f.life.Err() == nil {
			slog.Warn("still serving the last run", "cause", err)
		}
		f.mu.Lock()
		defer f.mu.Unlock()
		f.looking, f.checked = nil, time.Now()
	})
	return f.looking
}

// acquire returns the run to answer from, or nil once the follower is closed. The caller marks its users done.
func (f *follower) acquire() *run {
	if looking := f.look(); looking != nil {
		<-looking
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.current != nil {
		f.current.users.Add(1)
	}
	return f.current
}

func (f *follower) close() {
	f.mu.Lock()
	f.stop() // under the lock, so that no look starts later
	f.mu.Unlock()
	f.looks.Wait()
	f.mu.Lock()
	last := f.current
	f.current = nil
	f.mu.Unlock()
	last.retire()
}
