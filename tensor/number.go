package tensor

import (
	"math"
	"math/bits"
	"reflect"
	"strconv"

	"github.com/kiln/kiln/api"
)

// Number is a Go integer, float or bool of any type, or a Float16 or BFloat16.
// Integers stay exact. One that an integer dtype cannot hold is an error.
type Number = any

// number is a Number that has been read.
type number struct {
	float float64
	// If whole is set, the number is exactly magnitude, with the sign of float.
	whole     bool
	magnitude uint64
}

func readNumber(value Number) (number, error) {
	switch x := value.(type) {
	case Float16:
		return floatNumber(float64(x.Float32())), nil
	case BFloat16:
		return floatNumber(float64(x.Float32())), nil
	case bool:
		if x {
			return floatNumber(1), nil
		}
		return floatNumber(0), nil
	}
	switch v := reflect.ValueOf(value); {
	case v.CanFloat():
		return floatNumber(v.Float()), nil
	case v.CanInt():
		return intNumber(v.Int()), nil
	case v.CanUint():
		return number{float64(v.Uint()), true, v.Uint()}, nil
	}
	return number{}, api.Errorf(ErrArgument, "a value of type %v is not a number", reflect.TypeOf(value))
}

func floatNumber(x float64) number {
	if size := math.Abs(x); size < 1<<64 && size == math.Trunc(size) {
		return number{x, true, uint64(size)}
	}
	return number{float: x}
}

func intNumber(x int64) number {
	if x < 0 {
		return number{float64(x), true, -uint64(x)}
	}
	return number{float64(x), true, uint64(x)}
}

func (n number) String() string {
	switch {
	case !n.whole:
		return strconv.FormatFloat(n.float, 'g', -1, 64)
	case n.float < 0:
		return "-" + strconv.FormatUint(n.magnitude, 10)
	}
	return strconv.FormatUint(n.magnitude, 10)
}

// integerAs returns n in two's complement, if an integer or bool dtype holds it.
func (n number) integerAs(dtype DType) (uint64, error) {
	width := 8 * dtype.Size()
	if dtype == Bool {
		width = 1
	} else if api.Signed.Has(dtype) {
		width--
	}
	switch negative := n.float < 0; {
	case n.whole && !negative && bits.Len64(n.magnitude) <= width:
		return n.magnitude, nil
	case n.whole && negative && api.Signed.Has(dtype) && bits.Len64(n.magnitude-1) <= width:
		return -n.magnitude, nil
	}
	return 0, api.Errorf(ErrArgument, "%v cannot hold the number %v", dtype, n)
}

// encodeNumber writes value as one element.
func encodeNumber(dst []byte, dtype DType, value Number) error {
	n, err := readNumber(value)
	if err != nil {
		return err
	}
	if dtype.Kind() == KindFloat {
		storeFloats(dst, dtype, []float64{n.float})
		return nil
	}
	integer, err := n.integerAs(dtype)
	storeIntegers(dst, dtype, []uint64{integer})
	return err
}

// storeFloats rounds values to a float dtype and writes them at the start of dst.
func storeFloats(dst []byte, dtype DType, values []float64) {
	switch dtype {
	case F64:
		copy(elementsOf[float64](dst), values)
	case F32:
		convert(elementsOf[float32](dst), values)
	case F16:
		for i, x := range values {
			elementsOf[Float16](dst)[i] = api.NewFloat16(x)
		}
	default:
		for i, x := range values {
			elementsOf[BFloat16](dst)[i] = api.NewBFloat16(x)
		}
	}
}

// storeIntegers writes the low bits of values at the start of dst.
func storeIntegers(dst []byte, dtype DType, values []uint64) {
	switch dtype.Size() {
	case 8:
		copy(elementsOf[uint64](dst), values)
	case 4:
		convert(elementsOf[uint32](dst), values)
	case 2:
		convert(elementsOf[uint16](dst), values)
	default:
		convert(dst, values)
	}
}

func convert[To float32 | uint32 | uint16 | uint8, From float64 | uint64](dst []To, values []From) {
	dst = dst[:len(values)]
	for i, x := range values {
		dst[i] = To(x)
	}
}

func elementsOf[T Element](data []byte) []T { return api.Storage[T](&api.View{Data: data}) }
