package tensor

import (
	"math"

	"github.com/kiln/kiln/api"
)

// PadMode says what fills a border.
type PadMode string

// The modes, with what each puts before 1 2 3.
const (
	PadConstant  PadMode = api.PadConstant  // 0 0
	PadReflect   PadMode = api.PadReflect   // 3 2
	PadReplicate PadMode = api.PadReplicate // 1 1
	PadCircular  PadMode = api.PadCircular  // 2 3
)

// PadOptions adjusts [Tensor.PadWith]. The zero value pads with zeros.
type PadOptions struct {
	Mode PadMode
	// Value fills the border of PadConstant.
	Value Number
}

// Pad adds borders of zeros. pads holds the sizes before and after each of the
// trailing axes, in the order of the axes. A negative size crops.
func (t *Tensor) Pad(pads ...[2]int) *Tensor { return t.PadWith(PadOptions{}, pads...) }

// PadWith is [Tensor.Pad] with options.
func (t *Tensor) PadWith(options PadOptions, pads ...[2]int) *Tensor {
	c := begin(api.Pad, t).withText(api.AttrMode, string(options.Mode))
	sizes := make([]int, 0, 2*api.MaxRank)
	for _, pair := range pads {
		sizes = append(sizes, pair[0], pair[1])
	}
	c.Attrs.SetInts(api.AttrPads, sizes)
	if options.Value != nil {
		value, err := readNumber(options.Value)
		c.note(err)
		c.Attrs.SetNumber(api.AttrValue, value.attribute())
	}
	return c.result()
}

func (n number) attribute() api.Number {
	switch {
	case n.whole && n.float > 0:
		return api.NumberOf(n.magnitude)
	case n.whole && n.float < 0 && n.magnitude <= -math.MinInt64:
		return api.NumberOf(-int64(n.magnitude))
	}
	return api.NumberOf(n.float)
}

// Tril keeps the elements of the last two axes that lie on or below a diagonal,
// and clears the rest. Diagonal 0 is the main one, and 1 lies above it.
func (t *Tensor) Tril(diagonal int) *Tensor {
	return begin(api.Tril, t).withInt(api.AttrDiagonal, diagonal).result()
}

// Triu is [Tensor.Tril] that keeps the elements on or above the diagonal.
func (t *Tensor) Triu(diagonal int) *Tensor {
	return begin(api.Triu, t).withInt(api.AttrDiagonal, diagonal).result()
}
