package workers

import (
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

// While every processor is busy, Go fires timers, starts waiting goroutines and
// polls the network only every 10 to 20 ms. A deadline or a short request would
// wait that long behind a large call, so its threads work in turns.
const (
	shortestTurn = time.Millisecond
	longestTurn  = 10 * time.Millisecond
	// A turn lasts at least this part of the wait for it, or goroutines that never
	// give way would starve the call.
	waitPerTurn = 4
)

var epoch = time.Now()

// Turn is one thread's time in one loop. [Run] has one for its tasks. A task that
// can last many milliseconds needs another for its own steps.
type Turn struct {
	// end is counted from epoch.
	end     time.Duration
	started bool
}

// Step comes before each step of the loop. If the turn is over and the pool holds every
// processor, it lets other goroutines run. A loop of one step reads no clock.
func (t *Turn) Step() {
	if t.started {
		t.check()
	}
	t.started = true
}

func (t *Turn) check() {
	now := time.Since(epoch)
	if t.end == 0 {
		t.end = now + shortestTurn
	}
	if now < t.end {
		return
	}
	if busy := pool.callers.Load() + pool.awake.Load() + pool.alone.Load(); max(int(busy), 1) >= runtime.GOMAXPROCS(0) {
		giveWay()
	}
	resumed := time.Since(epoch)
	t.end = resumed + min(max((resumed-now)/waitPerTurn, shortestTurn), longestTurn)
}

// poller is a pipe on which to wait for Go's network poller. runtime.Gosched
// would not do: the scheduler polls only when no goroutine is ready to run.
var poller struct {
	mutex          sync.Mutex
	polls          atomic.Uint64
	reader, writer *os.File
	token          [1]byte
}

// giveWay returns once the goroutines that are ready have run and the network has been polled.
func giveWay() {
	polls := poller.polls.Load()
	poller.mutex.Lock()
	defer poller.mutex.Unlock()
	// One poll serves all who waited for it.
	if poller.polls.Load() == polls {
		if !awaitPoll() {
			runtime.Gosched()
		}
		poller.polls.Add(1)
	}
}

// awaitPoll makes the pipe readable, and sleeps until the poller notices.
func awaitPoll() bool {
	if runtime.GOOS == "windows" { // Its pipes are not polled.
		return false
	}
	if poller.reader == nil {
		var err error
		if poller.reader, poller.writer, err = os.Pipe(); err != nil {
			return false
		}
	}
	raw, err := poller.reader.SyscallConn()
	if err != nil {
		return false
	}
	written := 0
	err = raw.Read(func(uintptr) (done bool) {
		if written > 0 {
			return true
		}
		written, _ = poller.writer.Write(poller.token[:])
		return written == 0
	})
	if written > 0 {
		_, _ = poller.reader.Read(poller.token[:])
	}
	return written > 0 && err == nil
}
