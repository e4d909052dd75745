package kerneltest

import (
	"slices"
	"testing"
	"unsafe"

	"github.com/kiln/kiln/api"
	"github.com/stretchr/testify/require"
)

func TestDepthwise(t *testing.T) {
	for name, pick := range map[string]func(*api.Kernels, api.DType) func(*api.Stencil){
		"pixels": func(k *api.Kernels, d api.DType) func(*api.Stencil) { return k.DepthwisePixels[d] },
		"plane":  func(k *api.Kernels, d api.DType) func(*api.Stencil) { return k.DepthwisePlane[d] },
	} {
		eachSet(t, func(t *trial) {
			t.eachBlock(func(k *api.Kernels, d api.DType) any { return pick(k, d) }, func(d api.DType, rows, n int) {
				rows = min(rows, 9)
				// The second taps are a square, and the third nearly one.
				offsets := [][]int{{2, 0, 1}, {1, 0, 2, 4, 3, 5, 7, 6, 8}, {1, 0, 2, 4, 3, 5, 7, 6, 0}}[t.random.IntN(3)]
				channels, biased, fused := n, t.random.IntN(2) == 0, t.random.IntN(3) == 0
				if name == "plane" {
					channels = 1
				}
				x, w, bias := t.matrix(d, rows, n+slices.Max(offsets), moderate), t.matrix(d, len(offsets), channels, moderate), t.operand(d, channels, moderate)
				out, add := t.matrix(d, rows, n, moderate), t.matrix(d, rows, n, moderate)
				t.both(func(k *api.Kernels, fenced bool) {
					s := api.Stencil{
						X: x.pointer(fenced), W: w.pointer(fenced), Out: out.pointer(fenced), Offsets: &offsets[0],
						Rows: rows, N: n, Taps: len(offsets), XRow: x.stride, WStep: w.stride, OutRow: out.stride, AddRow: add.stride,
					}
					if biased {
						s.Bias = bias.pointer(fenced)
					}
					if fused {
						s.Add = add.pointer(fenced)
					}
					pick(k, d)(&s)
				})
				t.agree(out.operand, tolerance{2, 256}, name, rows, n)
			})
		})
	}
}

func TestWindowStrips(t *testing.T) {
	eachSet(t, func(t *trial) {
		for _, d := range []api.DType{api.F32, api.F64} {
			for r, kernel := range t.kernels.Product[d].Windows {
				for n := 1; n <= t.kernels.Product[d].Panel; n++ {
					t.checkWindowStrip(kernel, d, r+1, n)
				}
			}
		}
	})
}

// checkWindowStrip compares a kernel with the generic strip, which takes a run of a row at a time.
func (t *trial) checkWindowStrip(kernel func(*api.WindowStrip), d api.DType, rows, n int) {
	t.Helper()
	depth, runs, starts, rectify := 1+t.random.IntN(5), []int{3, 0, 1}[t.random.IntN(3):], t.random.Perm(rows), t.random.IntN(2)
	a, b := t.operand(d, rows-1+slices.Max(runs)+depth, moderate), t.matrix(d, len(runs)*depth, n, moderate)
	c, size := t.matrix(d, rows, n, moderate), d.Size()
	bias, add := []operand{{}, t.operand(d, n, moderate)}[t.random.IntN(2)], []matrix{{}, c, t.matrix(d, rows, n, moderate)}[t.random.IntN(3)]
	t.both(func(k *api.Kernels, fenced bool) {
		in := api.WindowStrip{
			A: a.pointer(fenced), B: b.pointer(fenced), C: c.pointer(fenced), Bias: bias.pointer(fenced), Add: add.pointer(fenced),
			Starts: &starts[0], Runs: &runs[0], N: n, K: depth, RunCount: len(runs),
			BBytes: b.stride * size, CRow: c.stride, AddRow: add.stride, Rectify: rectify, AheadStep: 64,
		}
		if fenced {
			kernel(&in)
			return
		}
		for r, start := range starts {
			s := api.Strip{C: unsafe.Add(in.C, r*c.stride*size), Bias: in.Bias, N: n, K: depth, AStep: 1, BPanel: k.Product[d].Panel, BStep: b.stride}
			s.Add = unsafe.Add(in.Add, r*add.stride*size)
			for i, run := range runs {
				s.A, s.B = unsafe.Add(in.A, (start+run)*size), unsafe.Add(in.B, i*depth*in.BBytes)
				k.Product[d].Strips[0](&s)
				s.Bias, s.Add = nil, s.C
			}
			if rectify != 0 {
				k.Map[api.Relu][d](s.C, s.C, nil, nil, n, 0)
			}
		}
	})
	t.agree(c.operand, tolerance{4, 32 * float64(len(runs)*depth)}, d, "rows", rows, "n", n)
}

func TestCorners(t *testing.T) {
	const pixels = 5
	for name, pick := range map[string]func(*api.Kernels, api.DType) func(*api.Corners){
		"dots":   func(k *api.Kernels, d api.DType) func(*api.Corners) { return k.CornerDots[d] },
		"spread": func(k *api.Kernels, d api.DType) func(*api.Corners) { return k.SpreadCorners[d] },
	} {
		eachSet(t, func(t *trial) {
			t.eachBlock(func(k *api.Kernels, d api.DType) any { return pick(k, d) }, func(d api.DType, points, n int) {
				points = min(points, 3)
				image, rows, values := t.matrix(d, pixels, n, moderate), t.operand(d, points*n, moderate), t.operand(d, 4*points, moderate)
				index := t.operandOf(api.I64, api.Bytes(t.positionsIn(4*points, 0, pixels)))
				t.both(func(k *api.Kernels, fenced bool) {
					pick(k, d)(&api.Corners{
						Image: image.pointer(fenced), Rows: rows.pointer(fenced), Index: index.pointer(fenced), Values: values.pointer(fenced),
						Points: points, N: n, Pixel: image.stride,
					})
				})
				t.agree(image.operand, tolerance{2, 256}, name, points, n)
				t.agree(values, tolerance{2, 64 * float64(n)}, name, points, n)
			})
		})
	}
}

func TestWinogradTransforms(t *testing.T) {
	eachSet(t, func(t *trial) {
		for i, form := range api.WinogradForms {
			for stage, matrix := range form {
				for n := 1; n <= 35; n++ {
					side, rows, cols := len(matrix[0]), len(matrix), len(matrix)
					if api.IsLastWinogradStage(stage) {
						rows, cols = 1+t.random.IntN(rows), 1+t.random.IntN(cols)
					}
					src, bias := t.matrix(api.F32, side*side, n, moderate), t.operand(api.F32, n, moderate)
					dst, add := t.matrix(api.F32, rows*cols, n, moderate), t.matrix(api.F32, rows*cols, n, moderate)
					t.both(func(k *api.Kernels, fenced bool) {
						s := api.Transform{
							Src: src.pointer(fenced), Dst: dst.pointer(fenced), N: n, Rows: rows, Cols: cols,
							SrcRow: side * src.stride, SrcCol: src.stride, DstRow: cols * dst.stride, DstCol: dst.stride,
							AddRow: cols * add.stride, AddCol: add.stride,
						}
						if n%3 > 0 {
							s.Bias, s.Add = bias.pointer(fenced), add.pointer(fenced)
						}
						require.True(t.T, k.Winograd[i][stage](&s))
					})
					t.agree(dst.operand, tolerance{4, 512}, i, stage, n)
				}
			}
		}
	})
}
