package conformance

import (
	"math"
	"math/cmplx"

	"github.com/kiln/kiln/api"
)

func init() {
	for _, op := range []api.Op{api.RFFT, api.IRFFT, api.FFT} {
		bounds[op] = bound{"`(4 + log2(n))·ε` times the largest magnitude among the results", fourierBound}
	}
}

// fourierBound sees only one part of a complex result, which may be all zeros.
// So it also works out from the input how large the other must be.
func fourierBound(call *api.Call, want *api.View, precision floatFormat) (allowance, error) {
	n := call.Attrs.Int(api.AttrN)
	share := (4 + math.Log2(float64(n))) * precision.epsilon()
	ofPart := shareOfLargest(share, want)
	if call.Op == api.IRFFT || call.In[0].Len() == 0 {
		return ofPart, nil
	}
	least := leastPeak(call, n)
	return func(i int, want float64) float64 { return max(ofPart(i, want), share*least) }, nil
}

// leastPeak is a magnitude that some result reaches: that of a line's first term, or its root mean square.
func leastPeak(call *api.Call, n int) (peak float64) {
	shape, dim := call.In[0].Shape, call.Attrs.Int(api.AttrDim)
	length, inner := shape[dim], (&api.Layout{Shape: shape[dim+1:]}).Len()
	lines := call.In[0].Len() / length
	sums, norms := make([]complex128, lines), make([]float64, lines)
	for part, unit := range []complex128{1, 1i}[:len(call.In)] {
		for i, x := range floatsOf(&call.In[part]) {
			if line := i/(inner*length)*inner + i%inner; i/inner%length < n && isFinite(x) {
				sums[line], norms[line] = sums[line]+complex(x, 0)*unit, math.Hypot(norms[line], x)
			}
		}
	}
	for line, sum := range sums {
		peak = max(peak, cmplx.Abs(sum), norms[line])
	}
	if call.Op == api.FFT && call.Attrs.Bool(api.AttrInverse) {
		return peak / float64(n)
	}
	return peak
}
