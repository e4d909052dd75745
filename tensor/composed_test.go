package tensor_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kiln/kiln/tensor"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func ids(values ...int32) *tensor.Tensor { return tensor.FromSlice(values) }

func TestArranging(t *testing.T) {
	x := counting(2, 3)
	holds(t, tensor.Stack(-1, vector(1, 2), vector(3, 4)), []int{2, 2}, 1, 3, 2, 4)
	holds(t, x.Transpose(0, 1).Repeat(1, 2), []int{3, 4}, 0, 3, 0, 3, 1, 4, 1, 4, 2, 5, 2, 5)
	holds(t, vector(1, 2).Repeat(2, 2), []int{2, 4}, 1, 2, 1, 2, 1, 2, 1, 2)
	holds(t, x.Repeat(0, 2), []int{0, 6})
	holds(t, x.Roll(1, 1), []int{2, 3}, 2, 0, 1, 5, 3, 4)
	holds(t, x.Roll(-4, -1), []int{2, 3}, 1, 2, 0, 4, 5, 3)
	holds(t, x.SliceAssign(vector(8, 9), tensor.Range{Start: 1, Stop: 2}, tensor.Range{Start: -1, Stop: tensor.End, Step: -2}),
		[]int{2, 3}, 0, 1, 2, 9, 4, 8)
	holds(t, x, []int{2, 3}, 0, 1, 2, 3, 4, 5)
}

func TestRepeatAtEveryRank(t *testing.T) {
	source := rand.New(rand.NewPCG(1, 2))
	for rank := 1; rank <= tensor.MaxRank; rank++ {
		shape, counts := slices.Repeat([]int{2}, rank), slices.Repeat([]int{1}, rank)
		for _, axis := range source.Perm(rank)[:min(rank, tensor.MaxRank+2-rank)] {
			counts[axis] = 2
		}
		x := counting(shape...).Transpose(0, -1)
		want := x
		for axis, count := range counts {
			want = tensor.Cat(axis, slices.Repeat([]*tensor.Tensor{want}, count)...)
		}
		got := x.Repeat(counts...)
		require.Equal(t, want.Shape(), got.Shape(), got.Err())
		require.True(t, slices.Equal(valuesOf[float32](t, want), valuesOf[float32](t, got)), "counts %v", counts)

		counts[0] = 0
		assert.Equal(t, append([]int{0}, want.Shape()[1:]...), x.Repeat(counts...).Shape())
	}
	assert.ErrorIs(t, counting(4).Repeat(math.MaxInt/2+1).Err(), tensor.ErrTooLarge)
}

func TestComposedOperationsTakeTheHighestRank(t *testing.T) {
	shape := append(slices.Repeat([]int{1}, tensor.MaxRank-2), 2, 3)
	x := counting(shape...)
	lower, mask := x.Select(0, 0), x.GtScalar(2)
	largest, _ := x.Max(-1)
	spectrum, _ := lower.STFT(2, tensor.STFTOptions{Hop: 1})
	for i, result := range []*tensor.Tensor{
		x.Roll(1, -1), x.MaskedFill(mask, 0), x.MaskedSelect(mask), x.NonZero(), x.Cross(x, -1), x.Normalize(2, -1),
		x.CosineSimilarity(x, -1), x.ArgSort(-1, true), x.ArgMaxAll(), x.Softmin(-1), x.SliceAssign(lower), largest, spectrum,
		tensor.Stack(0, lower, lower), lower.Cast(tensor.I32).OneHot(tensor.F32, 6), counting(6, 2).Embedding(lower.Cast(tensor.I32)),
		tensor.NewGenerator(1).Multinomial(x, 2, false),
	} {
		assert.NoError(t, result.Err(), i)
	}
}

func TestMasks(t *testing.T) {
	x, mask := counting(2, 3), tensor.FromSlice([]bool{true, false, true})
	holds(t, x.MaskedFill(mask, -1), []int{2, 3}, -1, 1, -1, -1, 4, -1)
	holds(t, x.MaskedSelect(mask), []int{4}, 0, 2, 3, 5)
	holds(t, vector(0, float32(math.NaN()), 0, -2).NonZero(), []int{2, 1}, 1, 3)
	holds(t, tensor.Scalar[int8](3).NonZero(), []int{1, 0})
	holds(t, tensor.Zeros(tensor.F32, 0, 2).NonZero(), []int{0, 2})

	const rows, cols = 301, 173
	random, flags := rand.New(rand.NewPCG(1, 2)), make([]uint8, rows*cols)
	var want []int64
	for i := range flags {
		if flags[i] = uint8(random.IntN(3)); flags[i] != 0 {
			want = append(want, int64(i/cols), int64(i%cols))
		}
	}
	assert.Equal(t, want, valuesOf[int64](t, tensor.FromSlice(flags, rows, cols).NonZero()))
}

