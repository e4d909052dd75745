package tensor_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/kiln/kiln/tensor"
)

func Example() {
	x := tensor.FromSlice([]float32{1, 2, 3, 4, 5, 6}, 2, 3)
	y := x.Transpose(0, 1).MatMul(x).Add(tensor.Scalar[float32](1))
	defer y.Release()
	fmt.Println(y)
	fmt.Println(tensor.Values[float32](y.Diagonal(0, 0, 1)))
	// Output:
	// [[18. 23. 28.]
	//  [23. 30. 37.]
	//  [28. 37. 46.]]
	// [18 30 46] <nil>
}

func ExampleTensor_Err() {
	x := tensor.Ones(tensor.F32, 2, 3)
	err := x.MatMul(x).Relu().Sum().Err()
	if failure, ok := errors.AsType[*tensor.Error](err); ok {
		fmt.Println(failure.Call, errors.Is(err, tensor.ErrShape))
	}
	// Output: matmul(f32[2, 3], f32[2, 3]) true
}

func ExampleScope() {
	weight := tensor.Eye(tensor.F32, 2, 2).PrepareLinear()
	layer := func(x *tensor.Tensor) *tensor.Tensor { return x.Linear(weight, nil).Relu().Add(x) }

	request := tensor.NewScope(context.Background(), tensor.WithThreads(1))
	defer request.Close()
	x := tensor.FromSliceIn(request, []float32{-1, 2})
	for range 3 {
		x = x.Scoped(layer)
	}
	fmt.Println(x)
	// Output: [-1. 16.]
}

func ExampleTensor_CopyFrom() {
	cache := tensor.Zeros(tensor.I32, 3, 2)
	err := cache.Select(0, 1).CopyFrom(tensor.FromSlice([]int32{7, 8}))
	fmt.Println(cache, err)
	// Output:
	// [[0 0]
	//  [7 8]
	//  [0 0]] <nil>
}

// These are Python's x[1:], x[::2] and x[::-1]. None of them copies.
func ExampleTensor_Slice() {
	x := tensor.Arange(tensor.I32, 0, 5, 1)
	fmt.Println(x.Slice(0, 1, tensor.End, 1), x.Slice(0, 0, tensor.End, 2), x.Slice(0, -1, tensor.End, -1))
	// Output: [1 2 3 4] [0 2 4] [4 3 2 1 0]
}

func ExampleTensor_Sum() {
	x := tensor.FromSlice([]int32{1, 2, 3, 4, 5, 6}, 2, 3)
	fmt.Println(x.Sum(), x.Sum(0), x.SumKeepDim(-1).Shape())
	// Output: 21 [5 7 9] [2 1]
}

func ExampleTensor_TopK() {
	fmt.Println(tensor.FromSlice([]int32{3, 9, 1, 7}).TopK(2, 0, true))
	// Output: [9 7] [1 3]
}

func ExampleWhere() {
	x := tensor.FromSlice([]int32{-1, 2, -3})
	fmt.Println(tensor.Where(x.LtScalar(0), x.Neg(), x.MulScalar(2)))
	// Output: [1 4 3]
}

func ExampleNewScope_cancelled() {
	ctx, cancel := context.WithCancel(context.Background())
	s := tensor.NewScope(ctx)
	defer s.Close()
	x := s.Ones(tensor.F32, 2, 2)
	cancel()
	fmt.Println(errors.Is(x.MatMul(x).Err(), context.Canceled))
	// Output: true
}

func ExampleGenerator() {
	draw := func() *tensor.Tensor { return tensor.NewGenerator(7).Normal(tensor.F32, 0, 1, 1000) }
	fmt.Println(draw().AllClose(draw(), 0, 0))
	// Output: true <nil>
}
