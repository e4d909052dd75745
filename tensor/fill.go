package tensor

import (
	"cmp"
	"context"
	"math"
	"sync"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/dispatch"
	"github.com/kiln/kiln/internal/workers"
)

// Zeros returns a tensor of zeros.
func Zeros(dtype DType, shape ...int) *Tensor { return noScope.Zeros(dtype, shape...) }

// Ones returns a tensor of ones.
func Ones(dtype DType, shape ...int) *Tensor { return noScope.Ones(dtype, shape...) }

// Full returns a tensor whose elements are all value.
func Full(dtype DType, value Number, shape ...int) *Tensor {
	return noScope.Full(dtype, value, shape...)
}

// Arange returns the vector start, start+step, ..., up to but not including stop.
// For an integer dtype the three must be whole numbers that an int64 holds.
func Arange(dtype DType, start, stop, step Number) *Tensor {
	return noScope.Arange(dtype, start, stop, step)
}

// Linspace returns n evenly spaced floats from start to stop, both included.
func Linspace(dtype DType, start, stop float64, n int) *Tensor {
	return noScope.Linspace(dtype, start, stop, n)
}

// Eye returns a matrix with ones on its diagonal and zeros elsewhere.
func Eye(dtype DType, rows, columns int) *Tensor { return noScope.Eye(dtype, rows, columns) }

// Zeros is the function [Zeros] for a tensor that belongs to s.
func (s *Scope) Zeros(dtype DType, shape ...int) *Tensor { return s.full("zeros", dtype, 0, shape) }

// Ones is the function [Ones] for a tensor that belongs to s.
func (s *Scope) Ones(dtype DType, shape ...int) *Tensor { return s.full("ones", dtype, 1, shape) }

// Full is the function [Full] for a tensor that belongs to s.
func (s *Scope) Full(dtype DType, value Number, shape ...int) *Tensor {
	return s.full("full", dtype, value, shape)
}

func (s *Scope) full(op string, dtype DType, value Number, shape []int) *Tensor {
	return s.create(op, dtype, shape, func(dst []byte) error {
		element := api.Bytes(make([]uint64, 1))[:dtype.Size()]
		if err := encodeNumber(element, dtype, value); err != nil {
			return err
		}
		return s.repeat(dst, element)
	})
}

// taskBytes is how much one task fills or copies.
const taskBytes = 128 << 10

// repeat fills dst with copies of element.
func (s *Scope) repeat(dst, element []byte) error {
	size := copy(dst, element)
	if len(dst) <= taskBytes {
		replicate(dst, size)
		return nil
	}
	return s.inTasks(len(dst), taskBytes, func(first, last int) {
		if first > 0 {
			copy(dst[first:], dst[:size])
		}
		replicate(dst[first:last], size)
	})
}

// replicate fills data with copies of its first bytes.
func replicate(data []byte, filled int) {
	// The pattern is doubled until it is this long, and then copied from L1.
	const patternBytes = 8 << 10
	for filled < len(data) {
		filled += copy(data[filled:], data[:min(filled, patternBytes)])
	}
}

// Eye is the function [Eye] for a tensor that belongs to s.
func (s *Scope) Eye(dtype DType, rows, columns int) *Tensor {
	return s.create("eye", dtype, []int{rows, columns}, func(dst []byte) error {
		one := api.Bytes(make([]uint64, 1))[:dtype.Size()]
		err := cmp.Or(encodeNumber(one, dtype, 1), s.repeat(dst, make([]byte, len(one))))
		for i := range min(rows, columns) {
			copy(dst[i*(columns+1)*len(one):], one)
		}
		return err
	})
}

// Linspace is the function [Linspace] for a tensor that belongs to s.
func (s *Scope) Linspace(dtype DType, start, stop float64, n int) *Tensor {
	step := stop/float64(max(n-1, 1)) - start/float64(max(n-1, 1))
	return s.generateFloats("linspace", dtype, []int{n}, func(first int, values []float64) {
		for j := range values {
			// Counting from the nearer end makes both ends exact.
			if i := first + j; i < (n+1)/2 {
				values[j] = start + float64(float64(i)*step)
			} else {
				values[j] = stop - float64(float64(n-1-i)*step)
			}
		}
	})
}

// Arange is the function [Arange] for a tensor that belongs to s.
func (s *Scope) Arange(dtype DType, start, stop, step Number) *Tensor {
	from, fromErr := readNumber(start)
	to, toErr := readNumber(stop)
	by, byErr := readNumber(step)
	if err := cmp.Or(fromErr, toErr, byErr); err != nil {
		return failed("arange", err)
	}
	steps := math.Ceil((to.float - from.float) / by.float)
	if math.IsNaN(steps) || math.IsInf(steps, 0) || math.IsInf(by.float, 0) {
		return failed("arange", api.Errorf(ErrArgument, "cannot count from %v to %v in steps of %v", from, to, by))
	}
	if dtype.Kind() != KindFloat {
		return s.arangeIntegers(dtype, from, to, by)
	}
	n := int(min(max(steps, 0), 2*api.MaxElements))
	return s.generateFloats("arange", dtype, []int{n}, func(first int, values []float64) {
		countFloats(values, float64(first), from.float, by.float)
	})
}

