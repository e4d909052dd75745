package workers

import (
	"context"
	"sync"
	"sync/atomic"
)

// cacheLine covers a line and its prefetched neighbour on x86, and a line on Apple's cores.
const cacheLine = 128

// job is one parallel Run. Its tasks are cut into one share per thread. A thread
// does its own share first and then helps with the others, so that from one call
// to the next it tends to meet the data that is already in its cache.
type job struct {
	ctx    context.Context
	task   func(int)
	shares []share

	seats   atomic.Int32 // the threads that have joined, the caller included
	left    atomic.Int64 // the tasks that have not been accounted for
	failure atomic.Pointer[error]
	ended   sync.WaitGroup
}

type share struct {
	next atomic.Int64
	end  int64
	_    [cacheLine - 16]byte
}

func newJob(ctx context.Context, threads, n int, task func(int)) *job {
	j := &job{ctx: ctx, task: task, shares: make([]share, threads)}
	for i := range j.shares {
		j.shares[i].next.Store(int64(n) * int64(i) / int64(threads))
		j.shares[i].end = int64(n) * int64(i+1) / int64(threads)
	}
	j.seats.Store(1)
	j.left.Store(int64(n))
	j.ended.Add(1)
	return j
}

func (j *job) hasSeat() bool { return int(j.seats.Load()) < len(j.shares) }

func (j *job) join() {
	if seat := int(j.seats.Add(1)) - 1; seat < len(j.shares) {
		j.work(seat)
	}
}

// work runs tasks until none is left to start.
func (j *job) work(seat int) {
	var taken int64
	for i := range j.shares {
		s := &j.shares[(seat+i)%len(j.shares)]
		for s.next.Load() < s.end {
			if index := s.next.Add(1) - 1; index < s.end {
				j.run(int(index))
				taken++
			}
		}
	}
	if taken > 0 && j.left.Add(-taken) == 0 {
		j.ended.Done()
	}
}

func (j *job) run(index int) {
	if j.failure.Load() != nil {
		return
	}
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

// wait returns when the tasks that other threads took have ended.
func (j *job) wait() error {
	if !spin(func() bool { return j.left.Load() == 0 }) {
		j.ended.Wait()
	}
	if err := j.failure.Load(); err != nil {
		return *err
	}
	return nil
}
