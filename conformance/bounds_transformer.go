package conformance

import (
	"math"

	"github.com/kiln/kiln/api"
)

func init() {
	bounds[api.Softmax] = bound{"over `k` values, `s(k) - ε·ln(result)` times the result, plus the least normal number", softmaxBound}
	bounds[api.LogSoftmax] = bound{"over `k` values, `s(k)`, plus `2ε` times the result", logSoftmaxBound}
	bounds[api.SoftmaxBackward] = bound{"`4` times the bound of the softmax, times the largest of `grad`", softmaxBackwardBound}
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

func softmaxBackwardBound(call *api.Call, want *api.View, precision floatFormat) (allowance, error) {
	ofSoftmax, err := softmaxBound(call, want, precision)
	x, length, step, size := floatsOf(&call.In[1]), lineLength(call), 1, 4*largestFinite(&call.In[0])
	if want.Rank() > 0 {
		step = api.RowMajor(want.Shape...).Strides[call.Attrs.Int(api.AttrDim)]
	}
	allowed := make([]float64, len(x))
	for line := range len(x) / length {
		start, peak, total := line/step*step*length+line%step, math.Inf(-1), 0.0
		for j := range length {
			peak = max(peak, x[start+j*step])
		}
		for j := range length {
			total += math.Exp(x[start+j*step] - peak)
		}
		for j := range length {
			allowed[start+j*step] = size * ofSoftmax(0, math.Exp(x[start+j*step]-peak)/total)
		}
	}
	return func(i int, _ float64) float64 { return allowed[i] }, err
}

// lineLength is the size of the first input along the call's dim.
func lineLength(call *api.Call) int {
	if x := &call.In[0]; x.Rank() > 0 {
		return x.Shape[call.Attrs.Int(api.AttrDim)]
	}
	return 1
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
