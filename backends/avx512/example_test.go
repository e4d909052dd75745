package avx512_test

import (
	"fmt"
	"unsafe"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/backends/avx512"
	"github.com/kiln/kiln/backends/generic"
)

// A kernel set of your own can start from this one, where the CPU runs it.
func ExampleKernels() {
	kernels, err := avx512.Kernels()
	if err != nil {
		kernels = generic.Kernels()
	}
	x, factor := [3]float32{1, 2, 3}, float32(10)
	kernels.Map[api.Mul][api.F32](unsafe.Pointer(&x), unsafe.Pointer(&x), unsafe.Pointer(&factor), nil, len(x), api.RepeatB)
	fmt.Println(x)
	// Output: [10 20 30]
}
