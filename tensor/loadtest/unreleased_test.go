package loadtest

import (
	"fmt"
	"testing"

	"github.com/kiln/kiln/tensor"
)

func BenchmarkUnreleasedAdd(b *testing.B) {
	for _, n := range []int{1 << 12, 1 << 16, 1 << 20, 1 << 24} {
		x := tensor.Ones(tensor.F32, n)
		for _, release := range []bool{true, false} {
			b.Run(fmt.Sprintf("%d/release=%v", n, release), func(b *testing.B) {
				for b.Loop() {
					if y := x.Add(x); release {
						y.Release()
					}
				}
			})
		}
	}
}
