package kernels

import (
	"math"
	"slices"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/kernelgen/vec"
)

// A partialFunction's result means nothing in the rare lanes.
type partialFunction func(x []vec.Vec) (y vec.Vec, rare vec.Mask)

// withRareLanes is mapOp for a float function that leaves some arguments, such as
// huge angles, to the generic kernel. compute returns the mask of those lanes.
// If it serves f64 too, rare f32 lanes first get a second try in that.
func (s *Family) withRareLanes(op string, dtypes api.DTypeSet, inputs int, compute partialFunction) {
	for t := range dtypes.All() {
		kernel := s.add(kernelName(op), t, mapSignature, func(f *vec.Func) {
			ok := f.Int(1)
			mapBody(t, slices.Repeat([]api.DType{t}, inputs), func(step vec.Step, x []vec.Vec) vec.Vec {
				y, rare := compute(x)
				rare, y = step.Within(rare), y.Var(step.Lanes)
				f.If(rare.Any().Is(vec.NotEqual, 0), func() {
					y.Set(rare.Select(y.Like(math.NaN()), y))
					if t == api.F32 && dtypes.Has(api.F64) {
						retryInFloat64(y, x, compute)
					}
					f.If(step.Within(y.IsNaN()).Any().Is(vec.NotEqual, 0), func() { ok.Set(f.Int(0)) })
				})
				return y
			})(f)
			f.Result(ok)
		})
		kernel.Install = entry("k.Map[api."+op+"][%s] = engine.WithFallback(%[1]s, $, k.Map[api."+op+"][%[1]s])", t)
	}
}

// retryInFloat64 recomputes the NaN lanes of the variable y. It goes one register
// at a time, so as not to take registers from the usual path.
func retryInFloat64(y vec.Vec, x []vec.Vec, compute partialFunction) {
	for i, part := range y.Split() {
		var halves []vec.Vec
		for half := range 2 {
			var wide []vec.Vec
			for _, input := range x {
				wide = append(wide, input.Split()[i].To(api.F64).Split()[half])
			}
			result, rare := compute(wide)
			halves = append(halves, rare.Select(result.Like(math.NaN()), result))
		}
		part.Set(part.IsNaN().Select(vec.Join(halves...).To(api.F32), part))
	}
}
