package report

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/bench/peer"
)

// figure is a measure of a run. Its value is 0 if the run did not take it.
type figure struct {
	value  float64
	detail string
}

func mean(rows []Row, name string) figure {
	value, n := meanRatio(rows, name)
	return figure{value, fmt.Sprint("mean of ", n)}
}

// least returns the lowest of the figures that were taken.
func least[T any](items []T, of func(T) figure) (low figure) {
	for _, item := range items {
		if f := of(item); f.value > 0 && (low.value == 0 || f.value < low.value) {
			low = f
		}
	}
	return low
}

func worst(rows []Row, name string) figure {
	return least(rows, func(row Row) figure { return figure{row.ratio(name), row.Name} })
}

// isLargeMatMul reports whether the row is an f32 or f64 matmul with all three sizes from 256 up.
func (r Row) isLargeMatMul() bool {
	var c struct {
		Op     string
		Inputs []peer.Tensor
	}
	return json.Unmarshal(r.Case, &c) == nil && c.Op == "matmul" && !slices.ContainsFunc(c.Inputs, func(in peer.Tensor) bool {
		return in.DType != api.F32 && in.DType != api.F64 || len(in.Shape) < 2 || slices.Min(in.Shape[len(in.Shape)-2:]) < 256
	})
}

// targets holds the run to Kiln's speed targets.
func (r *Report) targets() table {
	t := table{title: "Targets", head: []string{"measure", "target", "measured", "over", "verdict"}}
	add := func(measure string, target float64, format func(float64) string, f figure) {
		verdict := "met"
		if f.value == 0 {
			verdict, f.detail = "not measured", ""
		} else if f.value < target {
			verdict = "MISSED"
		}
		t.add(measure, format(target), format(f.value), f.detail, verdict)
	}
	named := func(pattern ...string) []Row {
		return filter(r.Rows, func(row Row) bool {
			return slices.ContainsFunc(pattern, func(start string) bool { return strings.HasPrefix(row.Name, start) })
		})
	}
	for _, set := range r.sets() {
		against := set.name + " against "
		add(against+"pytorch", 2, times, mean(set.rows, peer.PyTorch))
		add(against+"pytorch, worst family", 1.3, times, least(families(set.rows), func(f family) figure { return figure{mean(f.rows, peer.PyTorch).value, f.name} }))
		add(against+"burn-flex", 3, times, mean(set.rows, peer.BurnFlex))
		add(against+"gomlx-simd", 3, times, mean(set.rows, peer.GoMLXSIMD))
		add(against+"the fastest peer, where it is below 70% of the limit", 2, times,
			mean(filter(set.rows, func(row Row) bool { return row.Limit != nil && row.share(fastest) < 0.7 }), fastest))
	}
	all := r.operations()
	add("the worst row against its fastest peer", 0.9, times, worst(all, fastest))
	add("f32 and f64 matmul from 256 up, share of the peak", 0.85, percent,
		least(filter(all, Row.isLargeMatMul), func(row Row) figure { return figure{row.share(peer.Kiln), row.Name} }))
	add("a 16-element add against pytorch", 10, times, worst(filter(all, func(row Row) bool { return row.Name == "elementwise/add-16" }), peer.PyTorch))
	add("the 8-bit product, share of the integer peak", 0.7, percent,
		least(named("quantized/int-q8-1024", "quantized/int-q8-512x4096"), func(row Row) figure { return figure{row.share(peer.Kiln), row.Name} }))
	add("one row by a 4-bit weight against f32", 4, times, least(named("quantized/f32-1x4096"), func(plain Row) figure {
		if i := slices.IndexFunc(r.Rows, func(row Row) bool { return row.Name == "quantized/q4-1x4096" }); i >= 0 && r.Rows[i].ratio(peer.Kiln) > 0 {
			return figure{plain.ns(peer.Kiln) / r.Rows[i].ns(peer.Kiln), r.Rows[i].Name}
		}
		return figure{}
	}))
	f32, quantized := named("model/minilm-", "model/resnet50-"), named("model/int8-minilm-")
	add("f32 models against onnxruntime", 1, times, worst(f32, peer.ONNXRuntime))
	add("f32 models against pytorch", 2, times, worst(f32, peer.PyTorch))
	add("8-bit MiniLM against onnxruntime's f32", 2, times, least(quantized, func(row Row) figure {
		for _, twin := range f32 {
			if twin.Name == strings.Replace(row.Name, "int8-", "", 1) && row.ratio(peer.Kiln) > 0 {
				return figure{twin.ns(peer.ONNXRuntime) / row.ns(peer.Kiln), row.Name}
			}
		}
		return figure{}
	}))
	add("8-bit MiniLM against onnxruntime's int8", 1, times, worst(quantized, peer.ONNXRuntime))
	add("quantized language model against llama.cpp", 1, times, worst(r.Rows, peer.LlamaCpp))
	add("a language model's file and cache, share of its peak memory", 1/1.2, percent, least(r.Rows, func(row Row) figure {
		if kiln := row.Outcomes[peer.Kiln]; kiln != nil && kiln.PeakBytes > 0 {
			return figure{float64(row.NeededBytes) / float64(kiln.PeakBytes), row.Name}
		}
		return figure{}
	}))
	return t
}
