// Minimal imports nothing of Kiln but tensor.
package main

import (
	"fmt"

	"github.com/kiln/kiln/tensor"
)

func main() { fmt.Println(tensor.Ones(tensor.F32, 2).Exp()) }
