package bufpool

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// sweepInterval is how long a buffer may lie unused: it goes after one to two
// of these. That outlasts the gap between a server's requests or a model's steps.
const sweepInterval = 3 * time.Second

// shelf is the stack of one class's idle buffers.
type shelf struct {
	mutex   sync.Mutex
	buffers []*Buffer
	// stale counts the buffers, from the bottom, not taken since the last sweep.
	stale int
}

var (
	shelves   [numClasses]shelf
	idleBytes atomic.Int64
	// sweepDue says that a timer is running. There is none while the shelves are empty.
	sweepDue atomic.Bool
)

// Idle is the number of bytes that wait for reuse, small buffers aside.
func Idle() int64 { return idleBytes.Load() }

func take(class, capacity int) (b *Buffer) {
	s := &shelves[class]
	s.mutex.Lock()
	if top := len(s.buffers) - 1; top >= 0 {
		b, s.buffers[top] = s.buffers[top], nil
		s.buffers, s.stale = s.buffers[:top], min(s.stale, top)
		idleBytes.Add(-int64(len(b.memory)))
	}
	s.mutex.Unlock()
	// Buffers of the wrong sizes must not crowd out the one that is needed.
	if b == nil && (Idle() > Limit()/8 || ledger.held.Load()+int64(capacity) > Limit()) {
		sweep()
		sweep()
	}
	return b
}

func shelve(b *Buffer) {
	s := &shelves[b.class]
	s.mutex.Lock()
	s.buffers = append(s.buffers, b)
	idleBytes.Add(int64(len(b.memory)))
	s.mutex.Unlock()
	scheduleSweep()
}

func scheduleSweep() {
	if sweepDue.Load() || sweepDue.Swap(true) {
		return
	}
	time.AfterFunc(sweepInterval, func() {
		sweep()
		sweepDue.Store(false)
		if Idle() > 0 {
			scheduleSweep()
		}
	})
}

// sweep drops the buffers that nobody has taken since the last sweep.
func sweep() {
	for class := range shelves {
		s := &shelves[class]
		s.mutex.Lock()
		dropped := slices.Clone(s.buffers[:s.stale])
		s.buffers = slices.Delete(s.buffers, 0, s.stale)
		s.stale = len(s.buffers)
		s.mutex.Unlock()
		for _, b := range dropped {
			idleBytes.Add(-int64(len(b.memory)))
			DiscardPages(b.memory)
		}
	}
}
