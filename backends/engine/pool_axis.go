package engine

import (
	"math/bits"

	"github.com/kiln/kiln/api"
)

// firstSpatial is the axis after the batch and the channels.
const firstSpatial = 2

// maxWindowLength bounds the windows that a kernel folds, for the sake of its
// sums' error and of its time.
const maxWindowLength = 1 << 10

// poolWindows is the windows along one spatial axis.
type poolWindows struct {
	api.WindowAxis
	// uneven windows are those of adaptive pooling, which have only In, Out and a bound in Kernel.
	uneven bool
	// countsPadding puts the padding in a mean's divisor.
	countsPadding bool
}

// poolWindowsOf returns the windows of a pooling of x to y along an axis. Each
// element of a batch or channel axis is a window of its own.
func poolWindowsOf(c *api.Call, x, y *api.View, axis int) poolWindows {
	size, count := x.Shape[axis], y.Shape[axis]
	switch {
	case axis >= firstSpatial && c.Attrs.Has(api.AttrKernelSize):
		window := api.WindowOf(&c.Attrs, x.Shape[firstSpatial:], c.Attrs.Ints(api.AttrKernelSize), y.Shape[firstSpatial:])
		return poolWindows{
			WindowAxis:    window[len(window)-x.Rank()+axis],
			countsPadding: c.Attrs.Has(api.AttrCountIncludePad) && c.Attrs.Bool(api.AttrCountIncludePad),
		}
	case size%count == 0:
		return poolWindows{WindowAxis: api.WindowAxis{In: size, Out: count, Kernel: size / count, Stride: size / count, Dilation: 1}}
	}
	return poolWindows{WindowAxis: api.WindowAxis{In: size, Out: count, Kernel: min(size/count+2, size), Dilation: 1}, uneven: true}
}

// copies reports whether each window is the element at its own index.
func (w *poolWindows) copies() bool { return w.Kernel == 1 && w.In == w.Out && !w.uneven }

// tile reports whether each element is in exactly one window, and all are of one size.
func (w *poolWindows) tile() bool {
	return w.Stride == w.Kernel && w.Dilation == 1 && w.Padding == 0 && w.In == w.Out*w.Kernel
}

// longest is at least the number of elements in any window.
func (w *poolWindows) longest() int { return min(w.Kernel, w.In) }

// window returns the elements of window o, and what divides their sum for a mean.
func (w *poolWindows) window(o int) (first, count, divisor int) {
	if w.uneven {
		first, _ = w.share(o)
		end, rest := w.share(o + 1)
		count = end + min(rest, 1) - first
		return first, count, count
	}
	first, count = o*w.Stride-w.Padding, w.Kernel
	if first >= 0 && first+w.Span(1) <= w.In {
		return first, count, count
	}
	divisor = min(count, w.In+w.Padding-first)
	if first < 0 {
		skipped := (w.Dilation - 1 - first) / w.Dilation
		first, count = first+skipped*w.Dilation, count-skipped
	}
	count = min(count, (w.In-1-first)/w.Dilation+1)
	if !w.countsPadding {
		divisor = count
	}
	return first, count, divisor
}

// share is o*In/Out and its remainder, without overflow.
func (w *poolWindows) share(o int) (quotient, rest int) {
	high, low := bits.Mul(uint(o), uint(w.In))
	q, r := bits.Div(high, low, uint(w.Out))
	return int(q), int(r)
}

// commonDivisor returns the divisor of every window, or 0 if they differ.
func (w *poolWindows) commonDivisor() int {
	_, _, common := w.window(0)
	for o := w.Out - 1; o > 0; o-- {
		if _, _, divisor := w.window(o); divisor != common {
			return 0
		}
	}
	return common
}

// appendSpans appends the elements of each window.
func (w *poolWindows) appendSpans(spans []api.Span) []api.Span {
	divisor, scale := 1, 1.0
	for o := range w.Out {
		first, count, next := w.window(o)
		if next != divisor {
			divisor, scale = next, 1/float64(next)
		}
		spans = append(spans, api.Span{First: first, Count: count, Scale64: scale, Scale32: float32(scale)})
	}
	return spans
}

// appendCovers appends, for each element, the windows that hold it. They have no dilation.
func (w *poolWindows) appendCovers(spans []api.Span, scale float64) []api.Span {
	start := len(spans)
	for range w.In {
		spans = append(spans, api.Span{Scale64: scale, Scale32: float32(scale)})
	}
	covers, begun, ended := spans[start:], 0, 0
	for o := range w.Out {
		first, count, _ := w.window(o)
		for ; begun < first; begun++ {
			covers[begun].Count += o
		}
		for ; ended < first+count; ended++ {
			covers[ended].First, covers[ended].Count = o, covers[ended].Count-o
		}
	}
	for ; begun < w.In; begun++ {
		covers[begun].Count += w.Out
	}
	for ; ended < w.In; ended++ {
		covers[ended].First, covers[ended].Count = w.Out, 0
	}
	return spans
}
