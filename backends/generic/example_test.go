package generic_test

import (
	"fmt"
	"log"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/backends/generic"
)

// A backend runs a planned call into memory that the caller supplies.
func ExampleNew() {
	call := api.Call{Op: api.Sqrt, In: []api.View{api.ViewOf([]float32{1, 4, 9}, 3)}}
	if err := call.Plan(); err != nil {
		log.Fatal(err)
	}
	roots := make([]float32, call.Out[0].Len())
	call.Out[0].Data = api.Bytes(roots)
	err := generic.New().Run(&call)
	fmt.Println(roots, err)
	// Output: [1 2 3] <nil>
}
