package conformance

import (
	"math"
	"slices"

	"github.com/kiln/kiln/api"
)

func init() {
	norm := bound{"over `k` values, `s(k)` times the largest result", normBound}
	bounds[api.LayerNorm], bounds[api.RMSNorm], bounds[api.GroupNorm] = norm, norm, norm
	bounds[api.BatchNorm] = bound{"`4ε` times the sum of the result and the largest of `bias`", batchNormBound}
	bounds[api.LayerNormBackward] = bound{
		"over `k` values in `r` rows, `s(k)` times the largest term of the input's gradient, and `s(k) + s(r)` times `r` of the largest term of the others",
		layerNormBackwardBound,
	}
}

// normalisedTogether is the number of elements of x that share a mean and a variance.
func normalisedTogether(call *api.Call, x *api.View) int {
	if call.Op == api.GroupNorm {
		return x.Len() / x.Shape[0] / call.Attrs.Int(api.AttrGroups)
	}
	return (&api.Layout{Shape: x.Shape[x.Rank()-call.Attrs.Int(api.AttrAxes):]}).Len()
}

func normBound(call *api.Call, want *api.View, precision floatFormat) (allowance, error) {
	return shareOfLargest(summationError(normalisedTogether(call, want), precision), want), nil
}

func batchNormBound(call *api.Call, _ *api.View, precision floatFormat) (allowance, error) {
	var shift float64
	if bias := &call.In[4]; bias.Present() {
		shift = largestFinite(bias)
	}
	return func(_ int, want float64) float64 { return 4 * precision.epsilon() * (math.Abs(want) + shift) }, nil
}

func layerNormBackwardBound(call *api.Call, want *api.View, precision floatFormat) (allowance, error) {
	x, weight := &call.In[1], &call.In[2]
	length, grad := normalisedTogether(call, x), largestFinite(&call.In[0])
	scale, normal := largestNormalisation(floatsOf(x), length, call.Attrs.Float(api.AttrEps))
	ofRow, rows, allowed := summationError(length, precision), x.Len()/length, 0.0
	// With a single row and no other axis, the shape does not say which gradient this is.
	if want.Rank() == call.Attrs.Int(api.AttrAxes) {
		allowed = (ofRow + summationError(rows, precision)) * float64(rows) * grad * normal
	}
	if want.Rank() == x.Rank() {
		if weight.Present() {
			grad *= largestFinite(weight)
		}
		allowed = max(allowed, ofRow*grad*scale*normal)
	}
	return func(int, float64) float64 { return allowed }, nil
}

// largestNormalisation returns the largest finite scale of any row, and the largest normalised value or else 1.
func largestNormalisation(x []float64, length int, eps float64) (scale, normal float64) {
	normal = 1
	for row := range slices.Chunk(x, length) {
		var sum, squares, farthest float64
		for _, v := range row {
			sum += v
		}
		for _, v := range row {
			deviation := v - sum/float64(length)
			squares, farthest = squares+deviation*deviation, max(farthest, math.Abs(deviation))
		}
		if own := 1 / math.Sqrt(squares/float64(length)+eps); isFinite(own * farthest) {
			scale, normal = max(scale, own), max(normal, own*farthest)
		}
	}
	return scale, normal
}
