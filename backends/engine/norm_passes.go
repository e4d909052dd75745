package engine

import (
	"unsafe"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/bufpool"
)

// passes composes an operation of threaded passes over whole tensors, in f32 or
// f64. After a pass has failed, the rest do nothing.
type passes struct {
	engine  *engine
	call    *api.Call
	buffers []*bufpool.Buffer
	err     error
}

// temporary returns a tensor with a dense layout that lasts until finish.
func (p *passes) temporary(layout api.Layout) *api.View {
	return p.temporaryOf(p.call.DType().Compute(), layout)
}

func (p *passes) temporaryOf(dtype api.DType, layout api.Layout) *api.View {
	buffer := bufpool.Get(layout.Len() * dtype.Size())
	p.buffers = append(p.buffers, buffer)
	return &api.View{DType: dtype, Layout: layout, Data: buffer.Bytes}
}

// memory returns bytes that last until finish.
func (p *passes) memory(bytes int) unsafe.Pointer {
	buffer := bufpool.Get(bytes)
	p.buffers = append(p.buffers, buffer)
	return bufferStart(buffer)
}

// widened returns v, or an f32 copy if it is 16-bit.
func (p *passes) widened(v *api.View) *api.View {
	if !api.Halves.Has(v.DType) {
		return v
	}
	wide := p.temporary(api.RowMajor(v.Shape...))
	p.convert(wide, v)
	return wide
}

func (p *passes) convert(dst, src *api.View) {
	if p.err == nil {
		p.err = p.engine.convert(p.call, dst, src)
	}
}

func (p *passes) apply(op api.Op, dst *api.View, in ...*api.View) {
	if p.err == nil {
		p.err = p.engine.apply(p.call, p.engine.kernels.Map[op][dst.DType], dst, in...)
	}
}

func (p *passes) reduce(op api.Op, dst, src *api.View) {
	if p.err == nil {
		p.err = p.engine.reduce(p.call, op, dst, src)
	}
}

// finish makes y, from operands, the call's result.
func (p *passes) finish(y *api.View) error {
	if out := &p.call.Out[0]; y != out {
		p.convert(out, y)
	}
	return p.release()
}

// release ends the life of the temporaries.
func (p *passes) release() error {
	for _, buffer := range p.buffers {
		buffer.Release()
	}
	return p.err
}
