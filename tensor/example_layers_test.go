package tensor_test

import (
	"fmt"
	"math"

	"github.com/kiln/kiln/quant"
	"github.com/kiln/kiln/tensor"
)

func ExampleTensor_LinearWith() {
	weight := tensor.FromSlice([]float32{1, 1, 0, -2}, 2, 2).PrepareLinear()
	x := tensor.FromSlice([]float32{3, 4})
	fmt.Println(x.LinearWith(weight, nil, tensor.LinearOptions{Residual: x, Activation: tensor.Relu}))
	// Output: [10.  0.]
}

func ExampleTensor_Conv() {
	signal := tensor.FromSlice([]float32{1, 2, 4, 8}, 1, 1, 4)
	difference := tensor.FromSlice([]float32{-1, 0, 1}, 1, 1, 3)
	fmt.Println(signal.Conv(difference, nil, tensor.ConvOptions{Padding: []int{1}}))
	// Output: [[[ 2.  3.  6. -4.]]]
}

func ExampleTensor_MaxPool() {
	image := tensor.Arange(tensor.F32, 0, 16, 1).View(1, 1, 4, 4)
	fmt.Println(image.MaxPool(tensor.PoolOptions{Kernel: []int{2}}).Squeeze())
	// Output:
	// [[ 5.  7.]
	//  [13. 15.]]
}

// With equal scores, each query averages the values that it may see.
func ExampleAttention() {
	zeros := tensor.Zeros(tensor.F32, 1, 1, 2, 1)
	values := tensor.FromSlice([]float32{2, 4}, 1, 1, 2, 1)
	fmt.Println(tensor.Attention(zeros, zeros, values, tensor.AttentionOptions{Causal: tensor.CausalBottomRight}).Squeeze())
	// Output: [2. 3.]
}

// A tone with a period of 8 samples falls in bin 64/8 of each frame.
func ExampleTensor_STFT() {
	tone := tensor.Arange(tensor.F32, 0, 128, 1).MulScalar(2 * math.Pi / 8).Sin()
	re, im := tone.STFT(64, tensor.STFTOptions{Hop: 32, Window: tensor.HannWindow(tensor.F32, 64, true), Uncentered: true})
	fmt.Println(re.Shape(), re.Hypot(im).ArgMax(0))
	// Output: [33 3] [8 8 8]
}

func ExampleTensor_Quantize() {
	weight := tensor.FromSlice([]float32{127, 10.2, -254, 3.1}, 2, 2).Quantize(quant.Q8Channel)
	fmt.Println(tensor.Values[float32](weight))
	fmt.Println(tensor.Values[float32](tensor.Ones(tensor.F32, 2).Linear(weight, nil)))
	// Output:
	// [127 10 -254 4] <nil>
	// [137 -250] <nil>
}

// Gradient descent on half the squared error finds the weight that doubles its input.
func ExampleLinearBackward() {
	x, want := tensor.FromSlice([]float32{1, 2}, 2, 1), tensor.FromSlice([]float32{2, 4}, 2, 1)
	weight := tensor.Zeros(tensor.F32, 1, 1)
	for range 20 {
		gradients := tensor.LinearBackward(x.Linear(weight, nil).Sub(want), x, weight, nil, tensor.OfWeight)
		weight = weight.Sub(gradients.Weight.MulScalar(0.1))
	}
	learned, err := tensor.Item[float32](weight)
	fmt.Printf("%.3f %v\n", learned, err)
	// Output: 2.000 <nil>
}
