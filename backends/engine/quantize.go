package engine

import (
	"errors"
	"slices"
	"unsafe"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/quant/codec"
)

func init() {
	drivers[api.Quantize], drivers[api.Dequantize] = (*engine).quantize, (*engine).cast
	for _, op := range []api.Op{api.Dequantize, api.Cast, api.Contiguous} {
		quantizedDrivers[op] = (*engine).dequantize
	}
	quantizedDrivers[api.IndexSelect] = (*engine).selectQuantized
}

func (e *engine) quantize(c *api.Call) error {
	p := passes{engine: e, call: c}
	floats := func(v *api.View) []float32 {
		if v.Len() > 0 && (v.DType != api.F32 || !v.IsContiguous()) {
			plain := p.temporaryOf(api.F32, api.RowMajor(v.Shape...))
			p.convert(plain, v)
			v = plain
		}
		return api.Elements[float32](v)
	}
	values, calibration := floats(&c.In[0]), c.Attrs.Text(api.AttrCalibration)
	var scales []float32
	if c.In[1].Present() {
		scales = floats(&c.In[1])
	}
	if p.err == nil && (scales != nil || calibration == api.CalibrateMean || !e.encodeByKernel(c, values)) {
		storage, encoder := resultStorage(c), codec.Encoder{Calibration: calibration, Scales: scales, Parallel: c.Parallel}
		p.err = encoder.Encode(&storage, values)
	}
	return p.finish(&c.Out[0])
}

func resultStorage(c *api.Call) codec.Storage {
	return codec.NewStorage(&api.Quantized{Scheme: c.Attrs.Scheme(), Shape: c.In[0].Shape}, api.Elements[uint8](&c.Out[0]))
}

// encoding is values on their way to 8-bit codes, in blocks of the given length.
type encoding struct {
	kernels *api.Kernels
	scheme  api.Encoding
	values  []float32
	// scales is nil where the blocks hold their own.
	codes, scales []byte
	length        int
}

var errExtreme = errors.New("a value is too large for the kernel")

// run encodes the blocks from first up to last.
func (n encoding) run(first, last int) error {
	var ok bool
	src := addressOf(n.values[first*n.length:])
	if low, high := n.scheme.Range(); n.scales != nil {
		ok = n.kernels.EncodeQ8(addressOf(n.codes[first*n.length:]), addressOf(n.scales[4*first:]), src, last-first, n.length, high-low)
	} else {
		_, bytes := n.scheme.GGUFBlock()
		ok = n.kernels.EncodeQ80(addressOf(n.codes[first*bytes:]), src, last-first)
	}
	if !ok {
		return errExtreme
	}
	return nil
}

// encodeByKernel serves the 8-bit schemes that suit activations, in one pass. It
// leaves other schemes, extreme values and the wording of errors to package quant/codec.
func (e *engine) encodeByKernel(c *api.Call, values []float32) (done bool) {
	const taskLength, maxLength = 1 << 14, 1 << 18
	if len(values) == 0 {
		return false
	}
	s := resultStorage(c)
	_, length := s.Locate(0)
	n := encoding{kernels: &e.kernels, scheme: s.Scheme.Encoding, values: values, codes: api.Elements[uint8](&c.Out[0]), length: length}
	switch {
	case n.scheme == api.GGUFQ80 && e.kernels.EncodeQ80 != nil:
	case (n.scheme == api.Q8S || n.scheme == api.Q8F) && s.Scheme.Scale == api.ScaleF32 && !s.Scheme.TwoLevel &&
		length <= maxLength && length*s.Blocks() == len(values) && e.kernels.EncodeQ8 != nil:
		n.scales = s.StoredScales(0)
	default:
		return false
	}
	tasks := partsOfAtMost(len(values)/length, max(taskLength/length, 1))
	if tasks.parts == 1 {
		return n.run(0, len(values)/length) == nil
	}
	return inRanges(c, len(values)/length, tasks.largest(), n.run) == nil
}

// dequantize decodes straight into the result, where the layouts allow that.
func (e *engine) dequantize(c *api.Call) error {
	x, out := &c.In[0], &c.Out[0]
	if !x.IsContiguous() || !out.IsContiguous() {
		return api.ErrUnsupported
	}
	return e.decode(c, out, x, x.Offset)
}

// selectQuantized decodes only the rows that are asked for.
func (e *engine) selectQuantized(c *api.Call) error {
	x, out := &c.In[0], &c.Out[0]
	if x.Quant == nil || c.Attrs.Int(api.AttrDim) != 0 || x.Rank() == 0 || x.Len() == 0 || x.DType != api.F32 || !x.IsContiguous() || !out.IsContiguous() {
		return api.ErrUnsupported
	}
	rows, err := e.selectedIndices(c)
	if err != nil {
		return err
	}
	storage, values, length := codec.NewStorage(x.Quant, x.Data), api.Elements[float32](out), x.Len()/x.Shape[0]
	return inShares(c, len(rows), length, decodeLength, func(w *workspace, i int) {
		e.decodeRun(w, &storage, values[i*length:][:length], x.Offset+rows[i]*length)
	})
}

// decodeLength is the elements that one task decodes.
const decodeLength = nearBytes / 4

// decode fills dst, which is contiguous, from a position of src's storage on.
func (e *engine) decode(c *api.Call, dst, src *api.View, position int) error {
	storage, n := codec.NewStorage(src.Quant, src.Data), dst.Len()
	return inShares(c, (n+decodeLength-1)/decodeLength, 1, 1, func(w *workspace, i int) {
		start := i * decodeLength
		to, count := block{dst.Pointer(), dst.DType, 0, 1}.from(0, start), min(decodeLength, n-start)
		values := to
		if dst.DType != api.F32 {
			values = w.left.matrix(api.F32, 1, count)
		}
		e.decodeRun(w, &storage, unsafe.Slice((*float32)(values.data), count), position+start)
		if dst.DType != api.F32 {
			e.copyBlock(to, values, 1, count)
		}
	})
}

// dequantized returns v in its own layout, over a plain copy of the part of the storage that it spans.
func (p *passes) dequantized(v *api.View) *api.View {
	low, high := v.Span()
	plain := p.temporaryOf(v.DType, api.RowMajor(high-low))
	if p.err == nil {
		p.err = p.engine.decode(p.call, plain, v, low)
	}
	plain.Layout = v.Layout
	plain.Offset -= low
	return plain
}

// quantizedDrivers holds the loops that read codes. One that declines a call
// returns api.ErrUnsupported, and the call then runs on dequantized copies.
var quantizedDrivers [api.NumOps]func(*engine, *api.Call) error

func (e *engine) runQuantized(c *api.Call) error {
	if driver := quantizedDrivers[c.Op]; driver != nil {
		if err := driver(e, c); !errors.Is(err, api.ErrUnsupported) {
			return err
		}
	}
	return e.runDequantized(c, driverOf(c.Op))
}

func (e *engine) runDequantized(c *api.Call, driver func(*engine, *api.Call) error) error {
	p, plain := passes{engine: e, call: c}, *c
	plain.In = slices.Clone(c.In)
	for i := range plain.In {
		if in := &plain.In[i]; in.Quant != nil {
			*in = *p.dequantized(in)
		}
	}
	if p.err == nil {
		p.err = driver(e, &plain)
	}
	return p.finish(&c.Out[0])
}
