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
	for _, dtype := range dtypes {
		k.Product[dtype] = api.ProductKernels{Panel: panelColumns, Strips: []func(*api.Strip){
			func(s *api.Strip) { strip[T](s, 1) },
			func(s *api.Strip) { strip[T](s, 2) },
		}, Dots: []func(*api.Strip){dots[T]}}
	}
}

// dots computes one row. Each of its running sums takes every fourth product.
func dots[T factor](s *api.Strip) {
	a := unsafe.Slice((*T)(s.A), s.K)
	for j := range s.N {
		b := unsafe.Slice((*T)(at[T](s.B, j*s.BPanel)), len(a))
		var s0, s1, s2, s3 T
		k := 0
		for ; k+4 <= len(a); k += 4 {
			x, y := (*[4]T)(a[k:]), (*[4]T)(b[k:])
			s0 += x[0] * y[0]
			s1 += x[1] * y[1]
			s2 += x[2] * y[2]
			s3 += x[3] * y[3]
		}
		for ; k < len(a); k++ {
			s0 += a[k] * b[k]
		}
		storeSums(s, []T{(s0 + s1) + (s2 + s3)}, 0, j)
	}
}

// strip computes one or two rows. Every path adds its products in order of k.
func strip[T factor](s *api.Strip, rows int) {
	var sums [2][tileColumns]T
	for j := 0; j < s.N; j += tileColumns {
		b := at[T](s.B, j/panelColumns*s.BPanel+j%panelColumns)
		columns := min(tileColumns, s.N-j)
		switch {
		case columns < tileColumns:
			for c := range columns {
				sums[0][c], sums[1][c] = sumColumn[T](s, at[T](s.A, (rows-1)*s.ARow), at[T](b, c))
			}
		case rows == 1:
			sumRow(&sums[0], s, b)
		default:
			sumTile(&sums, s, b)
		}
		for r := range rows {
			storeSums(s, sums[r][:columns], r, j)
		}
	}
}

func sumTile[T factor](sums *[2][tileColumns]T, s *api.Strip, b unsafe.Pointer) {
	var s00, s01, s02, s03, s10, s11, s12, s13 T
	size := int(unsafe.Sizeof(s00))
	upper, lower, aStep, bStep := s.A, at[T](s.A, s.ARow), s.AStep*size, s.BStep*size
	for left := s.K; ; {
		x, y, row := *(*T)(upper), *(*T)(lower), (*[tileColumns]T)(b)
		s00 += x * row[0]
		s10 += y * row[0]
		s01 += x * row[1]
		s11 += y * row[1]
		s02 += x * row[2]
		s12 += y * row[2]
		s03 += x * row[3]
		s13 += y * row[3]
		// Leave before a pointer steps outside its operand.
		if left--; left == 0 {
			break
		}
		upper, lower, b = unsafe.Add(upper, aStep), unsafe.Add(lower, aStep), unsafe.Add(b, bStep)
	}
	*sums = [2][tileColumns]T{{s00, s01, s02, s03}, {s10, s11, s12, s13}}
}

func sumRow[T factor](sums *[tileColumns]T, s *api.Strip, b unsafe.Pointer) {
	var s0, s1, s2, s3 T
	for k := range s.K {
		x, row := *(*T)(at[T](s.A, k*s.AStep)), (*[tileColumns]T)(at[T](b, k*s.BStep))
		s0 += x * row[0]
		s1 += x * row[1]
		s2 += x * row[2]
		s3 += x * row[3]
	}
	*sums = [tileColumns]T{s0, s1, s2, s3}
}

// sumColumn multiplies the strip's first row, and the row at last, by one column.
func sumColumn[T factor](s *api.Strip, last, b unsafe.Pointer) (upper, lower T) {
	for k := range s.K {
		y := *(*T)(at[T](b, k*s.BStep))
		upper += *(*T)(at[T](s.A, k*s.AStep)) * y
		lower += *(*T)(at[T](last, k*s.AStep)) * y
	}
	return upper, lower
}

// storeSums finishes the elements of row r from column j on.
func storeSums[T factor](s *api.Strip, sums []T, r, j int) {
	for i, sum := range sums {
		if s.Bias != nil {
			sum += *(*T)(at[T](s.Bias, j+i))
		}
		if s.Add != nil {
			sum += *(*T)(at[T](s.Add, r*s.AddRow+j+i))
		}
		*(*T)(at[T](s.C, r*s.CRow+j+i)) = sum
	}
}
