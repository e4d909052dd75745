// Package workers is the process-wide pool that runs the tasks of large calls.
package workers

import (
	"context"
	"fmt"
	"math/bits"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// spinTime is how long an idle goroutine watches for work before it parks.
	// Waking a parked thread takes tens of microseconds, which is longer than
	// most calls; this bridges the gaps between the calls of a model.
	spinTime = 200 * time.Microsecond
	// pollsPerYield spaces out the yields to Go's scheduler, which take about
	// as long as a hundred polls.
	pollsPerYield = 2000
	// maxJobs bounds the calls that can be helped at once. Further callers work alone.
	maxJobs = 64
)

var pool struct {
	// Bit i of posted says that board[i] can take helpers. Idle workers poll posted alone.
	board  [maxJobs]job
	posted atomic.Uint64
	_      [cacheLine]byte

	// callers counts the goroutines inside a parallel Run. Each takes a thread
	// away from the workers, so that the pool does not oversubscribe the CPUs.
	callers atomic.Int32
	procs   atomic.Int32
	// alone counts the goroutines that run several tasks with no help.
	alone atomic.Int32
	// awake counts the workers that are spinning or working.
	awake atomic.Int32
	// resting says that no call is expected soon.
	resting atomic.Bool

	mutex  sync.Mutex
	parked []chan struct{}
}

// Run calls task(0) to task(n-1) on the caller and on up to threads-1 workers,
// or on all of them if threads is 0. It stops starting tasks once ctx, which may
// be nil, is done or a task has panicked, and returns that as an error.
func Run(ctx context.Context, threads, n int, task func(int)) error {
	if n <= 1 || threads == 1 {
		return runAlone(ctx, n, task)
	}
	procs := runtime.GOMAXPROCS(0)
	if threads <= 0 || threads > procs {
		threads = procs
	}
	if threads == 1 {
		return runAlone(ctx, n, task)
	}
	if pool.procs.Load() != int32(procs) {
		pool.procs.Store(int32(procs))
	}
	pool.callers.Add(1)
	defer pool.callers.Add(-1)

	for slot := range pool.board {
		if j := &pool.board[slot]; j.taken.CompareAndSwap(false, true) {
			j.open(ctx, min(threads, n), n, task)
			return lead(slot)
		}
	}
	return runAlone(ctx, n, task)
}

// lead offers an open job to the workers, and works on it until it is done.
func lead(slot int) error {
	j := &pool.board[slot]
	helpers := len(j.shares) - 1
	if pool.resting.Load() {
		pool.resting.Store(false)
	}
	pool.posted.Or(1 << slot)
	for range helpers - int(pool.awake.Load()) {
		wake()
	}
	j.work(0)
	pool.posted.And(^uint64(1 << slot))
	err := j.close()
	j.taken.Store(false)
	return err
}

func runAlone(ctx context.Context, n int, task func(int)) (err error) {
	if n > 1 {
		pool.alone.Add(1)
		defer pool.alone.Add(-1)
	}
	var turn Turn
	defer func() {
		if cause := recover(); cause != nil {
			err = panicError(cause)
		}
	}()
	for i := range n {
		turn.Step()
		if ctx != nil && ctx.Err() != nil {
			return ctx.Err()
		}
		task(i)
	}
	return nil
}

func panicError(cause any) error {
	return fmt.Errorf("a task panicked: %v\n%s", cause, debug.Stack())
}

// spare is the number of threads that neither a caller nor a worker is using.
// One is always set aside for the next caller.
func spare() int32 { return pool.procs.Load() - max(pool.callers.Load(), 1) - pool.awake.Load() }

// wake starts a worker, if there is a thread for it.
func wake() {
	pool.mutex.Lock()
	defer pool.mutex.Unlock()
	if spare() <= 0 {
		return
	}
	pool.awake.Add(1)
	if last := len(pool.parked) - 1; last >= 0 {
		pool.parked[last] <- struct{}{}
		pool.parked = pool.parked[:last]
	} else {
		go serve()
	}
}

// serve is the life of a worker.
func serve() {
	alarm := make(chan struct{}, 1)
	for {
		for spare() >= 0 && spin(helpOrRest) && (!pool.resting.Load() || findJob() != nil) {
		}
		pool.mutex.Lock()
		pool.awake.Add(-1)
		pool.parked = append(pool.parked, alarm)
		pool.mutex.Unlock()
		// A job posted just now counted this worker as awake.
		if findJob() != nil {
			wake()
		}
		<-alarm
	}
}

// Rest parks the idle workers now, since the caller is about to wait for another process that needs the CPUs.
func Rest() { pool.resting.Store(true) }

func helpOrRest() bool {
	j := findJob()
	if j == nil {
		return pool.resting.Load()
	}
	j.join()
	return true
}

func findJob() *job {
	for posted := pool.posted.Load(); posted != 0; posted &= posted - 1 {
		if j := &pool.board[bits.TrailingZeros64(posted)]; j.hasSeat() {
			return j
		}
	}
	return nil
}

// spin polls until done returns true or spinTime has passed, and says which.
func spin(done func() bool) bool {
	var start time.Time
	for {
		for range pollsPerYield {
			if done() {
				return true
			}
		}
		if start.IsZero() {
			start = time.Now()
		} else if time.Since(start) > spinTime {
			return false
		}
		runtime.Gosched()
	}
}
