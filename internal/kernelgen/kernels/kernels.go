// Package kernels is the source of the vector kernels. Each is written once, in
// the words of package vec, and does what its entry in [api.Kernels] says.
package kernels

import (
	"fmt"
	"strings"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/kernelgen/ir"
	"github.com/kiln/kiln/internal/kernelgen/vec"
)

// Families holds the groups of kernels by name. Each becomes one pair of files
// in each backend, and registers itself from the file that defines it.
var Families = map[string]func(*Family){}

// Family collects kernels for one target.
type Family struct {
	Target  *vec.Target
	Kernels []Kernel
	// spills is passed on to the kernels that are added, as [vec.Func.AllowSpills].
	spills bool
}

// longChains is for a family of long formulas, which with few registers would be unrolled too little to hide their latency.
func (s *Family) longChains() { s.spills = len(s.Target.Registers[ir.Vector]) <= 16 }

// Kernel is one assembly function.
type Kernel struct {
	Name      string
	Signature *vec.Signature
	Body      func(*vec.Func)
	// Install is Go statements that put the function, written $, into the table k.
	Install string
}

// add defines a kernel whose name ends in its dtype, and which goes to the given entries of the table.
func (s *Family) add(name string, t api.DType, signature *vec.Signature, body func(*vec.Func), entries ...string) *Kernel {
	var statements []string
	for _, entry := range entries {
		statements = append(statements, "k."+entry+" = $")
	}
	if plain := body; s.spills {
		body = func(f *vec.Func) {
			f.AllowSpills()
			plain(f)
		}
	}
	s.Kernels = append(s.Kernels, Kernel{name + dtypeName(t), signature, body, strings.Join(statements, "\n")})
	return &s.Kernels[len(s.Kernels)-1]
}

// entries writes format for each of the dtypes, as in entries("Cast[%s][%[1]s]", set).
func entries(format string, dtypes api.DTypeSet) (all []string) {
	for t := range dtypes.All() {
		all = append(all, entry(format, t))
	}
	return all
}

// entry fills format with the Go constants of the dtypes.
func entry(format string, dtypes ...api.DType) string {
	var names []any
	for _, t := range dtypes {
		names = append(names, "api."+dtypeName(t))
	}
	return fmt.Sprintf(format, names...)
}

func dtypeName(t api.DType) string {
	if t == api.Bool {
		return "Bool"
	}
	return strings.ToUpper(t.String())
}

// Sets of dtypes that kernels are made for.
const (
	wideFloats = api.Floats &^ api.Halves
	arithmetic = wideFloats | api.Integers
)

// sameSize is the dtypes that a kernel which only moves the bits of t serves.
func sameSize(t api.DType) (set api.DTypeSet) {
	for other := range api.AllDTypes.All() {
		if other.Size() == t.Size() {
			set |= api.DTypesOf(other)
		}
	}
	return set
}

// signature reads groups of parameters such as "dst src unsafe.Pointer".
func signature(groups ...string) *vec.Signature {
	s := new(vec.Signature)
	for _, group := range groups {
		words := strings.Fields(group)
		for _, name := range words[:len(words)-1] {
			s.Params = append(s.Params, vec.Param{Name: name, Type: words[len(words)-1]})
		}
	}
	return s
}

// The parameters of an [api.BlockKernel], which other kinds extend.
const (
	blockPointers = "dst src unsafe.Pointer"
	blockCounts   = "rows cols dstStride srcStride int"
)

var blockSignature = signature(blockPointers, blockCounts)

// eachRow runs body with the start of each row of a block kernel's operands.
func eachRow(f *vec.Func, t api.DType, body func(dst, src vec.Int)) {
	dst, src := f.Arg("dst"), f.Arg("src")
	f.Times(f.Arg("rows"), func() {
		body(dst, src)
		dst.Advance(f.Arg("dstStride").Mul(t.Size()))
		src.Advance(f.Arg("srcStride").Mul(t.Size()))
	})
}

// eachColumnStep walks a block by bands of columns. For each, body gets a
// function that visits the start of that band in every row.
func eachColumnStep(f *vec.Func, t api.DType, body func(s vec.Step, down func(visit func(dst, src vec.Int)))) {
	f.Sweep(f.Arg("cols"), t, func(s vec.Step) {
		body(s, func(visit func(dst, src vec.Int)) {
			start := s.Index.Mul(t.Size())
			dst, dstStep := f.Arg("dst").Add(start), f.Arg("dstStride").Mul(t.Size())
			src, srcStep := f.Arg("src").Add(start), f.Arg("srcStride").Mul(t.Size())
			f.Times(f.Arg("rows"), func() {
				visit(dst, src)
				dst.Advance(dstStep)
				src.Advance(srcStep)
			})
		})
	})
}
