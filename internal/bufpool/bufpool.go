// Package bufpool recycles the memory of results and of scratch space.
package bufpool

import (
	"math/bits"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"
)

// Alignment is that of every buffer: a cache line, and the widest vector.
const Alignment = 64

const (
	// Each doubling of size has 1<<stepBits classes, so a buffer wastes at most an eighth.
	stepBits   = 3
	numClasses = bits.UintSize << stepBits
	// Up to maxSmall bytes a lock would be felt beside the work done on a buffer,
	// so those classes are kept per processor, and the collector empties them.
	maxSmall = 16 << 10
)

// Buffer is memory on loan. One that is never released is collected.
type Buffer struct {
	// Bytes is aligned to Alignment, and starts with whatever its last user left.
	Bytes []byte
	// Header stays with the buffer from loan to loan, so that a user's own record
	// of it is recycled too, without a second pool.
	Header any

	memory []byte
	class  int
}

var small [numClasses]sync.Pool

// Get returns a buffer of the given length, the most recently released if there
// is one of its class.
func Get(bytes int) *Buffer {
	class, capacity := classOf(bytes)
	var b *Buffer
	if capacity <= maxSmall {
		b, _ = small[class].Get().(*Buffer)
	} else {
		b = take(class, capacity)
	}
	if b == nil {
		b = &Buffer{memory: Allocate(capacity), class: class}
	}
	b.Bytes = b.memory[:bytes:bytes]
	return b
}

// Release returns b to the pool. Neither b nor its bytes may be used afterwards.
func (b *Buffer) Release() {
	b.Bytes = nil
	if len(b.memory) <= maxSmall {
		small[b.class].Put(b)
	} else {
		shelve(b)
	}
}

// classOf rounds a size up to the capacity of its class.
func classOf(bytes int) (class, capacity int) {
	lastLine := uint(max(bytes, 1)-1) / Alignment
	shift := max(bits.Len(lastLine)-stepBits-1, 0)
	step := int(lastLine >> shift)
	return shift<<stepBits + step, (step + 1) << shift * Alignment
}

// Allocate returns aligned, uncleared memory that does not belong to the pool.
func Allocate(capacity int) []byte {
	charged, lead := charge(capacity), stagger(capacity)
	memory := uncleared(lead + capacity + Alignment - 1)
	record(memory, charged)
	skip := lead + int(-uintptr(unsafe.Pointer(&memory[0]))%Alignment)
	memory = memory[skip : skip+capacity]
	useHugePages(memory)
	return memory
}

var staggered atomic.Uint32

// stagger gives large buffers different starts within a page. Go starts each at a page,
// so a loop over several would use one set of the cache, and take its loads to depend on its stores.
func stagger(capacity int) int {
	const pageAligned, linesPerPage, step = 32 << 10, 64, 23
	if capacity < pageAligned {
		return 0
	}
	return int(staggered.Add(step)%linesPerPage) * Alignment
}

// uncleared is make without the zeroing, which costs more than most operations, on
// one thread and past any deadline. A strings.Builder is Go's one public way to such
// memory. Its string is dropped here, so nobody sees a string change.
func uncleared(bytes int) []byte {
	var b strings.Builder
	b.Grow(bytes)
	b.WriteByte(0)
	return unsafe.Slice(unsafe.StringData(b.String()), bytes)
}
