package api

import "slices"

// MaxSpatial is the most spatial axes that an operation slides a window along.
const MaxSpatial = 3

// Window is the geometry of a convolution or a pooling: depth, height and width.
// With fewer spatial axes, the first ones have size 1.
type Window [MaxSpatial]WindowAxis

// WindowAxis is one axis of a [Window]. Tap t of output o reads the input at
// o*Stride + t*Dilation - Padding, which is padding if it is outside [0, In).
type WindowAxis struct {
	In, Out, Kernel           int
	Stride, Dilation, Padding int
}

// WindowOf returns the geometry of a planned call, given the spatial sizes of
// what the window slides over, of the window, and of its positions.
func WindowOf(attrs *Attrs, in, kernel, out []int) (w Window) {
	for i := range w {
		w[i] = WindowAxis{In: 1, Out: 1, Kernel: 1, Stride: 1, Dilation: 1}
	}
	for i := range in {
		a := attrs.windowAxis(i, in[i], kernel[i])
		a.Out = out[i]
		// Neither is ever applied, and a huge one would overflow an offset.
		if a.Out == 1 {
			a.Stride = 1
		}
		if a.Kernel == 1 {
			a.Dilation = 1
		}
		w[MaxSpatial-len(in)+i] = a
	}
	return w
}

// Taps is the number of elements in the window.
func (w *Window) Taps() int { return w[0].Kernel * w[1].Kernel * w[2].Kernel }

// Positions is the number of places that the window visits.
func (w *Window) Positions() int { return w[0].Out * w[1].Out * w[2].Out }

// Span is the length of input, padding included, that neighbouring outputs read.
func (a *WindowAxis) Span(outputs int) int { return (outputs-1)*a.Stride + (a.Kernel-1)*a.Dilation + 1 }

// ReadsPadding reports whether some tap falls outside the input.
func (a *WindowAxis) ReadsPadding() bool { return a.Padding > 0 || a.Span(a.Out)-a.Padding > a.In }

func (s *Attrs) windowAxis(axis, in, kernel int) WindowAxis {
	return WindowAxis{
		In: in, Kernel: kernel,
		Stride: s.entryOr(AttrStride, axis, 1), Dilation: s.entryOr(AttrDilation, axis, 1), Padding: s.entryOr(AttrPadding, axis, 0),
	}
}

func (s *Attrs) entryOr(a Attr, axis, otherwise int) int {
	if !s.Has(a) {
		return otherwise
	}
	return s.Ints(a)[axis]
}

// spatialAxes checks that input i is [batch, channels, spatial axes...], and counts the last.
func (c *Call) spatialAxes(i int) (int, error) {
	axes := c.In[i].Rank() - 2
	if axes < 1 || axes > MaxSpatial {
		return 0, Errorf(ErrShape, "%s has shape %s but must have a batch axis, a channel axis and 1 to %d spatial axes",
			c.inputName(i), FormatShape(c.In[i].Shape), MaxSpatial)
	}
	return axes, nil
}

// perAxis gives a list attribute an entry for each spatial axis, none below least.
// A list of one entry serves every axis. An absent one is the default, which may
// have one entry too.
func (c *Call) perAxis(a Attr, axes, least int, defaults ...int) error {
	if !c.Attrs.Has(a) {
		c.Attrs.SetInts(a, defaults)
	}
	list := &c.Attrs.values[a].ints
	switch {
	case len(*list) != 1 && len(*list) != axes:
		return Errorf(ErrArgument, "%v %s must have one entry, or one for each of the %d spatial axes", a, FormatShape(*list), axes)
	case slices.Min(*list) < least:
		return Errorf(ErrArgument, "%v %s must be at least %d", a, FormatShape(*list), least)
	case slices.Max(*list) > MaxElements:
		return Errorf(ErrTooLarge, "%v %s is too large to address", a, FormatShape(*list))
	}
	for len(*list) < axes {
		*list = append(*list, (*list)[0])
	}
	for axis, entry := range *list {
		if len(defaults) == 0 || entry != defaults[axis%len(defaults)] {
			return nil
		}
	}
	c.given &^= 1 << a
	return nil
}

// slack is how far the window can slide along a spatial axis that has end
// elements of padding after it. The window must fit.
func (a *WindowAxis) slack(axis, end int) (int, error) {
	padded := a.Padding + a.In + end
	// Dividing the room, not multiplying the kernel, cannot overflow.
	if padded == 0 || a.Kernel-1 > (padded-1)/a.Dilation {
		return 0, Errorf(ErrShape, "a kernel of size %d and dilation %d is larger than spatial axis %d, of size %d with its padding",
			a.Kernel, a.Dilation, axis, padded)
	}
	return padded - a.Span(1), nil
}
