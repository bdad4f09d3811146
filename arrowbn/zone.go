package arrowbn

import (
	"sync"
	"time"
	_ "time/tzdata" // a model must read the same on a machine with no zone files
)

var locations sync.Map

// location loads a zone once. NewNetwork refuses an unknown name, so the fallback only serves "".
func location(name string) *time.Location {
	if name == "" {
		return time.UTC
	}
	if known, ok := locations.Load(name); ok {
		return known.(*time.Location)
	}
	zone, err := time.LoadLocation(name)
	if err != nil {
		return time.UTC
	}
	locations.Store(name, zone)
	return zone
}
