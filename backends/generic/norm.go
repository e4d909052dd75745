package generic

import (
	"math"
	"unsafe"

	"github.com/kiln/kiln/api"
)

func init() { families = append(families, addNormKernels[float32], addNormKernels[float64]) }

func addNormKernels[T float](k *api.Kernels) {
	d := api.DTypeOf[T]()
	k.LayerNorm[d], k.RMSNorm[d] = normRows(meanOf[T]), normRows(func([]T) splitMean { return splitMean{} })
	k.AffineRows[d], k.AffineColumns[d] = affineLines[T](perRow), affineLines[T](perColumn)
	k.LayerNormBackward[d] = layerNormBackward[T]
}

// splitMean is a rounded mean and what its rounding lost, which matters when the mean dwarfs the deviations.
type splitMean struct{ rough, rest float64 }

func (m splitMean) deviation(x float64) float64 { return x - m.rough - m.rest }

func meanOf[T float](row []T) splitMean {
	var sum, rest float64
	for _, x := range row {
		sum += float64(x)
	}
	rough := sum / float64(len(row))
	for _, x := range row {
		rest += float64(x) - rough
	}
	return splitMean{rough, rest / float64(len(row))}
}

// normScale squares the deviations themselves, since a sum of squares cancels when the mean is large.
func normScale[T float](row []T, centre splitMean, eps unsafe.Pointer) float64 {
	var squares float64
	for _, x := range row {
		deviation := centre.deviation(float64(x))
		squares += deviation * deviation
	}
	return 1 / math.Sqrt(squares/float64(len(row))+float64(*(*T)(eps)))
}

//go:noinline
func normRows[T float](centreOf func(row []T) splitMean) api.NormKernel {
	return func(dst, src unsafe.Pointer, rows, cols, dstStride, srcStride int, weight, bias, eps unsafe.Pointer) {
		for r := range rows {
			out, in := rowOf[T](dst, r, cols, dstStride), rowOf[T](src, r, cols, srcStride)
			centre := centreOf(in)
			scale := normScale(in, centre, eps)
			for c, x := range in {
				y := centre.deviation(float64(x)) * scale
				if weight != nil {
					y *= float64(*(*T)(at[T](weight, c)))
				}
				if bias != nil {
					y += float64(*(*T)(at[T](bias, c)))
				}
				out[c] = T(y)
			}
		}
	}
}

//go:noinline
func affineLines[T float](line lineIndex) api.AffineKernel {
	return func(dst, src unsafe.Pointer, rows, cols, dstStride, srcStride int, centre, scale, shift unsafe.Pointer) {
		n := line.count(rows, cols)
		centres, scales, shifts := span[T](centre, n), span[T](scale, n), span[T](shift, n)
		for r := range rows {
			out := rowOf[T](dst, r, cols, dstStride)
			for c, x := range rowOf[T](src, r, cols, srcStride) {
				i := line.of(r, c)
				out[c] = (x-centres[i])*scales[i] + shifts[i]
			}
		}
	}
}

func layerNormBackward[T float](dst, src unsafe.Pointer, rows, cols, dstStride, srcStride int, grad, weight, eps, dWeight, dBias unsafe.Pointer) {
	weights, dWeights, dBiases := span[T](weight, cols), span[T](dWeight, cols), span[T](dBias, cols)
	for r := range rows {
		out, in, grads := rowOf[T](dst, r, cols, dstStride), rowOf[T](src, r, cols, srcStride), rowOf[T](grad, r, cols, srcStride)
		mean := meanOf(in)
		scale := normScale(in, mean, eps)
		var sum, dot float64
		for c, x := range in {
			normal, g := mean.deviation(float64(x))*scale, float64(grads[c]*weights[c])
			sum, dot = sum+g, dot+g*normal
			dWeights[c] += grads[c] * T(normal)
			dBiases[c] += grads[c]
		}
		sum, dot = sum/float64(cols), dot/float64(cols)
		for c, x := range in {
			out[c] = T((float64(grads[c]*weights[c]) - sum - mean.deviation(float64(x))*scale*dot) * scale)
		}
	}
}
