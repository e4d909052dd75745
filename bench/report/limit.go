package report

import (
	"slices"

	"github.com/kiln/kiln/bench/machine"
)

// Work is what a row cannot do without.
type Work struct {
	Flops float64 `json:"flops"`
	// Wide is set if the arithmetic is on 64-bit elements.
	Wide bool `json:"wide,omitempty"`
	// Integer is set if both factors are quantized.
	Integer bool `json:"integer,omitempty"`
	// Read and Written are in bytes.
	Read    int `json:"read"`
	Written int `json:"written"`
}

// Limit is the least time that the machine allows a row.
type Limit struct {
	NS float64 `json:"ns"`
	// By is "peak", or the name of a level of memory.
	By string `json:"by"`
}

// SetLimits records the machine's limits, and from them each row's.
func (r *Report) SetLimits(limits *machine.Limits) {
	r.Limits = limits
	for i, row := range r.Rows {
		if row.Work != nil {
			r.Rows[i].Limit = row.Work.limit(limits, r.Backend)
		}
	}
}

func (w Work) limit(limits *machine.Limits, backend string) *Limit {
	// A backend with no peak of its own is held to the widest.
	peak := limits.Peaks[max(slices.IndexFunc(limits.Peaks, func(p machine.Peak) bool { return p.Backend == backend }), 0)]
	arithmetic := w.Flops / peak.F32
	if w.Wide {
		arithmetic = w.Flops / peak.F64
	} else if w.Integer {
		arithmetic = w.Flops / peak.I8
	}
	level, copied := limits.LevelFor(w.Read+w.Written), 2*min(w.Read, w.Written)
	moving := float64(copied)/level.Copy + float64(w.Read+w.Written-copied)/max(level.Read, level.Copy)
	if arithmetic > moving {
		return &Limit{arithmetic, "peak"}
	}
	return &Limit{moving, level.Name}
}
