package vec

// The words that add up products of narrow integers. Word.Type is that of the first factor.
const (
	MulAddQuads  Op = "multiply-add of four bytes"
	MulAddBytes  Op = "multiply-add of two bytes"
	MulAddShorts Op = "multiply-add of two shorts"
)

// MulAddQuads adds to each i32 lane of sum the four products of its bytes in v and
// in w. Those of w are signed; those of v are u8 on x86 and i8 on Arm.
func (v Vec) MulAddQuads(w, sum Vec) Vec { return v.mulAddNarrow(MulAddQuads, w, sum) }

// MulAddBytes adds to each i16 lane of sum the two products of its u8 in v and its i8 in w. Their sum must fit an i16.
func (v Vec) MulAddBytes(w, sum Vec) Vec { return v.mulAddNarrow(MulAddBytes, w, sum) }

// MulAddShorts adds to each i32 lane of sum the two products of its i16 in v and
// in w. Each product must fit an i16.
func (v Vec) MulAddShorts(w, sum Vec) Vec { return v.mulAddNarrow(MulAddShorts, w, sum) }

func (v Vec) mulAddNarrow(op Op, w, sum Vec) Vec {
	return must(Word{Op: op, Type: v.Type}, v.Type, v, w.As(v.Type), sum.As(v.Type)).As(sum.Type)
}