func (s *Scope) arangeIntegers(dtype DType, from, to, by number) *Tensor {
	start, startErr := from.integerAs(I64)
	stop, stopErr := to.integerAs(I64)
	step, stepErr := by.integerAs(I64)
	low, high := start, stop
	if by.float < 0 {
		low, high = stop, start
	}
	var n uint64
	err := cmp.Or(startErr, stopErr, stepErr)
	if err == nil && dtype.Valid() && int64(low) < int64(high) {
		n = (high-low-1)/by.magnitude + 1
		_, startErr = from.integerAs(dtype)
		_, stopErr = intNumber(int64(start + (n-1)*step)).integerAs(dtype)
		err = cmp.Or(startErr, stopErr)
	}
	if err != nil {
		return failed("arange", err)
	}
	return generate(s, "arange", dtype, []int{int(min(n, math.MaxInt))}, func(first int, values []uint64) {
		countIntegers(values, start+uint64(first)*step, step)
	})
}

// countFloats sets values[i] to start + (first+i)*step. It counts in floats, four
// at a time, which is exact and spares a conversion for each.
func countFloats(values []float64, first, start, step float64) {
	at := func(i float64) float64 { return start + float64(i*step) }
	for ; len(values) >= 4; values, first = values[4:], first+4 {
		values[0], values[1], values[2], values[3] = at(first), at(first+1), at(first+2), at(first+3)
	}
	for i := range values {
		values[i] = at(first + float64(i))
	}
}

func countIntegers(values []uint64, next, step uint64) {
	for ; len(values) >= 4; values, next = values[4:], next+4*step {
		values[0], values[1], values[2], values[3] = next, next+step, next+2*step, next+3*step
	}
	for i := range values {
		values[i] = next + uint64(i)*step
	}
}

func (s *Scope) generateFloats(op string, dtype DType, shape []int, produce func(first int, values []float64)) *Tensor {
	if dtype.Kind() != KindFloat {
		return notCreated(op, dtype, shape, api.Errorf(ErrDType, "%s does not take %v, only %v", op, dtype, api.Floats))
	}
	return generate(s, op, dtype, shape, produce)
}

// batch is the memory for the values that generate has in L1 at a time.
type batch struct {
	words [batchElements]uint64
	// length and stride lay the values out. They would escape as local variables.
	length, stride [1]int
}

const batchElements = 2048

var batches = sync.Pool{New: func() any { return new(batch) }}

// generate makes a tensor whose elements depend on their position alone. produce
// gives those from first on in a wide type: floats are then rounded, and integers
// keep their low bits.
func generate[T float64 | uint64](s *Scope, op string, dtype DType, shape []int, produce func(first int, values []T)) *Tensor {
	const taskElements = 8 * batchElements
	return s.create(op, dtype, shape, func(dst []byte) error {
		return s.inTasks(len(dst)/dtype.Size(), taskElements, func(first, last int) {
			if dtype.Size() == 8 {
				produce(first, elementsOf[T](dst)[first:last])
				return
			}
			b := batches.Get().(*batch)
			defer batches.Put(b)
			for ; first < last; first += batchElements {
				values := elementsOf[T](api.Bytes(b.words[:min(batchElements, last-first)]))
				produce(first, values)
				b.narrow(dst[first*dtype.Size():], dtype, api.DTypeOf[T](), len(values))
			}
		})
	})
}

// narrow writes the batch's first n values to the start of dst.
func (b *batch) narrow(dst []byte, dtype, wide DType, n int) {
	// Fewer values than this do not pay for a call of the vector casts.
	const fewest = 256
	words := b.words[:n]
	if wide == U64 {
		storeIntegers(dst, dtype, words)
		return
	}
	b.length[0], b.stride[0] = n, 1
	layout := api.Layout{Shape: b.length[:], Strides: b.stride[:]}
	to, from := api.View{DType: dtype, Layout: layout, Data: dst}, api.View{DType: wide, Layout: layout, Data: api.Bytes(words)}
	if n < fewest || dispatch.Copy(context.Background(), 1, &to, &from) != nil {
		storeFloats(dst, dtype, elementsOf[float64](from.Data))
	}
}

// inTasks cuts [0, n) into ranges of the given length and shares them out.
func (s *Scope) inTasks(n, length int, task func(first, last int)) error {
	ctx, threads := s.limits()
	return workers.Run(ctx, threads, (n+length-1)/length, func(i int) { task(i*length, min((i+1)*length, n)) })
}
