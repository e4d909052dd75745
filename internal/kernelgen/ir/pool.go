package ir

import (
	"encoding/binary"
	"fmt"
	"strings"
)

// PoolSymbol names the constants of one assembly file.
const PoolSymbol = "constants<>"

// Pool holds the constants of one assembly file, each once.
type Pool struct {
	data    []byte
	offsets map[string]int
}

// Offset returns where the pool keeps value, whose length is a power of two
// from 8 up, and to which it is aligned.
func (p *Pool) Offset(value []byte) int {
	offset, known := p.offsets[string(value)]
	if !known {
		if p.offsets == nil {
			p.offsets = map[string]int{}
		}
		p.data = append(p.data, make([]byte, -len(p.data)&(len(value)-1))...)
		offset = len(p.data)
		p.data, p.offsets[string(value)] = append(p.data, value...), offset
	}
	return offset
}

// Text is the assembly that defines the pool.
func (p *Pool) Text() string {
	if len(p.data) == 0 {
		return ""
	}
	var text strings.Builder
	for offset := 0; offset < len(p.data); offset += 8 {
		fmt.Fprintf(&text, "DATA %s+%d(SB)/8, $0x%016x\n", PoolSymbol, offset, binary.LittleEndian.Uint64(p.data[offset:]))
	}
	fmt.Fprintf(&text, "GLOBL %s(SB), RODATA|NOPTR, $%d\n", PoolSymbol, len(p.data))
	return text.String()
}
