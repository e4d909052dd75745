package kernels

import (
	"math"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/kernelgen/vec"
)

// The casts of 16-bit floats that are missing here go through f32, which is exact for them.
func init() {
	Families["cast"] = func(s *Family) {
		for from := range wideFloats.All() {
			for to := range (api.Numbers &^ api.DTypesOf(from)).All() {
				s.cast(from, to, api.DTypesOf(from), api.DTypesOf(to))
			}
		}
		for from := range api.Halves.All() {
			s.cast(from, api.F32, api.DTypesOf(from), api.DTypesOf(api.F32))
		}
		for from := range api.Integers.All() {
			s.castsFromInteger(from)
		}
		for from := range (wideFloats | api.Unsigned).All() {
			s.cast(from, api.Bool, sameEquality(from), api.DTypesOf(api.Bool))
		}
	}
}

func (s *Family) castsFromInteger(from api.DType) {
	for to := range api.Floats.All() {
		if wideFloats.Has(to) || to == api.BF16 && from.Size() >= api.F32.Size() {
			s.cast(from, to, sameOrder(from), api.DTypesOf(to))
		}
	}
	// Only widening depends on a sign, and only on the source's.
	for to := range api.Unsigned.All() {
		if targets := sameSize(to) & api.Integers; to.Size() > from.Size() {
			s.cast(from, to, sameOrder(from), targets)
		} else if api.Unsigned.Has(from) {
			s.cast(from, to, sameEquality(from), targets)
		}
	}
}

// cast defines one kernel, which serves every pair of sources and targets that is not a plain copy.
func (s *Family) cast(from, to api.DType, sources, targets api.DTypeSet) {
	var places []string
	for source := range sources.All() {
		for target := range (targets &^ api.DTypesOf(source)).All() {
			places = append(places, entry("Cast[%s][%s]", source, target))
		}
	}
	s.add("cast"+dtypeName(from)+"To", to, mapSignature, unaryBody(to, from, func(x vec.Vec) vec.Vec {
		switch {
		case to == api.Bool:
			return x.Ne(0).Bool()
		case api.Floats.Has(from) && api.Integers.Has(to):
			return saturate(x, to)
		}
		return x.To(to)
	}), places...)
}

// saturate truncates a float, clamps it to the integer's range, and takes NaN to 0.
func saturate(x vec.Vec, to api.DType) vec.Vec {
	digits, highest := 8*to.Size(), ^vec.Bits(0)
	if api.Signed.Has(to) {
		digits, highest = digits-1, vec.SignBit(to)-1
		x = x.Eq(x).Keep(x.Max(-math.Ldexp(1, digits)))
	} else {
		x = x.Gt(0).Keep(x)
	}
	beyond := math.Ldexp(1, digits)
	if to.Size() < x.Type.Size() {
		return x.Min(beyond - 1).To(to)
	}
	// The highest integer is no float.
	return x.Lt(beyond).For(to).Select(x.To(to), highest)
}
