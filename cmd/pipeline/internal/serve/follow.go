package serve

import (
	"bytes"
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/cmd/pipeline/internal/api"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/pipeline/report"
	"github.com/tablebayes/tablebayes/stages/infer"
)

// A run is an open model, and its page.
type run struct {
	service *api.Service
	page    []byte
}

func prepareRun(model *infer.Model) (_ *run, err error) {
	c := &artifacts.Contents{Manifest: model.Manifest(), Network: model.Network()}
	if c.Edges, err = model.Run().Edges(); err != nil {
		return nil, err
	}
	if c.Insights, err = model.Run().Insights(); err != nil {
		return nil, err
	}
	var page bytes.Buffer
	if err := report.WriteLive(&page, c); err != nil {
		return nil, err
	}
	return &run{service: api.New(model), page: page.Bytes()}, nil
}

const (
	// recheck is how long the server trusts that a run is still current.
	recheck = time.Second
	// patience is how long a request waits for a look at the model. A new run that takes longer to fetch
	// is fetched all the same, while the last one answers.
	patience = 2 * time.Second
)

// A poller paces a follower's looks, and keeps slow or failed ones from holding up requests.
type poller struct {
	runs *infer.Follower[*run]
	// life bounds each look, which outlasts the request that set it off.
	life  context.Context
	stop  context.CancelFunc
	looks sync.WaitGroup

	mu      sync.Mutex
	checked time.Time
	// looking is closed when the look under way ends or has been waited for long enough. It is nil between looks.
	looking <-chan struct{}
}

func follow(ctx context.Context, locate func(context.Context) (string, error)) (*poller, error) {
	f := new(poller)
	f.life, f.stop = context.WithCancel(ctx)
	f.runs = infer.Follow(func() (string, error) { return locate(f.life) }, prepareRun)
	if err := f.refresh(); err != nil {
		f.stop()
		return nil, err
	}
	return f, nil
}

func (f *poller) refresh() error {
	lease, err := f.runs.AsOf(time.Now())
	if err == nil {
		lease.Release()
	}
	return err
}

// look starts a look for a new run if one is due, and returns what to wait on, or nil.
func (f *poller) look() <-chan struct{} {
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
			slog.Warn("still serving the last run", "cause", fault.Spell(err, fault.Flag))
		}
		f.mu.Lock()
		defer f.mu.Unlock()
		f.looking, f.checked = nil, time.Now()
	})
	return f.looking
}

// acquire leases the run to answer from, or returns nil once the poller is closed.
func (f *poller) acquire() *infer.Lease[*run] {
	if looking := f.look(); looking != nil {
		<-looking
	}
	return f.runs.Latest()
}

func (f *poller) close() {
	f.mu.Lock()
	f.stop() // under the lock, so that no look starts later
	f.mu.Unlock()
	f.looks.Wait()
	f.runs.Rest()
}
