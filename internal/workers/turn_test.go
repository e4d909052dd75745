package workers

import (
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestGivingWayRunsAGoroutineThatWaitsForInput(t *testing.T) {
	if runtime.GOOS == "windows" || runtime.GOARCH == "wasm" {
		t.Skip("pipes are not polled")
	}
	useProcs(t, 1)
	reader, writer, err := os.Pipe()
	require.NoError(t, err)
	defer reader.Close()
	defer writer.Close()
	var received atomic.Int32
	go func() {
		for {
			if _, err := reader.Read(make([]byte, 1)); err != nil {
				return
			}
			received.Add(1)
		}
	}()
	for sent := range int32(20) {
		_, err := writer.Write([]byte{0})
		require.NoError(t, err)
		// A poll readies both goroutines, in either order.
		giveWay()
		giveWay()
		require.Equal(t, sent+1, received.Load())
	}
}

func TestManyThreadsGiveWayAtOnce(t *testing.T) {
	useProcs(t, 4)
	var group sync.WaitGroup
	before := poller.polls.Load()
	for range 8 {
		group.Go(func() {
			assert.NoError(t, Run(t.Context(), 0, 50, func(int) { giveWay() }))
		})
	}
	group.Wait()
	assert.Greater(t, poller.polls.Load(), before)
	requireIdle(t)
}

func TestATurnEndsOnlyWhenNoProcessorIsFree(t *testing.T) {
	requireIdle(t)
	useProcs(t, 1)
	for procs, polls := range map[int]uint64{1: 1, 4: 0} {
		runtime.GOMAXPROCS(procs)
		before, over := poller.polls.Load(), Turn{end: -1, started: true}
		over.Step()
		assert.Equal(t, before+polls, poller.polls.Load())
		assert.GreaterOrEqual(t, over.end, shortestTurn)
	}
}

func BenchmarkGiveWay(b *testing.B) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	for b.Loop() {
		giveWay()
	}
}
