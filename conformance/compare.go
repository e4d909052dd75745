package conformance

import (
	"bytes"
	"fmt"
	"math"
	"slices"

	"github.com/kiln/kiln/api"
)

// An allowance gives the largest error of a float result's element i, whose
// right value is want. The nil allowance permits none.
type allowance func(i int, want float64) float64

// compare checks the elements that two row-major views both have.
func compare(got, want *api.View, allowed allowance, poison byte) error {
	size := min(len(got.Data), len(want.Data))
	if bytes.Equal(got.Data[:size], want.Data[:size]) {
		return nil
	}
	for i := range size / got.DType.Size() {
		if err := compareElement(got, i, bitsAt(want, i), allowed, poison); err != nil {
			return err
		}
	}
	return nil
}

// compareCycled checks a result that should be want over and over. Only the
// first round may be inexact: a value cannot depend on its position.
func compareCycled(got, want *api.View, allowed allowance, poison byte) error {
	if err := compare(got, want, allowed, poison); err != nil {
		return err
	}
	period := want.Len()
	if rest := len(got.Data) - len(want.Data); rest <= 0 || bytes.Equal(got.Data[len(want.Data):], got.Data[:rest]) {
		return nil
	}
	for i := period; i < got.Len(); i++ {
		if err := compareElement(got, i, bitsAt(got, i%period), nil, poison); err != nil {
			return fmt.Errorf("%w, as the same inputs gave at %s", err, formatIndex(got.Shape, i%period))
		}
	}
	return nil
}

func compareElement(got *api.View, i int, wantBits uint64, allowed allowance, poison byte) error {
	dtype, gotBits, note := got.DType, bitsAt(got, i), ""
	if gotBits == wantBits {
		return nil
	}
	if api.Floats.Has(dtype) {
		x, want := decodeFloat(dtype, gotBits), decodeFloat(dtype, wantBits)
		if x == want || math.IsNaN(x) && math.IsNaN(want) {
			return nil
		}
		if allowed != nil && isFinite(x) && isFinite(want) {
			off, limit := math.Abs(x-want), allowed(i, want)
			if off <= limit {
				return nil
			}
			note = fmt.Sprintf(" (off by %.3g, allowed %.3g)", off, limit)
		}
	}
	if holdsOnly(got.Data[i*dtype.Size():][:dtype.Size()], poison) {
		note = " (never written, or read from outside an input)"
	}
	return fmt.Errorf("at %s: got %s, want %s%s",
		formatIndex(got.Shape, i), formatElement(dtype, gotBits), formatElement(dtype, wantBits), note)
}

func isFinite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

// formatIndex writes the index of a row-major tensor's element i.
func formatIndex(shape []int, i int) string {
	index := make([]int, len(shape))
	for axis, size := range slices.Backward(shape) {
		index[axis], i = i%size, i/size
	}
	return api.FormatShape(index)
}
