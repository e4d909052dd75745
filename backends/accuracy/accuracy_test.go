package accuracy

import (
	"cmp"
	"flag"
	"math"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/kiln/kiln/api"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	samples    = flag.Int("samples", 600, "random f64 arguments for each function; f32 gets 50 times as many")
	sweep      = flag.Bool("sweep", false, "try every f32 value on each function of one input")
	vectorOnly = flag.Bool("vector-only", false, "leave the generic backend out of the sweep")
)

// A function is an operation and two references for it, which share no code with a backend.
// Those of one input ignore y.
type function struct {
	op api.Op
	// name and attrs tell the variants of an operation apart.
	name  string
	attrs func(*api.Attrs)

	// plain is the reference for f32, and for f64 where an input is zero or not finite, or plain gives NaN.
	plain func(x, y float64) float64
	// precise is the reference for f64. Without it, plain must be correctly rounded.
	precise func(x, y number) number

	// ranges are sampled evenly, beside the arguments that all functions get.
	ranges [][2]float64
	// edges are tried with both signs, and with their neighbours.
	edges []float64
	// landmarks are arguments, such as 0 for cos, whose results must be correctly rounded.
	landmarks []float64
	// anyZero allows either sign where the result is zero.
	anyZero bool
}

// functions is filled by the file of each family.
var functions []function

// ofX makes a reference of a function of one input.
func ofX[T any](f func(T) T) func(x, y T) T { return func(x, _ T) T { return f(x) } }

func (f *function) String() string { return cmp.Or(f.name, f.op.String()) }

func TestSamples(t *testing.T) {
	count := *samples
	if testing.Short() {
		count /= 20
	}
	for _, f := range functions {
		t.Run(f.String(), func(t *testing.T) {
			t.Parallel()
			checkSamples[float32](t, &f, 50*count)
			checkSamples[float64](t, &f, count)
		})
	}
}

func checkSamples[T float](t *testing.T, f *function, count int) {
	x, y := arguments[T](f, count)
	j := newJudge[T](f, len(x))
	require.NoError(t, j.try(x, y))
	report(t, j)
	if f.landmarks != nil {
		checkLandmarks[T](t, f)
	}
}

func checkLandmarks[T float](t *testing.T, f *function) {
	for _, landmark := range f.landmarks {
		j, x := newJudge[T](f, 1), []T{T(landmark)}
		require.NoError(t, j.try(x, x))
		for b, worst := range j.worst {
			assert.Empty(t, worst.text, "%T on %s", x[0], backends[b].Info().Name)
		}
	}
}

func TestEveryFloat32(t *testing.T) {
	if !*sweep {
		t.Skip("it takes minutes for each function; ask for it with -sweep")
	}
	if *vectorOnly {
		defer func(all []api.Backend) { backends = all }(backends)
		backends = backends[1:]
	}
	for _, f := range functions {
		if !f.binary() {
			t.Run(f.String(), func(t *testing.T) { sweepFloat32(t, &f) })
		}
	}
}

func sweepFloat32(t *testing.T, f *function) {
	const batch = 1 << 12
	var (
		taken   atomic.Uint64
		threads sync.WaitGroup
		judges  []*judge[float32]
	)
	for range runtime.GOMAXPROCS(0) {
		j, x := newJudge[float32](f, batch), make([]float32, batch)
		judges = append(judges, j)
		threads.Go(func() {
			for end := taken.Add(batch); end <= 1<<32; end = taken.Add(batch) {
				for i := range x {
					x[i] = math.Float32frombits(uint32(end-batch) + uint32(i))
				}
				if err := j.try(x, x); err != nil {
					t.Error(err)
					return
				}
			}
		})
	}
	threads.Wait()
	report(t, judges...)
}
