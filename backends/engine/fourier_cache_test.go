package engine

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func keyOfLength(n int) planKey { return planKey{transform: transform{n: n}} }

func TestPlanCacheDropsThePlanUsedLongestAgo(t *testing.T) {
	for name, room := range map[string]struct{ plans, bytes int }{
		"by count": {maxPlans, 1},
		"by bytes": {4, maxPlanBytes / 4},
	} {
		t.Run(name, func(t *testing.T) {
			var cache planCache
			for n := range room.plans {
				cache.add(keyOfLength(n), n, room.bytes)
			}
			assert.Equal(t, 0, cache.find(keyOfLength(0)))
			cache.add(keyOfLength(room.plans), room.plans, room.bytes)
			assert.Nil(t, cache.find(keyOfLength(1)))
			assert.Equal(t, 0, cache.find(keyOfLength(0)))
			assert.Len(t, cache.entries, room.plans)
		})
	}
}

func TestPlanCacheKeepsNoPlanLargerThanItself(t *testing.T) {
	var cache planCache
	cache.add(keyOfLength(1), 1, 1)
	cache.add(keyOfLength(2), 2, maxPlanBytes+1)
	assert.Equal(t, 1, cache.find(keyOfLength(1)))
	assert.Nil(t, cache.find(keyOfLength(2)))
}
