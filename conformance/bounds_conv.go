package conformance

import (
	"math"
	"slices"

	"github.com/kiln/kiln/api"
)

func init() {
	const winogradText = ". A 3x3 kernel at stride 1 may instead be within 2e-5 of the largest `f32` result"
	bounds[api.Conv] = bound{sumText + "; twice that with an activation" + winogradText, convBound(1, 0)}
	bounds[api.ConvTranspose] = bound{sumText + winogradText, convBound(1, 1)}
	bounds[api.ConvBackward] = bound{sumText + winogradText + ", for `x` and `weight`", convBackwardBound}
	bounds[api.ConvTransposeBackward] = bounds[api.ConvBackward]
	bounds[api.DeformConv2D] = bound{sumText, sumBound(func(call *api.Call) int { return corners * filterTerms(&call.In[2], 0) })}
	bounds[api.DeformConv2DBackward] = bound{
		sumText + ". For `offset`, `k·s(k)` times the product of the largest of `grad`, `x`, `weight` and `mask`", deformBackwardBound,
	}
	bounds[api.Col2Im] = bound{sumText, sumBound(func(call *api.Call) int { return call.In[0].Shape[1] / call.Out[0].Shape[1] })}
}

// corners is the pixels of a bilinear sample.
const corners = 4

// filterTerms counts the elements of a weight that share an index along one axis.
func filterTerms(weight *api.View, axis int) int { return weight.Len() / max(weight.Shape[axis], 1) }

func convBackwardBound(call *api.Call, want *api.View, precision floatFormat) (allowance, error) {
	grad, positions, kept := &call.In[0], &call.In[0], 1
	if call.Op == api.ConvTransposeBackward {
		positions, kept = &call.In[1], 0
	}
	ofWeight := func(call *api.Call, want *api.View, precision floatFormat) (allowance, error) {
		return winogradBound(call, want.Shape[2:], sumOf(filterTerms(positions, 1)), want, precision)
	}
	return gradientBounds(convBound(2, kept), ofWeight, sumOf(filterTerms(grad, 1)))(call, want, precision)
}

func deformBackwardBound(call *api.Call, want *api.View, precision floatFormat) (allowance, error) {
	grad, x, offset, weight, mask := &call.In[0], &call.In[1], &call.In[2], &call.In[3], &call.In[4]
	// A place's gradients have a term for each corner of each of its tap's weights in one field.
	pixels, ofPlace := filterTerms(grad, 1), 2*corners*weight.Len()/offset.Shape[1]
	// An offset's terms are differences, which would cancel among magnitudes too.
	ofOffset := func(*api.Call, *api.View, floatFormat) (allowance, error) {
		term := largestFinite(grad) * largestFinite(x) * largestFinite(weight)
		if mask.Present() {
			term *= largestFinite(mask)
		}
		return func(int, float64) float64 { return float64(ofPlace) * summationError(ofPlace, precision) * term }, nil
	}
	return gradientBounds(sumOf(corners*filterTerms(weight, 1)), ofOffset, sumOf(corners*pixels), sumOf(ofPlace), sumOf(pixels))(call, want, precision)
}

// convBound is for a result whose channels are the given axis of the given input.
func convBound(weightInput, axis int) boundFunc {
	return func(call *api.Call, want *api.View, precision floatFormat) (allowance, error) {
		weight := &call.In[weightInput]
		terms := filterTerms(weight, axis)
		if axis == 1 {
			terms /= call.Attrs.Int(api.AttrGroups)
		}
		return winogradBound(call, weight.Shape[2:], sumOf(terms), want, precision)
	}
}

// winogradBound allows for that method, whose error is shared by a tile of results.
func winogradBound(call *api.Call, kernel []int, otherwise boundFunc, want *api.View, precision floatFormat) (allowance, error) {
	direct, err := otherwise(call, want, precision)
	stride := call.Attrs.Ints(api.AttrStride)
	last := max(len(kernel)-2, 0)
	if err != nil || !slices.Equal(kernel[last:], []int{3, 3}) || slices.Max(stride[last:]) > 1 {
		return direct, err
	}
	largest := 0.0
	for _, result := range floatsOf(want) {
		if isFinite(result) {
			largest = max(largest, math.Abs(result))
		}
	}
	shared := 2e-5 * largest * precision.epsilon() / floatFormats[api.F32].epsilon()
	return func(i int, want float64) float64 { return max(direct(i, want), shared) }, nil
}
