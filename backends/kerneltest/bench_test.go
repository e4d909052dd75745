package kerneltest

import (
	"fmt"
	"slices"
	"testing"
	"unsafe"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/backends/avx2"
	"github.com/kiln/kiln/backends/avx512"
	"github.com/kiln/kiln/backends/generic"
	"github.com/kiln/kiln/backends/neon"
)

// BenchmarkKernels times each Map, Cast and Reduce entry of each usable set, in cache.
func BenchmarkKernels(b *testing.B) {
	benchmarkSet(b, "generic", generic.Kernels())
	for name, load := range map[string]func() (*api.Kernels, error){avx2.Name: avx2.Kernels, avx512.Name: avx512.Kernels, neon.Name: neon.Kernels} {
		if kernels, err := load(); err == nil {
			benchmarkSet(b, name, kernels)
		}
	}
}

func benchmarkSet(b *testing.B, set string, k *api.Kernels) {
	const rows, cols = 8, 256
	values := slices.Repeat([]float64{1.25, 2.5, 1.75, 3}, rows*cols/4)
	dst, src := unsafe.Pointer(&slices.Clone(values)[0]), unsafe.Pointer(&slices.Clone(values)[0])
	for d := range api.AllDTypes.All() {
		reference.Cast[api.F64][d](src, unsafe.Pointer(&values[0]), nil, nil, len(values), 0)
		run := func(name string, present bool, call func()) {
			if present {
				b.Run(fmt.Sprintf("set=%s/kernel=%s/dtype=%v", set, name, d), func(b *testing.B) {
					b.SetBytes(int64(len(values) * d.Size()))
					for b.Loop() {
						call()
					}
				})
			}
		}
		for op := range api.Ops() {
			each, across, down := k.Map[op][d], k.ReduceRows[op][d], k.ReduceColumns[op][d]
			run(op.String(), each != nil, func() { each(dst, src, src, src, rows*cols, 0) })
			run(op.String()+"-rows", across != nil, func() { across(dst, src, rows, cols, 1, cols) })
			run(op.String()+"-columns", down != nil, func() { down(dst, src, rows, cols, cols, cols) })
		}
		for to := range api.AllDTypes.All() {
			cast := k.Cast[d][to]
			run("cast-"+to.String(), cast != nil, func() { cast(dst, src, nil, nil, rows*cols, 0) })
		}
	}
}
