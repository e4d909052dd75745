package engine_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/bufpool"
	"github.com/stretchr/testify/require"
)

// pooled returns an f32 tensor of random values, aligned as a user's tensors are.
func pooled(shape ...int) api.View {
	v := api.View{DType: api.F32, Layout: api.RowMajor(shape...)}
	v.Data = bufpool.Get(4 * v.Len()).Bytes
	for i := range v.Len() {
		api.Storage[float32](&v)[i] = rand.Float32() - 0.5
	}
	return v
}

// benchmarkCall times a call on each vector backend, without its planning.
func benchmarkCall(b *testing.B, name string, multiplyAdds float64, build func(api.Backend) *api.Call) {
	for _, backend := range vectorBackends {
		b.Run(backend.Info().Name+"/"+name, func(b *testing.B) {
			c := build(backend)
			out := planCall(b, c)
			out.Data = pooled(out.Len()).Data
			b.ReportAllocs()
			var err error
			for b.Loop() {
				err = backend.Run(c)
			}
			require.NoError(b, err)
			if multiplyAdds > 0 {
				reportRate(b, multiplyAdds)
			}
		})
	}
}

func BenchmarkMatMul(b *testing.B) {
	for _, size := range [][3]int{
		{8, 8, 8}, {64, 64, 64}, {128, 128, 128}, {200, 200, 200}, {256, 256, 256}, {320, 320, 320}, {384, 384, 384},
		{512, 512, 512}, {777, 777, 777}, {1024, 1024, 1024}, {2048, 2048, 2048}, {1, 2048, 2048},
		{16, 2048, 2048}, {16, 1536, 384}, {64, 2048, 2048}, {2048, 1, 2048},
	} {
		m, n, k := size[0], size[1], size[2]
		benchmarkCall(b, fmt.Sprintf("%dx%dx%d", m, k, n), float64(m)*float64(n*k), func(api.Backend) *api.Call {
			return &api.Call{Op: api.MatMul, In: []api.View{pooled(m, k), pooled(k, n)}}
		})
	}
}

func BenchmarkPreparedLinear(b *testing.B) {
	for _, rows := range []int{16, 128, 4096} {
		for _, layer := range []struct {
			in, out    int
			activation string
		}{{384, 384, api.None}, {384, 1536, api.ActivationGelu}, {1536, 384, api.None}} {
			name := fmt.Sprintf("%dx%dx%d", rows, layer.in, layer.out)
			benchmarkCall(b, name, float64(rows)*float64(layer.in*layer.out), func(backend api.Backend) *api.Call {
				weight := prepared(b, backend, pooled(layer.out, layer.in))
				c := &api.Call{Op: api.Linear, In: []api.View{pooled(rows, layer.in), weight, pooled(layer.out)}}
				c.Attrs.SetText(api.AttrActivation, layer.activation)
				return c
			})
		}
	}
}

func BenchmarkAttention(b *testing.B) {
	const heads = 12
	for _, size := range [][2]int{{16, 32}, {128, 32}, {1024, 64}} {
		length, dim := size[0], size[1]
		split := func() api.View {
			v := pooled(1, heads, length, dim)
			v.SetDense([]int{0, 2, 1, 3})
			return v
		}
		benchmarkCall(b, fmt.Sprintf("%dx%dx%d", heads, length, dim), float64(2*heads*length*length*dim), func(api.Backend) *api.Call {
			return &api.Call{Op: api.Attention, In: []api.View{split(), split(), split()}}
		})
	}
}

func BenchmarkLayerNorm(b *testing.B) {
	for _, rows := range []int{16, 128, 4096} {
		benchmarkCall(b, fmt.Sprintf("%dx384", rows), 0, func(api.Backend) *api.Call {
			return &api.Call{Op: api.LayerNorm, In: []api.View{pooled(rows, 384), pooled(384), pooled(384)}}
		})
	}
}

// BenchmarkColdLinear goes round more weights than a cache holds, as a model does.
func BenchmarkColdLinear(b *testing.B) {
	const in, out, layers = 384, 1536, 20
	for _, backend := range vectorBackends {
		for _, rows := range []int{1, 16, 128} {
			b.Run(fmt.Sprintf("%s/%dx%dx%d", backend.Info().Name, rows, in, out), func(b *testing.B) {
				var weights []api.View
				for range layers {
					weights = append(weights, prepared(b, backend, pooled(out, in)))
				}
				c := &api.Call{Op: api.Linear, In: []api.View{pooled(rows, in), weights[0]}}
				planCall(b, c).Data = pooled(rows, out).Data
				var err error
				for i := 0; b.Loop(); i++ {
					c.In[1] = weights[i%layers]
					err = backend.Run(c)
				}
				require.NoError(b, err)
				reportRate(b, float64(rows*in*out))
			})
		}
	}
}

func reportRate(b *testing.B, multiplyAdds float64) {
	b.ReportMetric(2*multiplyAdds*float64(b.N)/float64(b.Elapsed().Nanoseconds()), "GFLOP/s")
}

func BenchmarkSoftmax(b *testing.B) {
	for _, size := range [][2]int{{1024, 1024}, {6144, 128}, {16384, 32}, {1, 151_936}} {
		benchmarkCall(b, fmt.Sprintf("%dx%d", size[0], size[1]), 0, func(api.Backend) *api.Call {
			c := &api.Call{Op: api.Softmax, In: []api.View{pooled(size[:]...)}}
			c.Attrs.SetInt(api.AttrDim, 1)
			return c
		})
	}
}
