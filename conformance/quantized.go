package conformance

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/quant/codec"
)

func (o *Operand) parseQuantized(fields *operandJSON) error {
	if o.Quant = (&api.Quantized{Scheme: fields.Scheme, Shape: fields.Stored}); fields.Stored == nil {
		o.Quant.Shape = fields.Shape
	}
	if err := o.Quant.Check(); err != nil {
		return err
	}
	o.storage, o.data, o.random = o.Quant.Len(), fields.Encoded, fields.Random
	switch {
	case o.DType != api.F32 || fields.Data != nil || fields.Repeat != nil || (o.data == nil) == (o.random == nil):
		return errors.New(`a tensor with a "scheme" is f32, and has either "encoded" or "random"`)
	case o.random != nil && !slices.Equal(o.random, []float64{-1, 1}):
		return errors.New(`with a "scheme", "random" is [-1, 1]`)
	case o.random == nil && len(o.data) != o.Quant.ByteSize():
		return fmt.Errorf(`"encoded" has %d bytes, but %v takes %d`, len(o.data), o.Quant.Scheme, o.Quant.ByteSize())
	}
	return o.Check(o.storage)
}

func (o *Operand) quantizedView() api.View {
	view := api.View{DType: o.DType, Layout: cloneLayout(o.Layout), Quant: o.Quant, Data: allocate(o.Quant.ByteSize())}
	if o.random == nil {
		copy(view.Data, o.data)
		return view
	}
	storage, source := codec.NewStorage(o.Quant, view.Data), rand.New(rand.NewPCG(o.seed[0], o.seed[1]))
	if o.Quant.Scheme.Encoding.IsGGUF() {
		fillGGUF(&storage, source)
		return view
	}
	values := api.ViewOf(make([]float32, o.storage), o.storage)
	fillUniform(&values, -1, 1, source)
	encoder := codec.Encoder{Parallel: new(api.Call).Parallel}
	_ = encoder.Encode(&storage, api.Elements[float32](&values)) // Every scheme holds values up to 1.
	return view
}

// fillGGUF draws random bytes, since most of GGUF's encodings have no encoder,
// and keeps the blocks whose values come near 1 but not beyond.
func fillGGUF(s *codec.Storage, source *rand.Rand) {
	const distinct = 251
	length, bytes := s.Scheme.Encoding.GGUFBlock()
	blocks, values := min(s.Blocks(), distinct), make([]float32, length)
	for block := 0; block < blocks; {
		for i := range bytes {
			s.Data[block*bytes+i] = byte(source.Uint32())
		}
		s.Decode(values, block*length)
		if peak := max(slices.Max(values), -slices.Min(values)); 1.0/16 < peak && peak <= 1 {
			block++
		}
	}
	tile(s.Data, s.Data[:blocks*bytes])
}

// PlainView is View, with the values of a quantized operand in place of its codes.
func (o *Operand) PlainView() api.View {
	v := o.View()
	return *plainOf(&v)
}

func isQuantized(v api.View) bool { return v.Quant != nil }

// plainOf returns v, or if it is quantized, the same view of its dequantized storage.
func plainOf(v *api.View) *api.View {
	if v.Quant == nil {
		return v
	}
	values, storage := make([]float32, v.Quant.Len()), codec.NewStorage(v.Quant, v.Data)
	storage.Decode(values, 0)
	plain := &api.View{DType: v.DType, Layout: v.Layout, Data: allocate(len(values) * v.DType.Size())}
	for i, x := range values {
		setBits(plain, i, encodeFloat(v.DType, float64(x)))
	}
	return plain
}

// withPlainInputs returns a planned call as the error bounds see it.
func withPlainInputs(call *api.Call) *api.Call {
	plain := *call
	plain.In = slices.Clone(call.In)
	for i := range plain.In {
		plain.In[i] = *plainOf(&plain.In[i])
	}
	return &plain
}
