package conformance

import (
	"github.com/kiln/kiln/api"
)

func init() {
	bounds[api.Rope] = bound{"`ε` times the largest of `x`, times the largest of `cos` plus that of `sin`", ropeBound}
}

// ropeBound covers two products and their sum, each rounded by half an epsilon.
func ropeBound(call *api.Call, _ *api.View, precision floatFormat) (allowance, error) {
	return shareOfLargest(precision.epsilon()*(largestFinite(&call.In[1])+largestFinite(&call.In[2])), &call.In[0]), nil
}
