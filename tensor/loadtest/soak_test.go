package loadtest

import (
	"context"
	"flag"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kiln/kiln/internal/bufpool"
	"github.com/kiln/kiln/tensor"
)

var soak = flag.Duration("soak", 0, "how long TestSoak goes on after its first few rounds")

// liveBytes is the heap without garbage and without the pool's idle buffers.
func liveBytes() int64 {
	runtime.GC()
	runtime.GC() // A sync.Pool lets go at the second collection.
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc) - bufpool.Idle()
}

// The pool may grow to what all scoped requests hold at once, and nothing else may grow.
func TestSoak(t *testing.T) {
	const allowance, idleAllowance, fewestRounds = 1 << 20, 32 << 20, 6
	m, want := newModel(), serialAnswers(t, 64)
	if testing.Short() {
		want = want[:8]
	}
	lasting := tensor.NewScope(t.Context())
	defer lasting.Close()
	round := func(i int) {
		m.serve(t, want)
		late, cancel := context.WithTimeout(t.Context(), time.Duration(i%300)*time.Microsecond)
		defer cancel()
		if _, err := m.answer(tensor.NewScope(late), i); err != nil {
			assert.ErrorIs(t, err, context.DeadlineExceeded)
		}
		assert.Error(t, m.table.MatMul(m.table).Err())
		m.table.PrepareLinear()
		lasting.Use(m.table).Neg().Release()
	}
	round(0)
	before, idle, goroutines, rounds := liveBytes(), bufpool.Idle(), runtime.NumGoroutine(), 0
	for start := time.Now(); rounds < fewestRounds || time.Since(start) < *soak; rounds++ {
		round(rounds)
	}
	// Buffers that the pool is dropping just now, and cleanups that are due, take further collections.
	require.Eventually(t, func() bool { return liveBytes() < before+allowance }, 10*time.Second, 10*time.Millisecond)
	t.Logf("%d rounds: %d bytes live before and %d after, %d idle", rounds, before, liveBytes(), bufpool.Idle())
	assert.Less(t, bufpool.Idle(), idle+idleAllowance)
	assert.LessOrEqual(t, runtime.NumGoroutine(), goroutines+runtime.GOMAXPROCS(0))
	runtime.KeepAlive(m)
}
