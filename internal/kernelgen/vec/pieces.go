package vec

// UnzipPieces gives the even pieces of two registers, or with Imm 1 the odd ones.
const UnzipPieces Op = "unzip pieces"

// UnzipPieces returns the even pieces of v and then of w, and likewise the odd
// ones. It is for targets whose registers have more than one.
func (v Vec) UnzipPieces(w Vec) (even, odd Vec) {
	return must(Word{Op: UnzipPieces, Type: v.Type}, v.Type, v, w), must(Word{Op: UnzipPieces, Type: v.Type, Imm: 1}, v.Type, v, w)
}
