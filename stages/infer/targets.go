package infer

import (
	"slices"
	"strings"
	"sync"

	"github.com/tablebayes/tablebayes/arrowbn"
)

// boundTargets remembers targets that have been bound, since the questions of a batch or of a SQL statement share a
// few. It keeps only short and plain ones, which hold no rows, and starts again when it is full.
type boundTargets struct {
	mutex  sync.RWMutex
	byText map[string]event
}

func (b *boundTargets) find(text string) (event, bool) {
	b.mutex.RLock()
	defer b.mutex.RUnlock()
	target, found := b.byText[text]
	return target, found
}

func (b *boundTargets) remember(text string, target event) {
	const mostTargets, longestText = 1024, 256
	if len(text) > longestText || target.clauses != nil || slices.ContainsFunc(target.conditions, arrowbn.Condition.Computed) {
		return
	}
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.byText == nil || len(b.byText) == mostTargets {
		b.byText = map[string]event{}
	}
	target.conditions = slices.Clip(target.conditions)
	b.byText[strings.Clone(text)] = target // SQL lends its text only for one call
}
