package kerneltest

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/kiln/kiln/api"
	"github.com/stretchr/testify/require"
)

// mapTolerance allows for both kernels' errors where an operation is not correctly rounded.
func mapTolerance(op api.Op) tolerance {
	switch op {
	case api.Exp, api.Expm1, api.Log, api.Log1p, api.Log2, api.Log10, api.Rsqrt, api.Sin, api.Cos, api.Tan,
		api.Sinh, api.Cosh, api.Tanh, api.Asin, api.Acos, api.Atan, api.Asinh, api.Acosh, api.Atanh, api.Erf,
		api.Pow, api.Atan2, api.Hypot:
		return tolerance{3, 0}
	case api.Elu, api.Gelu, api.Sigmoid, api.LogSigmoid, api.Silu, api.HardSigmoid, api.HardSwish, api.Softplus, api.Mish:
		return tolerance{4, 4}
	case api.SigmoidBackward, api.LogSigmoidBackward:
		return tolerance{6, 4}
	case api.GeluBackward:
		return tolerance{1, 4}
	}
	return exact
}

// mapDTypes returns the dtypes of the result and the inputs of an operation's kernel.
func mapDTypes(op api.Op, dtype api.DType) (out api.DType, in []api.DType) {
	inputs, _, _ := strings.Cut(op.Signature(), ")")
	count := 1 + strings.Count(inputs, ",")
	switch op {
	case api.LeakyRelu, api.Elu:
		count = 2
	case api.HardSigmoid:
		count = 3
	case api.Where:
		return dtype, []api.DType{api.Bool, dtype, dtype}
	case api.IsNaN, api.IsInf, api.Eq, api.Ne, api.Lt, api.Le, api.Gt, api.Ge:
		return api.Bool, slices.Repeat([]api.DType{dtype}, count)
	}
	return dtype, slices.Repeat([]api.DType{dtype}, count)
}

// checkMap tries one kernel at every length, with each choice of inputs that repeat.
func (t *trial) checkMap(name string, pick func(*api.Kernels) api.MapKernel, allowed tolerance, out api.DType, in ...api.DType) {
	t.Helper()
	if !overrides(pick(t.kernels), pick(reference)) {
		return
	}
	for _, n := range lengths {
		for _, repeat := range []api.Repeat{0, api.Repeat(1 + t.random.IntN(1<<len(in)-1))} {
			var inputs [3]operand
			for i, dtype := range in {
				count := n
				if repeat&(api.RepeatA<<i) != 0 {
					count = 1
				}
				inputs[i] = t.operand(dtype, count, awkward)
			}
			dst := inputs[0]
			if inPlace := n%3 == 0 && repeat == 0 && out == in[0]; !inPlace {
				dst = t.operandOf(out, api.Bytes(make([]uint64, n))[:n*out.Size()])
			}
			scales := []float64{1}
			if n > 0 && strings.HasPrefix(name, api.GeluBackward.String()) {
				// The slope crosses zero, so its error is absolute, and grad multiplies it.
				scales = floatsOf(in[0], inputs[0].plain)
			}
			var ok []bool
			t.both(func(k *api.Kernels, fenced bool) {
				ok = append(ok, pick(k)(dst.pointer(fenced), inputs[0].pointer(fenced), inputs[1].pointer(fenced), inputs[2].pointer(fenced), n, repeat))
			})
			if require.Equal(t, ok[1], ok[0], "%s of %v, n=%d", name, in, n); ok[0] {
				t.agreeScaled(dst, allowed, scales, name, in, "n", n, "repeat", repeat)
			}
		}
	}
}

func TestMap(t *testing.T) {
	eachSet(t, func(t *trial) {
		for op := range api.Ops() {
			for dtype := range api.AllDTypes.All() {
				if reference.Map[op][dtype] == nil {
					continue
				}
				out, in := mapDTypes(op, dtype)
				t.Run(op.String(), func(sub *testing.T) {
					t.in(sub).checkMap(op.String(), func(k *api.Kernels) api.MapKernel { return k.Map[op][dtype] }, mapTolerance(op), out, in...)
				})
			}
		}
		for dtype := range api.Floats.All() {
			t.checkMap("gelu with tanh", func(k *api.Kernels) api.MapKernel { return k.GeluTanh[dtype] }, mapTolerance(api.Gelu), dtype, dtype)
			t.checkMap("gelu_backward with tanh", func(k *api.Kernels) api.MapKernel { return k.GeluTanhBackward[dtype] },
				mapTolerance(api.GeluBackward), dtype, dtype, dtype)
			for i, exponent := range api.FixedExponents {
				t.checkMap(fmt.Sprint("power ", exponent), func(k *api.Kernels) api.MapKernel { return k.FixedPower[i][dtype] }, exact, dtype, dtype)
			}
		}
	})
}

// widened is what the engine makes of a binary f32 kernel, for a 16-bit float that has none of its own.
func widened(op api.Op, out, dtype api.DType) api.MapKernel {
	return func(dst, a, b, _ unsafe.Pointer, n int, repeat api.Repeat) bool {
		x, y := unsafe.Pointer(&make([]float32, n)[0]), unsafe.Pointer(&make([]float32, n)[0])
		reference.Cast[dtype][api.F32](x, a, nil, nil, n, repeat&api.RepeatA)
		reference.Cast[dtype][api.F32](y, b, nil, nil, n, repeat>>1)
		if out == api.Bool {
			return reference.Map[op][api.F32](dst, x, y, nil, n, 0)
		}
		return reference.Map[op][api.F32](x, x, y, nil, n, 0) && reference.Cast[api.F32][dtype](dst, x, nil, nil, n, 0)
	}
}

func TestMapOfHalves(t *testing.T) {
	eachSet(t, func(t *trial) {
		for op := range api.Ops() {
			for dtype := range api.Halves.All() {
				if own := t.kernels.Map[op][dtype]; own != nil {
					out, in := mapDTypes(op, dtype)
					kernels := map[*api.Kernels]api.MapKernel{t.kernels: own, reference: widened(op, out, dtype)}
					t.checkMap(op.String(), func(k *api.Kernels) api.MapKernel { return kernels[k] }, exact, out, in...)
				}
			}
		}
	})
}

func TestCast(t *testing.T) {
	eachSet(t, func(t *trial) {
		for from := range api.AllDTypes.All() {
			for to := range api.AllDTypes.All() {
				t.checkMap("cast to "+to.String(), func(k *api.Kernels) api.MapKernel { return k.Cast[from][to] }, exact, to, from)
			}
		}
	})
}
