package conformance

import (
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/backends/generic"
)

// sumText states the bound of sumBound.
const sumText = "for `k` terms, `s(k)` times the same call on the inputs' magnitudes"

func init() {
	bounds[api.Sum], bounds[api.Mean] = bound{sumText, sumBound(reducedTerms)}, bound{sumText, sumBound(reducedTerms)}
	bounds[api.MatMul] = bound{sumText, sumBound(innerTerms)}
	bounds[api.Linear] = bound{sumText + "; twice that with an activation", sumBound(innerTerms)}
}

func reducedTerms(call *api.Call) int { return call.In[0].Len() / call.Out[0].Len() }

func innerTerms(call *api.Call) int { return call.In[0].Shape[call.In[0].Rank()-1] }

// sumBound is for operations that add up elements or products of them.
func sumBound(terms func(*api.Call) int) boundFunc {
	return func(call *api.Call, _ *api.View, precision floatFormat) (allowance, error) {
		magnitudes, err := sumMagnitudes(call)
		share := summationError(terms(call), precision)
		if call.Attrs.Has(api.AttrActivation) && call.Attrs.Text(api.AttrActivation) != api.None {
			share *= 2 // a slope of up to 1.13, and the activation's own error
		}
		return func(i int, _ float64) float64 {
			if !isFinite(magnitudes[i]) {
				return 0
			}
			return share * magnitudes[i]
		}, err
	}
}

// sumMagnitudes runs the call in f64 on the magnitudes of its inputs. The
// generic backend may do that: the result only scales a tiny allowance.
func sumMagnitudes(call *api.Call) ([]float64, error) {
	sum := api.Call{Op: call.Op, In: slices.Clone(call.In)}
	sum.Attrs.CopyFrom(&call.Attrs)
	if sum.Attrs.Has(api.AttrActivation) {
		sum.Attrs.SetText(api.AttrActivation, api.None)
	}
	for i := range sum.In {
		if in := &sum.In[i]; in.Present() {
			storage := make([]float64, len(in.Data)/in.DType.Size())
			for position := range storage {
				storage[position] = decodeFloat(in.DType, bitsAt(in, position))
				if !choosesTerms(call.Op, i) {
					storage[position] = math.Abs(storage[position])
				}
			}
			in.DType, in.Data = api.F64, api.Bytes(storage)
		}
	}
	if err := sum.Plan(); err != nil {
		return nil, err
	}
	out := &sum.Out[0]
	out.Data = allocate(out.Len() * out.DType.Size())
	if err := magnitudeBackend().Run(&sum); err != nil {
		return nil, fmt.Errorf("working out the error bound: %w", err)
	}
	return floatsOf(out), nil
}

// choosesTerms reports whether an input only decides which terms are added, and so must keep its signs.
func choosesTerms(op api.Op, input int) bool {
	return (op == api.MaxPoolBackward || op == api.DeformConv2D) && input == 1 || op == api.DeformConv2DBackward && input == 2
}

var magnitudeBackend = sync.OnceValue(generic.New)
