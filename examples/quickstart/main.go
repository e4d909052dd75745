// Quickstart shows the backend that Kiln chose for this CPU, a few operations
// on views, and that backend's speed beside the portable one.
package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/kiln/kiln/dispatch"
	"github.com/kiln/kiln/tensor"
)

func main() {
	if err := run(os.Stdout, 200*time.Millisecond); err != nil {
		fmt.Fprintln(os.Stderr, "quickstart:", err)
		os.Exit(1)
	}
}

func run(w io.Writer, timeEach time.Duration) error {
	report, err := dispatch.Inspect()
	if err != nil {
		return err
	}
	fmt.Fprintf(w, "Backend: %s (%s)\nThreads: %d\n", report.Backend, report.Reason, report.Threads)
	if err := showViews(w); err != nil {
		return err
	}
	return showSpeed(w, report.Backend, timeEach)
}

func showViews(w io.Writer) error {
	x := tensor.FromSlice([]float32{1, 2, 3, 4, 5, 6}, 2, 3)
	fmt.Fprintf(w, "\nx:\n%v\n", x)

	// Views share x's memory, and every operation takes them as they are.
	fmt.Fprintf(w, "\nEvery other column, x.Slice(1, 0, 3, 2):\n%v\n", x.Slice(1, 0, 3, 2))
	fmt.Fprintf(w, "\nx.Transpose(0, 1).MatMul(x):\n%v\n", x.Transpose(0, 1).MatMul(x))

	// An error passes down a chain, so one check at its end is enough.
	y := x.Flip(1).Sub(x.Select(0, 0)).Softmax(-1)
	if err := y.Err(); err != nil {
		return err
	}
	fmt.Fprintf(w, "\nx.Flip(1).Sub(x.Select(0, 0)).Softmax(-1):\n%v\n", y)
	fmt.Fprintf(w, "\nA mistake, x.MatMul(x).Exp().Err():\n%v\n", x.MatMul(x).Exp().Err())
	return nil
}

type operation func(x *tensor.Tensor) *tensor.Tensor

func showSpeed(w io.Writer, chosen string, timeEach time.Duration) error {
	const size = 512
	x := tensor.Linspace(tensor.F32, 0, 1000, size*size).Sin().View(size, size)
	fmt.Fprintf(w, "\n%-16s %12s %12s %9s\n", x.Descriptor(), "generic", chosen, "speed-up")
	for _, row := range []struct {
		name string
		op   operation
	}{
		{"matmul", func(x *tensor.Tensor) *tensor.Tensor { return x.MatMul(x) }},
		{"gelu", (*tensor.Tensor).Gelu},
		{"softmax", func(x *tensor.Tensor) *tensor.Tensor { return x.Softmax(-1) }},
		{"layer norm", func(x *tensor.Tensor) *tensor.Tensor { return x.LayerNorm(nil, nil, 1e-5) }},
	} {
		var micros [2]float64
		for i, backend := range []string{"generic", chosen} {
			var err error
			if micros[i], err = microsPerCall(backend, row.op, x, timeEach); err != nil {
				return err
			}
		}
		fmt.Fprintf(w, "%-16s %9.0f µs %9.0f µs %8.1fx\n", row.name, micros[0], micros[1], micros[0]/micros[1])
	}
	return nil
}

// microsPerCall repeats op on a backend for the given time, and returns the mean.
func microsPerCall(backend string, op operation, x *tensor.Tensor, duration time.Duration) (float64, error) {
	scope := tensor.NewScope(context.Background(), tensor.WithBackend(backend))
	defer scope.Close()
	x = scope.Use(x)
	op(x).Release() // The first call pays for memory that the others reuse.

	for calls, start := 1, time.Now(); ; calls++ {
		y := op(x)
		if err := y.Err(); err != nil {
			return 0, err
		}
		y.Release()
		if elapsed := time.Since(start); elapsed > duration {
			return elapsed.Seconds() * 1e6 / float64(calls), nil
		}
	}
}
