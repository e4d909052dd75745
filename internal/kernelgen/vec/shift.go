package vec

import "github.com/kiln/kiln/api"

// The words that shift each lane by its own count.
const (
	ShiftLeftBy  Op = "shift left by lanes"
	ShiftRightBy Op = "shift right by lanes"
	// ShiftEitherWay shifts right if the count is negative. The count is at most the lane's bits.
	ShiftEitherWay Op = "shift either way"
)

// ShiftLeftBy returns v << count. A count that is negative or too large shifts every bit out.
func (v Vec) ShiftLeftBy(count Vec) Vec {
	return v.applyOr(func() Vec {
		return v.applyOr(func() Vec {
			pairs, lowCount, highCount, low := v.asPairs(count)
			return pairs.ShiftLeftBy(lowCount).And(low).Or(pairs.AndNot(low).ShiftLeftBy(highCount)).As(v.Type)
		}, ShiftEitherWay, count.atMostBits())
	}, ShiftLeftBy, count)
}

// ShiftRightBy returns v >> count, which keeps the sign of a signed type. Counts are as in [Vec.ShiftLeftBy].
func (v Vec) ShiftRightBy(count Vec) Vec {
	return v.applyOr(func() Vec {
		return v.applyOr(func() Vec { return v.shiftRightInOtherTypes(count) }, ShiftEitherWay, count.atMostBits().Neg())
	}, ShiftRightBy, count)
}

func (v Vec) shiftRightInOtherTypes(count Vec) Vec {
	if v.Type == api.I64 {
		sign := v.Lt(0).Keep(v.Like(-1))
		return v.Xor(sign).As(api.U64).ShiftRightBy(count.As(api.U64)).As(v.Type).Xor(sign)
	}
	pairs, lowCount, highCount, low := v.asPairs(count)
	bits := 8 * v.Type.Size()
	lows := pairs.ShiftLeft(bits).ShiftRightBy(lowCount).As(Unsigned(pairs.Type)).ShiftRight(bits)
	return pairs.ShiftRightBy(highCount).AndNot(low).Or(lows.As(pairs.Type)).As(v.Type)
}

// asPairs reads each two lanes as one. It returns the counts of the two apart, and the bits of the lower.
func (v Vec) asPairs(count Vec) (pairs, lowCount, highCount Vec, low Bits) {
	wide, bits := unsignedOfSize(2*v.Type.Size()), 8*v.Type.Size()
	low, counts := Bits(1)<<bits-1, count.As(wide)
	if api.Signed.Has(v.Type) {
		wide = Signed(wide)
	}
	return v.As(wide), counts.And(low).As(wide), counts.ShiftRight(bits).As(wide), low
}

func (v Vec) atMostBits() Vec { return v.As(Unsigned(v.Type)).Min(8 * v.Type.Size()).As(v.Type) }
