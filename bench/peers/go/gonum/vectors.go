package main

import (
	"slices"

	"gonum.org/v1/gonum/dsp/fourier"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/kiln/kiln/bench/peers/go/internal/peer"
)

func vectorOperations() map[string]func(peer.Row) (peer.Call, error) {
	return map[string]func(peer.Row) (peer.Call, error){
		"matmul": double.matmul, "linear": double.linear,
		"add": elementwise(floats.AddTo), "sub": elementwise(floats.SubTo),
		"mul": elementwise(floats.MulTo), "div": elementwise(floats.DivTo),
		"sum": reduction("f64", floats.Sum), "prod": reduction("f64", floats.Prod),
		"amax": reduction("f64", floats.Max), "amin": reduction("f64", floats.Min),
		"mean":   reduction("f64", func(x []float64) float64 { return stat.Mean(x, nil) }),
		"argmax": reduction("i64", func(x []float64) int64 { return int64(floats.MaxIdx(x)) }),
		"argmin": reduction("i64", func(x []float64) int64 { return int64(floats.MinIdx(x)) }),
		"cumsum": scan(floats.CumSum), "cumprod": scan(floats.CumProd),
		"var": variance, "rfft": rfft,
	}
}

func allRowMajor(row peer.Row) bool {
	return !slices.ContainsFunc(row.Inputs, func(o *peer.Operand) bool { return o != nil && !o.RowMajor() })
}

// elementwise repeats the second operand along the first's leading axes.
func elementwise[T float](apply func(out, x, y []T) []T) func(peer.Row) (peer.Call, error) {
	return func(row peer.Row) (peer.Call, error) {
		a, b := row.Inputs[0], row.Inputs[1]
		leading := len(a.Shape) - len(b.Shape)
		if !allRowMajor(row) || leading < 0 || len(b.Shape) == 0 || !slices.Equal(a.Shape[leading:], b.Shape) {
			return nil, errLayout
		}
		n := peer.Count(b.Shape)
		x, y := elements[T](a), elements[T](b)[:n]
		return oneResult(a.DType, a.Shape, func(out []T) {
			for i := 0; i < len(out); i += n {
				apply(out[i:i+n], x[i:i+n], y)
			}
		}), nil
	}
}

// lines cuts the first operand into the runs that the sorted axes span, which must be its last.
func lines(row peer.Row, axes ...int) ([][]float64, error) {
	x := row.Inputs[0]
	if !x.RowMajor() || len(axes) == 0 || axes[0]+len(axes) != len(x.Shape) {
		return nil, errLayout
	}
	all := elements[float64](x)[:peer.Count(x.Shape)]
	return slices.Collect(slices.Chunk(all, peer.Count(x.Shape[axes[0]:]))), nil
}

func reduction[R any](dtype string, reduce func([]float64) R) func(peer.Row) (peer.Call, error) {
	return func(row peer.Row) (peer.Call, error) {
		in, err := lines(row, row.ReducedAxes()...)
		return oneResult(dtype, row.ReducedShape(), func(out []R) {
			for i, line := range in {
				out[i] = reduce(line)
			}
		}), err
	}
}

func variance(row peer.Row) (peer.Call, error) {
	estimate := map[float64]func(x, weights []float64) float64{
		0: stat.PopVariance, 1: stat.Variance,
	}[peer.Attr(row, "correction", 1.0)]
	if estimate == nil {
		return nil, peer.Lacks("gonum corrects a variance by 0 or 1 only")
	}
	return reduction("f64", func(x []float64) float64 { return estimate(x, nil) })(row)
}

func scan(accumulate func(out, x []float64) []float64) func(peer.Row) (peer.Call, error) {
	return func(row peer.Row) (peer.Call, error) {
		in, err := lines(row, row.Axis())
		return oneResult("f64", row.Inputs[0].Shape, func(out []float64) {
			for i, line := range in {
				accumulate(out[i*len(line):][:len(line)], line)
			}
		}), err
	}
}

func rfft(row peer.Row) (peer.Call, error) {
	in, err := lines(row, row.Axis())
	if err != nil {
		return nil, err
	}
	n := len(in[0])
	if peer.Attr(row, "n", n) != n {
		return nil, peer.Lacks("gonum neither pads nor cuts a signal")
	}
	plan, spectrum := fourier.NewFFT(n), make([]complex128, n/2+1)
	shape := slices.Clone(row.Inputs[0].Shape)
	shape[row.Axis()] = len(spectrum)
	return call{shape, []string{"f64", "f64"}, func() []any {
		count := len(in) * len(spectrum)
		re, im := make([]float64, 0, count), make([]float64, 0, count)
		for _, line := range in {
			for _, c := range plan.Coefficients(spectrum, line) {
				re, im = append(re, real(c)), append(im, imag(c))
			}
		}
		return []any{re, im}
	}}, nil
}
