package plugin

import (
	"context"
	"math"
	"slices"

	"github.com/kiln/kiln/api"
	pb "github.com/kiln/kiln/backends/plugin/pluginpb"
	"github.com/kiln/kiln/dispatch"
)

// staged is a call laid out in a frame.
type staged struct {
	call    *pb.Call
	in, out []placed
	threads int
	// inPlace says that the plugin can write its output over an input.
	inPlace bool
}

// placed is an operand's own view, and the layout of its copy in the frame.
type placed struct {
	own         api.View
	layout      api.Layout
	start, size int
}

func stage(c *api.Call, support *api.Support) (*staged, error) {
	s := &staged{call: &pb.Call{Op: c.Op.String(), Threads: uint32(c.Threads)}, threads: c.Threads}
	s.inPlace = support.InPlace && c.Op.Elementwise() && len(c.Out) == 1
	if support.Attrs != 0 {
		// The rest are at their defaults, and may be younger than the plugin.
		known := c.Attrs
		known.Retain(support.Attrs)
		text, err := known.MarshalJSON()
		if err != nil {
			return nil, err
		}
		s.call.Attributes = string(text)
	}
	for i := range c.In {
		in := &c.In[i]
		if w, ok := in.Prepared.(*weight); ok {
			operand := operandOf(in, 0, 0)
			operand.Weight = w.id
			s.call.Inputs = append(s.call.Inputs, operand)
			continue
		}
		s.call.Inputs = append(s.call.Inputs, s.place(&s.in, in, support.Strided))
	}
	s.call.InputSize = s.call.FrameSize
	for i := range c.Out {
		s.call.Outputs = append(s.call.Outputs, s.place(&s.out, &c.Out[i], support.Strided))
	}
	if s.call.FrameSize > math.MaxInt {
		return nil, api.ErrTooLarge
	}
	return s, nil
}

// place gives v the next part of the frame. That holds v's elements and nothing
// else of its storage: in v's order and without repeats if the plugin takes strides.
func (s *staged) place(list *[]placed, v *api.View, strided bool) *pb.Operand {
	if !v.Present() {
		return &pb.Operand{}
	}
	p, sent := placed{own: *v, start: int(s.call.FrameSize), size: len(v.Data)}, *v
	if v.Quant == nil {
		p.layout = api.RowMajor(v.Shape...)
		sent.Strides = p.layout.Strides
		if strided && !v.IsContiguous() {
			p.own.Shape = p.layout.Shape
			sent.Strides = compact(&p.layout, &v.Layout)
		}
		p.size = p.layout.Len() * v.DType.Size()
	}
	s.call.FrameSize += (uint64(p.size) + operandAlignment - 1) / operandAlignment * operandAlignment
	*list = append(*list, p)
	return operandOf(&sent, p.start, p.size)
}

// compact makes dense, which has source's shape, hold each of source's elements once and
// in source's order. It returns the strides that give source's shape back.
func compact(dense, source *api.Layout) []int {
	for axis, stride := range source.Strides {
		if stride == 0 {
			dense.Shape[axis] = min(dense.Shape[axis], 1)
		}
	}
	dense.SetDense(source.Order(nil))
	strides := slices.Clone(dense.Strides)
	for axis, size := range source.Shape {
		if size != dense.Shape[axis] {
			strides[axis] = 0
		}
	}
	return strides
}

// overlay moves the output onto the copy of an input that is laid out like it, if the plugin
// allows that. The less of a shared frame a call touches, the more of it stays in the caches.
func (s *staged) overlay() {
	if !s.inPlace {
		return
	}
	out := s.call.GetOutputs()[0]
	for _, in := range s.call.GetInputs() {
		if in.GetWeight() == 0 && in.GetQuantized() == nil && in.GetDtype() == out.GetDtype() &&
			slices.Equal(in.GetShape(), out.GetShape()) && slices.Equal(in.GetStrides(), out.GetStrides()) {
			out.Start, s.out[0].start = in.GetStart(), int(in.GetStart())
			return
		}
	}
}

func (p *placed) within(frame []byte) *api.View {
	return &api.View{DType: p.own.DType, Layout: p.layout, Data: frame[p.start : p.start+p.size]}
}

func (s *staged) copyIn(ctx context.Context, frame []byte) error {
	for i := range s.in {
		if in := &s.in[i]; in.own.Quant != nil {
			copy(frame[in.start:], in.own.Data)
		} else if err := dispatch.Copy(ctx, s.threads, in.within(frame), &in.own); err != nil {
			return err
		}
	}
	return nil
}

// hasInvalidBools reports whether a bool output has a byte that is neither 0 nor 1.
func (s *staged) hasInvalidBools(frame []byte) bool {
	return slices.ContainsFunc(s.out, func(out placed) bool {
		return out.own.DType == api.Bool && anyAboveOne(out.within(frame).Data)
	})
}

func anyAboveOne(bytes []byte) bool {
	var bits uint64
	for _, word := range api.Storage[uint64](&api.View{Data: bytes}) {
		bits |= word
	}
	for _, last := range bytes[len(bytes)&^7:] {
		bits |= uint64(last)
	}
	return bits&^0x0101010101010101 != 0
}

// copyOut cannot be cancelled, since an output may be an input.
func (s *staged) copyOut(frame []byte) error {
	for i := range s.out {
		if err := dispatch.Copy(context.Background(), s.threads, &s.out[i].own, s.out[i].within(frame)); err != nil {
			return err
		}
	}
	return nil
}
