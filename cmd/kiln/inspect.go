package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"unicode/utf16"

	"github.com/spf13/cobra"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/formats"
	"github.com/kiln/kiln/internal/printable"
)

// contents is what inspect reports.
type contents struct {
	Tensors     []api.Parameter             `json:"tensors"`
	Unsupported []*formats.UnsupportedError `json:"unsupported"`
	Metadata    map[string]any              `json:"metadata"`
	Elements    int64                       `json:"elements"`
	Bytes       int64                       `json:"bytes"`
}

func inspectCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "inspect FILE",
		Short: "List the tensors and the metadata of a weight file",
		Args:  cobra.ExactArgs(1),
	}
	format := addFormat(command, "text", "json")
	command.RunE = func(command *cobra.Command, args []string) error {
		file, err := formats.Open(args[0])
		if err != nil {
			return failed(err)
		}
		defer file.Close()
		if format.name == "json" {
			return failed(contentsOf(file).writeJSON(command.OutOrStdout()))
		}
		return failed(contentsOf(file).writeText(command.OutOrStdout()))
	}
	return command
}

func contentsOf(file formats.File) *contents {
	c := &contents{
		Tensors:     append([]api.Parameter{}, file.Parameters()...),
		Unsupported: append([]*formats.UnsupportedError{}, file.Unsupported()...),
		Metadata:    formats.Metadata(file),
	}
	for _, p := range c.Tensors {
		c.Elements += int64(p.Len())
		c.Bytes += int64(p.ByteSize())
	}
	return c
}

func (c *contents) writeText(w io.Writer) error {
	out := bufio.NewWriter(w)
	for _, key := range slices.Sorted(maps.Keys(c.Metadata)) {
		fmt.Fprintf(out, "%s = %s\n", printable.Text(key), summary(c.Metadata[key]))
	}
	if len(c.Metadata) > 0 {
		fmt.Fprintln(out)
	}
	width := nameWidth(c.Tensors)
	for _, p := range c.Tensors {
		fmt.Fprintf(out, "%-*s  %-24v  %9s\n", width, printable.Text(p.Name), p.Descriptor, formatSize(int64(p.ByteSize())))
	}
	for _, u := range c.Unsupported {
		fmt.Fprintf(out, "%-*s  %-24s  unsupported\n", width, printable.Text(u.Name), printable.Text(u.DType)+api.FormatShape(u.Shape))
	}
	fmt.Fprintf(out, "%s, %s, %s (%s)\n", count(int64(len(c.Tensors)), "tensor"), count(c.Elements, "element"), count(c.Bytes, "byte"), formatSize(c.Bytes))
	return out.Flush()
}

// summary shortens what may be a whole vocabulary or template.
func summary(value any) string {
	const longest = 100
	text, isText := value.(string)
	switch v := reflect.ValueOf(value); {
	case isText && len([]rune(text)) > longest:
		return fmt.Sprintf("%.*q...", longest, text)
	case isText:
		return strconv.Quote(text)
	case v.Kind() == reflect.Slice:
		return "[" + count(int64(v.Len()), "value") + "]"
	}
	return fmt.Sprint(value)
}

func (c *contents) writeJSON(w io.Writer) error {
	for key, value := range c.Metadata {
		c.Metadata[key] = jsonValue(value)
	}
	text, err := json.MarshalIndent(c, "", "  ")
	if err != nil {
		return err
	}
	// JSON escapes only the controls of ASCII, and terminals obey others too.
	out := bufio.NewWriter(w)
	for _, r := range string(text) + "\n" {
		if r == '\n' || strconv.IsPrint(r) {
			fmt.Fprintf(out, "%c", r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(out, `\u%04x`, unit)
		}
	}
	return out.Flush()
}

// jsonValue spells out bytes, which JSON would pack, and numbers that it lacks.
func jsonValue(value any) any {
	v := reflect.ValueOf(value)
	if v.Kind() == reflect.Slice {
		items := make([]any, v.Len())
		for i := range items {
			items[i] = jsonValue(v.Index(i).Interface())
		}
		return items
	}
	if v.CanFloat() && (math.IsNaN(v.Float()) || math.IsInf(v.Float(), 0)) {
		return fmt.Sprint(value)
	}
	return value
}

// nameWidth fits a column to all but absurdly long names.
func nameWidth(parameters []api.Parameter) (width int) {
	for _, p := range parameters {
		width = max(width, min(len([]rune(printable.Text(p.Name))), 80))
	}
	return width
}

func count(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

func formatSize(bytes int64) string {
	if bytes < 1000 {
		return fmt.Sprintf("%d B", bytes)
	}
	size, prefixes := float64(bytes)/1000, "kMGT"
	for ; size >= 999.95 && len(prefixes) > 1; prefixes = prefixes[1:] {
		size /= 1000
	}
	return fmt.Sprintf("%.1f %cB", size, prefixes[0])
}
