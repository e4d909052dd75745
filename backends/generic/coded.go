package generic

import (
	endian "encoding/binary"
	"math"
	"unsafe"

	"github.com/x448/float16"

	"github.com/kiln/kiln/api"
)

// codedHeight is the most rows that share the reading of a block's scales.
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

// codedRow is a row of a panel: a word of four bytes for each column.
type codedRow [panelColumns][4]byte

// codedBlock is one block of a panel.
type codedBlock struct {
	scales, offsets [panelColumns]float32
	rows            []codedRow
}

// read moves b to the given block.
func (b *codedBlock) read(s *api.CodedStrip, bits, index int) {
	rows := s.Groups * s.Steps * bits / 4
	header := at[byte](s.B, index*panelColumns*(s.Header+4*rows))
	b.rows = span[codedRow](at[byte](header, s.Header*panelColumns), rows)
	if s.Header == 2 {
		for c, scale := range span[float16.Float16](header, panelColumns) {
			b.scales[c] = scale.Float32()
		}
	} else {
		copy(b.scales[:], span[float32](header, panelColumns))
	}
	if s.Header == 8 {
		copy(b.offsets[:], span[float32](header, 2*panelColumns)[panelColumns:])
	} else if index == 0 {
		for c := range b.offsets {
			b.offsets[c] = math.Float32frombits(1 << 31) // Adding minus zero changes nothing.
		}
	}
}

// codeTable gives the code that is in a byte. Reading it is faster than converting an integer.
type codeTable [256]float32

var wholeCodes, lowCodes, highCodes = func() (whole, low, high codeTable) {
	for b := range whole {
		whole[b], low[b], high[b] = float32(b-128), float32(b&15-8), float32(b>>4-8)
	}
	return whole, low, high
}()

func (t *codeTable) values(word *[4]byte, scale, offset float32) quad[float32] {
	return quad[float32]{t[word[0]]*scale + offset, t[word[1]]*scale + offset, t[word[2]]*scale + offset, t[word[3]]*scale + offset}
}

// quad says where the given four codes of each column are.
func (b *codedBlock) quad(bits, i int) (*codedRow, *codeTable) {
	switch {
	case bits == 8:
		return &b.rows[i], &wholeCodes
	case i&1 == 0:
		return &b.rows[i>>1], &lowCodes
	}
	return &b.rows[i>>1], &highCodes
}

func unpackCoded(s *api.CodedStrip, bits int) {
	var b codedBlock
	quads := s.Steps * api.CodedStep / 4
	dst := span[[4][panelColumns]float32](s.C, s.Blocks*quads)
	for block := range s.Blocks {
		b.read(s, bits, block)
		for i := range quads {
			out := &dst[block*quads+i]
			row, table := b.quad(bits, i)
			for c := range row {
				x := table.values(&row[c], b.scales[c], b.offsets[c])
				out[0][c], out[1][c], out[2][c], out[3][c] = x.a, x.b, x.c, x.d
			}
		}
	}
}

func codedFloats(s *api.CodedStrip, bits int) {
	var b codedBlock
	var totals [panelColumns]float32
	quads := s.Steps * api.CodedStep / 4
	for block := range s.Blocks {
		b.read(s, bits, block)
		var sums [panelColumns]float32
		for i := range quads {
			row, table := b.quad(bits, i)
			a := four[float32](s.A, 4*(block*quads+i))
			for c := range row {
				sums[c] += table.values(&row[c], b.scales[c], b.offsets[c]).dot(a)
			}
		}
		addInto(totals[:], sums[:])
	}
	for c, total := range totals {
		storeSum(&s.Strip, total, 0, c)
	}
}

// pairSums holds two columns' sums in each word, so that one multiplication serves both.
type pairSums [panelColumns / 2]int64

func codedIntegers(s *api.CodedStrip, bits, rows int) {
	var b codedBlock
	var room [codedHeight][panelColumns]float32
	totals, terms, quads := room[:rows], span[api.GroupTerm](s.Terms, s.Blocks*s.Groups*rows), s.Steps*api.CodedStep/4
	for group := range s.Blocks * s.Groups {
		if group%s.Groups == 0 {
			b.read(s, bits, group/s.Groups)
		}
		codes := b.rows[group%s.Groups*quads*bits/8:][:quads*bits/8]
		for r := range totals {
			term := terms[group*rows+r]
			sums := sumPairs(codes, bits, at[int8](s.A, r*s.ARow+4*group*quads), term.Start)
			sum := float32(-term.Start >> (bits - 1))
			for i, pair := range sums {
				low := int32(pair)
				high := int32((pair - int64(low)) >> 32)
				totals[r][2*i] += (float32(low)*b.scales[2*i] + sum*b.offsets[2*i]) * term.Scale
				totals[r][2*i+1] += (float32(high)*b.scales[2*i+1] + sum*b.offsets[2*i+1]) * term.Scale
			}
		}
	}
	for r := range totals {
		for c, total := range totals[r] {
			storeSum(&s.Strip, total, r, c)
		}
	}
}

// sumPairs multiplies the rows of a group by the codes at a.
func sumPairs(rows []codedRow, bits int, a unsafe.Pointer, start int32) (sums pairSums) {
	const inBoth = 1<<32 + 1
	for i := range sums {
		sums[i] = int64(start) * inBoth
	}
	mask := uint64(1<<bits-1) * inBoth
	for k := range len(rows) * 8 / bits {
		x, row, shift := four[int8](a, 4*k), &rows[k*bits>>3], uint(k*bits&7)
		x0, x1, x2, x3 := int64(x[0]), int64(x[1]), int64(x[2]), int64(x[3])
		pairs := (*[len(sums)][8]byte)(unsafe.Pointer(row))
		for i := range pairs {
			w := endian.LittleEndian.Uint64(pairs[i][:]) >> shift
			sums[i] += int64(w&mask)*x0 + int64(w>>8&mask)*x1 + int64(w>>16&mask)*x2 + int64(w>>24&mask)*x3
		}
	}
	return sums
}
