package conformance

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"hash/fnv"
	"io"
	"os"
	"slices"

	"github.com/kiln/kiln/api"
)

// The limits of a case file.
const (
	// maxLineBytes is the length of the longest line.
	maxLineBytes = 64 << 20
	// maxElements is the most elements in a case's inputs together, and in its
	// results together. A tensor counts as its shape or its storage, whichever is larger.
	maxElements = 250_000_000
)

// ReadCases reads a file of conformance cases.
func ReadCases(path string) ([]*Case, error) { return readFile(path, parseCase) }

// ReadRows reads a file of benchmark rows. A row needs no results, and its
// operation may be one that Kiln lacks.
func ReadRows(path string) ([]*Case, error) { return readFile(path, parseRow) }

type lineParser func(line []byte) (*Case, error)

func readFile(path string, parse lineParser) ([]*Case, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	cases, err := readLines(path, file, parse)
	for _, c := range cases {
		c.File = path
	}
	return cases, cmp.Or(err, file.Close())
}

func readLines(name string, r io.Reader, parse lineParser) ([]*Case, error) {
	var cases []*Case
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, maxLineBytes+len("\r\n"))
	number := 1
	for ; lines.Scan(); number++ {
		line := bytes.TrimSpace(bytes.TrimPrefix(lines.Bytes(), []byte("\uFEFF")))
		if len(line) == 0 {
			continue
		}
		c, err := parse(line)
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", name, number, err)
		}
		cases = append(cases, c)
	}
	if err := lines.Err(); errors.Is(err, bufio.ErrTooLong) {
		return nil, api.Errorf(api.ErrTooLarge, "%s:%d: the line is longer than the limit of %d bytes", name, number, maxLineBytes)
	} else if err != nil {
		return nil, fmt.Errorf("%s:%d: %w", name, number, err)
	}
	return cases, nil
}

type caseJSON struct {
	Name   string          `json:"name"`
	Op     string          `json:"op"`
	Attrs  json.RawMessage `json:"attrs"`
	Inputs []*operandJSON  `json:"inputs"`
	Want   []*operandJSON  `json:"want"`
	Rtol   *float64        `json:"rtol"`
	Atol   *float64        `json:"atol"`
	Error  bool            `json:"error"`
}

type operandJSON struct {
	DType    api.DType         `json:"dtype"`
	Shape    []int             `json:"shape"`
	Strides  []int             `json:"strides"`
	Offset   int               `json:"offset"`
	Data     []json.RawMessage `json:"data"`
	Repeat   *int              `json:"repeat"`
	Random   []float64         `json:"random"`
	Constant bool              `json:"constant"`
	Scheme   api.Scheme        `json:"scheme"`
	Stored   []int             `json:"stored_shape"`
	Encoded  []byte            `json:"encoded"`
}

func parseCase(line []byte) (*Case, error) {
	c, err := parseRow(line)
	switch {
	case err != nil:
	case c.Lacking():
		_, err = api.ParseOp(c.OpName)
	case c.Error == (len(c.Want) > 0):
		err = errors.New(`a case needs either "want" or "error": true`)
	case slices.ContainsFunc(c.Want, func(o Operand) bool { return !o.Present() || o.random != nil || o.Quant != nil }):
		err = errors.New(`each of "want" needs "data"`)
	}
	return c, err
}

func parseRow(line []byte) (*Case, error) {
	var fields caseJSON
	decoder := json.NewDecoder(bytes.NewReader(line))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&fields); err != nil {
		if wrong := new(json.UnmarshalTypeError); errors.As(err, &wrong) && wrong.Field != "" {
			return nil, fmt.Errorf("%q cannot hold the %s", wrong.Field, wrong.Value)
		}
		return nil, fmt.Errorf(`not a case, which is one JSON object on one line of UTF-8, with "nan" and "inf" in quotes: %w`, err)
	}
	if decoder.InputOffset() != int64(len(line)) {
		return nil, errors.New("text follows the case; write one case a line")
	}
	if fields.Name == "" || fields.Op == "" {
		return nil, errors.New(`a case needs a "name" and an "op"`)
	}
	c := &Case{Name: fields.Name, OpName: fields.Op, Error: fields.Error, JSON: bytes.Clone(line)}
	if fields.Rtol != nil || fields.Atol != nil {
		c.Tolerance = &Tolerance{*cmp.Or(fields.Rtol, new(0.0)), *cmp.Or(fields.Atol, new(0.0))}
		if c.Tolerance.Relative < 0 || c.Tolerance.Absolute < 0 {
			return nil, errors.New(`"rtol" and "atol" cannot be negative`)
		}
	}
	var err error
	if c.Inputs, err = parseOperands("inputs", c.Name, fields.Inputs); err != nil {
		return nil, err
	}
	if c.Want, err = parseOperands("want", c.Name, fields.Want); err != nil {
		return nil, err
	}
	if c.Op, _ = api.ParseOp(c.OpName); c.Lacking() {
		return c, nil
	}
	if fields.Attrs != nil {
		if err := c.Attrs.UnmarshalJSON(fields.Attrs); err != nil {
			return nil, err
		}
	}
	return c, c.checkCall()
}

