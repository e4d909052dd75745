package formats_test

import (
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/kiln/kiln/formats"
	"github.com/kiln/kiln/tensor"
)

func Example() {
	dir, err := os.MkdirTemp("", "weights")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	path := filepath.Join(dir, "model.safetensors") // the extension picks the format
	if err := formats.Save(path, map[string]*tensor.Tensor{"bias": tensor.FromSlice([]float32{1, 2})}); err != nil {
		log.Fatal(err)
	}

	file, err := formats.Open(path)
	if err != nil {
		log.Fatal(err)
	}
	defer file.Close()
	fmt.Println(file.Parameters())
	fmt.Println(file.Tensor("bias"))
	// Output:
	// ["bias": f32[2]]
	// [1. 2.] <nil>
}
