package exact

import "sync"

// maxCachedSteps bounds each of the cache's two generations. A step takes about 300 bytes with its axes
// and inputs, so all the plans of one network stay within about 20 MB.
const maxCachedSteps = 1 << 15

// planCache keeps recent plans. When the newer generation is full, the older one is dropped.
type planCache struct {
	mu           sync.RWMutex
	newer, older map[string]*plan
	steps        int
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
