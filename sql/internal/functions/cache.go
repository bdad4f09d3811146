package functions

import (
	"maps"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/rowscore"
	"github.com/tablebayes/tablebayes/stages/infer"
)

const (
	// idleGap is how long a model must go unused before its current run is looked up again. It is far more
	// than passes between the chunks of a scan, and far less than between two builds.
	idleGap = time.Second
	// maxRuns bounds the runs that stay open. Each holds its network, the kept columns that questions have
	// named, recent answers, and the row scorer's plans.
	maxRuns = 8
	// maxPaths is how many paths are remembered before the idle ones are swept.
	maxPaths = 1024
)

var models = newCache(time.Now)

// A cache follows paths to runs, and keeps the latest runs open. The two are apart so that closing a run
// for room never moves a scan to another.
type cache struct {
	now   func() time.Time
	mu    sync.Mutex
	paths map[string]*path
	runs  map[string]*run
}

// A path is a model as users name it.
type path struct {
	run      string
	holders  int
	released time.Time
}

// A run is an open model.
type run struct {
	opening sync.Once
	model   *infer.Model
	engine  *rowscore.Engine
	err     error
	answers answers

	users int
	used  time.Time
}

func newCache(now func() time.Time) *cache {
	return &cache{now: now, paths: map[string]*path{}, runs: map[string]*run{}}
}

func (p *path) idle(now time.Time) bool { return p.holders == 0 && now.Sub(p.released) >= idleGap }

// hold keeps a model on one run until release.
func (c *cache) hold(name string) (*path, error) {
	if name == "" {
		return nil, fault.Input("the model's path is empty")
	}
	if strings.Contains(name, "://") {
		return nil, fault.Input("the model %s is not a local path; copy it to a directory, or use pipeline sql --model", name)
	}
	absolute, err := filepath.Abs(strings.Clone(name))
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	now := c.now()
	p := c.paths[absolute]
	if p == nil || p.idle(now) {
		current, err := artifacts.Current(absolute)
		if err != nil {
			return nil, err
		}
		if p != nil && p.run != current {
			c.drop(p.run) // so that it can be pruned
		}
		if len(c.paths) >= maxPaths {
			maps.DeleteFunc(c.paths, func(_ string, p *path) bool { return p.idle(now) })
		}
		p = &path{run: current}
		c.paths[absolute] = p
	}
	p.holders++
	return p, nil
}

func (c *cache) release(p *path) {
	c.mu.Lock()
	defer c.mu.Unlock()
	p.holders, p.released = p.holders-1, c.now()
}

// use lends work a model's run.
func (c *cache) use(name string, work func(*run) error) error {
	p, err := c.hold(name)
	if err != nil {
		return err
	}
	defer c.release(p)
	r := c.borrow(p.run)
	defer c.giveBack(p.run, r)
	r.opening.Do(func() {
		r.err = fault.Input("cannot open %s", p.run) // stands if opening panics
		if r.model, r.err = infer.Open(p.run); r.err == nil {
			r.engine, r.err = r.model.RowEngine()
		}
	})
	if r.err != nil {
		return r.err
	}
	return work(r)
}

func (c *cache) borrow(dir string) *run {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.runs[dir] == nil {
		c.runs[dir] = new(run)
	}
	c.runs[dir].users++
	return c.runs[dir]
}

func (c *cache) giveBack(dir string, r *run) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if r.users, r.used = r.users-1, c.now(); r.err != nil {
		c.drop(dir) // the next call tries again
	}
	for len(c.runs) > maxRuns {
		oldest := ""
		for dir, r := range c.runs {
			if r.users == 0 && (oldest == "" || r.used.Before(c.runs[oldest].used)) {
				oldest = dir
			}
		}
		if oldest == "" {
			return
		}
		c.drop(oldest)
	}
}

// drop closes a run, unless it is in use.
func (c *cache) drop(dir string) {
	if r := c.runs[dir]; r != nil && r.users == 0 {
		delete(c.runs, dir)
		if r.model != nil {
			_ = r.model.Close() // it was only read
		}
	}
}

// holds is the models that a scan has used, by name. They stay on their runs however long it stalls.
type holds map[string]*path

func (h holds) add(name string) error {
	if h[name] == nil {
		p, err := models.hold(name)
		if err != nil {
			return err
		}
		h[strings.Clone(name)] = p
	}
	return nil
}

// Close ends the scan.
func (h holds) Close() error {
	for _, p := range h {
		models.release(p)
	}
	return nil
}
