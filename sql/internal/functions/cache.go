package functions

import (
	"slices"
	"sync"
	"time"

	"github.com/tablebayes/tablebayes/internal/rowscore"
	"github.com/tablebayes/tablebayes/stages/infer"
)

// maxOpen bounds the models that stay open. Each holds its network, the kept columns that questions have named,
// recent answers, and the row scorer's plans.
const maxOpen = 8

var models cache

// A run is an open model.
type run struct {
	model   *infer.Model
	engine  *rowscore.Engine
	answers answers
}

func newRun(model *infer.Model) (*run, error) {
	engine, err := model.RowEngine()
	return &run{model: model, engine: engine}, err
}

// A cache has a follower for each model that the process has used, and keeps those used last open. The others rest,
// and remember which run each statement has seen.
type cache struct {
	mu        sync.Mutex
	followers map[string]*infer.Follower[*run]
	// open has the one used last at its end.
	open []*infer.Follower[*run]
}

// lease gives the run that a statement which began at some moment sees of the model at an absolute path, or a URL.
func (c *cache) lease(path string, began time.Time) (*infer.Lease[*run], error) {
	follower := c.follower(path)
	lease, err := follower.AsOf(began)
	if err != nil {
		return nil, err
	}
	if oldest := c.noteUse(follower); oldest != nil {
		oldest.Rest()
	}
	return lease, nil
}

func (c *cache) follower(path string) *infer.Follower[*run] {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.followers == nil {
		c.followers = map[string]*infer.Follower[*run]{}
	}
	if c.followers[path] == nil {
		c.followers[path] = infer.Follow(func() (string, error) { return locate(path) }, newRun)
	}
	return c.followers[path]
}

// noteUse returns the follower that must make room for the one just used, if any must.
func (c *cache) noteUse(used *infer.Follower[*run]) (oldest *infer.Follower[*run]) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.open = append(slices.DeleteFunc(c.open, func(f *infer.Follower[*run]) bool { return f == used }), used)
	if len(c.open) > maxOpen {
		oldest, c.open = c.open[0], c.open[1:]
	}
	return oldest
}
