package kerneltest

import (
	"math"
	"slices"
	"testing"
	"unsafe"

	"github.com/kiln/kiln/api"
)

// weightedSum allows for up to 16 products of moderate values.
var weightedSum = tolerance{4, 512}

func (t *trial) floats(d api.DType, values []float64) operand {
	plain := api.Bytes(make([]uint64, len(values)))[:len(values)*d.Size()]
	reference.Cast[api.F64][d](unsafe.Pointer(&plain[0]), unsafe.Pointer(&values[0]), nil, nil, len(values), 0)
	return t.operandOf(d, plain)
}

// positionsIn returns n indices in [first, first+count).
func (t *trial) positionsIn(n, first, count int) []int64 {
	index := make([]int64, n)
	for i := range index {
		index[i] = int64(first + t.random.IntN(count))
	}
	return index
}

// blendStarts gives each output up to 9 entries, and the first at least one.
func (t *trial) blendStarts(outputs int) (starts []int64, entries int) {
	starts = append([]int64{0}, t.positionsIn(outputs, 0, 10)...)
	starts[1] = max(starts[1], 1)
	for i := range outputs {
		starts[i+1] += starts[i]
	}
	return starts, int(starts[outputs])
}

func TestBlendRows(t *testing.T) {
	const inputs, origin = 5, 3
	eachSet(t, func(t *trial) {
		t.eachBlock(func(k *api.Kernels, d api.DType) any { return k.BlendRows[d] }, func(d api.DType, rows, cols int) {
			bounds, entries := t.blendStarts(rows)
			dst, src, weights := t.matrix(d, rows, cols, moderate), t.matrix(d, inputs, cols, moderate), t.operand(d, entries, moderate)
			starts, index := t.operandOf(api.I64, api.Bytes(bounds)), t.operandOf(api.I64, api.Bytes(t.positionsIn(entries, origin, inputs)))
			t.both(func(k *api.Kernels, fenced bool) {
				k.BlendRows[d](dst.pointer(fenced), src.pointer(fenced), rows, cols, dst.stride, src.stride,
					starts.pointer(fenced), index.pointer(fenced), weights.pointer(fenced), origin)
			})
			t.agree(dst.operand, weightedSum, rows, cols)
		})
	})
}

// The generic set has no lane blender, so the loop that documents it stands in.
func TestBlendLanes(t *testing.T) {
	const windows, origin = 7, 3
	eachSet(t, func(t *trial) {
		t.eachBlock(func(k *api.Kernels, d api.DType) any { return k.BlendLanes[d].Run }, func(d api.DType, rows, cols int) {
			blender, size := t.kernels.BlendLanes[d], d.Size()
			lanes, parts := blender.Lanes, size/blender.Granule
			bounds, steps := t.blendStarts((cols-1)/lanes + 1)
			reads, picks := t.positionsIn(steps, origin, windows), t.positionsIn(steps*lanes, 0, lanes)
			factors, table := t.operand(d, steps*lanes, moderate).plain, make([]byte, 2*steps*lanes*size)
			for i, pick := range picks {
				entry := table[(i+i/lanes*lanes)*size:]
				for part := range parts {
					entry[part*blender.Granule] = byte(int(pick)*parts + part)
				}
				copy(entry[lanes*size:], factors[i*size:][:size])
			}
			dst, src, weights := t.matrix(d, rows, cols, moderate), t.matrix(d, rows, windows-1+lanes, moderate), t.operandOf(d, table)
			starts, index := t.operandOf(api.I64, api.Bytes(bounds)), t.operandOf(api.I64, api.Bytes(reads))
			blender.Run(dst.pointer(true), src.pointer(true), rows, cols, dst.stride, src.stride,
				starts.pointer(true), index.pointer(true), weights.pointer(true), origin)

			want, in, shares := floatsOf(d, dst.plain), floatsOf(d, src.plain), floatsOf(d, factors)
			for i := range rows * cols {
				r, c, sum := i/cols, i%cols, 0.0
				for step := bounds[c/lanes]; step < bounds[c/lanes+1]; step++ {
					k := int(step)*lanes + c%lanes
					sum += shares[k] * in[src.first+r*src.stride+int(reads[step]+picks[k])-origin]
				}
				want[dst.first+r*dst.stride+c] = sum
			}
			dst.plain, t.used = t.floats(d, want).plain, 0
			t.agree(dst.operand, weightedSum, rows, cols)
		})
	})
}

