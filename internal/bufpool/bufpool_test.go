package bufpool

import (
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"
	"unsafe"

	"github.com/kiln/kiln/api"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestClassesFitAndWasteLittle(t *testing.T) {
	capacities := map[int]int{}
	for base := 1; base < int(Limit()); base += base/37 + 1 {
		_, edge := classOf(base)
		for _, bytes := range []int{base, edge, edge + 1} {
			class, capacity := classOf(bytes)
			require.Less(t, class, numClasses)
			require.GreaterOrEqual(t, capacity, bytes)
			require.Less(t, capacity-bytes, max(bytes/8, Alignment))
			if known, ok := capacities[class]; ok {
				require.Equal(t, known, capacity, "one class has one capacity")
			}
			capacities[class] = capacity
		}
	}
}

func TestBuffersAreAlignedAndExact(t *testing.T) {
	for _, bytes := range []int{1, 64, 65, 600, 1000, 4096, maxSmall, maxSmall + 1, 3 << 20} {
		for range 5 {
			b := Get(bytes)
			assert.Zero(t, uintptr(unsafe.Pointer(&b.Bytes[0]))%Alignment, bytes)
			assert.Equal(t, [2]int{bytes, bytes}, [2]int{len(b.Bytes), cap(b.Bytes)})
		}
	}
	assert.Empty(t, Get(0).Bytes)
}

func TestCheckSize(t *testing.T) {
	assert.NoError(t, CheckSize(int(Limit()/2)))
	assert.ErrorIs(t, CheckSize(int(Limit()+1)), api.ErrTooLarge)
}

// withFakeClock runs test, and then lets the sweeps end, so that no timer outlives the clock.
func withFakeClock(t *testing.T, test func(*testing.T)) {
	synctest.Test(t, func(t *testing.T) {
		test(t)
		time.Sleep(3 * sweepInterval)
		assert.Zero(t, Idle())
		assert.False(t, sweepDue.Load(), "an idle pool keeps no timer")
	})
}

func TestTheLastReleasedBufferComesBackFirst(t *testing.T) {
	withFakeClock(t, func(t *testing.T) {
		a, b := Get(100_000), Get(100_000)
		b.Header = "mine"
		a.Release()
		b.Release()
		again := Get(99_000)
		assert.Same(t, b, again)
		assert.Equal(t, "mine", again.Header)
		assert.Same(t, a, Get(100_000))
	})
}

func TestIdleBuffersGoAndBusyOnesStay(t *testing.T) {
	withFakeClock(t, func(t *testing.T) {
		const bytes = 1 << 20
		idle, busy := Get(bytes), Get(bytes)
		idle.Release()
		busy.Release()
		assert.EqualValues(t, 2*bytes, Idle())
		for range 10 {
			time.Sleep(sweepInterval / 3)
			require.Same(t, busy, Get(bytes))
			busy.Release()
		}
		assert.EqualValues(t, bytes, Idle())
	})
}

func TestNoBufferHasTwoUsers(t *testing.T) {
	withFakeClock(t, func(t *testing.T) {
		var group sync.WaitGroup
		for user := range byte(8) {
			group.Go(func() {
				for round := range 100 {
					b := Get([]int{100, maxSmall + 1}[round%2])
					mark := slices.Repeat([]byte{user}, len(b.Bytes))
					copy(b.Bytes, mark)
					time.Sleep(sweepInterval / 10)
					assert.Equal(t, mark, b.Bytes)
					b.Release()
				}
			})
		}
		group.Wait()
	})
}
