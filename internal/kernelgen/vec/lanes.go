package vec

import "github.com/kiln/kiln/api"

// The words that move values between lanes.
const (
	// Align takes a low and a high register, and gives a register's worth of
	// their bytes from byte Imm on.
	Align Op = "align"
	// Splat copies a general register to every lane.
	Splat Op = "splat"
	// Spread copies lane 0 to every lane.
	Spread Op = "spread"
	// Zip interleaves the low halves, or with Imm 1 the high halves, of each piece of two registers.
	Zip Op = "zip"
	// Permute takes a table and indices, and gives the table's lane for each index.
	Permute Op = "permute"
	// Extract moves lane 0, of 4 or 8 bytes, to a general register, without its sign.
	Extract Op = "extract"
)

// PieceBytes is the size of the pieces of a register, within which moving lanes is cheapest.
const PieceBytes = 16

// Splat returns a uniform Vec of the integer's low bits.
func (a Int) Splat(t api.DType) Vec {
	return a.f.uniform(t, a.f.lower(Word{Op: Splat, Type: t}, a.reg))
}

// Spread returns a uniform Vec of lane 0.
func (v Vec) Spread() Vec {
	return v.f.uniform(v.Type, v.f.lower(Word{Op: Spread, Type: v.Type}, v.loaded().regs[0]))
}

// Align returns, for each register, the lanes of v from the given one on,
// followed by the first lanes of next.
func (v Vec) Align(next any, lane int) Vec {
	return must(Word{Op: Align, Type: v.Type, Imm: lane * v.Type.Size()}, v.Type, v, v.Like(next))
}

// SlideDown moves each register's lanes toward lane 0, and lets zeros in.
func (v Vec) SlideDown(lanes int) Vec { return v.Align(Bits(0), lanes) }

// SlideUp moves each register's lanes away from lane 0, and lets zeros in.
func (v Vec) SlideUp(lanes int) Vec { return v.Like(Bits(0)).Align(v, v.f.Lanes(v.Type)-lanes) }

// Zip interleaves the lanes of v and w within each piece: low has those of the
// piece's first half, and high the rest.
func (v Vec) Zip(w Vec) (low, high Vec) {
	return must(Word{Op: Zip, Type: v.Type}, v.Type, v, w), must(Word{Op: Zip, Type: v.Type, Imm: 1}, v.Type, v, w)
}

// Int returns the bits of lane 0, which has 4 or 8 bytes.
func (v Vec) Int() Int {
	return Int{v.f, v.f.lower(Word{Op: Extract, Type: v.Type}, v.loaded().regs[0])}
}

// Lookup returns, for each lane of index, that lane of v's own register. An index
// is below the lanes in a register, and has their size.
func (v Vec) Lookup(index Vec) Vec {
	if out, ok := try(Word{Op: Permute, Type: Unsigned(v.Type)}, v.Type, v, index); ok {
		return out
	}
	half, bits := v.halfType(), 4*v.Type.Size()
	even := index.As(Unsigned(v.Type)).ShiftLeft(1)
	return v.As(half).Lookup(even.Or(even.ShiftLeft(bits)).Or(Bits(1) << bits).As(half)).As(v.Type)
}

// Shuffle returns, in each lane i of each register, lane from(i) of that register.
func (v Vec) Shuffle(from func(lane int) int) Vec {
	index := v.f.Table(Unsigned(v.Type), func(lane int) any { return from(lane) })
	if out, ok := try(Word{Op: Permute, Type: index.Type}, v.Type, v, index); ok {
		return out
	}
	return v.As(v.halfType()).Shuffle(func(lane int) int { return 2*from(lane/2) + lane%2 }).As(v.Type)
}

// halfType is for permuting each lane as two.
func (v Vec) halfType() api.DType {
	if v.Type.Size() == 1 {
		panic(&LackError{Word{Op: Permute, Type: v.Type}})
	}
	return unsignedOfSize(v.Type.Size() / 2)
}

// Reduce combines all lanes, pairwise, into a Vec of one lane.
func (v Vec) Reduce(combine func(a, b Vec) Vec) Vec {
	for len(v.regs) > 1 {
		parts := v.Split()
		v = combine(Join(parts[:len(parts)/2]...), Join(parts[len(parts)/2:]...))
	}
	for half := v.lanes / 2; half > 0; half /= 2 {
		v = combine(v, v.Align(v, half))
	}
	return v.First(1)
}
