package conformance

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/dispatch"
	"github.com/kiln/kiln/tensor"
)

// scenarios makes the first input of each strided case from its flat storage.
var scenarios = map[string]func(*tensor.Tensor) *tensor.Tensor{
	"step2_last":       func(x *tensor.Tensor) *tensor.Tensor { return x.View(2, 3, 4).Slice(2, 0, 4, 2) },
	"step3_mid":        func(x *tensor.Tensor) *tensor.Tensor { return x.View(2, 6, 3).Slice(1, 0, 6, 3) },
	"narrow_transpose": func(x *tensor.Tensor) *tensor.Tensor { return x.View(2, 4, 3).Narrow(1, 1, 2).Transpose(1, 2) },
	"step2_transpose":  func(x *tensor.Tensor) *tensor.Tensor { return x.View(2, 3, 4).Slice(2, 0, 4, 2).Transpose(1, 2) },
	"expand":           func(x *tensor.Tensor) *tensor.Tensor { return x.View(1, 3, 2).Expand(2, 3, 2) },
	"step2_gather":     func(x *tensor.Tensor) *tensor.Tensor { return x.View(2, 2, 4).Slice(2, 0, 4, 2) },
}

func viewedInputs(t *testing.T, scope *tensor.Scope, c *Case) []*tensor.Tensor {
	scenario, _, _ := strings.Cut(c.Name, "/")
	inputs := make([]*tensor.Tensor, len(c.Inputs))
	for i, operand := range c.Inputs {
		switch storage := scope.Use(operand.storageTensor()); {
		case i == 1 && c.Op == api.Gather:
			inputs[i] = storage.View(operand.Shape...)
		case i == 1 && c.Op == api.MatMul:
			inputs[i] = scenarios[scenario](storage).Transpose(1, 2)
		default:
			inputs[i] = scenarios[scenario](storage)
		}
		require.NoError(t, inputs[i].Err())
		require.Equal(t, operand.Layout, api.Layout{Shape: inputs[i].Shape(), Strides: inputs[i].Strides(), Offset: inputs[i].Offset()})
	}
	return inputs
}

func TestStridedCasesOnTensorViews(t *testing.T) {
	cases, err := readBuiltin("cases/strided.jsonl", parseCase)
	require.NoError(t, err)
	require.Len(t, cases, 76)
	for _, name := range dispatch.Usable() {
		dispatcher, err := dispatch.Named(name)
		require.NoError(t, err)
		for _, c := range cases {
			t.Run(name+"/"+c.Name, func(t *testing.T) {
				scope := tensor.NewScope(t.Context(), tensor.WithDispatcher(dispatcher.WithoutFallback()))
				defer scope.Close()
				result := tensor.Apply(c.Op, &c.Attrs, viewedInputs(t, scope, c)...)[0]
				data, err := result.Bytes()
				require.NoError(t, err)

				got, want := api.View{DType: result.DType(), Layout: api.RowMajor(result.Shape()...)}, c.Want[0].View()
				require.Equal(t, want.String(), got.String())
				got.Data = allocate(len(want.Data))
				require.Equal(t, len(data), copy(got.Data, data))
				allowed, err := allowanceFor(c.Tolerance, nil, &want)
				require.NoError(t, err)
				require.NoError(t, compare(&got, &want, allowed, poisonLarge))
			})
		}
	}
}
