package kerneltest

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"unsafe"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/backends/avx2"
	"github.com/kiln/kiln/backends/avx512"
	"github.com/kiln/kiln/backends/generic"
	"github.com/kiln/kiln/backends/neon"
)

var reference = generic.Kernels()

// lengths covers every tail of the widest register, and each phase of an unrolled loop.
var lengths = func() (all []int) {
	for n := 1; n <= 66; n++ {
		all = append(all, n)
	}
	return append(all, 79, 127, 128, 129, 255, 256, 257, 341, 700)
}()

// trial is one vector kernel set, and the memory for its operands.
type trial struct {
	*testing.T
	kernels *api.Kernels
	random  *rand.Rand
	// atEnd puts operands against the page after them, and not the one before.
	atEnd  bool
	arenas [][]byte
	used   int
}

const arenaBytes = 1 << 19

// eachSet runs test twice for each vector set that this CPU has.
func eachSet(t *testing.T, test func(t *trial)) {
	t.Helper()
	for name, load := range map[string]func() (*api.Kernels, error){avx2.Name: avx2.Kernels, avx512.Name: avx512.Kernels, neon.Name: neon.Kernels} {
		t.Run(name, func(t *testing.T) {
			kernels, err := load()
			if err != nil {
				t.Skip(err)
			}
			t.Parallel()
			run := &trial{T: t, kernels: kernels, random: rand.New(rand.NewPCG(1, 2))}
			for _, run.atEnd = range []bool{false, true} {
				test(run)
			}
		})
	}
}

// in returns the trial for a subtest.
func (t *trial) in(sub *testing.T) *trial {
	inner := *t
	inner.T = sub
	return &inner
}

// overrides reports whether a vector set has its own kernel in place of the generic one.
func overrides(vector, plain any) bool {
	return reflect.ValueOf(vector).Pointer() != reflect.ValueOf(plain).Pointer()
}

// operand is the same elements twice: fenced for the vector kernel, and plain for the generic one.
type operand struct {
	dtype         api.DType
	fenced, plain []byte
}

func (o operand) pointer(fenced bool) unsafe.Pointer {
	switch {
	case o.plain == nil:
		return nil
	case fenced:
		return unsafe.Pointer(&o.fenced[0])
	}
	return unsafe.Pointer(&o.plain[0])
}

// values says what an operand holds.
type values int

const (
	// moderate values are finite and of like size, as sums need.
	moderate values = iota
	// awkward values are any bits at all, ordinary numbers, and the special ones.
	awkward
)

var specials = []float64{0, math.Copysign(0, -1), 1, -1, 0.5, -2.5, math.Inf(1), math.Inf(-1), math.NaN(), 88.7, -103, 709.7, -745}

// operand returns n new elements. They last until the next call of both.
func (t *trial) operand(dtype api.DType, n int, kind values) operand {
	plain := api.Bytes(make([]uint64, (n*dtype.Size()+7)/8))[:n*dtype.Size()]
	for i := range n {
		t.fill(dtype, plain[i*dtype.Size():][:dtype.Size()], kind)
	}
	return t.operandOf(dtype, plain)
}

// operandOf is operand with given contents.
func (t *trial) operandOf(dtype api.DType, plain []byte) operand {
	if t.used == len(t.arenas) {
		t.arenas = append(t.arenas, fenced(t.T, arenaBytes))
	}
	arena := t.arenas[t.used]
	if t.used++; t.atEnd {
		arena = arena[len(arena)-len(plain):]
	}
	copy(arena, plain)
	return operand{dtype, arena[:len(plain)], plain}
}

func (t *trial) fill(dtype api.DType, element []byte, kind values) {
	x, choice := t.random.NormFloat64()*3, t.random.IntN(8)
	switch {
	case dtype == api.Bool:
		element[0] = byte(choice & 1)
	case kind == awkward && choice < 2 || kind == moderate && !api.Floats.Has(dtype):
		copy(element, api.Bytes([]uint64{t.random.Uint64()}))
	default:
		if kind == awkward && choice == 2 {
			x = specials[t.random.IntN(len(specials))]
		}
		reference.Cast[api.F64][dtype](unsafe.Pointer(&element[0]), unsafe.Pointer(&x), nil, nil, 1, 0)
	}
}

// both calls run with the vector set and the fenced operands, and then with the generic set and the plain ones.
func (t *trial) both(run func(k *api.Kernels, fenced bool)) {
	run(t.kernels, true)
	run(reference, false)
	t.used = 0
}

// tolerance allows relative·|want| + absolute, both in units of the dtype's epsilon.
type tolerance struct{ relative, absolute float64 }

var exact tolerance

func floatsOf(dtype api.DType, data []byte) []float64 {
	floats := make([]float64, len(data)/dtype.Size())
	reference.Cast[dtype][api.F64](unsafe.Pointer(&floats[0]), unsafe.Pointer(&data[0]), nil, nil, len(floats), 0)
	return floats
}

// agree compares the two copies of an operand.
func (t *trial) agree(o operand, allowed tolerance, context ...any) {
	t.Helper()
	t.agreeScaled(o, allowed, []float64{1}, context...)
}

// agreeScaled multiplies the absolute tolerance by scales, which has one entry or one for each element.
func (t *trial) agreeScaled(o operand, allowed tolerance, scales []float64, context ...any) {
	t.Helper()
	if slices.Equal(o.fenced, o.plain) {
		return
	}
	if !api.Floats.Has(o.dtype) {
		t.Fatalf("%v: %v bytes are\n%v, want\n%v", context, o.dtype, o.fenced, o.plain)
	}
	epsilon, subnormal := 0x1p-23, 0x1p-126
	if o.dtype == api.F64 {
		epsilon, subnormal = 0x1p-52, 0x1p-1022
	}
	got := floatsOf(o.dtype, o.fenced)
	for i, want := range floatsOf(o.dtype, o.plain) {
		limit := epsilon*allowed.relative*max(math.Abs(want), subnormal) + epsilon*allowed.absolute*math.Abs(scales[i%len(scales)])
		near := !math.IsInf(want, 0) && math.Abs(got[i]-want) <= limit
		if got[i] != want && !near && (!math.IsNaN(want) || !math.IsNaN(got[i])) {
			t.Fatalf("%v: %v element %d is %v, want %v", context, o.dtype, i, got[i], want)
		}
	}
}
