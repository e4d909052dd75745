package generic

import (
	"math"
	"unsafe"

	"github.com/kiln/kiln/api"
)

func init() { families = append(families, func(k *api.Kernels) { k.CTCStep = ctcStep }) }

func ctcStep(dst, arrived, from, skips, emitted unsafe.Pointer, n, step int) {
	states := func(start unsafe.Pointer, shift int) []float64 { return span[float64](at[float64](start, shift), n) }
	stay, next, far := states(from, 0), states(from, step), states(from, 2*step)
	out, sums, maySkip, emissions := states(dst, 0), states(arrived, 0), states(skips, 0), states(emitted, 0)
	for i := range n {
		sums[i] = logSumExp(stay[i], next[i], choose(maySkip[i] > 0, far[i], math.Inf(-1)))
		out[i] = sums[i] + emissions[i]
	}
}

func logSumExp(a, b, c float64) float64 {
	high, low := max(a, b), min(a, b)
	peak, middle := max(high, c), min(high, c)
	finite := max(peak, -math.MaxFloat64)
	return peak + math.Log(1+math.Exp(middle-finite)+math.Exp(low-finite))
}
