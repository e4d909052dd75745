package conformance

import (
	"math"
	"slices"

	"github.com/kiln/kiln/api"
)

func init() {
	slope := bound{"6 ULP, plus `grad` times the least normal number", sigmoidSlopeBound}
	bounds[api.SigmoidBackward], bounds[api.LogSigmoidBackward] = slope, slope
	bounds[api.GeluBackward] = bound{"`4ε` times `grad`", geluSlopeBound}
	bounds[api.LinearBackward] = bound{sumText, linearBackwardBound}
	bounds[api.CTCLoss] = bound{"over `k` frames, `s(k)` times `1 + abs(result)`", ctcLossBound}
	bounds[api.CTCLossBackward] = bound{
		"over `k` frames, `s(k)` times the largest of `grad`, plus `8ε` times the result. " +
			"The paths add `k·s(k)` at the precision of `f64`, times the largest of `grad` and of `log_probs`",
		ctcGradientBound,
	}
}

// gradientsAt returns the first input's element for each element of an elementwise result.
func gradientsAt(call *api.Call, want *api.View) []float64 {
	grad := call.In[0]
	strides := make([]int, want.Rank())
	for axis, size := range grad.Shape {
		if size != 1 {
			strides[want.Rank()-grad.Rank()+axis] = grad.Strides[axis]
		}
	}
	grad.Shape, grad.Strides = want.Shape, strides
	return floatsOf(&grad)
}

func sigmoidSlopeBound(call *api.Call, want *api.View, precision floatFormat) (allowance, error) {
	grad := gradientsAt(call, want)
	return func(i int, want float64) float64 {
		return 6*precision.ulp(want) + math.Abs(grad[i])*precision.smallestNormal()
	}, nil
}

// geluSlopeBound is absolute, since the slope crosses zero.
func geluSlopeBound(call *api.Call, want *api.View, precision floatFormat) (allowance, error) {
	grad := gradientsAt(call, want)
	return func(i int, _ float64) float64 { return 4*precision.epsilon()*math.Abs(grad[i]) + precision.ulp(0) }, nil
}

func linearBackwardBound(call *api.Call, want *api.View, precision floatFormat) (allowance, error) {
	grad := &call.In[0]
	outputs, samples := grad.Shape[grad.Rank()-1], (&api.Layout{Shape: grad.Shape[:grad.Rank()-1]}).Len()
	return gradientBounds(sumOf(outputs), sumOf(samples), sumOf(samples))(call, want, precision)
}

func sumOf(terms int) boundFunc { return sumBound(func(*api.Call) int { return terms }) }

// gradientBounds takes a bound for each input's gradient, and tells the gradients
// apart by their shapes. Two of one shape share the larger bound.
func gradientBounds(each ...boundFunc) boundFunc {
	return func(call *api.Call, want *api.View, precision floatFormat) (allowance, error) {
		var candidates []allowance
		for input, allow := range each {
			if out := call.Gradient(input); out == nil || !slices.Equal(out.Shape, want.Shape) {
				continue
			}
			single := api.Call{Op: call.Op, In: call.In}
			single.Attrs.CopyFrom(&call.Attrs)
			single.Attrs.SetInts(api.AttrOnly, []int{input})
			allowed, err := allow(&single, want, precision)
			if err != nil {
				return nil, err
			}
			candidates = append(candidates, allowed)
		}
		return func(i int, want float64) (largest float64) {
			for _, allowed := range candidates {
				largest = max(largest, allowed(i, want))
			}
			return largest
		}, nil
	}
}

func ctcLossBound(call *api.Call, _ *api.View, precision floatFormat) (allowance, error) {
	share := summationError(call.In[0].Shape[0], precision)
	return func(_ int, want float64) float64 { return share * (1 + math.Abs(want)) }, nil
}

// ctcGradientBound allows for sums of a log probability from each frame, whose absolute error the exponential makes relative.
func ctcGradientBound(call *api.Call, _ *api.View, precision floatFormat) (allowance, error) {
	grad, logProbs := &call.In[0], &call.In[1]
	frames := logProbs.Shape[0]
	ofPaths := float64(frames) * summationError(frames, floatFormats[api.F64]) * max(largestFinite(logProbs), 1)
	allowed := largestFinite(grad) * (summationError(frames, precision) + ofPaths)
	return func(_ int, want float64) float64 { return allowed + 8*precision.epsilon()*math.Abs(want) }, nil
}
