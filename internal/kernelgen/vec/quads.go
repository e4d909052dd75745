package vec

import "github.com/kiln/kiln/api"

// The words that add up products of narrow integers. Word.Type is that of the first factor.
const (
	MulAddQuads      Op = "multiply-add of four bytes"
	MulAddSmallQuads Op = "multiply-add of four small bytes"
	MulAddShorts     Op = "multiply-add of two shorts"
)

// MulAddQuads adds to each i32 lane of sum the four products of its bytes in v and
// in w. Those of w are signed; those of v are u8 on x86 and i8 on Arm.
func (v Vec) MulAddQuads(w, sum Vec) Vec { return v.mulAddNarrow(MulAddQuads, w, sum) }

// MulAddSmallQuads is [Vec.MulAddQuads] for a v of 0 to 127. It needs no optional feature of x86.
func (v Vec) MulAddSmallQuads(w, sum Vec) Vec { return v.mulAddNarrow(MulAddSmallQuads, w, sum) }

// MulAddShorts adds to each i32 lane of sum the two products of its i16 in v and
// in w. Each product must fit an i16.
func (v Vec) MulAddShorts(w, sum Vec) Vec { return v.mulAddNarrow(MulAddShorts, w, sum) }

func (v Vec) mulAddNarrow(op Op, w, sum Vec) Vec {
	return must(Word{Op: op, Type: v.Type}, v.Type, v, w.As(v.Type), sum.As(v.Type)).As(api.I32)
}
