package parallel

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"time"
)

// The pauses make helpers finish at, before and after the end of their patience.
func TestNestedLoopsDoEachItemOnce(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	for round := range 300 {
		time.Sleep(time.Duration(round%4) * patience / 2)
		done, busy := make([]int, round%7*5), make([]atomic.Bool, Workers())
		err := For(t.Context(), round%7, func(worker, i int) error {
			if busy[worker].Swap(true) {
				return errors.New("two helpers have one number")
			}
			defer busy[worker].Store(false)
			return For(t.Context(), 5, func(_, j int) error { done[i*5+j]++; return nil })
		})
		if err != nil || slices.ContainsFunc(done, func(n int) bool { return n != 1 }) {
			t.Fatalf("round %d did %v: %v", round, done, err)
		}
	}
}

func TestTheFirstErrorWins(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	err := For(t.Context(), 100, func(_, i int) error {
		if i == 0 {
			time.Sleep(5 * patience)
		}
		return fmt.Errorf("item %d", i)
	})
	if err == nil || err.Error() != "item 0" {
		t.Errorf("got %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if err := For(ctx, 1<<30, func(int, int) error { cancel(); return nil }); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