func TestEmbeddings(t *testing.T) {
	tokens := ids(2, 0, 2, 2).View(2, 2)
	holds(t, counting(3, 2).Embedding(tokens), []int{2, 2, 2}, 4, 5, 0, 1, 4, 5, 4, 5)
	holds(t, counting(3, 2).PrepareLinear().Embedding(ids(1)), []int{1, 2}, 2, 3)
	holds(t, tensor.EmbeddingBackward(counting(2, 2, 2), tokens, 3), []int{3, 2}, 2, 3, 0, 0, 10, 13)
	holds(t, ids(2, 0).OneHot(tensor.F16, 3), []int{2, 3}, 0, 0, 1, 1, 0, 0)
}

func TestExtremesAndVectors(t *testing.T) {
	near := func(got *tensor.Tensor, want ...float64) {
		t.Helper()
		require.Equal(t, len(want), got.Len(), "%v", got)
		assert.InDeltaSlice(t, want, valuesOf[float64](t, got.Cast(tensor.F64)), 1e-6)
	}
	x := vector(3, -4, 0, 0, 7, 7).View(3, 2)
	values, indices := x.Max(1)
	holds(t, values, []int{3}, 3, 0, 7)
	holds(t, indices, []int{3}, 0, 0, 0)
	values, indices = x.Min(-2)
	holds(t, values, []int{2}, 0, -4)
	holds(t, indices, []int{2}, 1, 0)
	holds(t, x.MaxAbs(1), []int{3}, 4, 0, 7)
	near(vector(0, 1).Softmin(0), math.E/(1+math.E), 1/(1+math.E))
	for p, want := range map[float64]float64{0: 2, 1: 7, 2: 5, 3: math.Cbrt(91), math.Inf(1): 4, math.Inf(-1): 3} {
		near(x.Select(0, 0).Norm(p), want)
	}
	holds(t, tensor.Full(tensor.F16, 3000, 1, 4).NormKeepDim(2, 1), []int{1, 1}, 6000)
	near(x.Normalize(2, 1), 0.6, -0.8, 0, 0, math.Sqrt(0.5), math.Sqrt(0.5))
	near(x.Cast(tensor.F16).Select(0, 1).Normalize(2, 0), 0, 0)
	near(x.CosineSimilarity(vector(0, 2), 1), -0.8, 0, math.Sqrt(0.5))
	near(x.CosineSimilarity(vector(2), -1), -0.2/math.Sqrt2, 0, 1)
	holds(t, vector(1, 2, 3).Cross(vector(4, 5, 7), 0), []int{3}, -1, 5, -3)
}

func TestAllClose(t *testing.T) {
	inf, nan := float32(math.Inf(1)), float32(math.NaN())
	for i, row := range []struct {
		a, b *tensor.Tensor
		rtol float64
		want bool
	}{
		{vector(100, inf), vector(101, inf), 0.01, true},
		{vector(101), vector(99), 0.01, false},
		{vector(1), vector(inf), 0.01, false},
		{vector(nan), vector(nan), 0.01, false},
		{tensor.Scalar[int64](1 << 60), tensor.Scalar[int64](1<<60 + 1), 0, false},
		{tensor.Scalar[int8](-128), tensor.Scalar[int8](127), 1, false},
		{tensor.Scalar[uint8](9), tensor.Scalar[uint8](10), 0.1, true},
	} {
		got, err := row.a.AllClose(row.b, row.rtol, 0)
		require.NoError(t, err)
		assert.Equal(t, row.want, got, "row %d", i)
	}
}

