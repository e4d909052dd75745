package kerneltest

import (
	"strings"
	"testing"

	"github.com/kiln/kiln/api"
	"github.com/stretchr/testify/require"
)

// mapTolerances holds the operations that are not correctly rounded.
var mapTolerances = map[api.Op]tolerance{api.Exp: {2, 0}, api.Gelu: {4, 4}, api.Silu: {4, 4}}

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
			var ok []bool
			t.both(func(k *api.Kernels, fenced bool) {
				ok = append(ok, pick(k)(dst.pointer(fenced), inputs[0].pointer(fenced), inputs[1].pointer(fenced), inputs[2].pointer(fenced), n, repeat))
			})
			if require.Equal(t, ok[1], ok[0], "%s of %v, n=%d", name, in, n); ok[0] {
				t.agree(dst, allowed, name, in, "n", n, "repeat", repeat)
			}
		}
	}
}

func TestMap(t *testing.T) {
	eachSet(t, func(t *trial) {
		for op := range api.Ops() {
			for dtype := range api.AllDTypes.All() {
				inputs, _, _ := strings.Cut(op.Signature(), ")")
				in := []api.DType{dtype, dtype, dtype}[:min(3, 1+strings.Count(inputs, ","))]
				t.checkMap(op.String(), func(k *api.Kernels) api.MapKernel { return k.Map[op][dtype] }, mapTolerances[op], dtype, in...)
			}
		}
		for dtype := range api.Floats.All() {
			t.checkMap("gelu with tanh", func(k *api.Kernels) api.MapKernel { return k.GeluTanh[dtype] }, mapTolerances[api.Gelu], dtype, dtype)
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
