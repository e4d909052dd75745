package tensor

import (
	"cmp"
	"math"
	"math/bits"
	"math/rand/v2"
	"sync/atomic"

	"github.com/kiln/kiln/api"
)

// Generator makes random tensors. It is safe to share. One seed gives the same
// values on every backend, architecture and thread count. It is not for secrets.
// The zero Generator has the seed 0.
//
// Each element comes from one word of SplitMix64, which is a function of a
// counter, so a call reserves its range of the counter and threads fill it in any order.
type Generator struct {
	own atomic.Uint64
	// borrowed, if not nil, is another generator's counter, used in place of own.
	borrowed *atomic.Uint64
	scope    *Scope
}

// Random is the default generator. It is seeded by the system until [Seed] is called.
var Random = NewGenerator(rand.Uint64())

// Seed restarts the default generator.
func Seed(seed uint64) { Random.Seed(seed) }

// NewGenerator returns a generator that starts from seed.
func NewGenerator(seed uint64) *Generator {
	g := new(Generator)
	g.Seed(seed)
	return g
}

// Seed restarts g.
func (g *Generator) Seed(seed uint64) { g.counter().Store(seed) }

// In returns a generator that draws from g's sequence, and whose tensors belong to s.
func (g *Generator) In(s *Scope) *Generator { return &Generator{borrowed: g.counter(), scope: s} }

func (g *Generator) counter() *atomic.Uint64 { return cmp.Or(g.borrowed, &g.own) }

// Uniform returns floats in [low, high), with the bounds rounded to dtype.
func (g *Generator) Uniform(dtype DType, low, high float64, shape ...int) *Tensor {
	from, to := roundTo(dtype, low), roundTo(dtype, high)
	width := to - from
	if !isFinite(width) || width < 0 {
		return notCreated("uniform", dtype, shape, api.Errorf(ErrArgument, "[%v, %v) is not a finite range of %v", low, high, dtype))
	}
	// Below this, no dtype rounds a value up to the excluded bound.
	safe := min(to-math.Abs(to)/64, to-0x1p-20)
	words := g.reserve(shape)
	return g.scope.generateFloats("uniform", dtype, shape, func(first int, values []float64) {
		words := words.skip(first)
		for i := range values {
			x := from + float64(unit(words.next())*width)
			if x >= safe && roundTo(dtype, x) >= to {
				x = from
			}
			values[i] = x
		}
	})
}

// Normal returns floats from a normal distribution.
func (g *Generator) Normal(dtype DType, mean, std float64, shape ...int) *Tensor {
	if !isFinite(mean) || !isFinite(std) || std < 0 {
		return notCreated("normal", dtype, shape,
			api.Errorf(ErrArgument, "the mean %v and deviation %v must be finite, and the deviation not negative", mean, std))
	}
	words, z := g.reserve(shape), normalLayers()
	return g.scope.generateFloats("normal", dtype, shape, func(first int, values []float64) {
		words := words.skip(first)
		for i := range values {
			word := words.next()
			x, inside := z.propose(word)
			if !inside {
				x = z.settle(word)
			}
			values[i] = mean + float64(x*std)
		}
	})
}

// Bernoulli returns elements of any dtype that are 1 with probability p, and otherwise 0.
func (g *Generator) Bernoulli(dtype DType, p float64, shape ...int) *Tensor {
	if p < 0 || p > 1 || math.IsNaN(p) {
		return notCreated("bernoulli", dtype, shape, api.Errorf(ErrArgument, "the probability %v is not in [0, 1]", p))
	}
	one := uint64(1)
	if dtype.Kind() == KindFloat {
		one = floatOnes[dtype]
	}
	words, threshold := g.reserve(shape), uint64(p*(1<<53))
	return generate(g.scope, "bernoulli", dtype, shape, func(first int, values []uint64) {
		words := words.skip(first)
		for i := range values {
			// The borrow of a subtraction, since a branch would be unpredictable.
			values[i] = one * ((words.next()>>11 - threshold) >> 63)
		}
	})
}

// floatOnes holds the bits of 1.0.
var floatOnes = [...]uint64{
	F64: math.Float64bits(1), F32: uint64(math.Float32bits(1)),
	F16: uint64(api.NewFloat16(1)), BF16: uint64(api.NewBFloat16(1)),
}

// Integers returns integers in [low, high), each as likely as any other.
func (g *Generator) Integers(dtype DType, low, high int64, shape ...int) *Tensor {
	if err := checkIntegerRange(dtype, low, high); err != nil {
		return notCreated("integers", dtype, shape, err)
	}
	words, width := g.reserve(shape), uint64(high)-uint64(low)
	// Lemire's method: the few words that would favour some values are drawn again.
	biased := -width % width
	return generate(g.scope, "integers", dtype, shape, func(first int, values []uint64) {
		words := words.skip(first)
		for i := range values {
			word := words.next()
			value, rest := bits.Mul64(word, width)
			for retries := sequence(word); rest < biased; {
				value, rest = bits.Mul64(retries.next(), width)
			}
			values[i] = uint64(low) + value
		}
	})
}

func checkIntegerRange(dtype DType, low, high int64) error {
	if dtype.Kind() != KindInt {
		return api.Errorf(ErrDType, "integers does not take %v, only %v", dtype, api.Integers)
	}
	if low >= high {
		return api.Errorf(ErrArgument, "the range [%d, %d) is empty", low, high)
	}
	_, err := intNumber(low).integerAs(dtype)
	if err == nil {
		_, err = intNumber(high - 1).integerAs(dtype)
	}
	return err
}

// reserve takes one word of g's sequence for each element of a shape.
func (g *Generator) reserve(shape []int) sequence {
	n, _ := api.CountElements(shape) // Making the tensor reports a wrong shape.
	advance := uint64(sequence(0).skip(n))
	return sequence(g.counter().Add(advance) - advance)
}

// sequence is the state of SplitMix64 (Steele, Lea and Flood, 2014).
type sequence uint64

func (s sequence) skip(words int) sequence { return s + sequence(words)*0x9e3779b97f4a7c15 }

func (s *sequence) next() uint64 {
	*s = s.skip(1)
	z := uint64(*s)
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

// unit turns a word's top 53 bits into a value in [0, 1).
func unit(word uint64) float64 { return float64(float64(int64(word>>11)) * 0x1p-53) }

func roundTo(dtype DType, x float64) float64 {
	switch dtype {
	case F32:
		return float64(float32(x))
	case F16:
		return float64(api.NewFloat16(x).Float32())
	case BF16:
		return float64(api.NewBFloat16(x).Float32())
	}
	return x
}

func isFinite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }
