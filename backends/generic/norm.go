package generic

import (
	"math"
	"unsafe"

	"github.com/kiln/kiln/api"
)

func init() { families = append(families, addNormKernels) }

func addNormKernels(k *api.Kernels) {
	k.LayerNorm[api.F32], k.LayerNorm[api.F64] = layerNorm[float32], layerNorm[float64]
}

// layerNorm takes the variance in a pass of its own, from the deviations, since
// a sum of squares cancels when the mean is large.
func layerNorm[T float32 | float64](dst, src unsafe.Pointer, rows, cols, dstStride, srcStride int, weight, bias, eps unsafe.Pointer) {
	weights, biases := span[T](weight, cols), span[T](bias, cols)
	for r := range rows {
		out, in := span[T](at[T](dst, r*dstStride), cols), span[T](at[T](src, r*srcStride), cols)
		var sum, squares float64
		for _, x := range in {
			sum += float64(x)
		}
		mean := sum / float64(cols)
		for _, x := range in {
			deviation := float64(x) - mean
			squares += deviation * deviation
		}
		scale := 1 / math.Sqrt(squares/float64(cols)+float64(*(*T)(eps)))
		for c, x := range in {
			out[c] = T((float64(x)-mean)*scale*float64(weights[c]) + float64(biases[c]))
		}
	}
}
