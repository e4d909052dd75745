package kernels

import (
	"fmt"
	"slices"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/kernelgen/ir"
	"github.com/kiln/kiln/internal/kernelgen/vec"
)

const (
	// sumsPerQuery is the registers of sums that each query has. The queries' sums take half of all registers.
	sumsPerQuery = 4
	// fetchAhead is how many keys or values early they are asked for.
	fetchAhead = 8
)

func init() {
	cacheSignature := signature("dst left cache unsafe.Pointer", "count dim dstStride cacheStride int")
	Families["attention"] = func(s *Family) {
		add := func(name, table string, k cacheKernel, body func(*vec.Func)) {
			kernel, list := s.add(fmt.Sprint(name, k.rows), k.t, cacheSignature, body), entry("k."+table+"[%s]", k.t)
			kernel.Install = fmt.Sprintf("%s = append(%[1]s[:%d:%[2]d], $)", list, k.rows-1)
		}
		for t := range api.Floats.All() {
			for rows := 1; rows <= len(s.Target.Registers[ir.Vector])/2/sumsPerQuery; rows++ {
				k := cacheKernel{t, t.Compute(), rows}
				add("scores", "Scores", k, k.scores)
				add("mix", "Mix", k, k.mix)
			}
		}
		for t := range wideFloats.All() {
			s.add("weigh", t, blockSignature, weigh(t), entry("Weigh[%s]", t))
		}
	}
}

// cacheKernel emits an [api.CacheKernel] that reads t and computes in wide.
type cacheKernel struct {
	t, wide api.DType
	rows    int
}

// eachQuery visits the rows of a wide matrix, from the given column on.
func (k cacheKernel) eachQuery(f *vec.Func, matrix, stride string, column vec.Int, visit func(r int, at ir.Addr)) {
	row, step := column.Mul(k.wide.Size()).Add(f.Arg(matrix)), f.Arg(stride).Mul(k.wide.Size())
	for r := range k.rows {
		if r > 0 {
			row = row.Add(step)
		}
		visit(r, row.At(0))
	}
}

// fetch reads a step's part of a key or value, and asks for that of a later one.
func (k cacheKernel) fetch(f *vec.Func, s vec.Step, at, step vec.Int) vec.Vec {
	const line = 64
	for offset := 0; offset < s.Lanes*k.t.Size(); offset += line {
		f.Prefetch(at.Index(step, fetchAhead).Plus(offset))
	}
	return s.LoadAt(k.t, at.At(0)).To(k.wide)
}

func (k cacheKernel) scores(f *vec.Func) {
	key := f.Int(0)
	for _, keys := range []int{sumsPerQuery, 1} {
		f.While(key.Is(vec.LessOrEqual, f.Arg("count").Sub(keys)), func() {
			k.scoreKeys(f, key, keys)
			key.Advance(keys)
		})
	}
}

// scoreKeys multiplies each query by a few keys from first on.
func (k cacheKernel) scoreKeys(f *vec.Func, first vec.Int, keys int) {
	sums := make([][]vec.Vec, k.rows)
	for r := range sums {
		for range keys {
			sums[r] = append(sums[r], f.Const(k.wide, 0).Var(f.Lanes(k.wide)))
		}
	}
	step := f.Arg("cacheStride").Mul(k.t.Size())
	start := first.Mul(step).Add(f.Arg("cache"))
	f.SweepBy(1, f.Arg("dim"), k.wide, func(s vec.Step) {
		queries := make([]vec.Vec, k.rows)
		k.eachQuery(f, "left", "dim", s.Index, func(r int, at ir.Addr) { queries[r] = s.LoadAt(k.wide, at) })
		at := s.Index.Mul(k.t.Size()).Add(start)
		for i := range keys {
			if i > 0 {
				at = at.Add(step)
			}
			key := k.fetch(f, s, at, step)
			for r, query := range queries {
				sums[r][i].Set(key.MulAdd(query, sums[r][i]))
			}
		}
	})
	side := vec.PieceBytes / k.wide.Size()
	k.eachQuery(f, "dst", "dstStride", first, func(r int, at ir.Addr) {
		for i := 0; i < keys; i += side {
			// A lone key is summed like the others, so that its place does not matter.
			square := slices.Repeat(sums[r], side)[i : i+side]
			laneSums(square).First(min(keys, side)).Store(at.Plus(i * k.wide.Size()))
		}
	})
}

// laneSums takes as many registers as a piece has lanes. Lane i of its result
// is the sum of register i.
func laneSums(registers []vec.Vec) vec.Vec {
	side := len(registers)
	for half := side / 2; half > 0; half /= 2 {
		for i := range half {
			low, high := registers[i].Zip(registers[i+half])
			registers[i] = low.Add(high)
		}
	}
	total := registers[0]
	for half := total.Lanes() / 2; half >= side; half /= 2 {
		total = total.Add(total.Align(total, half))
	}
	return total
}

func (k cacheKernel) mix(f *vec.Func) {
	f.SweepBy(sumsPerQuery, f.Arg("dim"), k.wide, func(s vec.Step) {
		sums, weights := make([]vec.Vec, k.rows), make([]ir.Addr, k.rows)
		weight := f.Arg("left")
		for r := range sums {
			sums[r], weights[r] = f.Const(k.wide, 0).Var(s.Lanes), weight.At(0)
			if r > 0 {
				weights[r] = weight.Index(f.Arg("count").Mul(r), k.wide.Size())
			}
		}
		at, step := s.Index.Mul(k.t.Size()).Add(f.Arg("cache")), f.Arg("cacheStride").Mul(k.t.Size())
		f.Times(f.Arg("count"), func() {
			value := k.fetch(f, s, at, step)
			for r, sum := range sums {
				sum.Set(value.MulAddFrom(weights[r], sum))
			}
			at.Advance(step)
			weight.Advance(k.wide.Size())
		})
		k.eachQuery(f, "dst", "dstStride", s.Index, func(r int, at ir.Addr) { s.StoreAt(at, s.LoadAt(k.wide, at).Add(sums[r])) })
	})
}

func weigh(t api.DType) func(*vec.Func) {
	// The peak may lose a NaN, which reaches the total.
	largest := fold{t, lowest(t), func(a, b vec.Vec) vec.Vec { return a.Max(b) }}
	return func(f *vec.Func) {
		cols := f.Arg("cols")
		eachRow(f, t, func(state, scores vec.Int) {
			sums := f.Arg("dstStride").Sub(2)
			totalAt := sums.Mul(t.Size()).Add(state)
			peak := f.Broadcast(t, totalAt.At(t.Size()))
			next := largest.over(f, cols, func(s vec.Step) vec.Vec { return s.Load(t, scores) }).Spread().Max(peak)
			factor := expNonPositive(peak.Sub(next))
			next.First(1).Store(totalAt.At(t.Size()))
			f.SweepBy(1, sums, t, func(s vec.Step) { s.Store(state, s.Load(t, state).Mul(factor)) })
			earlier := f.Load(t, 1, totalAt.At(0)).Mul(factor)
			sum(t).over(f, cols, func(s vec.Step) vec.Vec {
				weight := expNonPositive(s.Load(t, scores).Sub(next))
				s.Store(scores, weight)
				return weight
			}).Add(earlier).Store(totalAt.At(0))
		})
	}
}
