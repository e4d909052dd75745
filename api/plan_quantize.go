package api

import "slices"

// The values of AttrCalibration, which says what a block's largest code stands for.
const (
	// CalibrateMinMax takes the largest magnitude.
	CalibrateMinMax = "minmax"
	// CalibrateMean takes the mean magnitude, and clamps the values beyond it.
	CalibrateMean = "mean"
)

func init() {
	opTable[Quantize] = define("quantize(x, scales?)", Floats, planQuantize,
		required(AttrScheme), oneOf(AttrCalibration, CalibrateMinMax, CalibrateMean))
	opTable[Dequantize] = define("dequantize(x)", DTypesOf(F32), planDequantize)
}

// planQuantize's result is the bytes of the storage.
func planQuantize(c *Call) error {
	scales, q := &c.In[1], Quantized{c.Attrs.Scheme(), c.In[0].Shape}
	if err := q.Check(); err != nil {
		return err
	}
	encoding, calibrated := q.Scheme.Encoding, c.Attrs.Text(AttrCalibration) != CalibrateMinMax
	switch {
	case encoding.IsGGUF() && encoding != GGUFQ80 && encoding != GGUFQ40:
		return Errorf(ErrArgument, "%v can be read but not written; of GGUF's encodings use q8_0 or q4_0", q.Scheme)
	case encoding.IsGGUF() && (calibrated || scales.Present()):
		return Errorf(ErrArgument, "%v takes neither a calibration nor scales", q.Scheme)
	case scales.Present() && calibrated:
		return Errorf(ErrArgument, "given scales leave nothing to calibrate")
	case scales.Present() && scales.DType != F32:
		return Errorf(ErrDType, "scales is %v but must be f32", scales.DType)
	case scales.Present() && scales.Len() != q.Blocks():
		return Errorf(ErrShape, "scales has %d elements, but %v makes %d blocks of %s", scales.Len(), q.Scheme, q.Blocks(), FormatShape(q.Shape))
	}
	out := c.result(U8, nil)
	out.Shape = append(out.Shape, q.ByteSize())
	out.SetRowMajor()
	return nil
}

func planDequantize(c *Call) error {
	if c.In[0].Quant == nil {
		return Errorf(ErrDType, "x is not quantized")
	}
	c.result(c.dtype, c.In[0].Shape).SetRowMajor()
	return nil
}

// adoptFloatDType makes quantized inputs dequantize to the dtype of the plain
// float input that sets the call's: the first, or either of two equals.
func (c *Call) adoptFloatDType() {
	leaders := c.In[:1]
	if c.Op.Elementwise() || c.Op == MatMul || c.Op == Cat {
		leaders = c.In
	}
	// A rank-0 f32 may be a Go number, which goes with any dtype.
	leader := slices.IndexFunc(leaders, func(v View) bool {
		return !v.hasCodes() && Floats.Has(v.DType) && (v.Rank() > 0 || v.DType != F32)
	})
	for i := range c.In {
		if leader >= 0 && c.In[i].hasCodes() && c.Op != Quantize {
			c.In[i].DType = c.In[leader].DType
		}
	}
}

func (v *View) hasCodes() bool {
	if v.Prepared == nil {
		return v.Quant != nil
	}
	_, quantized := v.Prepared.(QuantizedForm)
	return quantized || v.Quant != nil
}
