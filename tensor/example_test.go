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
