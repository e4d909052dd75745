package plugin_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/kiln/kiln/backends/plugin"
	"github.com/kiln/kiln/dispatch"
	"github.com/kiln/kiln/tensor"
)

func ExampleOpen() {
	// The program's main calls plugin.Serve. Here it is the test binary, which does so if it finds this variable.
	program, err := os.Executable()
	if err != nil {
		log.Fatal(err)
	}
	backend, err := plugin.Open(plugin.Config{Path: program, Env: []string{"TEST_ROLE=builtin"}})
	if err != nil {
		log.Fatal(err)
	}
	dispatcher, err := dispatch.New(backend)
	if err != nil {
		log.Fatal(err)
	}
	s := tensor.NewScope(context.Background(), tensor.WithDispatcher(dispatcher))
	defer s.Close()
	fmt.Println(tensor.FromSliceIn(s, []float32{1, 4, 9}).Sqrt())
	fmt.Println(backend.Close())
	// Output:
	// [1. 2. 3.]
	// <nil>
}
