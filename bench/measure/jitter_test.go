package measure

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/conformance"
)

func parse(t *testing.T, op, attrs, inputs string) *conformance.Case {
	t.Helper()
	row, err := conformance.ParseRow([]byte(`{"name":"a","op":"` + op + `","attrs":` + attrs + `,"inputs":[` + inputs + `]}`))
	require.NoError(t, err)
	return row
}

func floats(shape string) string { return `{"dtype":"f32","random":[0,1],"shape":` + shape + `}` }

func TestJitterKeepsBuiltinRowsValid(t *testing.T) {
	rows, err := conformance.BuiltinRows()
	require.NoError(t, err)
	for _, row := range rows {
		if !row.Lacking() && row.CheckShapes() == nil {
			moved := Jitter(row, 1)
			require.NoError(t, moved.CheckShapes(), row.Name)
			require.Equal(t, moved.JSON, Jitter(row, 1).JSON, row.Name)
		}
	}
}

func TestJitterKeepsWhatTiesSizesTogether(t *testing.T) {
	transposed := parse(t, "add", "{}", `{"dtype":"f32","random":[0,1],"shape":[64,32],"strides":[1,64]},`+floats("[32]"))
	lookup := parse(t, "index_select", `{"dim":0}`, floats("[64,8]")+`,{"dtype":"i64","random":[0,64],"shape":[999]}`)
	grouped := parse(t, "attention", "{}", floats("[1,32,1,16]")+","+floats("[1,8,64,16]")+","+floats("[1,8,64,16]"))
	for seed := range uint64(20) {
		in := Jitter(transposed, seed).Inputs
		require.NotEqual(t, 64, in[0].Shape[0])
		require.Equal(t, in[0].Shape[1], in[1].Shape[0])
		require.Equal(t, []int{1, in[0].Shape[0]}, in[0].Strides)

		in = Jitter(lookup, seed).Inputs
		indices := in[1].View()
		require.Less(t, int(slices.Max(api.Elements[int64](&indices))), in[0].Shape[0])

		in = Jitter(grouped, seed).Inputs
		require.NotEqual(t, 8, in[1].Shape[1])
		require.Equal(t, 4*in[1].Shape[1], in[0].Shape[1])
	}
}
