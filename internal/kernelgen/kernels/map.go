package kernels

import (
	"slices"
	"strings"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/kernelgen/vec"
)

var mapSignature = &vec.Signature{
	Params: signature("dst a b c unsafe.Pointer", "n int", "repeat api.Repeat").Params, Checked: true,
}

// mapBody is an [api.MapKernel] that computes a result of type out.
func mapBody(out api.DType, in []api.DType, compute func(s vec.Step, x []vec.Vec) vec.Vec) func(*vec.Func) {
	widest := slices.MaxFunc(append([]api.DType{out}, in...), func(a, b api.DType) int { return a.Size() - b.Size() })
	return mapBodyIn(widest, in, compute)
}

// mapBodyIn is mapBody for a kernel whose widest type may be one that it only computes in.
func mapBodyIn(widest api.DType, in []api.DType, compute func(s vec.Step, x []vec.Vec) vec.Vec) func(*vec.Func) {
	return func(f *vec.Func) {
		var inputs []mapInput
		for i, t := range in {
			inputs = append(inputs, newMapInput(f, i, t, f.Unroll*f.Lanes(widest)))
		}
		dst := f.Arg("dst")
		f.Sweep(f.Arg("n"), widest, func(s vec.Step) {
			var x []vec.Vec
			for i, input := range inputs {
				x = append(x, s.LoadAt(in[i], input.start.Index(s.Index.And(input.indexMask), in[i].Size())))
			}
			s.Store(dst, compute(s, x))
		})
	}
}

// mapInput lets one loop serve inputs that repeat and those that do not. One
// that repeats is spread over a step's worth of the stack, and its index masked to 0.
type mapInput struct{ start, indexMask vec.Int }

func newMapInput(f *vec.Func, which int, t api.DType, lanes int) mapInput {
	input := mapInput{f.Arg("abc"[which : which+1]), f.Int(-1)}
	f.If(f.Arg("repeat").And(int(api.RepeatA)<<which).Is(vec.NotEqual, 0), func() {
		spread := f.Scratch(lanes * t.Size())
		f.Broadcast(t, input.start.At(0)).First(lanes).Store(spread.At(0))
		input.start.Set(spread)
		input.indexMask.Set(f.Int(0))
	})
	return input
}

// mapOp defines the kernels of the operation whose constant is api.<op>, with
// inputs and a result of one dtype.
func (s *Family) mapOp(op string, dtypes api.DTypeSet, inputs int, compute func(x []vec.Vec) vec.Vec) {
	for t := range dtypes.All() {
		body := mapBody(t, slices.Repeat([]api.DType{t}, inputs), func(_ vec.Step, x []vec.Vec) vec.Vec { return compute(x) })
		s.add(kernelName(op), t, mapSignature, body, entry("Map[api."+op+"][%s]", t))
	}
}

// signless is mapOp for an operation that gives the same bits with a sign or
// without, so that the integers of one size, and bool, share a kernel.
func (s *Family) signless(op string, dtypes api.DTypeSet, inputs int, compute func(x []vec.Vec) vec.Vec) {
	for t := range (dtypes & (wideFloats | api.Unsigned)).All() {
		s.mapOp(op, api.DTypesOf(t), inputs, compute)
		if api.Unsigned.Has(t) {
			s.alsoServes(op, dtypes&sameSize(t)&^api.Floats&^api.DTypesOf(t))
		}
	}
}

// alsoServes installs the latest kernel for further dtypes, or another operation.
func (s *Family) alsoServes(op string, dtypes api.DTypeSet) {
	for _, place := range entries("Map[api."+op+"][%s]", dtypes) {
		s.Kernels[len(s.Kernels)-1].Install += "\nk." + place + " = $"
	}
}

func (s *Family) unary(op string, dtypes api.DTypeSet, compute func(x vec.Vec) vec.Vec) {
	s.mapOp(op, dtypes, 1, func(x []vec.Vec) vec.Vec { return compute(x[0]) })
}

func (s *Family) binary(op string, dtypes api.DTypeSet, compute func(a, b vec.Vec) vec.Vec) {
	s.mapOp(op, dtypes, 2, func(x []vec.Vec) vec.Vec { return compute(x[0], x[1]) })
}

func kernelName(op string) string { return strings.ToLower(op[:1]) + op[1:] }

// unaryBody is the body of a kernel with one input.
func unaryBody(out, in api.DType, compute func(x vec.Vec) vec.Vec) func(*vec.Func) {
	return mapBody(out, []api.DType{in}, func(_ vec.Step, x []vec.Vec) vec.Vec { return compute(x[0]) })
}
