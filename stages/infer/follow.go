package infer

import (
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/tablebayes/tablebayes/artifacts"
)

// A Follower tracks a model's current run for a program that outlives its builds. It keeps the latest run open, and
// an older one only while it is leased, so that it can be pruned. T is what the program keeps beside each open run.
// A Follower is safe for concurrent use.
type Follower[T any] struct {
	locate  func() (string, error)
	prepare func(*Model) (T, error)
	// looking makes looks take turns, so that they record the runs in the order in which they were current.
	looking sync.Mutex

	mu sync.Mutex
	// runs has each run that a look has found, oldest first.
	runs    []*followedRun[T]
	resting bool
}

type followedRun[T any] struct {
	path string
	// seen is when the last look that found this run began.
	seen   time.Time
	leases int
	model  *Model // nil while the run is closed
	value  T
}

// A Lease keeps one run open until Release.
type Lease[T any] struct {
	Model *Model
	Value T

	follower *Follower[T]
	run      *followedRun[T]
}

// Follow makes a follower of the model whose local path locate gives. It calls prepare whenever it opens a run.
func Follow[T any](locate func() (string, error), prepare func(*Model) (T, error)) *Follower[T] {
	return &Follower[T]{locate: locate, prepare: prepare}
}

// AsOf leases the run that the first look at or after a moment found, and looks now if none has been made. So the
// run is never older than the moment, and all calls with one moment get the same run, whatever is published meanwhile.
func (f *Follower[T]) AsOf(moment time.Time) (*Lease[T], error) {
	f.looking.Lock()
	defer f.looking.Unlock()
	moment = moment.Round(0) // the wall clock, since the moment may come from outside Go
	if at := slices.IndexFunc(f.runs, func(r *followedRun[T]) bool { return !r.seen.Before(moment) }); at >= 0 {
		return f.lease(f.runs[at])
	}
	began := time.Now().Round(0)
	if began.Before(moment) {
		began = moment
	}
	path, err := f.locate()
	if err != nil {
		return nil, err
	}
	if path, err = artifacts.Current(path); err != nil {
		return nil, err
	}
	run := &followedRun[T]{path: path}
	isNew := len(f.runs) == 0 || f.runs[len(f.runs)-1].path != path
	if !isNew {
		run = f.runs[len(f.runs)-1]
	}
	lease, err := f.lease(run)
	if err != nil {
		return nil, err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	run.seen = began
	if isNew {
		f.runs = append(f.runs, run)
		f.closeUnused()
	}
	return lease, nil
}

// Latest leases the newest run that has been found, with no wait for a look. It returns nil if that run is not open.
func (f *Follower[T]) Latest() *Lease[T] {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.runs) == 0 {
		return nil
	}
	return f.leaseIfOpen(f.runs[len(f.runs)-1])
}

// Rest closes each run once it is not leased. A later AsOf opens it again.
func (f *Follower[T]) Rest() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.resting = true
	f.closeUnused()
}

// Release ends the lease. Its model must not be used afterwards.
func (l *Lease[T]) Release() {
	l.follower.mu.Lock()
	defer l.follower.mu.Unlock()
	l.run.leases--
	l.follower.closeUnused()
}

// lease opens a run if need be. The caller holds looking.
func (f *Follower[T]) lease(run *followedRun[T]) (*Lease[T], error) {
	f.mu.Lock()
	f.resting = false
	lease := f.leaseIfOpen(run)
	f.mu.Unlock()
	if lease != nil {
		return lease, nil
	}
	model, err := Open(run.path)
	if err != nil {
		return nil, err
	}
	value, err := f.prepare(model)
	if err != nil {
		return nil, errors.Join(err, model.Close())
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	run.model, run.value = model, value
	return f.leaseIfOpen(run), nil
}

func (f *Follower[T]) leaseIfOpen(run *followedRun[T]) *Lease[T] {
	if run.model == nil {
		return nil
	}
	run.leases++
	return &Lease[T]{Model: run.model, Value: run.value, follower: f, run: run}
}

func (f *Follower[T]) closeUnused() {
	for i, run := range f.runs {
		wanted := run.leases > 0 || (i == len(f.runs)-1 && !f.resting)
		if run.model != nil && !wanted {
			_ = run.model.Close() // it was only read
			var none T
			run.model, run.value = nil, none
		}
	}
}
