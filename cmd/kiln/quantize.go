package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/spf13/cobra"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/formats"
	"github.com/kiln/kiln/internal/printable"
	"github.com/kiln/kiln/quant"
	"github.com/kiln/kiln/tensor"
)

// ggufFileTypes has llama.cpp's general.file_type for each of GGUF's encodings that Kiln writes.
var ggufFileTypes = map[api.Encoding]uint32{api.GGUFQ80: 7, api.GGUFQ40: 2}

func quantizeCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "quantize --scheme NAME IN OUT",
		Short: "Quantize the matrices of a weight file, and report each one's size and error",
		Long: "Quantize each float tensor with two or more axes whose shape the scheme fits, and keep the others.\n" +
			"A .gguf takes the schemes q8_0 and q4_0, and a .safetensors takes any.",
		Args: cobra.ExactArgs(2),
	}
	q := &quantization{conversion: newConversion(command)}
	name := command.Flags().String("scheme", "", "the scheme's `NAME`, such as q8_0, q4_0, q8s-channel or q4f-block32-f16")
	command.Flags().Var(&q.skip, "skip", "keep the tensors whose names match")
	cobra.CheckErr(command.MarkFlagRequired("scheme"))
	command.RunE = func(command *cobra.Command, args []string) (err error) {
		if q.scheme, err = writableScheme(*name, args[1]); err != nil {
			return err
		}
		if err := q.open(args[0], args[1]); err != nil {
			return err
		}
		defer q.file.Close()
		planned := q.Parameters()
		if !slices.ContainsFunc(planned, func(p api.Parameter) bool { return p.Scheme() == q.scheme }) {
			return failed(fmt.Errorf("%s: no float tensor with two or more axes is left whose shape %v fits", args[0], q.scheme))
		}
		if q.format == formats.GGUF {
			q.options.Metadata["general.file_type"] = ggufFileTypes[q.scheme.Encoding]
			q.options.Metadata["general.quantization_version"] = uint32(2)
		}
		q.out, q.total, q.width = command.OutOrStdout(), len(planned), nameWidth(planned)
		return q.save(command, q)
	}
	return command
}

func writableScheme(name, path string) (quant.Scheme, error) {
	scheme, wrongScheme := quant.Parse(name)
	format, wrongPath := formats.FormatOf(path)
	_, fitsGGUF := ggufFileTypes[scheme.Encoding]
	err := cmp.Or(wrongScheme, wrongPath)
	switch {
	case err != nil:
	case scheme.Encoding.IsGGUF() && !fitsGGUF:
		err = fmt.Errorf("%v can only be read; of GGUF's schemes Kiln writes q8_0 and q4_0", scheme)
	case format == formats.NPY || format == formats.NPZ:
		err = fmt.Errorf("NumPy cannot hold %v; use .safetensors or .gguf", scheme)
	case format == formats.GGUF && !fitsGGUF:
		err = fmt.Errorf("GGUF cannot hold %v; use q8_0 or q4_0, or .safetensors", scheme)
	}
	return scheme, err
}

// quantization is a conversion that quantizes, and prints a line for each tensor.
type quantization struct {
	*conversion
	scheme quant.Scheme
	skip   pattern

	out                io.Writer
	done, total, width int
}

// plan returns the quantized descriptor, or else why the tensor is kept.
func (q *quantization) plan(p api.Parameter) (_ api.Descriptor, kept string) {
	d, err := api.DescribeQuantized(q.scheme, p.Shape()...)
	switch {
	case q.skip.regexp != nil && q.skip.regexp.MatchString(p.Name):
		kept = "skipped"
	case p.Kind() != api.KindFloat || p.Rank() < 2 || p.Len() == 0:
		kept = "not a matrix of floats"
	case err != nil:
		kept = "the scheme does not fit its shape"
	default:
		return d, ""
	}
	return q.converted(p.Descriptor), kept
}

func (q *quantization) Parameters() []api.Parameter {
	parameters := q.file.Parameters()
	for i, p := range parameters {
		parameters[i].Descriptor, _ = q.plan(p)
	}
	return parameters
}

func (q *quantization) Tensor(name string) (*tensor.Tensor, error) {
	t, err := q.file.Tensor(name)
	if err != nil {
		return nil, err
	}
	before := t.Descriptor()
	after, kept := q.plan(before.Named(name))
	note := "kept: " + kept
	switch {
	case kept != "":
		t = q.convert(t)
	case after == before:
		note = "kept: already in this scheme"
	default:
		original := t
		defer original.Release()
		t = original.Quantize(q.scheme)
		if note, err = describeError(original, t); err != nil {
			return nil, fmt.Errorf("tensor %.200q: %w", name, err)
		}
	}
	q.done++
	fmt.Fprintf(q.out, "[%*d/%d] %-*s  %-24v  %9s -> %9s  %s\n", len(fmt.Sprint(q.total)), q.done, q.total, q.width,
		printable.Text(name), after, formatSize(int64(before.ByteSize())), formatSize(int64(after.ByteSize())), note)
	return t, nil
}

// describeError compares a few rows at a time, which stay in the cache.
func describeError(original, quantized *tensor.Tensor) (string, error) {
	if err := quantized.Err(); err != nil {
		// The place in this program's source means nothing to its user.
		if located, ok := errors.AsType[*tensor.Error](err); ok {
			err = located.Unwrap()
		}
		return "", err
	}
	var signal, noise, largest float64
	rows := original.Dim(0)
	step := max(1<<16/(original.Len()/rows), 1)
	for row := 0; row < rows; row += step {
		want, errWant := floatRows(original, row, min(step, rows-row))
		got, errGot := floatRows(quantized, row, min(step, rows-row))
		if err := cmp.Or(errWant, errGot); err != nil {
			return "", err
		}
		for i, x := range want {
			difference := math.Abs(float64(got[i]) - float64(x))
			signal, noise = signal+float64(x)*float64(x), noise+difference*difference
			if difference > largest {
				largest = difference
			}
		}
	}
	if noise > 0 {
		noise /= signal
	}
	return fmt.Sprintf("error %.2f%% rms, %.3g at most", 100*math.Sqrt(noise), largest), nil
}

func floatRows(t *tensor.Tensor, start, n int) ([]float32, error) {
	rows := t.Narrow(0, start, n)
	if rows.DType() != tensor.F32 {
		rows = rows.Cast(tensor.F32)
		defer rows.Release()
	}
	return tensor.Values[float32](rows)
}
