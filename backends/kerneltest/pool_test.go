package kerneltest

import (
	"math"
	"testing"
	"unsafe"

	"github.com/kiln/kiln/api"
)

// windowRule is one of the rules of pooling, and how to test it.
type windowRule struct {
	name string
	pick func(*api.Kernels, api.DType) *api.WindowKernels
	kind values
}

var windowRules = []windowRule{
	{"max", func(k *api.Kernels, d api.DType) *api.WindowKernels { return &k.Pool[d].Max }, awkward},
	{"mean", func(k *api.Kernels, d api.DType) *api.WindowKernels { return &k.Pool[d].Mean }, moderate},
}

// taps draws a window's length: one that is unrolled, or one around a run of a sum.
func (t *trial) taps() int {
	choices := []int{1, 2, 3, 4, api.SumRun, api.SumRun + 1}
	return choices[t.random.IntN(len(choices))]
}

// spans draws windows that start at row origin or later, and counts the rows from there to their end.
func (t *trial) spans(count, origin, dilation int) (spans []api.Span, rows int) {
	for range count {
		scale := t.random.Float64()
		s := api.Span{First: origin + t.random.IntN(3), Count: t.taps(), Scale64: scale, Scale32: float32(scale)}
		spans, rows = append(spans, s), max(rows, s.First-origin+(s.Count-1)*dilation+1)
	}
	return spans, rows
}

func TestPoolAcross(t *testing.T) {
	eachSet(t, func(t *trial) {
		for _, rule := range windowRules {
			t.eachBlock(func(k *api.Kernels, d api.DType) any { return rule.pick(k, d).Across }, func(d api.DType, rows, cols int) {
				origin, dilation := t.random.IntN(3), 1+t.random.IntN(2)
				spans, reach := t.spans(rows, origin, dilation)
				spans[0].Count *= t.random.IntN(2)
				dst, src := t.matrix(d, rows, cols, moderate), t.matrix(d, reach, cols, rule.kind)
				t.both(func(k *api.Kernels, fenced bool) {
					rule.pick(k, d).Across(dst.pointer(fenced), src.pointer(fenced), rows, cols, dst.stride, src.stride,
						unsafe.Pointer(&spans[0]), origin, dilation)
				})
				t.agree(dst.operand, exact, rule.name, rows, cols)
			})
		}
	})
}

func TestPoolAlong(t *testing.T) {
	eachSet(t, func(t *trial) {
		for _, rule := range windowRules {
			for stride := 1; stride <= api.MaxWays; stride++ {
				t.eachBlock(func(k *api.Kernels, d api.DType) any { return rule.pick(k, d).Along[stride] }, func(d api.DType, rows, cols int) {
					rows, taps, dilation := min(rows, 2), t.taps(), 1+t.random.IntN(2)
					dst, scales := t.matrix(d, rows, cols, moderate), t.operand(d, cols, moderate)
					src := t.matrix(d, rows, (cols-1)*stride+(taps-1)*dilation+1+api.AlongSlack, rule.kind)
					t.both(func(k *api.Kernels, fenced bool) {
						rule.pick(k, d).Along[stride](dst.pointer(fenced), src.pointer(fenced), rows, cols, dst.stride, src.stride,
							scales.pointer(fenced), taps, dilation)
					})
					t.agree(dst.operand, exact, rule.name, stride, taps, cols)
				})
			}
		}
	})
}

func TestPoolSearch(t *testing.T) {
	indexOf := map[api.DType]api.DType{api.F32: api.I32, api.F64: api.I64}
	eachSet(t, func(t *trial) {
		t.eachBlock(func(k *api.Kernels, d api.DType) any { return k.Pool[d].Search }, func(d api.DType, rows, cols int) {
			origin, dilation, indexStep := t.random.IntN(3), 1+t.random.IntN(2), 1+t.random.IntN(50)
			spans, reach := t.spans(rows, origin, dilation)
			dst, dstIndex := t.operand(d, rows*cols, moderate), t.operand(indexOf[d], rows*cols, moderate)
			src, srcIndex := t.operand(d, reach*cols, awkward), operand{}
			if t.random.IntN(2) == 0 {
				srcIndex = t.operand(indexOf[d], reach*cols, moderate)
			}
			t.both(func(k *api.Kernels, fenced bool) {
				k.Pool[d].Search(dst.pointer(fenced), src.pointer(fenced), rows, cols, cols, cols, unsafe.Pointer(&spans[0]), origin, dilation,
					dstIndex.pointer(fenced), srcIndex.pointer(fenced), indexStep)
			})
			t.agree(dst, exact, rows, cols)
			t.agree(dstIndex, exact, rows, cols)
		})
	})
}

// The generic set has no such kernel, so a plain loop stands in.
func TestRouteSquares(t *testing.T) {
	eachSet(t, func(t *trial) {
		t.eachBlock(func(k *api.Kernels, d api.DType) any { return k.Pool[d].RouteSquares }, func(d api.DType, rows, cols int) {
			dst, src, grad := t.operand(d, 4*rows*cols, moderate), t.operand(d, 4*rows*cols, awkward), t.operand(d, rows*cols, awkward)
			t.kernels.Pool[d].RouteSquares(dst.pointer(true), src.pointer(true), grad.pointer(true), rows, cols)

			want, x := make([]float64, 4*rows*cols), floatsOf(d, src.plain)
			for i, share := range floatsOf(d, grad.plain) {
				first := i/cols*4*cols + i%cols*2
				best := first
				for _, at := range []int{first + 1, first + 2*cols, first + 2*cols + 1} {
					if x[at] > x[best] || math.IsNaN(x[at]) {
						best = at
					}
				}
				want[best] += share
			}
			dst.plain, t.used = t.floats(d, want).plain, 0
			t.agree(dst, exact, rows, cols)
		})
	})
}
