package conformance

import (
	"math"

	"github.com/kiln/kiln/api"
)

// A bound is the error that an operation may have.
type bound struct {
	// text is how docs/operations.md states it.
	text  string
	allow boundFunc
}

// A boundFunc gives the error that a planned call may have at the precision it computes in.
type boundFunc func(call *api.Call, want *api.View, precision floatFormat) (allowance, error)

// bounds is filled by the file of each family. An operation that is not here is exact.
var bounds [api.NumOps]bound

// Bound states, in Markdown, the largest error that the suite allows an operation's
// float results. It is empty for one that must be exact or correctly rounded.
func Bound(op api.Op) string { return bounds[op].text }

// Allowance is [Bound] as a function. For a planned call whose right result is want,
// it gives the largest error of element i. It is nil where Bound is empty.
func Allowance(call *api.Call, want *api.View) (func(i int, want float64) float64, error) {
	return allowanceFor(nil, call, want)
}

// allowanceFor applies a case's own tolerance, or else the operation's bound.
func allowanceFor(own *Tolerance, call *api.Call, want *api.View) (allowance, error) {
	if own != nil {
		return func(_ int, want float64) float64 { return own.Absolute + own.Relative*math.Abs(want) }, nil
	}
	if bounds[call.Op].allow == nil || !api.Floats.Has(want.DType) || want.Len() == 0 {
		return nil, nil
	}
	allowed, err := bounds[call.Op].allow(call, want, floatFormats[want.DType.Compute()])
	if err != nil || !api.Halves.Has(want.DType) {
		return allowed, err
	}
	// Any error in f32 can tip the final rounding.
	half := floatFormats[want.DType]
	return func(i int, want float64) float64 { return allowed(i, want) + half.ulp(want) }, nil
}

// summationError is the error of adding up some terms, relative to the sum of their magnitudes.
func summationError(terms int, precision floatFormat) float64 {
	return max(8, math.Sqrt(float64(terms))) * precision.epsilon()
}
