package outside

import (
	"errors"
	"log"
	"slices"
	"testing"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/conformance"
	"github.com/kiln/kiln/dispatch"
	"github.com/kiln/kiln/tensor"
)

func init() {
	if err := errors.Join(
		dispatch.Register("negator", func() (api.Backend, error) { return Negator{}, nil }),
		dispatch.Register("kernelset", func() (api.Backend, error) { return NewKernelSet(), nil }),
	); err != nil {
		log.Fatal(err)
	}
}

func TestNegator(t *testing.T)      { conformance.Check(t, Negator{}) }
func TestKernelSet(t *testing.T)    { conformance.Check(t, NewKernelSet(), slices.Collect(api.Ops())...) }
func BenchmarkNegator(b *testing.B) { conformance.Benchmark(b, "negator") }

func TestChosenByName(t *testing.T) {
	for _, name := range []string{"negator", "kernelset"} {
		scope, before := tensor.NewScope(t.Context(), tensor.WithBackend(name)), calls.Load()
		x := tensor.FromSliceIn(scope, []float32{1, 2})
		got, err := tensor.Values[float32](x.Neg().Mul(x))
		if err != nil || !slices.Equal(got, []float32{-1, -4}) || calls.Load() != before+1 {
			t.Errorf("%s gave %v, %v in %d calls", name, got, err, calls.Load()-before)
		}
		scope.Close()
	}
}
