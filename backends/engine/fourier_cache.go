package engine

import (
	"slices"
	"sync"

	"github.com/kiln/kiln/api"
)

const (
	// maxPlanBytes bounds the tables of all cached plans. It holds those of a prime length near 4 million in f32.
	maxPlanBytes = 128 << 20
	// maxPlans keeps the search short.
	maxPlans = 64
)

// planCache holds the plans that were used last, of every backend.
type planCache struct {
	mutex sync.Mutex
	// entries has the latest last.
	entries []cachedPlan
	bytes   int
}

type cachedPlan struct {
	key   planKey
	plan  any
	bytes int
}

type planKey struct {
	transform
	engine *engine
	folded bool
}

var fourierPlans planCache

func (c *planCache) find(key planKey) any {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for i, entry := range slices.Backward(c.entries) {
		if entry.key == key {
			c.entries = append(slices.Delete(c.entries, i, i+1), entry)
			return entry.plan
		}
	}
	return nil
}

// add keeps a plan unless it is too large. One that two calls made at once is kept twice, until the spare ages out.
func (c *planCache) add(key planKey, plan any, bytes int) {
	if bytes > maxPlanBytes {
		return
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for len(c.entries) == maxPlans || c.bytes+bytes > maxPlanBytes {
		c.bytes -= c.entries[0].bytes
		c.entries = slices.Delete(c.entries, 0, 1)
	}
	c.entries, c.bytes = append(c.entries, cachedPlan{key, plan, bytes}), c.bytes+bytes
}

func (e *engine) tilePlanFor(t transform) *tilePlan {
	key := planKey{t, e, false}
	p, found := fourierPlans.find(key).(*tilePlan)
	if !found {
		p = e.newTilePlan(t)
		fourierPlans.add(key, p, p.bytes())
	}
	return p
}

func (e *engine) foldedPlanFor(c *api.Call, t transform) (*foldedPlan, error) {
	key := planKey{t, e, true}
	if p, found := fourierPlans.find(key).(*foldedPlan); found {
		return p, nil
	}
	p, err := e.newFoldedPlan(c, t)
	if err == nil {
		fourierPlans.add(key, p, p.bytes())
	}
	return p, err
}
