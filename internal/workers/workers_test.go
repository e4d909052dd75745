package workers

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// patience only bounds a test that would otherwise hang.
const patience = 30 * time.Second

func useProcs(t *testing.T, procs int) {
	t.Helper()
	before := runtime.GOMAXPROCS(procs)
	t.Cleanup(func() { runtime.GOMAXPROCS(before) })
}

func requireEachTaskRunsOnce(t *testing.T, threads, n int) {
	t.Helper()
	// Plain counters let the race detector see whether Run orders the tasks before its return.
	runs := make([]int, n)
	assert.NoError(t, Run(t.Context(), threads, n, func(i int) { runs[i]++ }))
	for i, count := range runs {
		assert.Equal(t, 1, count, "task %d of %d on %d threads", i, n, threads)
	}
}

// together runs n tasks that each wait for all to have started, and then call task.
func together(t *testing.T, n int, task func(int)) error {
	t.Helper()
	var started atomic.Int32
	all := make(chan struct{})
	return Run(t.Context(), 0, n, func(i int) {
		if int(started.Add(1)) == n {
			close(all)
		}
		select {
		case <-all:
			task(i)
		case <-time.After(patience):
			t.Errorf("only %d of %d tasks started", started.Load(), n)
		}
	})
}

func requireIdle(t *testing.T) {
	t.Helper()
	require.Eventually(t, func() bool { return pool.awake.Load() == 0 }, patience, time.Millisecond)
	assert.Zero(t, pool.callers.Load())
	assert.Zero(t, pool.posted.Load())
}

func TestEachTaskRunsOnce(t *testing.T) {
	useProcs(t, 4)
	for _, threads := range []int{-1, 0, 1, 2, 3, 100} {
		for _, n := range []int{0, 1, 2, 3, 5, 1000} {
			requireEachTaskRunsOnce(t, threads, n)
		}
	}
}

func TestConcurrentAndNestedCallers(t *testing.T) {
	useProcs(t, 4)
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() {
			for n := range 30 {
				assert.NoError(t, Run(t.Context(), 0, 3, func(int) { requireEachTaskRunsOnce(t, 0, n) }))
			}
		})
	}
	callers.Wait()
	requireIdle(t)
}

func TestCallersBeyondTheBoardWorkAlone(t *testing.T) {
	useProcs(t, 4)
	var callers, inside sync.WaitGroup
	inside.Add(2 * maxJobs)
	var ran atomic.Int32
	for range 2 * maxJobs {
		callers.Go(func() {
			assert.NoError(t, Run(t.Context(), 0, 2, func(i int) {
				if ran.Add(1); i == 0 {
					inside.Done()
					inside.Wait()
				}
			}))
		})
	}
	callers.Wait()
	assert.EqualValues(t, 4*maxJobs, ran.Load())
	requireIdle(t)
}

func TestThreadLimitHolds(t *testing.T) {
	useProcs(t, 4)
	require.NoError(t, together(t, 4, func(int) {}))
	for threads, limit := range map[int]int32{1: 1, 2: 2, 3: 3, 0: 4, 100: 4} {
		var running atomic.Int32
		require.NoError(t, Run(t.Context(), threads, 20, func(int) {
			assert.LessOrEqual(t, running.Add(1), limit)
			time.Sleep(100 * time.Microsecond)
			running.Add(-1)
		}))
	}
}

func TestIdleWorkersParkAndWakeAgain(t *testing.T) {
	useProcs(t, 4)
	parked := func() int {
		require.NoError(t, together(t, 4, func(int) {}))
		requireIdle(t)
		pool.mutex.Lock()
		defer pool.mutex.Unlock()
		return len(pool.parked)
	}
	first := parked()
	assert.GreaterOrEqual(t, first, 3)
	for range 20 {
		assert.Equal(t, first, parked(), "workers are reused")
	}
}

func TestCancellationStopsNewTasks(t *testing.T) {
	useProcs(t, 4)
	for _, threads := range []int{1, 4} {
		ctx, cancel := context.WithCancel(t.Context())
		var ran atomic.Int32
		err := Run(ctx, threads, 1000, func(int) { ran.Add(1); cancel() })
		assert.ErrorIs(t, err, context.Canceled)
		assert.LessOrEqual(t, int(ran.Load()), threads)
		assert.ErrorIs(t, Run(ctx, threads, 10, func(int) { t.Error("a task ran") }), context.Canceled)
	}
}

func TestPanicBecomesAnErrorOnceOtherTasksHaveEnded(t *testing.T) {
	useProcs(t, 4)
	assert.ErrorContains(t, Run(t.Context(), 1, 3, func(int) { panic("alone") }), "a task panicked: alone")
	for culprit := range 4 {
		var ended atomic.Int32
		err := together(t, 4, func(i int) {
			if i == culprit {
				panic("among others")
			}
			time.Sleep(time.Duration(i) * 5 * spinTime)
			ended.Add(1)
		})
		assert.ErrorContains(t, err, "a task panicked: among others")
		assert.ErrorContains(t, err, "workers_test.go")
		assert.EqualValues(t, 3, ended.Load())
	}
	requireEachTaskRunsOnce(t, 0, 100)
}

func BenchmarkRun(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		if err := Run(b.Context(), 0, 4, func(int) {}); err != nil {
			b.Fatal(err)
		}
	}
}
