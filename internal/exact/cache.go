package exact

import (
	"hash/crc32"
	"sync"
	"sync/atomic"
)

// maxCachedSteps bounds each of the cache's two generations. A step takes about 300 bytes with its axes
// and inputs, so all the plans of one network stay within about 20 MB.
const maxCachedSteps = 1 << 15

// planCache keeps recent plans. When the newer generation is full, the older one is dropped.
type planCache struct {
	mu           sync.RWMutex
	newer, older map[string]*plan
	steps        int
	missed       [1024]atomic.Uint32 // the hashes of recent keys that had no plan
}

// repeats notes a key that has no plan, and reports whether it was noted lately. Keeping a plan costs about as much
// as making it, so it waits until a shape comes a second time.
func (c *planCache) repeats(key []byte) bool {
	hash := crc32.ChecksumIEEE(key)
	return c.missed[hash%uint32(len(c.missed))].Swap(hash) == hash
}

func (c *planCache) clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.newer, c.older = nil, nil
}

func (c *planCache) get(key []byte) *plan {
	c.mu.RLock()
	p, fresh := c.newer[string(key)]
	if !fresh {
		p = c.older[string(key)]
	}
	c.mu.RUnlock()
	if p != nil && !fresh {
		c.put(key, p)
	}
	return p
}

func (c *planCache) put(key []byte, p *plan) {
	c.mu.Lock()
	defer c.mu.Unlock()
	// A key grows with the findings, even where d-separation leaves few steps.
	size := len(p.steps) + len(key)/64
	if c.steps += size; c.newer == nil || c.steps > maxCachedSteps {
		c.older, c.newer, c.steps = c.newer, map[string]*plan{}, size
	}
	c.newer[string(key)] = p
}
