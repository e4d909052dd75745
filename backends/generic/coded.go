package generic

import (
	"unsafe"

	"github.com/x448/float16"

	"github.com/kiln/kiln/api"
)

// codedHeight is the most rows that share the unpacking of codes.
const codedHeight = 6

func init() { families = append(families, addCodedKernels) }

func addCodedKernels(k *api.Kernels) {
	for i, bits := range []int{8, 4} {
		kernels := api.CodedKernels{Panel: panelColumns, Unpack: func(s *api.CodedStrip) { unpackCoded(s, bits) }}
		for rows := 1; rows <= codedHeight; rows++ {
			kernels.Integer = append(kernels.Integer, func(s *api.CodedStrip) { codedIntegers(s, bits, rows) })
		}
		kernels.Float = append(kernels.Float, func(s *api.CodedStrip) { codedFloats(s, bits) })
		k.Coded[i] = kernels
	}
	k.GroupTerms = groupTerms
}

func groupTerms(terms, codes, scales unsafe.Pointer, groups, length, stride, factor int) {
	for g, scale := range span[float32](scales, groups) {
		sum := 0
		for _, code := range span[int8](at[int8](codes, g*length), length) {
			sum += int(code)
		}
		*(*api.GroupTerm)(at[api.GroupTerm](terms, g*stride)) = api.GroupTerm{Scale: scale, Start: int32(sum * factor)}
	}
}

// codedColumn walks down one column of a panel.
type codedColumn struct {
	rest                 []byte
	column, bits, header int
	scale, offset        float32
}

func newCodedColumn(s *api.CodedStrip, bits, column int) codedColumn {
	size := s.Blocks * panelColumns * (s.Header + s.Groups*s.Steps*bits)
	return codedColumn{rest: span[byte](s.B, size), column: column, bits: bits, header: s.Header}
}

func (c *codedColumn) startBlock() {
	header := unsafe.Pointer(&c.rest[0])
	if c.rest = c.rest[c.header*panelColumns:]; c.header == 2 {
		c.scale = span[float16.Float16](header, panelColumns)[c.column].Float32()
		return
	}
	if c.scale = span[float32](header, panelColumns)[c.column]; c.header == 8 {
		c.offset = span[float32](header, 2*panelColumns)[panelColumns+c.column]
	}
}

// step returns the next codes.
func (c *codedColumn) step() (codes [api.CodedStep]int32) {
	for i, stored := range c.rest[4*c.column:][:4] {
		if c.bits == 4 {
			codes[i], codes[4+i] = int32(stored&15)-8, int32(stored>>4)-8
		} else {
			codes[i], codes[4+i] = int32(stored)-128, int32(c.rest[4*(panelColumns+c.column)+i])-128
		}
	}
	c.rest = c.rest[c.bits*panelColumns:]
	return codes
}

func (c *codedColumn) value(code int32) float32 {
	if c.offset == 0 {
		return float32(code) * c.scale
	}
	return float32(code)*c.scale + c.offset
}

func storeCoded(s *api.CodedStrip, row, column int, total float32) {
	if s.Bias != nil {
		total += *(*float32)(at[float32](s.Bias, column))
	}
	if s.Add != nil {
		total += *(*float32)(at[float32](s.Add, row*s.AddRow+column))
	}
	*(*float32)(at[float32](s.C, row*s.CRow+column)) = total
}

func unpackCoded(s *api.CodedStrip, bits int) {
	dst := span[float32](s.C, s.Blocks*s.Steps*api.CodedStep*panelColumns)
	for column := range panelColumns {
		c, next := newCodedColumn(s, bits, column), column
		for range s.Blocks {
			c.startBlock()
			for range s.Steps {
				for _, code := range c.step() {
					dst[next], next = c.value(code), next+panelColumns
				}
			}
		}
	}
}

func codedFloats(s *api.CodedStrip, bits int) {
	for column := range panelColumns {
		c, a, total := newCodedColumn(s, bits, column), span[float32](s.A, s.Blocks*s.Steps*api.CodedStep), float32(0)
		for range s.Blocks {
			c.startBlock()
			var sum float32
			for range s.Steps {
				for i, code := range c.step() {
					sum += a[i] * c.value(code)
				}
				a = a[api.CodedStep:]
			}
			total += sum
		}
		storeCoded(s, 0, column, total)
	}
}

func codedIntegers(s *api.CodedStrip, bits, rows int) {
	terms := span[api.GroupTerm](s.Terms, s.Blocks*s.Groups*rows)
	for column := range panelColumns {
		var totals [codedHeight]float32
		c, k := newCodedColumn(s, bits, column), 0
		for group := range s.Blocks * s.Groups {
			if group%s.Groups == 0 {
				c.startBlock()
			}
			var sums [codedHeight]int32
			for range s.Steps {
				w := c.step()
				for r := range rows {
					a := (*[api.CodedStep]int8)(at[int8](s.A, r*s.ARow+k))
					sums[r] += w[0]*int32(a[0]) + w[1]*int32(a[1]) + w[2]*int32(a[2]) + w[3]*int32(a[3]) +
						w[4]*int32(a[4]) + w[5]*int32(a[5]) + w[6]*int32(a[6]) + w[7]*int32(a[7])
				}
				k += api.CodedStep
			}
			for r, term := range terms[group*rows:][:rows] {
				totals[r] += (float32(sums[r])*c.scale + float32(-term.Start>>(bits-1))*c.offset) * term.Scale
			}
		}
		for r, total := range totals[:rows] {
			storeCoded(s, r, column, total)
		}
	}
}
