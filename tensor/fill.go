package tensor

import (
	"cmp"
	"math"
	"sync"

	"github.com/kiln/kiln/api"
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

// repeat fills dst with copies of element.
func (s *Scope) repeat(dst, element []byte) error {
	const taskBytes = 128 << 10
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
		for i := range values {
			values[i] = from.float + float64(float64(first+i)*by.float)
		}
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
	return generate(s, "arange", dtype, []int{int(min(n, math.MaxInt))}, storeIntegers, func(first int, values []uint64) {
		for i := range values {
			values[i] = start + uint64(first+i)*step
		}
	})
}

func (s *Scope) generateFloats(op string, dtype DType, shape []int, produce func(first int, values []float64)) *Tensor {
	if dtype.Kind() != KindFloat {
		return notCreated(op, dtype, shape, api.Errorf(ErrDType, "%s does not take %v, only %v", op, dtype, api.Floats))
	}
	return generate(s, op, dtype, shape, storeFloats, produce)
}

// batch is the memory for the values that generate has in L1 at a time.
type batch [1024]uint64

var batches = sync.Pool{New: func() any { return new(batch) }}

// generate makes a tensor whose elements depend on their position alone. produce
// gives those from first on in a wide type, and store narrows them.
func generate[T float64 | uint64](s *Scope, op string, dtype DType, shape []int,
	store func([]byte, DType, []T), produce func(first int, values []T),
) *Tensor {
	const taskElements = 8 * len(batch{})
	return s.create(op, dtype, shape, func(dst []byte) error {
		return s.inTasks(len(dst)/dtype.Size(), taskElements, func(first, last int) {
			b := batches.Get().(*batch)
			defer batches.Put(b)
			for ; first < last; first += len(b) {
				values := elementsOf[T](api.Bytes(b[:min(len(b), last-first)]))
				produce(first, values)
				store(dst[first*dtype.Size():], dtype, values)
			}
		})
	})
}

// inTasks cuts [0, n) into ranges of the given length and shares them out.
func (s *Scope) inTasks(n, length int, task func(first, last int)) error {
	ctx, threads := s.limits()
	return workers.Run(ctx, threads, (n+length-1)/length, func(i int) { task(i*length, min((i+1)*length, n)) })
}
