package conformance

import (
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/backends/generic"
)

// A bound gives the error that a planned call may have at the precision it computes in.
type bound func(call *api.Call, want *api.View, precision floatFormat) (allowance, error)

// bounds holds the table of docs/conformance.md. An operation that is not here is exact.
var bounds = [api.NumOps]bound{
	api.Exp: withinULPs(2), api.Log: withinULPs(2), api.Sin: withinULPs(2), api.Cos: withinULPs(2),

	api.Gelu: gateBound, api.Silu: gateBound, api.Softmax: softmaxBound,

	api.Sum: sumBound(reducedTerms), api.Mean: sumBound(reducedTerms),
	api.MatMul: sumBound(innerTerms), api.Linear: sumBound(innerTerms),

	api.LayerNorm: layerNormBound, api.Attention: attentionBound,
}

// allowanceFor applies a case's own tolerance, or else the operation's bound.
func allowanceFor(own *Tolerance, call *api.Call, want *api.View) (allowance, error) {
	if own != nil {
		return func(_ int, want float64) float64 { return own.Absolute + own.Relative*math.Abs(want) }, nil
	}
	if bounds[call.Op] == nil || !api.Floats.Has(want.DType) || want.Len() == 0 {
		return nil, nil
	}
	allowed, err := bounds[call.Op](call, want, floatFormats[want.DType.Compute()])
	if err != nil || !api.Halves.Has(want.DType) {
		return allowed, err
	}
	// Any error in f32 can tip the final rounding.
	half := floatFormats[want.DType]
	return func(i int, want float64) float64 { return allowed(i, want) + half.ulp(want) }, nil
}

func withinULPs(count float64) bound {
	return func(_ *api.Call, _ *api.View, precision floatFormat) (allowance, error) {
		return func(_ int, want float64) float64 { return count * precision.ulp(want) }, nil
	}
}

// gateBound is for x times a gate in [0, 1], whose error is absolute where the gate is nearly shut.
func gateBound(call *api.Call, _ *api.View, precision floatFormat) (allowance, error) {
	x := floatsOf(&call.In[0])
	return func(i int, want float64) float64 {
		return 4 * precision.ulp(max(math.Abs(want), min(math.Abs(x[i]), 1)))
	}, nil
}

// summationError is the error of adding up some terms, relative to the sum of their magnitudes.
func summationError(terms int, precision floatFormat) float64 {
	return max(8, math.Sqrt(float64(terms))) * precision.epsilon()
}

// softmaxBound grows with the distance from the line's maximum, which is rounded before exp magnifies it.
func softmaxBound(call *api.Call, want *api.View, precision floatFormat) (allowance, error) {
	terms := 1
	if want.Rank() > 0 {
		terms = want.Shape[call.Attrs.Int(api.AttrDim)]
	}
	tiny := precision.smallestNormal()
	return func(_ int, want float64) float64 {
		return (summationError(terms, precision)-math.Log(want+tiny)*precision.epsilon())*want + tiny
	}, nil
}

func layerNormBound(call *api.Call, want *api.View, precision floatFormat) (allowance, error) {
	normalised := api.Layout{Shape: want.Shape[want.Rank()-call.Attrs.Int(api.AttrAxes):]}
	return shareOfLargest(summationError(normalised.Len(), precision), want), nil
}

// attentionBound covers two sums, over dim and over the keys, and a softmax.
func attentionBound(call *api.Call, _ *api.View, precision floatFormat) (allowance, error) {
	keys, values := &call.In[1], &call.In[2]
	return shareOfLargest(summationError(keys.Shape[3], precision)+2*summationError(keys.Shape[2], precision), values), nil
}

func shareOfLargest(share float64, v *api.View) allowance {
	largest := 0.0
	for _, x := range floatsOf(v) {
		if isFinite(x) {
			largest = max(largest, math.Abs(x))
		}
	}
	return func(int, float64) float64 { return share * largest }
}

func reducedTerms(call *api.Call) int { return call.In[0].Len() / call.Out[0].Len() }

func innerTerms(call *api.Call) int { return call.In[0].Shape[call.In[0].Rank()-1] }

// sumBound is for operations that add up elements or products of them.
func sumBound(terms func(*api.Call) int) bound {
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
				storage[position] = math.Abs(decodeFloat(in.DType, bitsAt(in, position)))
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

var magnitudeBackend = sync.OnceValue(generic.New)
