package engine

import (
	"fmt"
	"os"
	"sync"
)

// blockBytes is the size of an operand's block that stays in the second-level
// cache while other operands stream through: half of that cache.
var blockBytes = sync.OnceValue(func() int {
	// Few cores have less than the smallest; a cache past the largest is shared
	// between cores.
	const smallest, usual, largest = 256, 512, 2048
	return min(max(cacheKibibytes(2, usual), smallest), largest) << 10 / 2
})

// lastCacheBytes is the size of the cache before memory.
var lastCacheBytes = sync.OnceValue(func() int {
	// Of a cache past the largest, other cores and machines use most.
	const usual, largest = 32 << 10, 64 << 10
	return min(cacheKibibytes(3, usual), largest) << 10
})

// cacheKibibytes is the size of the second or third level of cache, if the system tells.
func cacheKibibytes(level, otherwise int) (size int) {
	// Linux lists the first level twice, for data and instructions, and counts from 0.
	text, err := os.ReadFile(fmt.Sprintf("/sys/devices/system/cpu/cpu0/cache/index%d/size", level))
	if err == nil {
		_, err = fmt.Sscanf(string(text), "%dK", &size)
	}
	if err != nil {
		return otherwise
	}
	return size
}

// nearBytes is the size of a block that fits any core's first-level cache.
const nearBytes = 32 << 10
