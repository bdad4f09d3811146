package parallel

import (
	"runtime"
	"sync/atomic"
	"time"
)

// patience is how long a goroutine polls before it gives up its thread. A search runs thousands of loops of
// under a millisecond, and waking a thread for each would take about as long as the loop.
const patience = 200 * time.Microsecond

var (
	// idle counts the helpers that are polling tasks, and have been promised none.
	idle  atomic.Int64
	tasks = make(chan func(), 1024)
)

// spin polls until done, or out of patience. Other goroutines run first.
func spin(done func() bool) bool {
	for start := time.Now(); !done(); runtime.Gosched() {
		if time.Since(start) > patience {
			return false
		}
	}
	return true
}

func claimIdle() bool {
	for n := idle.Load(); n > 0; n = idle.Load() {
		if idle.CompareAndSwap(n, n-1) {
			return true
		}
	}
	return false
}

// delegate runs a task on a helper that has just finished another, or else on a new one.
func delegate(task func()) {
	if claimIdle() {
		tasks <- task
	} else {
		go help(task)
	}
}

func help(task func()) {
	poll := func() bool {
		select {
		case task = <-tasks:
			return true
		default:
			return false
		}
	}
	for {
		task()
		idle.Add(1)
		if spin(poll) {
			continue
		}
		if claimIdle() {
			return
		}
		task = <-tasks // one was promised just now
	}
}
