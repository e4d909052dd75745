package generic

import (
	endian "encoding/binary"
	"math"
	"unsafe"

	"github.com/x448/float16"

	"github.com/kiln/kiln/api"
)

// codedHeight is the most rows that share the unpacking of codes.
const codedHeight = 16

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
	// Adding minus zero changes nothing.
	return codedColumn{rest: span[byte](s.B, size), column: column, bits: bits, header: s.Header, offset: math.Float32frombits(1 << 31)}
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

// step returns the next stored codes, a byte each, and what was added to them.
func (c *codedColumn) step() (low, high uint32, excess int32) {
	if low = endian.LittleEndian.Uint32(c.rest[4*c.column:]); c.bits == 4 {
		low, high = low&0x0f0f0f0f, low>>4&0x0f0f0f0f
	} else {
		high = endian.LittleEndian.Uint32(c.rest[4*(panelColumns+c.column):])
	}
	c.rest = c.rest[c.bits*panelColumns:]
	return low, high, 1 << (c.bits - 1)
}

// addStep adds the next codes to those given, shifted left.
func (c *codedColumn) addStep(codes *[api.CodedStep]int64, shift uint) {
	low, high, excess := c.step()
	for i := range 4 {
		codes[i] += int64(int32(low&0xff)-excess) << (shift & 63)
		codes[4+i] += int64(int32(high&0xff)-excess) << (shift & 63)
		low, high = low>>8, high>>8
	}
}

// values returns the next step's.
func (c *codedColumn) values() (first, second quad[float32]) {
	low, high, excess := c.step()
	scale, offset := c.scale, c.offset
	value := func(word uint32) float32 { return float32(int32(word&0xff)-excess)*scale + offset }
	return quad[float32]{value(low), value(low >> 8), value(low >> 16), value(low >> 24)},
		quad[float32]{value(high), value(high >> 8), value(high >> 16), value(high >> 24)}
}

func unpackCoded(s *api.CodedStrip, bits int) {
	dst := span[float32](s.C, s.Blocks*s.Steps*api.CodedStep*panelColumns)
	for column := range panelColumns {
		c, next := newCodedColumn(s, bits, column), column
		for range s.Blocks {
			c.startBlock()
			for range s.Steps {
				x, y := c.values()
				for _, value := range [...]float32{x.a, x.b, x.c, x.d, y.a, y.b, y.c, y.d} {
					dst[next], next = value, next+panelColumns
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
				x, y := c.values()
				sum += x.dot((*[4]float32)(a)) + y.dot((*[4]float32)(a[4:]))
				a = a[api.CodedStep:]
			}
			total += sum
		}
		storeSum(&s.Strip, total, 0, column)
	}
}

// codedIntegers takes two columns at a time, as the halves of a 64-bit word, so that one multiplication serves both.
func codedIntegers(s *api.CodedStrip, bits, rows int) {
	terms := span[api.GroupTerm](s.Terms, s.Blocks*s.Groups*rows)
	for column := 0; column < panelColumns; column += 2 {
		var totals [codedHeight][2]float32
		low, high, k := newCodedColumn(s, bits, column), newCodedColumn(s, bits, column+1), 0
		for group := range s.Blocks * s.Groups {
			if group%s.Groups == 0 {
				low.startBlock()
				high.startBlock()
			}
			var sums [codedHeight]int64
			for range s.Steps {
				var w [api.CodedStep]int64
				low.addStep(&w, 0)
				high.addStep(&w, 32)
				addProducts(sums[:rows], &w, at[int8](s.A, k), s.ARow)
				k += api.CodedStep
			}
			for r, term := range terms[group*rows:][:rows] {
				lowSum, codes := int32(sums[r]), float32(-term.Start>>(bits-1))
				totals[r][0] += (float32(lowSum)*low.scale + codes*low.offset) * term.Scale
				totals[r][1] += (float32(int32((sums[r]-int64(lowSum))>>32))*high.scale + codes*high.offset) * term.Scale
			}
		}
		for r, total := range totals[:rows] {
			storeSum(&s.Strip, total[0], r, column)
			storeSum(&s.Strip, total[1], r, column+1)
		}
	}
}

func addProducts(sums []int64, w *[api.CodedStep]int64, codes unsafe.Pointer, stride int) {
	for r := range sums {
		a := (*[api.CodedStep]int8)(at[int8](codes, r*stride))
		sums[r] += w[0]*int64(a[0]) + w[1]*int64(a[1]) + w[2]*int64(a[2]) + w[3]*int64(a[3]) +
			(w[4]*int64(a[4]) + w[5]*int64(a[5]) + w[6]*int64(a[6]) + w[7]*int64(a[7]))
	}
}
