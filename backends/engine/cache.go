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
	kibibytes := usual
	// Linux lists the first-level data and instruction caches, then this one.
	if text, err := os.ReadFile("/sys/devices/system/cpu/cpu0/cache/index2/size"); err == nil {
		if _, err := fmt.Sscanf(string(text), "%dK", &kibibytes); err != nil {
			kibibytes = usual
		}
	}
	return min(max(kibibytes, smallest), largest) << 10 / 2
})

// nearBytes is the size of a block that fits any core's first-level cache.
const nearBytes = 32 << 10
