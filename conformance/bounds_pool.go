package conformance

import "github.com/kiln/kiln/api"

func init() {
	for _, op := range []api.Op{api.AvgPool, api.AdaptiveAvgPool, api.AvgPoolBackward, api.AdaptiveAvgPoolBackward} {
		bounds[op] = bound{sumText, sumBound(pooledTerms)}
	}
	bounds[api.MaxPoolBackward] = bound{"for `k` terms, `s(k)` times the same call on the magnitudes of `grad`", sumBound(pooledTerms)}
}

// pooledTerms is the most elements in a window, or in a backward call the most windows that hold one element.
func pooledTerms(call *api.Call) int {
	terms := 1
	for axis, to := range call.Out[0].Shape[2:] {
		from := call.In[0].Shape[2+axis]
		if call.Attrs.Has(api.AttrKernelSize) {
			terms *= min(call.Attrs.Ints(api.AttrKernelSize)[axis], from)
		} else {
			terms *= min(from/to+2, from)
		}
	}
	return terms
}
