package conformance

import (
	"math"
	"slices"

	"github.com/kiln/kiln/api"
)

func init() {
	bounds[api.Conv] = bound{sumText + "; twice that with an activation. A 3x3 kernel at stride 1 may instead be within 2e-5 of the largest `f32` result", convBound}
}

func filterTerms(call *api.Call) int { return call.In[1].Len() / call.In[1].Shape[0] }

// convBound allows for Winograd's method, whose error is shared by a tile of results.
func convBound(call *api.Call, want *api.View, precision floatFormat) (allowance, error) {
	direct, err := sumBound(filterTerms)(call, want, precision)
	kernel, stride := call.In[1].Shape[2:], call.Attrs.Ints(api.AttrStride)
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
