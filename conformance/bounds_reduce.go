package conformance

import (
	"math"

	"github.com/kiln/kiln/api"
)

func init() {
	const productText = "for `k` factors, `k` roundings"
	roundings := func(factors int, precision floatFormat) float64 { return float64(factors) * precision.epsilon() / 2 }
	bounds[api.CumSum] = bound{sumText, sumBound(scannedTerms)}
	bounds[api.Prod] = bound{productText, shareOfResult(reducedTerms, roundings)}
	bounds[api.CumProd] = bound{productText, shareOfResult(scannedTerms, roundings)}
	bounds[api.Var] = bound{"for `k` terms, `8 s(k)` times the result, whatever the mean",
		shareOfResult(reducedTerms, func(terms int, precision floatFormat) float64 { return 8 * summationError(terms, precision) })}
}

func scannedTerms(call *api.Call) int {
	if call.In[0].Rank() == 0 {
		return 1
	}
	return call.In[0].Shape[call.Attrs.Int(api.AttrDim)]
}

// shareOfResult allows a relative error that depends on the number of terms.
func shareOfResult(terms func(*api.Call) int, share func(terms int, precision floatFormat) float64) boundFunc {
	return func(call *api.Call, _ *api.View, precision floatFormat) (allowance, error) {
		relative := share(terms(call), precision)
		return func(_ int, want float64) float64 { return relative * math.Abs(want) }, nil
	}
}
