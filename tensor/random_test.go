package tensor_test

import (
	"hash/crc32"
	"math"
	"slices"
	"sync"
	"testing"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/tensor"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheSequenceIsSplitMix64(t *testing.T) {
	tensor.Seed(1234567)
	for _, word := range []uint64{6457827717110365317, 3203168211198807973, 9817491932198370423} {
		holds(t, tensor.Random.Uniform(tensor.F64, 0, 1), nil, float64(word>>11)/(1<<53))
	}
}

// The checksum proves nothing about the values. It pins them, so that a run on
// another architecture or a later release fails if they differ.
func TestASeedGivesTheSameBitsEverywhere(t *testing.T) {
	const n = 50_001
	for _, threads := range []int{1, 4} {
		g := tensor.NewGenerator(7).In(tensor.NewScope(t.Context(), tensor.WithThreads(threads)))
		sum := crc32.NewIEEE()
		for _, x := range []*tensor.Tensor{
			g.Uniform(tensor.F64, -0.3, 1.1, n), g.Normal(tensor.F64, 0.3, 1.1, n), g.Normal(tensor.BF16, 0, 1, n),
			g.Bernoulli(tensor.Bool, 0.3, n), g.Integers(tensor.I64, math.MinInt64, 1<<62, n),
		} {
			data, err := x.Bytes()
			require.NoError(t, err)
			sum.Write(data)
		}
		assert.Equal(t, uint32(0x48d46fe8), sum.Sum32())
	}
}

func TestDistributions(t *testing.T) {
	const n = 1 << 19
	g := tensor.NewGenerator(3)
	// follows checks the share of values below each point to five standard errors.
	follows := func(x *tensor.Tensor, below func(float64) float64, points ...float64) {
		t.Helper()
		values := valuesOf[float64](t, x.Cast(tensor.F64))
		for _, point := range points {
			count, p := 0, below(point)
			for _, value := range values {
				if value < point {
					count++
				}
			}
			assert.InDelta(t, n*p, count, 5*math.Sqrt(n*p*(1-p)), "below %v", point)
		}
	}
	follows(g.Uniform(tensor.F32, -1, 3, n), func(x float64) float64 { return (x + 1) / 4 }, -1, -0.99, 0, 1, 2.9, 3)
	follows(g.Normal(tensor.F32, 1, 2, n), func(x float64) float64 { return math.Erfc((1-x)/2/math.Sqrt2) / 2 },
		-7, -6.4, -5, -3, -1, 0.6, 1, 1.2, 2, 4, 6, 8.4, 9)
	follows(g.Integers(tensor.I8, -3, 4, n), func(x float64) float64 { return (x + 3) / 7 }, -3, -2, 0, 3, 4)
	follows(g.Bernoulli(tensor.F16, 0.2, n), func(float64) float64 { return 0.8 }, 0.001, 1)
}

func TestRandomValuesStayInRange(t *testing.T) {
	g := tensor.NewGenerator(5)
	for dtype := range api.Halves.All() {
		for _, bounds := range [][2]float64{{0, 1}, {-2, -1}, {-0x1p-20, 0}} {
			values := valuesOf[float64](t, g.Uniform(dtype, bounds[0], bounds[1], 30_000).Cast(tensor.F64))
			assert.GreaterOrEqual(t, slices.Min(values), bounds[0])
			assert.Less(t, slices.Max(values), bounds[1])
		}
	}
	for dtype := range api.AllDTypes.All() {
		holds(t, g.Bernoulli(dtype, 1, 2), []int{2}, 1, 1)
		holds(t, g.Bernoulli(dtype, 0, 2), []int{2}, 0, 0)
	}
}

func TestASharedGeneratorHandsOutEachValueOnce(t *testing.T) {
	g, parts := tensor.NewGenerator(9), make([]*tensor.Tensor, 8)
	var group sync.WaitGroup
	for i := range parts {
		group.Go(func() { parts[i] = g.Uniform(tensor.F64, 0, 1, 10) })
	}
	group.Wait()
	want := valuesOf[float64](t, tensor.NewGenerator(9).Uniform(tensor.F64, 0, 1, 80))
	assert.ElementsMatch(t, want, valuesOf[float64](t, tensor.Cat(0, parts...)))
}
