package kernels

import (
	"math"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/kernelgen/vec"
)

func init() {
	Families["loss"] = func(s *Family) {
		s.add("ctcStep", api.F64, signature("dst arrived from skips emitted unsafe.Pointer", "n step int"), ctcStep, "CTCStep")
	}
}

func ctcStep(f *vec.Func) {
	const t = api.F64
	stay, step := f.Arg("from"), f.Arg("step").Mul(t.Size())
	next := stay.Add(step)
	far := next.Add(step)
	f.Sweep(f.Arg("n"), t, func(s vec.Step) {
		skipping := s.Load(t, f.Arg("skips")).Gt(0).Select(s.Load(t, far), math.Inf(-1))
		arrived := logSumExp(s.Load(t, stay), s.Load(t, next), skipping)
		s.Store(f.Arg("arrived"), arrived)
		s.Store(f.Arg("dst"), arrived.Add(s.Load(t, f.Arg("emitted"))))
	})
}

// logSumExp needs only two exponentials, since that of the largest term is 1.
func logSumExp(a, b, c vec.Vec) vec.Vec {
	// A smaller share is lost beside 1, and stopping here avoids subnormal numbers.
	const negligible = -40
	high, low := a.Maximum(b), a.Min(b)
	peak, middle := high.Maximum(c), high.Min(c)
	finite := peak.Max(-math.MaxFloat64)
	share := func(term vec.Vec) vec.Vec { return expTimesPower(term.Sub(finite).Max(negligible), 0) }
	return peak.Add(log(share(middle).Add(share(low)).Add(1)))
}
