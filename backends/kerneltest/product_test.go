package kerneltest

import (
	"testing"
	"unsafe"

	"github.com/kiln/kiln/api"
)

// eachProduct calls test for each dtype of B that the set has kernels of its own for.
func eachProduct(t *testing.T, test func(t *trial, d api.DType, product *api.ProductKernels)) {
	t.Helper()
	eachSet(t, func(t *trial) {
		for d := range (api.Numbers &^ api.Signed).All() {
			if product := &t.kernels.Product[d]; len(product.Strips) > 0 && overrides(product.Strips[0], reference.Product[d.Compute()].Strips[0]) {
				test(t, d, product)
			}
		}
	})
}

// widths covers each way to end a panel, and the panels that a low strip takes at once.
func widths(panel int) (all []int) {
	for n := 1; n <= panel+1; n += 1 + n/20*2 {
		all = append(all, n)
	}
	return append(all, panel/2, panel/2+1, panel*3/4, panel*3/4+1, panel-1, panel, 2*panel, 4*panel-1, 4*panel, 9*panel+3)
}

func TestStrips(t *testing.T) {
	eachProduct(t, func(t *trial, d api.DType, product *api.ProductKernels) {
		for r, kernel := range product.Strips {
			for _, n := range widths(product.Panel) {
				depth := 1 + t.random.IntN(7)
				b := t.matrix(d, depth, n, moderate)
				s := api.Strip{N: n, K: depth, BPanel: product.Panel, BStep: b.stride, Ahead: 1 << 20, AheadStep: 64 * t.random.IntN(2)}
				t.checkProduct(kernel, s, r+1, b, t.random.IntN(2) == 0, func(k, j int) int { return k*b.stride + j })
			}
		}
	})
}

func TestDots(t *testing.T) {
	eachProduct(t, func(t *trial, d api.DType, product *api.ProductKernels) {
		for r, kernel := range product.Dots {
			for depth := 1; depth <= 35; depth++ {
				n := 1 + t.random.IntN(9)
				b := t.matrix(d, n, depth, moderate)
				s := api.Strip{N: n, K: depth, BPanel: b.stride, BStep: 1}
				t.checkProduct(kernel, s, r+1, b, false, func(k, j int) int { return j*b.stride + k })
			}
		}
	})
}

// checkProduct adds the other operands to s. The generic strip gets a row at a
// time, and a row-major copy of the B whose elements lie at place.
func (t *trial) checkProduct(kernel func(*api.Strip), s api.Strip, rows int, b matrix, transposeA bool, place func(k, j int) int) {
	t.Helper()
	d := b.dtype.Compute()
	a, c := t.matrix(d, rows, s.K, moderate), t.matrix(d, rows, s.N, moderate)
	s.ARow, s.AStep, s.CRow = a.stride, 1, c.stride
	if transposeA {
		a = t.matrix(d, s.K, rows, moderate)
		s.ARow, s.AStep = 1, a.stride
	}
	var bias operand
	if t.random.IntN(2) == 0 {
		bias = t.operand(d, s.N, moderate)
	}
	add := []matrix{{}, c, t.matrix(d, rows, s.N, moderate)}[t.random.IntN(3)]
	t.both(func(k *api.Kernels, fenced bool) {
		s.A, s.B, s.C = a.pointer(fenced), b.pointer(fenced), c.pointer(fenced)
		s.Bias, s.Add, s.AddRow = bias.pointer(fenced), add.pointer(fenced), add.stride
		if fenced {
			kernel(&s)
			return
		}
		wide := unsafe.Pointer(&make([]uint64, s.K*s.N)[0])
		for i := range s.K * s.N {
			k.Cast[b.dtype][d](unsafe.Add(wide, i*d.Size()), unsafe.Add(s.B, place(i/s.N, i%s.N)*b.dtype.Size()), nil, nil, 1, 0)
		}
		s.B, s.BPanel, s.BStep = wide, k.Product[d].Panel, s.N
		for r := range rows {
			s.A, s.C = unsafe.Add(a.pointer(false), r*s.ARow*d.Size()), unsafe.Add(c.pointer(false), r*s.CRow*d.Size())
			s.Add = unsafe.Add(add.pointer(false), r*s.AddRow*d.Size())
			k.Product[d].Strips[0](&s)
		}
	})
	t.agree(c.operand, tolerance{4, 32 * float64(s.K)}, b.dtype, "rows", rows, "n", s.N, "depth", s.K)
}

func TestPairStrips(t *testing.T) {
	eachSet(t, func(t *trial) {
		product := &t.kernels.Product[api.BF16]
		for r, kernel := range product.Pairs {
			for _, n := range widths(product.Panel) {
				t.checkPairStrip(kernel, r+1, n, 1+t.random.IntN(5))
			}
		}
	})
}

// checkPairStrip compares PairRows and a kernel of Pairs with the generic strip on widened operands.
func (t *trial) checkPairStrip(kernel func(*api.Strip), rows, n, pairs int) {
	t.Helper()
	a, b := t.operand(api.BF16, rows*2*pairs, moderate), t.operand(api.BF16, 2*pairs*n, moderate)
	paired, c := t.operand(api.F32, pairs*n, moderate), t.operand(api.F32, rows*n, moderate)
	t.both(func(k *api.Kernels, fenced bool) {
		if product := &k.Product[api.BF16]; fenced {
			product.PairRows(paired.pointer(true), b.pointer(true), pairs, n, n, n)
			kernel(&api.Strip{
				A: a.pointer(true), B: paired.pointer(true), C: c.pointer(true),
				N: n, K: pairs, ARow: pairs, AStep: 1, BPanel: product.Panel, BStep: n, CRow: n,
			})
			return
		}
		left, right := floatsOf(api.BF16, a.plain), floatsOf(api.BF16, b.plain)
		for i := range rows * n {
			sum := 0.0
			for term := range 2 * pairs {
				sum += left[i/n*2*pairs+term] * right[term*n+i%n]
			}
			*(*float32)(unsafe.Add(c.pointer(false), 4*i)) = float32(sum)
		}
	})
	t.agree(c, tolerance{4, 64 * float64(pairs)}, "rows", rows, "n", n, "pairs", pairs)
}
