package plugin

import (
	"context"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestNonsenseOnADirectStream(t *testing.T) {
	for name, bytes := range map[string]string{"no message": "\x02\xff\xff", "a terabyte": "\x80\x80\x80\x80\x80\x20"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			err := negate(t.Context(), opened(t, playing("babbler", bytes), platformTransport), 1)
			require.ErrorIs(t, err, ErrFault)
			assert.ErrorContains(t, err, "broke off a call")
		})
	}
}

func TestCallsBeyondTheDirectStreamsGoThroughGRPC(t *testing.T) {
	b := opened(t, playing("moody"), platformTransport)
	p, limit := must(b.running(t.Context())), directPerCPU*runtime.GOMAXPROCS(0)
	ctx, cancel := context.WithCancel(t.Context())
	var waiting sync.WaitGroup
	for range limit {
		waiting.Go(func() { assert.ErrorIs(t, negate(ctx, b, awaitCancel), context.Canceled) })
	}
	require.Eventually(t, func() bool { return int(p.directStreams.Load()) == limit }, time.Minute, time.Millisecond)
	require.NoError(t, negate(t.Context(), b, 1))
	assert.Len(t, p.idleGRPC.streams, 1)

	cancel()
	waiting.Wait()
	assert.Eventually(t, func() bool { return p.directStreams.Load() == 0 }, time.Minute, time.Millisecond)
}
