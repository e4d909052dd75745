package api

import (
	"slices"
	"strconv"
	"strings"
)

// Plan validates the call, fills in default attributes, and sets Out to the
// results' dtypes and layouts. Each result is dense at offset 0, so its Data
// needs Len elements. Plan reads no tensor's values.
func (c *Call) Plan() error {
	spec := c.Op.spec()
	if spec.rule == nil {
		return Errorf(ErrArgument, "%v is not an operation", c.Op)
	}
	c.Out = c.Out[:0]
	c.given, c.mixed = 0, false
	if err := c.planInputs(spec); err != nil {
		return err
	}
	if c.Attrs.present|spec.attrSet != 0 {
		if err := c.planAttrs(spec); err != nil {
			return err
		}
	}
	if c.quantized || len(c.In) > 1 && c.In[1].hasCodes() {
		c.adoptFloatDType()
	}
	c.dtype = c.In[0].DType
	if err := spec.rule(c); err != nil {
		return err
	}
	if !spec.dtypes.Has(c.dtype) {
		return Errorf(ErrDType, "%v does not take %v; cast to one of %v", c.Op, c.dtype, spec.dtypes)
	}
	for i := range c.Out {
		if _, err := CountElements(c.Out[i].Shape); err != nil {
			return err
		}
	}
	return nil
}

func (c *Call) planInputs(spec *opSpec) error {
	if len(c.In) > len(spec.inputs) && !spec.variadic {
		return Errorf(ErrArgument, "%d inputs are too many for %s", len(c.In), c.Op.Signature())
	}
	for len(c.In) < len(spec.inputs) {
		c.In = append(c.In, View{})
	}
	c.optional, c.quantized = 0, false
	for i := range c.In {
		in := &c.In[i]
		needed := i < spec.required || spec.variadic
		switch {
		case needed && !in.Present():
			return Errorf(ErrArgument, "%s is missing", c.inputName(i))
		case !needed && in.Present():
			c.optional = i + 1 - spec.required
		}
		c.quantized = c.quantized || in.Quant != nil
	}
	return nil
}

func (c *Call) planAttrs(spec *opSpec) error {
	if unknown := c.Attrs.present &^ spec.attrSet; unknown != 0 {
		return Errorf(ErrArgument, "%s has no attribute %v", c.Op.Signature(), unknown)
	}
	for i := range spec.attrs {
		a := &spec.attrs[i]
		value := &c.Attrs.values[a.attr]
		var isDefault bool
		switch {
		case c.Attrs.Has(a.attr) && a.choices != nil:
			if !slices.Contains(a.choices, value.text) {
				return Errorf(ErrArgument, "%v is %q, not one of %s", a.attr, value.text, strings.Join(a.choices, ", "))
			}
			isDefault = value.text == a.choices[0]
		case c.Attrs.Has(a.attr):
			isDefault = a.hasDefault && value.bits == a.bits
		case a.required:
			return Errorf(ErrArgument, "attribute %v is missing", a.attr)
		case a.choices != nil:
			c.Attrs.SetText(a.attr, a.choices[0])
			continue
		case a.hasDefault:
			c.Attrs.mark(a.attr).bits = a.bits
			continue
		default:
			continue
		}
		if !isDefault {
			c.given |= 1 << a.attr
		}
	}
	return nil
}

// inputName is what messages call input i.
func (c *Call) inputName(i int) string {
	spec := c.Op.spec()
	if spec.variadic {
		return "input " + strconv.Itoa(i)
	}
	return strings.TrimSuffix(spec.inputs[i], "?")
}

// needDType checks that those of the inputs that are present have the call's dtype.
func (c *Call) needDType(inputs ...int) error {
	for _, i := range inputs {
		if in := &c.In[i]; in.Present() && in.DType != c.dtype {
			return Errorf(ErrDType, "%s is %v but must be %v; dtypes are never promoted, so convert it with Cast(%s)",
				c.inputName(i), in.DType, c.dtype, strings.ToUpper(c.dtype.String()))
		}
	}
	return nil
}

// needWeightDType is needDType for weights, which may be 16-bit under f32 activations.
func (c *Call) needWeightDType(inputs ...int) error {
	for _, i := range inputs {
		if c.dtype == F32 && Halves.Has(c.In[i].DType) {
			c.mixed = true
		} else if err := c.needDType(i); err != nil {
			return err
		}
	}
	return nil
}

// needShape checks the shape of input i, if it is present.
func (c *Call) needShape(i int, shape []int) error {
	if in := &c.In[i]; in.Present() && !slices.Equal(in.Shape, shape) {
		return Errorf(ErrShape, "%s has shape %s but must have %s", c.inputName(i), FormatShape(in.Shape), FormatShape(shape))
	}
	return nil
}

// needBroadcast checks that input i, if it is present, broadcasts to shape.
func (c *Call) needBroadcast(i int, shape []int) error {
	in := &c.In[i]
	extra := len(shape) - in.Rank()
	for axis, size := range in.Shape {
		if extra < 0 || size != 1 && size != shape[extra+axis] {
			return Errorf(ErrShape, "%s has shape %s, which does not broadcast to %s",
				c.inputName(i), FormatShape(in.Shape), FormatShape(shape))
		}
	}
	return nil
}

// resolveDim makes AttrDim count from the front of rank axes, and returns it.
func (c *Call) resolveDim(rank int) (int, error) {
	dim, err := ResolveAxis(c.Attrs.Int(AttrDim), rank)
	if err == nil {
		c.Attrs.SetInt(AttrDim, dim)
	}
	return dim, err
}

// layOutLike gives out the memory order of in, which has the same rank.
func layOutLike(out, in *View) {
	if in.IsContiguous() {
		out.SetRowMajor()
		return
	}
	var order [MaxRank]int
	out.SetDense(in.Order(order[:0]))
}