func TestPickLanes(t *testing.T) {
	const inputs, windows, origin = 4, 7, 3
	eachSet(t, func(t *trial) {
		t.eachBlock(func(k *api.Kernels, d api.DType) any { return k.BlendLanes[d].Pick }, func(d api.DType, rows, cols int) {
			blender, size := t.kernels.BlendLanes[d], d.Size()
			lanes, parts := blender.Lanes, size/blender.Granule
			steps := (cols-1)/lanes + 1
			lines, reads, picks := t.positionsIn(rows, 0, inputs), t.positionsIn(steps, origin, windows), t.positionsIn(steps*lanes, 0, lanes)
			table := make([]byte, 2*steps*lanes*size)
			for i := range len(picks) * parts {
				table[(i+i/parts/lanes*lanes*parts)*blender.Granule] = byte(int(picks[i/parts])*parts + i%parts)
			}
			dst, src, weights := t.matrix(d, rows, cols, moderate), t.matrix(d, inputs, windows-1+lanes, awkward), t.operandOf(d, table)
			rowIndex, index := t.operandOf(api.I64, api.Bytes(lines)), t.operandOf(api.I64, api.Bytes(reads))
			blender.Pick(dst.pointer(true), src.pointer(true), rows, cols, dst.stride, src.stride,
				rowIndex.pointer(true), index.pointer(true), weights.pointer(true), origin)

			for i := range rows * cols {
				r, c := i/cols, i%cols
				from := src.first + int(lines[r])*src.stride + int(reads[c/lanes]+picks[c]) - origin
				copy(dst.plain[(dst.first+r*dst.stride+c)*size:], src.plain[from*size:][:size])
			}
			t.agree(dst.operand, exact, rows, cols)
		})
	})
}

func TestGridSample(t *testing.T) {
	const side = 3
	eachSet(t, func(t *trial) {
		for mode := range api.GridModes {
			t.eachBlock(func(k *api.Kernels, d api.DType) any { return k.Grid[mode][d].Sample }, func(d api.DType, points, cols int) {
				entries := (1<<mode-1)*api.GridStride + 2*points
				shares := make([]float64, api.GridStride<<mode)
				for i := range entries {
					shares[i] = max(t.random.Float64()-0.2, 0)
				}
				dst, src := t.operand(d, points*cols, moderate), t.operand(d, side*side*cols, moderate)
				index, weights := t.operandOf(api.I64, api.Bytes(t.positionsIn(len(shares), 0, side))), t.floats(d, shares)
				t.both(func(k *api.Kernels, fenced bool) {
					k.Grid[mode][d].Sample(dst.pointer(fenced), src.pointer(fenced), points, cols, cols, side*cols, index.pointer(fenced), weights.pointer(fenced))
				})
				t.agree(dst, weightedSum, mode, points, cols)
			})
		}
	})
}

func TestGridLocate(t *testing.T) {
	extremes := append([]float64{1e30, -1e30}, specials...)
	eachSet(t, func(t *trial) {
		for _, n := range slices.Concat(lengths[:17], []int{api.GridStride / 2}) {
			coordinates := make([]float64, 2*n)
			for i := range coordinates {
				coordinates[i] = float64(t.random.IntN(513)-256) / 64
			}
			coordinates[t.random.IntN(2*n)] = extremes[n%len(extremes)]
			for mode := range api.GridModes {
				t.checkLocators(api.F32, mode, coordinates)
				t.checkLocators(api.F64, mode, coordinates)
			}
		}
	})
}

func (t *trial) checkLocators(d api.DType, mode int, coordinates []float64) {
	for padding, name := range api.GridPaddings {
		low, lastX, lastY := -0.5*float64(t.random.IntN(2)), float64(t.random.IntN(9)), float64(t.random.IntN(9))
		grid, axes := t.floats(d, coordinates), t.floats(d, []float64{lastX/2 - low, lastY/2 - low, low, low, lastX, lastY})
		index, weights := t.operandOf(api.I64, api.Bytes(make([]int64, api.GridStride<<mode))), t.floats(d, make([]float64, api.GridStride<<mode))
		t.both(func(k *api.Kernels, fenced bool) {
			k.Grid[mode][d].Locate[padding](index.pointer(fenced), weights.pointer(fenced), grid.pointer(fenced), axes.pointer(fenced), len(coordinates))
		})
		t.agree(index, exact, mode, name, coordinates)
		t.agree(weights, tolerance{0, 2}, mode, name, coordinates)
		for i, pixel := range floatsOf(api.I64, index.fenced) {
			if last := []float64{lastX, lastY}[i%2]; math.Abs(pixel-last/2) > last/2 {
				t.Fatalf("%s: pixel %v is outside [0, %v]", name, pixel, last)
			}
		}
	}
}
