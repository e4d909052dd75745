package generic

import (
	"unsafe"

	"github.com/kiln/kiln/api"
)

const (
	// tileColumns by two rows is eight sums, which leaves room for their factors
	// in sixteen registers.
	tileColumns = 4
	// panelColumns is a few tiles, so that packing copies whole cache lines.
	panelColumns = 4 * tileColumns
	// stripRows is a few tiles too, which read their columns while those are in the first-level cache.
	stripRows = 4
)

// factor is the types that products are computed in. Wrapping arithmetic is the
// same with and without a sign, so the unsigned types serve both.
type factor interface {
	float32 | float64 | uint8 | uint16 | uint32 | uint64
}

func init() { families = append(families, addProductKernels) }

func addProductKernels(k *api.Kernels) {
	addProduct[float32](k, api.F32)
	addProduct[float64](k, api.F64)
	addProduct[uint8](k, api.U8, api.I8)
	addProduct[uint16](k, api.U16, api.I16)
	addProduct[uint32](k, api.U32, api.I32)
	addProduct[uint64](k, api.U64, api.I64)
}

func addProduct[T factor](k *api.Kernels, dtypes ...api.DType) {
	kernels := api.ProductKernels{Panel: panelColumns}
	for rows := 1; rows <= stripRows; rows++ {
		kernels.Strips = append(kernels.Strips, func(s *api.Strip) { strip[T](s, rows) })
	}
	for rows := 1; rows <= 2; rows++ {
		kernels.Dots = append(kernels.Dots, func(s *api.Strip) { dots[T](s, rows) })
	}
	for _, dtype := range dtypes {
		k.Product[dtype] = kernels
	}
}

// dots computes a few rows from contiguous columns.
func dots[T factor](s *api.Strip, rows int) {
	for j := range s.N {
		for r := range rows {
			storeSum(s, dot(span[T](at[T](s.A, r*s.ARow), s.K), at[T](s.B, j*s.BPanel)), r, j)
		}
	}
}

// dot multiplies a by as many elements at b. Each of its running sums takes every fourth product.
func dot[T factor](a []T, b unsafe.Pointer) T {
	var sums quad[T]
	first, k := unsafe.Pointer(unsafe.SliceData(a)), 0
	for ; k+8 <= len(a); k += 8 {
		sums = sums.plusProducts(four[T](first, k), four[T](b, k))
		sums = sums.plusProducts(four[T](first, k+4), four[T](b, k+4))
	}
	for ; k < len(a); k++ {
		sums.a += a[k] * *(*T)(at[T](b, k))
	}
	return sums.total()
}

// strip computes a few rows, a tile at a time. Every path adds its products in order of k.
func strip[T factor](s *api.Strip, rows int) {
	for j := 0; j < s.N; j += tileColumns {
		b := at[T](s.B, j/panelColumns*s.BPanel+j%panelColumns)
		if j+tileColumns > s.N {
			for c := range s.N - j {
				sumColumn[T](s, rows, at[T](b, c), j+c)
			}
			return
		}
		for r := 0; r+1 < rows; r += 2 {
			upper, lower := sumTile[T](at[T](s.A, r*s.ARow), at[T](s.A, (r+1)*s.ARow), b, s.K, s.AStep, s.BStep)
			storeSums(s, upper, r, j)
			storeSums(s, lower, r+1, j)
		}
		if rows%2 != 0 {
			storeSums(s, sumRow[T](at[T](s.A, (rows-1)*s.ARow), b, s.K, s.AStep, s.BStep), rows-1, j)
		}
	}
}

// sumTile multiplies the rows at x and y by four columns. It is unrolled, since
// Go moves every sum to another register at the end of a loop.
func sumTile[T factor](x, y, b unsafe.Pointer, depth, aStep, bStep int) (upper, lower quad[T]) {
	i, j := 0, 0
	for ; depth >= 4; depth -= 4 {
		upper, lower = upper.plusScaled(*(*T)(at[T](x, i)), four[T](b, j)), lower.plusScaled(*(*T)(at[T](y, i)), four[T](b, j))
		i, j = i+aStep, j+bStep
		upper, lower = upper.plusScaled(*(*T)(at[T](x, i)), four[T](b, j)), lower.plusScaled(*(*T)(at[T](y, i)), four[T](b, j))
		i, j = i+aStep, j+bStep
		upper, lower = upper.plusScaled(*(*T)(at[T](x, i)), four[T](b, j)), lower.plusScaled(*(*T)(at[T](y, i)), four[T](b, j))
		i, j = i+aStep, j+bStep
		upper, lower = upper.plusScaled(*(*T)(at[T](x, i)), four[T](b, j)), lower.plusScaled(*(*T)(at[T](y, i)), four[T](b, j))
		i, j = i+aStep, j+bStep
	}
	for ; depth > 0; depth-- {
		upper, lower = upper.plusScaled(*(*T)(at[T](x, i)), four[T](b, j)), lower.plusScaled(*(*T)(at[T](y, i)), four[T](b, j))
		i, j = i+aStep, j+bStep
	}
	return upper, lower
}

func sumRow[T factor](x, b unsafe.Pointer, depth, aStep, bStep int) (sums quad[T]) {
	for k := range depth {
		sums = sums.plusScaled(*(*T)(at[T](x, k*aStep)), four[T](b, k*bStep))
	}
	return sums
}

// sumColumn computes column j of the result, two rows at a time.
func sumColumn[T factor](s *api.Strip, rows int, b unsafe.Pointer, j int) {
	for r := 0; r < rows; r += 2 {
		var upper, lower T
		x, y := at[T](s.A, r*s.ARow), at[T](s.A, min(r+1, rows-1)*s.ARow)
		for k := range s.K {
			z := *(*T)(at[T](b, k*s.BStep))
			upper += *(*T)(at[T](x, k*s.AStep)) * z
			lower += *(*T)(at[T](y, k*s.AStep)) * z
		}
		if storeSum(s, upper, r, j); r+1 < rows {
			storeSum(s, lower, r+1, j)
		}
	}
}

// storeSum finishes the element at row r and column j.
func storeSum[T factor](s *api.Strip, sum T, r, j int) {
	if s.Bias != nil {
		sum += *(*T)(at[T](s.Bias, j))
	}
	if s.Add != nil {
		sum += *(*T)(at[T](s.Add, r*s.AddRow+j))
	}
	*(*T)(at[T](s.C, r*s.CRow+j)) = sum
}

// storeSums finishes four elements from there on.
func storeSums[T factor](s *api.Strip, sums quad[T], r, j int) {
	if s.Bias != nil {
		sums = sums.plus(four[T](s.Bias, j))
	}
	if s.Add != nil {
		sums = sums.plus(four[T](s.Add, r*s.AddRow+j))
	}
	sums.store(four[T](s.C, r*s.CRow+j))
}
