// Package parallel spreads a loop over the threads that the process may use.
package parallel

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
)

// Workers is the number of goroutines that For runs at most. It follows GOMAXPROCS, which --threads sets.
func Workers() int { return runtime.GOMAXPROCS(0) }

// For calls work for each i in [0, n), passing a worker number below Workers for scratch space that is
// not shared. It stops early on an error or when ctx ends, and returns the error of the lowest i, so that
// the number of threads does not change the message.
func For(ctx context.Context, n int, work func(worker, i int) error) error {
	var (
		next     atomic.Int64
		working  sync.RWMutex // each helper holds it to read
		mu       sync.Mutex
		failed   error
		failedAt = n
	)
	run := func(worker int) {
		for ctx.Err() == nil {
			i := int(next.Add(1) - 1)
			if i >= n {
				return
			}
			if err := work(worker, i); err != nil {
				next.Store(int64(n))
				mu.Lock()
				if i < failedAt {
					failed, failedAt = err, i
				}
				mu.Unlock()
				return
			}
		}
	}
	for worker := 1; worker < min(Workers(), n); worker++ {
		delegate(func() {
			working.RLock()
			defer working.RUnlock()
			run(worker)
		})
	}
	run(0)
	// A helper that has not begun is not waited for, since it will find nothing left to do.
	if !spin(working.TryLock) {
		working.Lock()
	}
	defer working.Unlock()
	if failed != nil {
		return failed
	}
	return ctx.Err()
}
