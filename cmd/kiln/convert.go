package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/formats"
	"github.com/kiln/kiln/tensor"
)

func convertCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "convert IN OUT",
		Short: "Write a weight file in the format that OUT's extension names",
		Long: "Write a weight file in the format that OUT's extension names: .safetensors, .safetensors.index.json for shards,\n" +
			".gguf, .npz or .npy. A tensor that the format cannot hold takes a wider dtype with the same values.",
		Args: cobra.ExactArgs(2),
	}
	c := newConversion(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		if err := c.open(args[0], args[1]); err != nil {
			return err
		}
		defer c.file.Close()
		return c.save(command, c)
	}
	return command
}

// conversion is a file as the source of one in another format.
type conversion struct {
	file    formats.File
	path    string
	format  formats.Format
	options formats.SaveOptions
}

func newConversion(command *cobra.Command) *conversion {
	c := new(conversion)
	command.Flags().Int64Var(&c.options.ShardSize, "shard-size", 0, "the most `BYTES` in a shard, if OUT is an index (default 5000000000)")
	return c
}

func (c *conversion) open(in, out string) (err error) {
	if c.format, err = formats.FormatOf(out); err != nil {
		return err
	}
	if size := c.options.ShardSize; size < 0 || size > 0 && c.format != formats.Shards {
		return errors.New("--shard-size must be above 0, and OUT must end in .safetensors.index.json")
	}
	if c.file, err = formats.Map(in); err != nil {
		return failed(err)
	}
	c.path, c.options.Metadata = out, formats.Metadata(c.file)
	if lacked := c.file.Unsupported(); len(lacked) > 0 && (len(c.file.Parameters()) == 0 || sameFile(in, out)) {
		c.file.Close()
		return failed(fmt.Errorf("%s: %w", in, lacked[0]))
	}
	return nil
}

func sameFile(a, b string) bool {
	first, errFirst := os.Stat(a)
	second, errSecond := os.Stat(b)
	return errFirst == nil && errSecond == nil && os.SameFile(first, second)
}

// wider has dtypes that keep every value of those that a format lacks.
var wider = map[formats.Format]map[api.DType]api.DType{
	formats.NPY:  {api.BF16: api.F32},
	formats.NPZ:  {api.BF16: api.F32},
	formats.GGUF: {api.Bool: api.I8, api.U8: api.I16, api.U16: api.I32, api.U32: api.I64},
}

// converted describes a tensor in the new file. Schemes stay only in the format that they belong to.
func (c *conversion) converted(d api.Descriptor) api.Descriptor {
	dtype, widened := wider[c.format][d.DType()]
	switch isGGUF := d.Scheme().Encoding.IsGGUF(); {
	case widened:
	case !d.IsQuantized(), isGGUF && c.format == formats.GGUF, !isGGUF && (c.format == formats.Safetensors || c.format == formats.Shards):
		return d
	default:
		dtype = api.F32
	}
	d, _ = api.Describe(dtype, d.Shape()...) // The shape is that of a descriptor.
	return d
}

func (c *conversion) Parameters() []api.Parameter {
	parameters := c.file.Parameters()
	for i, p := range parameters {
		parameters[i].Descriptor = c.converted(p.Descriptor)
	}
	return parameters
}

func (c *conversion) Tensor(name string) (*tensor.Tensor, error) {
	t, err := c.file.Tensor(name)
	if err != nil {
		return nil, err
	}
	return c.convert(t), nil
}

// convert takes t over.
func (c *conversion) convert(t *tensor.Tensor) *tensor.Tensor {
	d := c.converted(t.Descriptor())
	if d == t.Descriptor() {
		return t
	}
	defer t.Release()
	if t.IsQuantized() {
		return t.Dequantize()
	}
	return t.Cast(d.DType())
}

// save writes source, and fails afterwards if the file had more tensors than Kiln can read.
func (c *conversion) save(command *cobra.Command, source formats.Source) error {
	// An interrupt must not leave the temporary file behind.
	ctx, stop := signal.NotifyContext(command.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := formats.SaveFrom(ctx, c.path, source, c.options); errors.Is(err, context.Canceled) {
		return failed(fmt.Errorf("interrupted; %s is as it was", c.path))
	} else if err != nil {
		return failed(err)
	}
	before, after := c.file.Parameters(), source.Parameters()
	var bytesBefore, bytesAfter, widened int64
	for i, p := range after {
		bytesBefore += int64(before[i].ByteSize())
		bytesAfter += int64(p.ByteSize())
		if !p.IsQuantized() && p.Descriptor != before[i].Descriptor {
			widened++
		}
	}
	out := command.OutOrStdout()
	fmt.Fprintf(out, "wrote %s, %s -> %s", count(int64(len(after)), "tensor"), formatSize(bytesBefore), formatSize(bytesAfter))
	if widened > 0 {
		fmt.Fprintf(out, "; %d took a wider dtype", widened)
	}
	fmt.Fprintln(out)
	lacked := c.file.Unsupported()
	for _, u := range lacked {
		fmt.Fprintln(command.ErrOrStderr(), "kiln: left out:", u)
	}
	if len(lacked) > 0 {
		return failed(errReported)
	}
	return nil
}
