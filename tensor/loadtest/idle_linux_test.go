package loadtest

import (
	"fmt"
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kiln/kiln/tensor"
)

func usage(t testing.TB) (cpu time.Duration, residentMiB float64) {
	var used syscall.Rusage
	require.NoError(t, syscall.Getrusage(syscall.RUSAGE_SELF, &used))
	statm, err := os.ReadFile("/proc/self/statm")
	require.NoError(t, err)
	var size, resident int64
	_, err = fmt.Sscan(string(statm), &size, &resident)
	require.NoError(t, err)
	return time.Duration(used.Utime.Nano() + used.Stime.Nano()), float64(resident*int64(os.Getpagesize())) / (1 << 20)
}

// BenchmarkIdle reports what a process uses in the seven seconds after a burst of work.
func BenchmarkIdle(b *testing.B) {
	for _, how := range []string{"scoped", "unreleased"} {
		b.Run(how, func(b *testing.B) {
			for b.Loop() {
				var s *tensor.Scope
				if how == "scoped" {
					s = tensor.NewScope(b.Context())
				}
				require.NoError(b, s.Ones(tensor.F32, 1<<25).Exp().Neg().Sum().Err())
				s.Close()
				start, busy := usage(b)
				time.Sleep(7 * time.Second)
				end, idle := usage(b)
				b.ReportMetric(milliseconds(end-start), "cpu-ms")
				b.ReportMetric(busy, "busy-MiB")
				b.ReportMetric(idle, "idle-MiB")
			}
		})
	}
}
