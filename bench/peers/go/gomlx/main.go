// Command gomlx is the benchmark peer for GoMLX's pure Go backend. It compiles
// one graph for each row and keeps the operands on the backend.
package main

import (
	"errors"
	"maps"
	"slices"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/gobackend"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"

	"github.com/kiln/kiln/bench/peers/go/internal/peer"
)

func main() {
	peer.Serve(peer.Library{
		Modules: []string{"github.com/gomlx/gomlx", "github.com/gomlx/compute"},
		Prepare: prepare,
	})
}

var dtypeByName = map[string]dtypes.DType{
	"f64": dtypes.Float64, "f32": dtypes.Float32, "f16": dtypes.Float16, "bf16": dtypes.BFloat16,
	"i64": dtypes.Int64, "i32": dtypes.Int32, "i16": dtypes.Int16, "i8": dtypes.Int8,
	"u64": dtypes.Uint64, "u32": dtypes.Uint32, "u16": dtypes.Uint16, "u8": dtypes.Uint8,
	"bool": dtypes.Bool,
}

func dtypeName(dtype dtypes.DType) string {
	names := slices.Collect(maps.Keys(dtypeByName))
	return names[slices.IndexFunc(names, func(name string) bool { return dtypeByName[name] == dtype })]
}

type call struct {
	graph   *graph.Graph
	inputs  []*tensors.Tensor
	buffers []compute.Buffer
	donate  []bool
}

func prepare(row peer.Row) (peer.Call, error) {
	build := lookup(row.Op)
	if build == nil {
		return nil, peer.Lacks("GoMLX's Go backend has no " + row.Op)
	}
	defer unimplementedAsLacking()
	requireRightResult(row)
	c := &call{graph: graph.NewGraph(gobackend.GetBackend(), row.Op)}
	nodes := make([]*node, len(row.Inputs))
	for i := range row.Inputs {
		var err error
		if nodes[i], err = c.addOperand(row, i); err != nil {
			return nil, err
		}
	}
	if err := c.graph.Compile(build(args{row, nodes})...); err != nil {
		return nil, err
	}
	return c, nil
}

// unimplementedAsLacking, deferred, tells a gap in the backend from a failure.
func unimplementedAsLacking() {
	cause := recover()
	if err, ok := cause.(error); ok && errors.Is(err, compute.ErrNotImplemented) {
		panic(peer.Lacks(err.Error()))
	}
	if cause != nil {
		panic(cause)
	}
}

// run takes the shortest public path: no cache lookup and no argument conversion.
func (c *call) run() []*tensors.Tensor { return c.graph.RunWithBuffers(c.buffers, c.donate, 0) }

func (c *call) Run() error {
	for _, output := range c.run() {
		if err := output.FinalizeAll(); err != nil {
			return err
		}
	}
	return nil
}

func (c *call) Results() ([]peer.Result, error) {
	defer unimplementedAsLacking()
	var results []peer.Result
	for _, output := range c.run() {
		result := peer.Result{DType: dtypeName(output.DType()), Shape: slices.Clone(output.Shape().Dimensions)}
		err := output.ConstBytes(func(data []byte) { result.Data = slices.Clone(data) })
		if err := errors.Join(err, output.FinalizeAll()); err != nil {
			return nil, err
		}
		results = append(results, result)
	}
	return results, nil
}

func (c *call) Close() {
	c.graph.Finalize()
	for _, input := range c.inputs {
		input.MustFinalizeAll()
	}
}
