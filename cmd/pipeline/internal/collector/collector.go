// Package collector sets how often Go collects the program's garbage, unless the user has set GOGC.
//
// Go's first collection comes when the heap reaches 4 MB, and the next whenever it has doubled. One question needs a
// few times that and frees almost nothing, so it would spend a fifth of its time on three useless collections.
// Importing this package puts the first one off. It imports little, so that it is initialized before the libraries.
package collector

import (
	"os"
	"runtime"
	"runtime/debug"
	"sync"
)

// These are values of GOGC. The first collection comes at 4 MB times the value over 100, so startPercent gives 48 MB.
const (
	startPercent   = 1200
	usualPercent   = 100
	thriftyPercent = 25
)

var (
	userChose = os.Getenv("GOGC") != ""
	mutex     sync.Mutex
	percent   = startPercent
)

func init() {
	if userChose {
		return
	}
	debug.SetGCPercent(startPercent)
	// The first collection finds this pointer unreachable, and so runs the cleanup.
	runtime.AddCleanup(new(*byte), lowerTo, usualPercent)
}

// BeThrifty has garbage collected sooner from now on. It is for when the usual doubling of the heap would be most of
// the program's peak.
func BeThrifty() { lowerTo(thriftyPercent) }

func lowerTo(lower int) {
	mutex.Lock()
	defer mutex.Unlock()
	if !userChose && lower < percent {
		percent = lower
		debug.SetGCPercent(lower)
	}
}
