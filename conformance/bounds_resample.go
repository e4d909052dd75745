package conformance

import "github.com/kiln/kiln/api"

func init() {
	const text = "`2·s(k)` for each axis, where `k` is 6 times the factor by which it shrinks, times the largest of "
	bounds[api.Interpolate] = bound{text + "`x`; the nearest modes are exact", interpolateBound}
	bounds[api.InterpolateBackward] = bound{text + "`grad` and the factors by which the axes shrink", interpolateBound}
	bounds[api.GridSample] = bound{"`2·s(16) + 4ε·(height + width)` times the largest of `x`; `nearest` is exact", gridSampleBound}
}

// interpolateBound allows for weights whose magnitudes add up to 2. Those of a
// gradient add up to the number of outputs that an input reaches.
func interpolateBound(call *api.Call, want *api.View, precision floatFormat) (allowance, error) {
	const mostTaps = 6
	backward, mode := call.Op == api.InterpolateBackward, call.Attrs.Text(api.AttrMode)
	if !backward && (mode == api.ModeNearest || mode == api.ModeNearestExact) {
		return shareOfLargest(0, want), nil
	}
	share, gain := 0.0, 1.0
	for axis := 2; axis < want.Rank(); axis++ {
		shrink := (call.In[0].Shape[axis]-1)/want.Shape[axis] + 1
		share += 2 * summationError(mostTaps*shrink, precision)
		if backward {
			gain *= float64(shrink)
		}
	}
	return shareOfLargest(share*gain, &call.In[0]), nil
}

// gridSampleBound grows with the image, since a position in pixels is rounded.
func gridSampleBound(call *api.Call, want *api.View, precision floatFormat) (allowance, error) {
	if call.Attrs.Text(api.AttrMode) == api.ModeNearest {
		return shareOfLargest(0, want), nil
	}
	x := &call.In[0]
	return shareOfLargest(2*summationError(16, precision)+4*precision.epsilon()*float64(x.Shape[2]+x.Shape[3]), x), nil
}
