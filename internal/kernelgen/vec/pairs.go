package vec

// MulAddPairs is the word of [Vec.MulAddPairs].
const MulAddPairs Op = "multiply-add of bf16 pairs"

// MulAddPairs reads each f32 lane of v and w as two bf16, and adds both of their
// products to addend. Subnormal factors and sums count as zero.
func (v Vec) MulAddPairs(w, addend Vec) Vec { return v.apply(MulAddPairs, w, addend) }
