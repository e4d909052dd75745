package bufpool

import (
	"math"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"weak"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"github.com/kiln/kiln/api"
)

// sampleBytes is how much small memory one entry of the ledger stands for,
// since an entry costs about as much as a small buffer.
const sampleBytes = 256 << 10

// ledger knows the memory that this package has allocated and the collector has not freed.
var ledger struct {
	// held is the sum of the entries, some of which may be dead.
	held, limit atomic.Int64
	// small is the sum of all small allocations ever made.
	small atomic.Int64

	mutex   sync.Mutex
	entries []entry
	// pruneAt is the number of entries at which the dead ones are dropped.
	pruneAt int
}

type entry struct {
	memory weak.Pointer[byte]
	bytes  int64
}

// addressable is half the address space at most, and less than Go's largest allocation.
const addressable = min(math.MaxInt/2, 1<<46)

// defaultLimit leaves a tenth of the machine's or the container's memory for all else.
var defaultLimit = sync.OnceValue(func() int64 {
	var limit uint64 = addressable
	for _, source := range []memlimit.Provider{memlimit.FromSystem, memlimit.FromCgroup} {
		if total, err := source(); err == nil {
			limit = min(limit, total/10*9)
		}
	}
	return int64(limit)
})

// SetLimit sets the most bytes that may be in use at once, or with 0 the default.
func SetLimit(bytes int64) {
	if bytes == 0 {
		bytes = defaultLimit()
	}
	ledger.limit.Store(min(bytes, addressable))
}

// Limit is the most bytes that may be in use at once.
func Limit() int64 {
	if ledger.limit.Load() == 0 {
		ledger.limit.CompareAndSwap(0, defaultLimit())
	}
	return ledger.limit.Load()
}

// CheckSize returns an error if that many more bytes would pass the limit. Go
// ends the process when an allocation fails, so callers check first.
func CheckSize(bytes int) error {
	if int64(bytes) <= ledger.limit.Load()-ledger.held.Load() {
		return nil
	}
	return makeRoom(int64(bytes))
}

func makeRoom(bytes int64) error {
	limit := Limit()
	if bytes > limit {
		return api.Errorf(api.ErrTooLarge, "%d bytes are more than the memory limit of %d", bytes, limit)
	}
	inUse := func() int64 { return ledger.held.Load() - Idle() }
	// A sync.Pool lets go at the second collection.
	for collections := 0; inUse() > limit-bytes; collections++ {
		if collections > 2 {
			return api.Errorf(api.ErrTooLarge, "%d bytes beside the %d in use would pass the memory limit of %d", bytes, inUse(), limit)
		}
		if collections > 0 {
			runtime.GC()
		}
		ledger.mutex.Lock()
		prune()
		ledger.mutex.Unlock()
	}
	return nil
}

// charge counts memory before it is allocated, so that concurrent checks see it.
// It returns what to record once it is.
func charge(capacity int) int64 {
	bytes := int64(capacity)
	if capacity <= maxSmall {
		if ledger.small.Add(bytes)%sampleBytes >= bytes {
			return 0
		}
		bytes = sampleBytes
	}
	ledger.held.Add(bytes)
	return bytes
}

func record(memory []byte, bytes int64) {
	if bytes == 0 {
		return
	}
	ledger.mutex.Lock()
	defer ledger.mutex.Unlock()
	if len(ledger.entries) >= ledger.pruneAt {
		prune()
	}
	ledger.entries = append(ledger.entries, entry{weak.Make(&memory[0]), bytes})
}

func prune() {
	ledger.entries = slices.DeleteFunc(ledger.entries, func(e entry) bool {
		dead := e.memory.Value() == nil
		if dead {
			ledger.held.Add(-e.bytes)
		}
		return dead
	})
	ledger.pruneAt = 2*len(ledger.entries) + 1024
}
