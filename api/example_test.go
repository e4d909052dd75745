package api_test

import (
	"fmt"

	"github.com/kiln/kiln/api"
)

// Planning checks a call and shapes its results, without reading a value.
func ExampleCall_Plan() {
	call := api.Call{Op: api.Sum, In: []api.View{api.ViewOf(make([]int8, 6), 2, 3)}}
	call.Attrs.SetInts(api.AttrDims, []int{-1})
	err := call.Plan()
	fmt.Println(&call, "gives", &call.Out[0], err)
	// Output: sum(i8[2, 3]) gives i64[2] <nil>
}

// Whatever a backend does not list is declined.
func ExampleSupport_Accepts() {
	support := api.Support{DTypes: api.DTypesOf(api.F32)}
	call := api.Call{Op: api.Neg, In: []api.View{api.ViewOf([]float64{1}, 1)}}
	if err := call.Plan(); err == nil {
		fmt.Println(support.Accepts(&call), support.Lacks(&call))
	}
	// Output: false does not take f64
}

func ExampleParseOp() {
	op, err := api.ParseOp("linear")
	fmt.Println(op.Signature(), err)
	// Output: linear(x, weight, bias?, residual?){activation} <nil>
}
