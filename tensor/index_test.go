package tensor_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/kiln/kiln/tensor"
	"github.com/stretchr/testify/assert"
)

func init() {
	methodChecks = append(methodChecks, func(s *tensor.Scope, check checker) {
		x, square := tensor.FromSliceIn(s, []float32{1, 2, 3, 4}, 2, 2), []int{2, 2}
		index, src := tensor.FromSlice([]uint8{1, 0}, 2, 1), vector(10, 20).View(2, 1)
		check(x.Scatter(1, index, src), square, 1, 10, 20, 4)
		check(x.ScatterReduce(1, index, src, tensor.ReduceAdd), square, 1, 12, 23, 4)
		check(x.IndexAssign(0, index.View(2), x), square, 3, 4, 1, 2)
		check(x.IndexReduce(1, index.View(2), x, tensor.ReduceMul), square, 2, 2, 12, 12)
		check(x.GatherND(index.View(1, 2)), []int{1}, 3)
		check(x.ScatterND(index.View(1, 2), vector(0)), square, 1, 2, 0, 4)
		check(x.ScatterNDReduce(index, x, tensor.ReduceMax), square, 3, 4, 3, 4)
		check(x.Pad([2]int{1, -1}), square, 0, 1, 0, 3)
		check(x.PadWith(tensor.PadOptions{Value: -0.5}, [2]int{0, 1}, [2]int{-1, 0}), []int{3, 1}, 2, 4, -0.5)
		check(x.PadWith(tensor.PadOptions{Mode: tensor.PadReflect}, [2]int{0, 1}), []int{2, 3}, 1, 2, 1, 3, 4, 3)
		check(x.Tril(0), square, 1, 0, 3, 4)
		check(x.Triu(1), square, 0, 2, 0, 0)
	})
}

func TestPadValuesAreExact(t *testing.T) {
	border := func(dtype tensor.DType, value tensor.Number) *tensor.Tensor {
		return tensor.Zeros(dtype, 0).PadWith(tensor.PadOptions{Value: value}, [2]int{1, 0})
	}
	assert.Equal(t, []uint64{math.MaxUint64 - 1}, valuesOf[uint64](t, border(tensor.U64, uint64(math.MaxUint64-1))))
	for _, value := range []int64{math.MinInt64, math.MinInt64 + 1, math.MaxInt64} {
		assert.Equal(t, []int64{value}, valuesOf[int64](t, border(tensor.I64, value)))
	}
	assert.Equal(t, []bool{true}, valuesOf[bool](t, border(tensor.Bool, true)))
	for _, value := range []tensor.Number{128, -129, 0.5, math.NaN(), math.Inf(1), "one"} {
		assert.ErrorIs(t, border(tensor.I8, value).Err(), tensor.ErrArgument, value)
	}
}

func TestLargeMasksKeepTheirOrder(t *testing.T) {
	const planes, rows, cols = 5, 130, 77
	flags := make([]bool, planes*rows*cols)
	var positions, coordinates []int64
	for i := range int64(len(flags)) {
		if flags[i] = i*i%11 < 4 && i%1000 < 800; flags[i] {
			positions, coordinates = append(positions, i), append(coordinates, i/(rows*cols), i/cols%rows, i%cols)
		}
	}
	mask := tensor.FromSlice(flags, planes, rows, cols)
	assert.Equal(t, coordinates, valuesOf[int64](t, mask.NonZero()))
	assert.Equal(t, positions, valuesOf[int64](t, tensor.Arange(tensor.I64, 0, len(flags), 1).View(planes, rows, cols).MaskedSelect(mask)))
	assert.Equal(t, []int{1, 0}, tensor.Scalar(true).NonZero().Shape())
}

func TestNegativeTableSizesAreErrors(t *testing.T) {
	ids := tensor.FromSlice([]int64{0})
	assert.Error(t, ids.OneHot(tensor.F32, -1).Err())
	assert.Error(t, tensor.EmbeddingBackward(tensor.Ones(tensor.F32, 1, 2), ids, -1).Err())
}

func BenchmarkLookups(b *testing.B) {
	flags, tokens := make([]bool, 1<<20), make([]int64, 1024)
	random := rand.New(rand.NewPCG(1, 2))
	for i := range flags {
		flags[i], tokens[i%len(tokens)] = random.IntN(2) == 0, random.Int64N(1000)
	}
	mask, ids := tensor.FromSlice(flags, 1024, 1024), tensor.FromSlice(tokens, 8, 128)
	x, table, grad := tensor.Ones(tensor.F32, 1024, 1024), tensor.Ones(tensor.F32, 1000, 384), tensor.Ones(tensor.F32, 8, 128, 384)
	for name, run := range map[string]func() *tensor.Tensor{
		"MaskedSelect":      func() *tensor.Tensor { return x.MaskedSelect(mask) },
		"NonZero":           mask.NonZero,
		"Embedding":         func() *tensor.Tensor { return table.Embedding(ids) },
		"EmbeddingBackward": func() *tensor.Tensor { return tensor.EmbeddingBackward(grad, ids, 1000) },
		"OneHot":            func() *tensor.Tensor { return ids.OneHot(tensor.F32, 1000) },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				run().Release()
			}
		})
	}
}

func TestIndicesAreCheckedWhenTheResultIsEmpty(t *testing.T) {
	type indexer func(x, index *tensor.Tensor) *tensor.Tensor
	slicesOf := func(index *tensor.Tensor) *tensor.Tensor { return tensor.Zeros(tensor.F32, index.Len(), 0) }
	points := func(index *tensor.Tensor) *tensor.Tensor {
		return tensor.Stack(1, tensor.Zeros(index.DType(), index.Len()), index)
	}
	for name, apply := range map[string]indexer{
		"index_select": func(x, index *tensor.Tensor) *tensor.Tensor { return x.IndexSelect(0, index) },
		"embedding":    func(x, index *tensor.Tensor) *tensor.Tensor { return x.Embedding(index) },
		"index_assign": func(x, index *tensor.Tensor) *tensor.Tensor { return x.IndexAssign(0, index, slicesOf(index)) },
		"gather_nd":    func(x, index *tensor.Tensor) *tensor.Tensor { return x.Unsqueeze(0).GatherND(points(index)) },
		"scatter_nd": func(x, index *tensor.Tensor) *tensor.Tensor {
			return x.Unsqueeze(0).ScatterND(points(index), slicesOf(index))
		},
	} {
		for _, dtype := range []tensor.DType{tensor.I64, tensor.I8} {
			for _, count := range []int{1, 10_000} {
				for first, valid := range map[int64]bool{0: true, 2: true, 3: false, -1: false} {
					values := make([]int64, count)
					values[0] = first
					index := tensor.FromSlice(values).Cast(dtype).Flip(0)
					if err := apply(tensor.Zeros(tensor.F32, 3, 0), index).Err(); valid {
						assert.NoError(t, err, name)
					} else {
						assert.ErrorIs(t, err, tensor.ErrIndex, name)
					}
				}
			}
		}
		assert.ErrorIs(t, apply(tensor.Zeros(tensor.F32, 0, 0), ids(0)).Err(), tensor.ErrIndex, name)
		assert.NoError(t, apply(tensor.Zeros(tensor.F32, 0, 0), tensor.Zeros(tensor.I64, 0)).Err(), name)
	}
	assert.ErrorIs(t, tensor.Zeros(tensor.F32, 0).Gather(0, ids(0)).Err(), tensor.ErrIndex)
	assert.ErrorIs(t, tensor.Zeros(tensor.F32, 0).Scatter(0, ids(0), vector(1)).Err(), tensor.ErrIndex)
}
