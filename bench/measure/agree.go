package measure

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"os"
	"slices"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/bench/peer"
	"github.com/kiln/kiln/bench/report"
	"github.com/kiln/kiln/conformance"
	"github.com/kiln/kiln/tensor"
)

// tolerances are shares of a result's largest magnitude. They tell another order
// of rounding from another computation; accuracy is for the conformance cases.
var tolerances = map[api.DType]float64{api.F64: 1e-10, api.F32: 1e-4, api.F16: 4e-3, api.BF16: 3e-2}

type result struct {
	peer.Tensor
	data []byte
}

// checkAll puts out each contestant whose results differ from the first one's.
func checkAll(row *conformance.Case, all []*contestant) error {
	want, err := all[0].readResults()
	if err != nil {
		return err
	}
	for _, one := range all[1:] {
		if one.outcome.Status != report.Timed {
			continue
		}
		if got, err := one.readResults(); err != nil {
			one.fail(report.Failed, err)
		} else if err := agree(row, got, want); err != nil {
			one.fail(report.Differs, err)
		}
	}
	return nil
}

func (c *contestant) readResults() ([]result, error) {
	results := make([]result, len(c.results))
	for i, described := range c.results {
		data, err := os.ReadFile(c.request.ResultFile(i))
		if err != nil {
			return nil, err
		}
		results[i] = result{described, data}
	}
	return results, nil
}

func agree(row *conformance.Case, got, want []result) error {
	if len(got) != len(want) {
		return fmt.Errorf("%d results, but Kiln has %d", len(got), len(want))
	}
	for i, w := range want {
		g := got[i]
		if g.DType != w.DType || !slices.Equal(g.Shape, w.Shape) || len(g.data) != len(w.data) {
			return fmt.Errorf("result %d is %v %v in %d bytes, but Kiln's is %v %v in %d", i, g.DType, g.Shape, len(g.data), w.DType, w.Shape, len(w.data))
		}
		if bytes.Equal(g.data, w.data) {
			continue
		}
		if i == 1 && (row.OpName == "sort" || row.OpName == "topk") {
			// Ties may come in any order, so compare the values that the indices pick.
			picked, err := pick(row, g)
			if err != nil {
				return err
			}
			if err := near(picked, want[0], &conformance.Tolerance{}); err != nil {
				return fmt.Errorf("the values at its indices: %w", err)
			}
			continue
		}
		if err := near(g, w, row.Tolerance); err != nil {
			return fmt.Errorf("result %d: %w", i, err)
		}
	}
	return nil
}

// pick gathers the row's input at the indices of an ordering.
func pick(row *conformance.Case, indices result) (result, error) {
	in, dim := row.Inputs[0].View(), -1
	if row.Attrs.Has(api.AttrDim) {
		dim = row.Attrs.Int(api.AttrDim)
	}
	x := tensor.FromBytes(in.DType, in.Data, len(in.Data)/in.DType.Size()).AsStrided(in.Shape, in.Strides, in.Offset)
	data, err := x.Gather(dim, tensor.FromBytes(indices.DType, indices.data, indices.Shape...)).Bytes()
	return result{peer.Tensor{DType: in.DType, Shape: indices.Shape}, data}, err
}

// near takes the row's own tolerance, if it has one, in place of the dtype's.
func near(got, want result, own *conformance.Tolerance) error {
	tolerance, isFloat := tolerances[want.DType]
	if !isFloat {
		for i := range want.data {
			if got.data[i] != want.data[i] {
				return fmt.Errorf("element %d is not Kiln's", i/want.DType.Size())
			}
		}
		return nil
	}
	g, gotErr := got.floats()
	w, wantErr := want.floats()
	if err := cmp.Or(gotErr, wantErr); err != nil {
		return err
	}
	largest := 0.0
	for _, x := range w {
		if x = math.Abs(x); x > largest && !math.IsInf(x, 0) {
			largest = x
		}
	}
	allowed := conformance.Tolerance{Absolute: tolerance * largest}
	if own != nil {
		allowed = *own
	}
	for i, x := range w {
		if same := g[i] == x || !math.IsInf(x, 0) && math.Abs(g[i]-x) <= allowed.Absolute+allowed.Relative*math.Abs(x) || math.IsNaN(x) && math.IsNaN(g[i]); !same {
			return fmt.Errorf("element %d is %.7g, but Kiln's is %.7g", i, g[i], x)
		}
	}
	return nil
}

func (r result) floats() ([]float64, error) {
	narrow := tensor.FromBytes(r.DType, r.data, r.Shape...)
	defer narrow.Release()
	wide := narrow.Cast(api.F64)
	defer wide.Release()
	return tensor.Values[float64](wide)
}
