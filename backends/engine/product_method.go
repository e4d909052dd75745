package engine

import "github.com/kiln/kiln/api"

const (
	// minDotLength is the depth from which a dot product pays for adding up its lanes.
	minDotLength = 64
	// maxDotStrips is the strips of a up to which transposing b costs more than it saves.
	maxDotStrips = 6
	// minPairRows is the rows of a, and the depth, from which pairing b pays.
	minPairRows = 13
)

// productForm is how a product's kernels read b.
type productForm uint8

const (
	byPanels productForm = iota
	// byDots reads columns that are contiguous.
	byDots
	// byPairs reads panels of bf16 pairs.
	byPairs
)

// productMethod is the kernels that a product runs.
type productMethod struct {
	form   productForm
	strips []func(*api.Strip)
	// factor is the dtype in which b comes to the kernels.
	factor api.DType
}

func (p *product) chooseMethod() {
	own, stored := p.kernels, p.dtype
	if d := p.storedDType(); api.Halves.Has(d) && p.dtype == api.F32 && p.engine.kernels.Product[d].Panel == own.Panel {
		own, stored = &p.engine.kernels.Product[d], d
	}
	switch {
	case p.b == &p.strided && p.suitsDots(own, p.strided.block):
		p.productMethod = productMethod{byDots, own.Dots, stored}
	case own.Pairs != nil && p.a.dtype == api.BF16 && min(p.m, p.k) >= minPairRows:
		p.productMethod = productMethod{byPairs, own.Pairs, stored}
	case p.m <= maxStreamStrips*len(own.Strips):
		p.productMethod = productMethod{byPanels, own.Strips, stored}
	default:
		// So many strips would each widen b that it is cheaper to do so once.
		p.productMethod = productMethod{byPanels, p.kernels.Strips, p.dtype}
	}
}

// storedDType is the dtype in which b can be had without a conversion.
func (p *product) storedDType() api.DType {
	switch b := p.b.(type) {
	case *stridedPanels:
		return b.dtype
	case *packedWeight:
		return b.stack.dtype
	}
	return p.dtype
}

// suitsDots reports whether b would take longer to pack than to use, or has too
// few columns to fill a vector.
func (p *product) suitsDots(kernels *api.ProductKernels, b block) bool {
	if kernels.Dots == nil || p.k < minDotLength {
		return false
	}
	contiguous := b.row == 1 && b.col != 1
	narrow := p.n <= max(kernels.Panel/8, 1) && (p.a.col == 1 || p.m == 1)
	return narrow || contiguous && p.m <= maxDotStrips*len(kernels.Dots)
}

// grain is the number of terms that a block of the depth is a multiple of.
func (p *product) grain() int {
	if coded, ok := p.b.(*codedWeight); ok {
		return coded.length
	}
	return [...]int{byPanels: 1, byDots: 64, byPairs: 2}[p.form]
}
