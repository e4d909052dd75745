package workers

import (
	"context"
	"slices"
	"sync/atomic"
)

// cacheLine covers a line and its prefetched neighbour on x86, and a line on Apple's cores.
const cacheLine = 128

// job is one parallel Run. Its tasks are cut into one share per thread. A thread
// does its own share first and then helps with the others, so that from one call
// to the next it tends to meet the data that is already in its cache.
//
// A job is reused. A worker reads its plain fields only while it has a seat.
type job struct {
	// state is freeSeat times the seats that are left | callerParked | the workers who have one.
	state  atomic.Uint64
	ctx    context.Context
	task   func(int)
	shares []share

	failure atomic.Pointer[error]
	// vacated wakes a parked caller.
	vacated chan struct{}
	_       [cacheLine]byte

	// taken says that a caller owns the job.
	taken atomic.Bool
	_     [cacheLine]byte
}

const (
	freeSeat     = 1 << 32
	callerParked = 1 << 31
)

type share struct {
	next atomic.Int64
	end  int64
	_    [cacheLine - 16]byte
}

// open deals out the tasks, and offers a seat to each thread but the caller.
func (j *job) open(ctx context.Context, threads, n int, task func(int)) {
	j.ctx, j.task, j.shares = ctx, task, slices.Grow(j.shares[:0], threads)[:threads]
	for i := range j.shares {
		j.shares[i].next.Store(int64(n) * int64(i) / int64(threads))
		j.shares[i].end = int64(n) * int64(i+1) / int64(threads)
	}
	if j.vacated == nil {
		j.vacated = make(chan struct{}, 1)
	}
	j.state.Store(uint64(threads-1) * freeSeat)
}

func (j *job) hasSeat() bool { return j.state.Load() >= freeSeat }

// join works on the job, if a seat is still free.
func (j *job) join() {
	state := j.state.Load()
	if state < freeSeat || !j.state.CompareAndSwap(state, state-freeSeat+1) {
		return
	}
	j.work(int(state / freeSeat))
	if j.state.Add(^uint64(0)) == callerParked {
		j.vacated <- struct{}{}
	}
}

// work runs tasks until none is left to start.
func (j *job) work(seat int) {
	var turn Turn
	shares := j.shares
	for i := range shares {
		s := &shares[(seat+i)%len(shares)]
		for s.next.Load() < s.end && j.failure.Load() == nil {
			turn.Step()
			if index := s.next.Add(1) - 1; index < s.end {
				j.run(int(index))
			}
		}
	}
}

func (j *job) run(index int) {
	if j.ctx != nil && j.ctx.Err() != nil {
		j.fail(j.ctx.Err())
		return
	}
	defer func() {
		if cause := recover(); cause != nil {
			j.fail(panicError(cause))
		}
	}()
	j.task(index)
}

func (j *job) fail(err error) { j.failure.CompareAndSwap(nil, &err) }

// close takes away the free seats, and returns when the workers have left theirs.
func (j *job) close() (err error) {
	if j.hasSeat() {
		j.state.And(freeSeat - 1)
	}
	if !spin(func() bool { return j.state.Load() == 0 }) && j.state.Add(callerParked) != callerParked {
		<-j.vacated
	}
	if failure := j.failure.Load(); failure != nil {
		err = *failure
		j.failure.Store(nil)
	}
	j.ctx, j.task = nil, nil
	return err
}
