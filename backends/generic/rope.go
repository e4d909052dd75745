package generic

import (
	"unsafe"

	"github.com/x448/float16"

	"github.com/kiln/kiln/api"
)

func init() { families = append(families, addRopeKernels) }

func addRopeKernels(k *api.Kernels) {
	addRope(k, api.F32, unchanged[float32], unchanged[float32])
	addRope(k, api.F64, unchanged[float64], unchanged[float64])
	addRope(k, api.F16, float16.Float16.Float32, float16.Fromfloat32)
	addRope(k, api.BF16, api.BFloat16.Float32, api.BFloat16From32)
}

func unchanged[T any](x T) T { return x }

// addRope adds the kernels that store an S and compute in T.
func addRope[S any, T float32 | float64](k *api.Kernels, d api.DType, widen func(S) T, narrow func(T) S) {
	kernel := func(step int) api.RopeKernel {
		return func(dst, x, cos, sin unsafe.Pointer, rows, pairs, dstStride, xStride, cosStride, sinStride, dstGap, xGap int) {
			if step == 2 {
				dstGap, xGap = 1, 1
			}
			for r := range rows {
				cosines, sines := span[S](at[S](cos, r*cosStride), pairs), span[S](at[S](sin, r*sinStride), pairs)
				for i := range pairs {
					from, to := r*xStride+i*step, r*dstStride+i*step
					a, b := widen(*(*S)(at[S](x, from))), widen(*(*S)(at[S](x, from+xGap)))
					c, s := widen(cosines[i]), widen(sines[i])
					*(*S)(at[S](dst, to)), *(*S)(at[S](dst, to+dstGap)) = narrow(a*c-b*s), narrow(b*c+a*s)
				}
			}
		}
	}
	k.RopeSplit[d], k.RopeInterleaved[d] = kernel(1), kernel(2)
}
