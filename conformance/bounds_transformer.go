package conformance

import (
	"math"

	"github.com/kiln/kiln/api"
)

func init() {
	bounds[api.Softmax] = bound{"over `k` values, `s(k) - ε·ln(result)` times the result, plus the least normal number", softmaxBound}
	bounds[api.LogSoftmax] = bound{"over `k` values, `s(k)`, plus `2ε` times the result", logSoftmaxBound}
	bounds[api.LayerNorm] = bound{"over `k` values, `s(k)` times the largest result", layerNormBound}
	bounds[api.Attention] = bound{"`s(dim) + 2·s(keys)` times the largest of `v`", attentionBound}
}

// softmaxBound grows with the distance from the line's maximum, which is rounded before exp magnifies it.
func softmaxBound(call *api.Call, want *api.View, precision floatFormat) (allowance, error) {
	terms, tiny := lineLength(call), precision.smallestNormal()
	return func(_ int, want float64) float64 {
		return (summationError(terms, precision)-math.Log(want+tiny)*precision.epsilon())*want + tiny
	}, nil
}

func logSoftmaxBound(call *api.Call, _ *api.View, precision floatFormat) (allowance, error) {
	ofSum := summationError(lineLength(call), precision)
	return func(_ int, want float64) float64 { return ofSum + 2*precision.epsilon()*math.Abs(want) }, nil
}

// lineLength is the size of the first input along the call's dim.
func lineLength(call *api.Call) int {
	if x := &call.In[0]; x.Rank() > 0 {
		return x.Shape[call.Attrs.Int(api.AttrDim)]
	}
	return 1
}

func layerNormBound(call *api.Call, want *api.View, precision floatFormat) (allowance, error) {
	normalised := api.Layout{Shape: want.Shape[want.Rank()-call.Attrs.Int(api.AttrAxes):]}
	return shareOfLargest(summationError(normalised.Len(), precision), want), nil
}

// attentionBound covers two sums, over dim and over the keys, and a softmax.
func attentionBound(call *api.Call, _ *api.View, precision floatFormat) (allowance, error) {
	keys, values := &call.In[1], &call.In[2]
	return shareOfLargest(summationError(keys.Shape[3], precision)+2*summationError(keys.Shape[2], precision), values), nil
}

func shareOfLargest(share float64, v *api.View) allowance {
	allowed := share * largestFinite(v)
	return func(int, float64) float64 { return allowed }
}

func largestFinite(v *api.View) (largest float64) {
	for _, x := range floatsOf(v) {
		if isFinite(x) {
			largest = max(largest, math.Abs(x))
		}
	}
	return largest
}