// checkCall refuses an attribute that the operation does not have, and small
// inputs that broadcast to a huge result.
func (c *Case) checkCall() error {
	for attr := range (^c.Op.FullSupport().Attrs).All() {
		if c.Attrs.Has(attr) {
			return api.Errorf(api.ErrArgument, "%s has no attribute %q", c.Op.Signature(), attr)
		}
	}
	if call, err := c.planShapes(); err == nil && countElements(call.Out) > maxElements {
		return tooManyElements("the results")
	}
	return nil
}

func countElements(views []api.View) (n int) {
	for i := range views {
		if views[i].Present() {
			n += views[i].Len()
		}
	}
	return n
}

func tooManyElements(what string) error {
	return api.Errorf(api.ErrTooLarge, "%s have more than the limit of %d elements", what, maxElements)
}

func parseOperands(key, caseName string, list []*operandJSON) ([]Operand, error) {
	name := fnv.New64a()
	_, _ = name.Write([]byte(caseName)) // a hash never fails
	operands, room := make([]Operand, len(list)), maxElements
	for i, fields := range list {
		if fields == nil {
			continue
		}
		o := &operands[i]
		if err := o.parse(fields); err != nil {
			return nil, fmt.Errorf("%s[%d]: %w", key, i, err)
		}
		if room -= max(o.storage, o.Len()); room < 0 {
			return nil, tooManyElements(fmt.Sprintf("the tensors of %q", key))
		}
		o.seed = [2]uint64{name.Sum64(), uint64(i)}
	}
	return operands, nil
}

func (o *Operand) parse(fields *operandJSON) error {
	switch {
	case fields.DType == 0 || fields.Shape == nil:
		return errors.New(`a tensor needs a "dtype" and a "shape"`)
	case fields.Scheme != api.Scheme{}:
	case fields.Stored != nil || fields.Encoded != nil:
		return errors.New(`"encoded" and "stored_shape" need a "scheme"`)
	case (fields.Data == nil) == (fields.Random == nil):
		return errors.New(`a tensor needs either "data" or "random"`)
	}
	if _, err := api.CountElements(fields.Shape); err != nil {
		return err
	}
	o.DType, o.Layout, o.Constant = fields.DType, api.RowMajor(fields.Shape...), fields.Constant
	if o.Offset = fields.Offset; fields.Strides != nil {
		o.Strides = fields.Strides
	}
	if fields.Scheme != (api.Scheme{}) {
		return o.parseQuantized(fields)
	}
	if fields.Random != nil {
		return o.parseRandom(fields)
	}
	return o.parseData(fields)
}

func (o *Operand) parseRandom(fields *operandJSON) error {
	if len(fields.Random) != 2 || fields.Repeat != nil {
		return errors.New(`"random" is [low, high], and takes no "repeat"`)
	}
	if o.Len() > maxElements {
		return tooManyElements("its axes")
	}
	if err := o.Check(maxElements); err != nil {
		return err
	}
	_, o.storage = o.Span()
	o.random = fields.Random
	return checkRange(o.DType, o.random[0], o.random[1])
}

func (o *Operand) parseData(fields *operandJSON) error {
	repeat := *cmp.Or(fields.Repeat, new(1))
	if repeat < 0 {
		return errors.New(`"repeat" cannot be negative`)
	}
	if repeat > maxElements/max(len(fields.Data), 1) {
		return tooManyElements(`"data" and "repeat"`)
	}
	o.storage = len(fields.Data) * repeat
	if err := o.Check(o.storage); err != nil {
		return err
	}
	pattern := api.View{DType: o.DType, Data: allocate(len(fields.Data) * o.DType.Size())}
	for i, text := range fields.Data {
		bits, err := parseElement(o.DType, string(text))
		if err != nil {
			return fmt.Errorf("data[%d]: %w", i, err)
		}
		setBits(&pattern, i, bits)
	}
	o.data = pattern.Data
	return nil
}
