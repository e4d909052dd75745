package kerneltest

import (
	"testing"

	"github.com/kiln/kiln/api"
)

// bitsOf makes agree compare an operand's bits, even those of floats.
func bitsOf(o operand) operand { return operand{api.U8, o.fenced, o.plain} }

func TestSortRuns(t *testing.T) {
	eachSet(t, func(t *trial) {
		for run := 2; run <= 2048; run *= 2 {
			for _, blocks := range []int{1, 2, 3, 5, 11, 16} {
				words := make([]int64, blocks*api.WordBlock)
				for i := range words {
					words[i] = min(t.random.Int64N(api.LastWord/8*9)>>(t.random.IntN(2)*t.random.IntN(62)), api.LastWord)
				}
				o := t.operandOf(api.I64, api.Bytes(words))
				t.both(func(k *api.Kernels, fenced bool) { k.SortRuns(o.pointer(fenced), len(words), run) })
				t.agree(o, exact, run, blocks)
			}
		}
	})
}

func TestPackAndUnpackWords(t *testing.T) {
	eachSet(t, func(t *trial) {
		for d := range api.AllDTypes.All() {
			if d.Size() == 8 {
				continue
			}
			for _, cols := range lengths[:40] {
				rows, flip := 1+t.random.IntN(3), t.random.Int64N(2)*(api.LastWord-1<<api.IndexBits)
				words, src := t.matrix(api.I64, rows, cols, moderate), t.matrix(d, rows, cols, values(t.random.IntN(2)))
				results, indices := t.operand(d, rows*cols, moderate), t.operand(api.I64, rows*cols, moderate)
				ok := map[bool]bool{}
				t.both(func(k *api.Kernels, fenced bool) {
					k.PackWords[d](words.pointer(fenced), src.pointer(fenced), rows, cols, words.stride, src.stride, flip+1000)
					ok[fenced] = k.UnpackWords[d](results.pointer(fenced), indices.pointer(fenced), words.pointer(fenced), rows, cols, cols, words.stride, flip)
				})
				for _, o := range []operand{words.operand, results, indices} {
					t.agree(bitsOf(o), exact, d, rows, cols)
				}
				if ok[true] != ok[false] {
					t.Fatalf("%v, %d by %d: ok is %v", d, rows, cols, ok[true])
				}
			}
		}
	})
}

func TestKeys(t *testing.T) {
	eachSet(t, func(t *trial) {
		for _, d := range []api.DType{api.F64, api.I64, api.U64} {
			for _, n := range lengths {
				keys, src, flip := t.operand(api.I64, n, moderate), t.operand(d, n, awkward), -t.random.Int64N(2)
				t.both(func(k *api.Kernels, fenced bool) { k.Keys[d](keys.pointer(fenced), src.pointer(fenced), n, flip) })
				t.agree(keys, exact, d, n)
			}
		}
	})
}

func TestLeastRows(t *testing.T) {
	eachSet(t, func(t *trial) {
		t.eachBlock(func(k *api.Kernels, d api.DType) any { return k.LeastRows[d] }, func(d api.DType, rows, cols int) {
			dst, src := t.matrix(d, rows, 1, moderate), t.matrix(d, rows, cols, awkward)
			t.runBlock(func(k *api.Kernels) api.BlockKernel { return k.LeastRows[d] }, dst, src, rows, cols)
			t.agree(dst.operand, exact, rows, cols)
		})
	})
}

func TestPeaks(t *testing.T) {
	eachSet(t, func(t *trial) {
		for _, d := range []api.DType{api.F64, api.F32, api.I64, api.I32, api.U64, api.U32} {
			for size := api.PeakBlock; size <= 4*api.PeakBlock; size += api.PeakBlock {
				groups := api.PeakBlock * (1 + t.random.IntN(3))
				least, greatest, src := t.operand(d, groups, moderate), t.operand(d, groups, moderate), t.operand(d, groups*size, awkward)
				t.both(func(k *api.Kernels, fenced bool) {
					k.LeastPeaks[d](least.pointer(fenced), src.pointer(fenced), groups, size)
					k.GreatestPeaks[d](greatest.pointer(fenced), src.pointer(fenced), groups, size)
				})
				t.agree(least, exact, "least", groups, size)
				t.agree(greatest, exact, "greatest", groups, size)
			}
		}
	})
}
