package measure

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/bench/peer"
	"github.com/kiln/kiln/bench/report"
	"github.com/kiln/kiln/conformance"
)

func TestFlops(t *testing.T) {
	for _, c := range []struct {
		op, attrs, shapes string
		out               []int
		multiplyAdds      float64
	}{
		{"matmul", "{}", "[5,2,3] [3,4]", []int{5, 2, 4}, 120},
		{"linear", "{}", "[2,3] [4,3]", []int{2, 4}, 24},
		{"conv", `{"groups":2}`, "[1,4,5] [6,2,3]", []int{1, 6, 3}, 108},
		{"conv_backward", `{"groups":2}`, "[1,6,3] [1,4,5] [6,2,3]", []int{1, 4, 5}, 216},
		{"conv_transpose", "{}", "[1,4,5] [4,2,3]", []int{1, 2, 7}, 120},
		{"attention", "{}", "[1,2,4,8] [1,2,4,8] [1,2,4,8]", []int{1, 2, 4, 8}, 512},
		{"attention", `{"causal":"top_left"}`, "[1,2,4,8] [1,2,4,8] [1,2,4,8]", []int{1, 2, 4, 8}, 256},
		{"exp", "{}", "[9]", []int{9}, 0},
	} {
		var inputs []string
		for shape := range strings.FieldsSeq(c.shapes) {
			inputs = append(inputs, floats(shape))
		}
		got := workOf(parse(t, c.op, c.attrs, strings.Join(inputs, ",")), []peer.Tensor{{DType: api.F32, Shape: c.out}})
		require.Equal(t, 2*c.multiplyAdds, got.Flops, c.op)
	}
}

func TestLookupTouchesOnlyItsRows(t *testing.T) {
	row := parse(t, "index_select", `{"dim":0}`, floats("[1000,16]")+`,{"dtype":"i64","random":[0,1000],"shape":[2]}`)
	got := workOf(row, []peer.Tensor{{DType: api.F32, Shape: []int{2, 16}}})
	require.Equal(t, &report.Work{Read: 128 + 16, Written: 128}, got)
}

func TestWorkWithoutInputs(t *testing.T) {
	got := workOf(&conformance.Case{OpName: "arange"}, []peer.Tensor{{DType: api.F32, Shape: []int{3}}})
	require.Equal(t, &report.Work{Written: 12}, got)
}
