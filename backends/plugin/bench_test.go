package plugin

import (
	"context"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/tensor"
)

// BenchmarkEmptyCall is go-plugin's own ping.
func BenchmarkEmptyCall(b *testing.B) {
	protocol := must(opened(b, playing("builtin"), platformTransport).latest.process.host.Client())
	for b.Loop() {
		require.NoError(b, protocol.Ping())
	}
}

func BenchmarkAdd(b *testing.B) {
	for _, n := range []int{16, 1 << 20} {
		add := func(b *testing.B, on api.Backend) {
			s := scopeOn(context.WithoutCancel(b.Context()), on)
			defer s.Close()
			x, y := s.Ones(tensor.F32, n), s.Ones(tensor.F32, n)
			require.NoError(b, x.Add(y).Err())
			for b.Loop() {
				x.Add(y).Release()
			}
		}
		b.Run(fmt.Sprintf("n=%d/via=process", n), func(b *testing.B) { add(b, builtin()) })
		b.Run(fmt.Sprintf("n=%d/via=staging", n), func(b *testing.B) { add(b, opened(b, playing("builtin"), platformTransport)) })
		b.Run(fmt.Sprintf("n=%d/via=chunks", n), func(b *testing.B) {
			add(b, opened(b, playing("builtin"), transport{mutualTLS: platformTransport.mutualTLS}))
		})
	}
}
