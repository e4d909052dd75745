package conformance

import "github.com/kiln/kiln/api"

func init() {
	bounds[api.Conv] = bound{sumText + "; twice that with an activation", sumBound(filterTerms)}
}

func filterTerms(call *api.Call) int { return call.In[1].Len() / call.In[1].Shape[0] }
