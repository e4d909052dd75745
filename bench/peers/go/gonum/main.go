// Command gonum is the benchmark peer for gonum. It offers what gonum has in the
// row's own dtype: BLAS in f32 and f64; floats, stat and fourier in f64 alone.
package main

import (
	"encoding/binary"
	"fmt"
	"unsafe"

	"github.com/kiln/kiln/bench/peers/go/internal/peer"
)

func main() {
	peer.Serve(peer.Library{Modules: []string{"gonum.org/v1/gonum"}, Prepare: prepare})
}

type float interface{ float32 | float64 }

var operations = map[string]map[string]func(peer.Row) (peer.Call, error){
	"f32": {"matmul": single.matmul, "linear": single.linear, "add": single.addScaled(1), "sub": single.addScaled(-1)},
	"f64": vectorOperations(),
}

func prepare(row peer.Row) (peer.Call, error) {
	dtype := row.Inputs[0].DType
	operation := operations[dtype][row.Op]
	if operation == nil {
		return nil, peer.Lacks(fmt.Sprintf("gonum has no %s in %s", row.Op, dtype))
	}
	for _, input := range row.Inputs {
		if input != nil && (input.DType != dtype || peer.Count(input.Shape) == 0) {
			return nil, peer.Lacks("gonum takes neither mixed dtypes nor empty operands")
		}
	}
	return operation(row)
}

const errLayout = peer.Lacks("gonum has no routine for this layout")

// elements returns an operand's storage from its first element on.
func elements[T float](o *peer.Operand) []T {
	first := (*T)(unsafe.Pointer(unsafe.SliceData(o.Storage)))
	return unsafe.Slice(first, len(o.Storage)/int(unsafe.Sizeof(*first)))[o.Offset:]
}

// call allocates its results each time, for the collector to free.
type call struct {
	shape   []int
	dtypes  []string
	compute func() []any
}

// oneResult is a call that fills a fresh slice.
func oneResult[T any](dtype string, shape []int, fill func(out []T)) call {
	count := peer.Count(shape)
	results := make([]any, 1)
	var out []T
	results[0] = &out
	return call{shape, []string{dtype}, func() []any {
		out = make([]T, count)
		fill(out)
		return results
	}}
}

func (c call) Run() error {
	c.compute()
	return nil
}

func (c call) Results() ([]peer.Result, error) {
	var results []peer.Result
	for i, values := range c.compute() {
		data, err := binary.Append(nil, binary.LittleEndian, values)
		if err != nil {
			return nil, err
		}
		results = append(results, peer.Result{DType: c.dtypes[i], Shape: c.shape, Data: data})
	}
	return results, nil
}

func (call) Close() {}
