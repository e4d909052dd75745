package conformance_test

import (
	"fmt"
	"log"

	"github.com/kiln/kiln/backends/generic"
	"github.com/kiln/kiln/conformance"
)

// A Runner holds a backend to one case at a time. In a test, [conformance.Check] runs all the built-in ones.
func ExampleRunner() {
	for _, want := range []string{"3", "4"} {
		c, err := conformance.ParseRow([]byte(`{"name": "sum/small", "op": "sum",
			"inputs": [{"dtype": "i64", "shape": [2], "data": [1, 2]}],
			"want": [{"dtype": "i64", "shape": [], "data": [` + want + `]}]}`))
		if err != nil {
			log.Fatal(err)
		}
		runner := conformance.Runner{Backend: generic.New()}
		fmt.Println(runner.Run(c).Status)
	}
	// Output:
	// passed
	// failed
}