func TestMultinomial(t *testing.T) {
	const draws = 40_000
	weights := vector(1, 0, 3, 4, 2)
	var counts [5]float64
	for _, index := range valuesOf[int64](t, tensor.NewGenerator(1).Multinomial(weights, draws, true)) {
		counts[index] += 1.0 / draws
	}
	assert.InDeltaSlice(t, []float64{0.1, 0, 0.3, 0.4, 0.2}, counts[:], 0.01)
	assert.Zero(t, counts[1])

	drawn := valuesOf[int64](t, tensor.NewGenerator(2).Multinomial(weights.Expand(50, 5), 4, false))
	require.Len(t, drawn, 200)
	for line := range slices.Chunk(drawn, 4) {
		assert.ElementsMatch(t, []int64{0, 2, 3, 4}, line)
	}
}

func TestComposedErrorsNameTheCall(t *testing.T) {
	x := counting(2, 3)
	_, noIndices := x.Max(2)
	for want, got := range map[string]*tensor.Tensor{
		"stack(f32[2, 3], f32[1]): shapes [2, 3] and [1] differ": tensor.Stack(0, x, vector(1)),
		"stack(): ":                           tensor.Stack(0),
		"repeat(f32[2, 3]): the counts":       x.Repeat(2),
		"repeat(f32[2, 3]): ":                 x.Repeat(math.MaxInt, math.MaxInt),
		"roll(f32[2, 3]): ":                   x.Roll(1, 2),
		"max(f32[2, 3]): ":                    noIndices,
		"one_hot(i32[1]): ":                   ids(3).OneHot(tensor.F32, 3),
		"embedding(f32[2, 3], i32[1]): ":      x.Embedding(ids(-1)),
		"masked_fill(f32[2, 3]): the tensor":  x.MaskedFill(nil, 0),
		"the mask is f32":                     x.MaskedSelect(x),
		"norm(i32[1]): i32 is not a float":    ids(1).Norm(2),
		"size 3 along axis 0":                 x.Cross(x, 0),
		"weight 1 is -1":                      tensor.Random.Multinomial(vector(1, -1), 1, true),
		"after 1 draws the weights add up to": tensor.Random.Multinomial(vector(1, 0), 2, false),
		"exp(i32[1])":                         ids(1).Exp().Softmin(0),
	} {
		assert.ErrorContains(t, got.Err(), want)
		assert.ErrorContains(t, got.Err(), "composed_test.go")
	}
}

func TestAComposedResultIsReleasedLikeAnyOther(t *testing.T) {
	s := tensor.NewScope(t.Context())
	x := counting(2, 3)
	alone, scoped := x.Repeat(1, 1), x.Embedding(s.Use(ids(0)))
	assert.Same(t, s, scoped.Scope())
	alone.Release()
	s.Close()
	assert.ErrorIs(t, alone.Err(), tensor.ErrReleased)
	assert.ErrorIs(t, scoped.Err(), tensor.ErrReleased)
	assert.NoError(t, x.Err())
}

func TestExtremesOfBoolsAndOfTheLeastInteger(t *testing.T) {
	flags := tensor.FromSlice([]bool{false, true, true, true, false, false}, 2, 3)
	values, indices := flags.Max(1)
	assert.Equal(t, []bool{true, true}, valuesOf[bool](t, values))
	assert.Equal(t, []int64{1, 0}, valuesOf[int64](t, indices))
	values, indices = flags.Min(1)
	assert.Equal(t, []bool{false, false}, valuesOf[bool](t, values))
	assert.Equal(t, []int64{0, 1}, valuesOf[int64](t, indices))

	for dtype, least := range map[tensor.DType]int64{tensor.I8: -1 << 7, tensor.I16: -1 << 15, tensor.I32: -1 << 31, tensor.I64: -1 << 63} {
		x := tensor.FromSlice([]int64{least, 1, -7, 5, 0, 9}).Cast(dtype).View(3, 2)
		assert.Equal(t, []int64{least, 7, 9}, valuesOf[int64](t, x.MaxAbs(1).Cast(tensor.I64)))
	}
}

func TestARankZeroTensorIsALineOfOne(t *testing.T) {
	two, three := tensor.Scalar[float32](2), tensor.Scalar[float32](-3)
	holds(t, two.CosineSimilarity(three, 0), nil, -1)
	holds(t, two.CosineSimilarity(vector(1, 1, 1, 1), -1), nil, 1)
	holds(t, three.Normalize(2, 0), nil, -1)
	holds(t, three.Norm(2, 0), nil, 3)
	holds(t, three.MaxAbs(0), nil, 3)
	holds(t, three.Softmin(0), nil, 1)
}
