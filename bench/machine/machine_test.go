package machine

import (
	"bytes"
	"testing"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/dispatch"
	"github.com/stretchr/testify/assert"
)

// A rate is only as good as the count of the work behind it.
func TestProbesDoTheWorkThatIsCounted(t *testing.T) {
	for _, name := range dispatch.Usable() {
		set, ok := probeSets[name]
		if !ok {
			continue
		}
		sums := make([]float64, sinkBytes/8)
		set.peakF64(&api.Bytes(sums)[0], nil, 1000)
		total := 0.0
		for _, sum := range sums {
			total += sum
		}
		multiplyAdds := total / (1e-3 * 1e-3)
		assert.InEpsilon(t, 1000*set.roundBytes/8, 2*multiplyAdds, 1e-9, name)

		if set.hasI8 {
			counts, products := make([]int32, sinkBytes/4), 0
			set.peakI8(&api.Bytes(counts)[0], nil, 1000)
			for _, count := range counts {
				products += int(count)
			}
			assert.Equal(t, 1000*set.roundBytes, 2*products, name)
		}

		src, dst := make([]byte, 1000), make([]byte, sinkBytes)
		src[999] = 7
		set.read(&dst[0], &src[0], len(src))
		assert.True(t, bytes.Contains(dst, []byte{7}), name)
		set.copy(&dst[0], &src[0], len(src))
		assert.Equal(t, src, dst[:len(src)], name)
	}
}

func TestLevelFor(t *testing.T) {
	limits := Limits{Levels: []Level{{Name: "L1", Bytes: 100}, {Name: "L2", Bytes: 1000}, {Name: "memory"}}}
	for size, want := range map[int]string{0: "L1", 100: "L1", 101: "L2", 1001: "memory"} {
		assert.Equal(t, want, limits.LevelFor(size).Name)
	}
}
