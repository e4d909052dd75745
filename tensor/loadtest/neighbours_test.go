package loadtest

import (
	"context"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kiln/kiln/tensor"
)

// eachLargeCall runs a sub-benchmark for a large product, and one for a sum of 1 GiB.
func eachLargeCall(b *testing.B, run func(b *testing.B, call func(context.Context) error)) {
	for _, row := range []struct {
		name  string
		shape []int
		call  func(x *tensor.Tensor) *tensor.Tensor
	}{
		{"matmul", []int{4096, 4096}, func(x *tensor.Tensor) *tensor.Tensor { return x.MatMul(x) }},
		{"sum", []int{1 << 28}, func(x *tensor.Tensor) *tensor.Tensor { return x.Sum() }},
	} {
		b.Run(row.name, func(b *testing.B) {
			x := tensor.Ones(tensor.F32, row.shape...)
			defer x.Release()
			run(b, func(ctx context.Context) error {
				s := tensor.NewScope(ctx)
				defer s.Close()
				return row.call(s.Use(x)).Err()
			})
		})
	}
}

func report(b *testing.B, name string, times []time.Duration) {
	slices.Sort(times)
	b.ReportMetric(milliseconds(times[len(times)/2]), name+"-p50-ms")
	b.ReportMetric(milliseconds(times[len(times)-1]), name+"-max-ms")
}

// BenchmarkNeighbours reports the collector's pauses, and how late a sleeping goroutine wakes, beside a large call.
func BenchmarkNeighbours(b *testing.B) {
	eachLargeCall(b, func(b *testing.B, call func(context.Context) error) {
		ctx, stop := context.WithCancel(b.Context())
		var load sync.WaitGroup
		load.Go(func() {
			for call(ctx) == nil {
			}
			assert.Error(b, ctx.Err(), "the call failed by itself")
		})
		var pauses, delays []time.Duration
		for b.Loop() {
			const nap = 3 * time.Millisecond
			start := time.Now()
			time.Sleep(nap)
			delays = append(delays, time.Since(start)-nap)
			runtime.GC()
			var stats debug.GCStats
			debug.ReadGCStats(&stats)
			pauses = append(pauses, stats.Pause[0])
		}
		stop()
		load.Wait()
		report(b, "pause", pauses)
		report(b, "late", delays)
	})
}

// BenchmarkDeadline reports how long after its deadline a large call returns.
func BenchmarkDeadline(b *testing.B) {
	eachLargeCall(b, func(b *testing.B, call func(context.Context) error) {
		var delays []time.Duration
		for b.Loop() {
			deadline := time.Now().Add(3 * time.Millisecond)
			ctx, cancel := context.WithDeadline(b.Context(), deadline)
			err := call(ctx)
			delays = append(delays, time.Since(deadline))
			cancel()
			require.ErrorIs(b, err, context.DeadlineExceeded)
		}
		report(b, "late", delays)
	})
}
