package accuracy

import (
	"bytes"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/backends/avx2"
	"github.com/kiln/kiln/backends/avx512"
	"github.com/kiln/kiln/backends/generic"
	"github.com/kiln/kiln/backends/neon"
	"github.com/kiln/kiln/conformance"
)

type float interface{ float32 | float64 }

var backends = func() []api.Backend {
	usable := []api.Backend{generic.New()}
	for _, construct := range []func() (api.Backend, error){avx2.New, avx512.New, neon.New} {
		if backend, err := construct(); err == nil {
			usable = append(usable, backend)
		}
	}
	return usable
}()

func (f *function) binary() bool {
	inputs, _, _ := strings.Cut(f.op.Signature(), ")")
	return strings.Contains(inputs, ",")
}

// A judge compares every backend with a function's reference, on batches of one length.
type judge[T float] struct {
	*function
	call api.Call
	// previous is what the backend before gave.
	got, previous []T
	// The true result is wide + residue·ulp(rounded). In f32, wide is precise enough alone.
	rounded       []T
	wide, residue []float64
	// second is the second input, widened.
	second []float64
	// worst has an entry for each backend.
	worst []miss
}

// A miss is a result that is not correctly rounded.
type miss struct {
	// share is its error, as a share of the bound.
	share float64
	text  string
}

func newJudge[T float](f *function, n int) *judge[T] {
	return &judge[T]{
		function: f, got: make([]T, n), previous: make([]T, n), second: make([]float64, n),
		rounded: make([]T, n), wide: make([]float64, n), residue: make([]float64, n), worst: make([]miss, len(backends)),
	}
}

func (j *judge[T]) try(x, y []T) error {
	j.call = api.Call{Op: j.op, In: []api.View{api.ViewOf(x, len(x))}}
	if j.binary() {
		j.call.In = append(j.call.In, api.ViewOf(y, len(y)))
	}
	if j.attrs != nil {
		j.attrs(&j.call.Attrs)
	}
	if err := j.call.Plan(); err != nil {
		return err
	}
	j.call.Out[0].Data = api.Bytes(j.got)
	j.consultReference(x, y)
	want := api.ViewOf(j.rounded, len(x))
	allowed, err := conformance.Allowance(&j.call, &want)
	if err != nil {
		return err
	}
	// A backend with the same record and results as the one before needs no judging.
	var before miss
	for b, backend := range backends {
		if err := backend.Run(&j.call); err != nil {
			return fmt.Errorf("%s: %w", backend.Info().Name, err)
		}
		if b > 0 && j.worst[b] == before && bytes.Equal(api.Bytes(j.got), api.Bytes(j.previous)) {
			j.worst[b] = j.worst[b-1]
			continue
		}
		before = j.worst[b]
		copy(j.previous, j.got)
		for i, got := range j.got {
			want := j.rounded[i]
			if got == want && (got != 0 || j.anyZero || math.Signbit(float64(got)) == math.Signbit(float64(want))) || got != got && want != want {
				continue
			}
			if ulps, share := j.errorAt(i, allowed); share > j.worst[b].share {
				at := []T{x[i], y[i]}[:len(j.call.In)]
				j.worst[b] = miss{share, fmt.Sprintf("%.3f ULP at %v: got %v, want %v", ulps, at, got, want)}
			}
		}
	}
	return nil
}

func (j *judge[T]) consultReference(xs, ys []T) {
	if api.DTypeOf[T]() == api.F32 {
		// A conversion in the same loop would make each call wait for the one before.
		for i, x := range xs {
			j.wide[i], j.second[i] = float64(x), float64(ys[i])
		}
		for i, x := range j.wide {
			j.wide[i] = j.plain(x, j.second[i])
		}
		for i, want := range j.wide {
			j.rounded[i] = T(want)
		}
		return
	}
	ordinary := func(x float64) bool { return x != 0 && isFinite(x) }
	for i := range xs {
		x, y := float64(xs[i]), float64(ys[i])
		want, residue := j.plain(x, y), 0.0
		if j.precise != nil && ordinary(x) && ordinary(y) && !math.IsNaN(want) {
			precise := j.precise(num(x), num(y))
			if want = precise.float(); isFinite(want) {
				residue = precise.sub(want).div(ulp(want)).float()
			}
		}
		j.rounded[i], j.wide[i], j.residue[i] = T(want), want, residue
	}
}

// errorAt measures a result that is not the rounded one against the true value.
func (j *judge[T]) errorAt(i int, allowed func(i int, want float64) float64) (ulps, share float64) {
	got, want, unit := float64(j.got[i]), float64(j.rounded[i]), ulp(j.rounded[i])
	if !isFinite(got) || !isFinite(want) || got == want {
		return math.Inf(1), math.Inf(1)
	}
	ulps = math.Abs((got-j.wide[i])/unit - j.residue[i])
	if allowed == nil {
		return ulps, math.Inf(1)
	}
	return ulps, ulps / (allowed(i, want) / unit)
}

func report[T float](t *testing.T, judges ...*judge[T]) {
	t.Helper()
	for b, backend := range backends {
		worst := miss{text: "correctly rounded"}
		for _, j := range judges {
			if j.worst[b].share > worst.share {
				worst = j.worst[b]
			}
		}
		say := t.Logf
		if worst.share > 1 {
			say = t.Errorf
		}
		say("%v on %s: %.2f of the bound; %s", api.DTypeOf[T](), backend.Info().Name, worst.share, worst.text)
	}
}

func isFinite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

// ulp is the distance between neighbouring values of T at x.
func ulp[T float](x T) float64 {
	power := math.Float64frombits(math.Float64bits(float64(x)) & (0x7ff << 52))
	if _, single := any(x).(float32); single {
		return max(power, 0x1p-126) * 0x1p-23
	}
	return max(power, 0x1p-1022) * 0x1p-52
}
