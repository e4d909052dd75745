package measure

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/bench/machine"
	"github.com/kiln/kiln/bench/peer"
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
		got := costOf(parse(t, c.op, c.attrs, strings.Join(inputs, ",")), []peer.Tensor{{DType: api.F32, Shape: c.out}})
		require.Equal(t, 2*c.multiplyAdds, got.flops, c.op)
	}
}

func TestLookupTouchesOnlyItsRows(t *testing.T) {
	row := parse(t, "index_select", `{"dim":0}`, floats("[1000,16]")+`,{"dtype":"i64","random":[0,1000],"shape":[2]}`)
	got := costOf(row, []peer.Tensor{{DType: api.F32, Shape: []int{2, 16}}})
	require.Equal(t, cost{read: 128 + 16, written: 128}, got)
}

func TestLimitIsTheLongerTime(t *testing.T) {
	limits := &machine.Limits{
		Peaks:  []machine.Peak{{Backend: "wide", F32: 400, F64: 200}, {Backend: "narrow", F32: 200, F64: 100}},
		Levels: []machine.Level{{Name: "L1", Bytes: 1000, Read: 100, Copy: 100}, {Name: "memory", Read: 10, Copy: 10}},
	}
	for c, want := range map[cost]float64{
		{read: 500, written: 500}:            10,
		{read: 2000}:                         200,
		{flops: 4000, read: 500}:             20,
		{flops: 4000, read: 500, wide: true}: 40,
	} {
		require.Equal(t, want, c.limit(limits, "narrow").NS, "%+v", c)
	}
}
