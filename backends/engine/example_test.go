package engine_test

import (
	"context"
	"fmt"
	"log"
	"unsafe"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/backends/engine"
	"github.com/kiln/kiln/backends/generic"
	"github.com/kiln/kiln/dispatch"
	"github.com/kiln/kiln/tensor"
)

// One kernel is enough for a backend. The engine gives it contiguous runs, whatever the layout.
func ExampleNew() {
	kernels := generic.Kernels()
	kernels.Map[api.Neg][api.F32] = func(dst, a, _, _ unsafe.Pointer, n int, repeat api.Repeat) bool {
		step := 4
		if repeat&api.RepeatA != 0 {
			step = 0
		}
		out := unsafe.Slice((*float32)(dst), n)
		for i := range out {
			out[i] = -*(*float32)(unsafe.Add(a, i*step))
		}
		return true
	}
	dispatcher, err := dispatch.New(engine.New("mine", "generic with its own neg", kernels))
	if err != nil {
		log.Fatal(err)
	}
	s := tensor.NewScope(context.Background(), tensor.WithDispatcher(dispatcher))
	defer s.Close()
	fmt.Println(tensor.FromSliceIn(s, []float32{1, 2, 3}).Flip(0).Neg())
	// Output: [-3. -2. -1.]
}
