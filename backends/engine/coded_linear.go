package engine

import (
	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/quant/codec"
)

func init() {
	quantizedDrivers[api.Linear], quantizedDrivers[api.MatMul] = (*engine).quantizedLinear, (*engine).quantizedMatMul
}

// quantizedMatMul takes a single matrix on the right, as the weight of a linear.
func (e *engine) quantizedMatMul(c *api.Call) error {
	weight, linear := c.In[1], *c
	if weight.Quant == nil || weight.Rank() != 2 {
		return api.ErrUnsupported
	}
	weight.Shape, weight.Strides = []int{weight.Shape[1], weight.Shape[0]}, []int{weight.Strides[1], weight.Strides[0]}
	linear.In = []api.View{c.In[0], weight, {}, {}}
	return e.quantizedLinear(&linear)
}

func (e *engine) quantizedLinear(c *api.Call) error {
	w, prepared := c.In[1].Prepared.(*codedWeight)
	if !prepared {
		w = e.codedWeightOf(&c.In[1])
	}
	if w == nil {
		return api.ErrUnsupported
	}
	if group := w.groupWith(&c.In[0]); group > 0 && c.In[2].Quant == nil && c.In[3].Quant == nil {
		return e.multiplyCoded(c, w, group)
	}
	rest := *c
	rest.In = []api.View{c.In[0], {DType: c.In[1].DType, Layout: c.In[1].Layout, Prepared: w}, c.In[2], c.In[3]}
	return e.runDequantized(&rest, (*engine).linear)
}

// groupWith is the length of the runs over which neither the weight's scale nor
// that of x changes, or 0 if they cannot be multiplied in integers.
func (w *codedWeight) groupWith(x *api.View) int {
	if x.Quant == nil || x.DType != api.F32 || !isStoredRows(x) {
		return 0
	}
	s, group := codec.NewStorage(x.Quant, x.Data), w.length
	if shared := s.GroupLength(); shared < w.inputs {
		group = greatestCommonDivisor(group, shared)
	}
	if s.HasOffsets() || group%api.CodedStep != 0 {
		return 0
	}
	return group
}

// suitsFloats reports whether x has so few rows that unpacking in registers beats unpacking once.
func (w *codedWeight) suitsFloats(e *engine, x *api.View) bool {
	const maxStrips = 3
	return x.DType == api.F32 && x.IsContiguous() && x.Len() <= maxStrips*len(w.kernelsOn(e).Float)*w.inputs
}
