package generic

import (
	"slices"
	"unsafe"

	"github.com/kiln/kiln/api"
)

func addIntegerMaps[T integer](k *api.Kernels) {
	addNumberMaps[T](k)
	d := api.DTypeOf[T]()
	k.Map[api.Abs][d] = unary(func(out, a []T) { each(out, a, func(x T) T { return choose(x < 0, -x, x) }) })
	k.Map[api.Pow][d] = binary(func(out, a, b []T) { each2(out, a, b, integerPower[T]) })

	k.Map[api.Div][d] = division(func(out, a, b []T) { each2(out, a, b, func(x, y T) T { return x / y }) })
	k.Map[api.Fmod][d] = division(func(out, a, b []T) { each2(out, a, b, func(x, y T) T { return x % y }) })
	k.Map[api.FloorDivide][d] = division(func(out, a, b []T) { each2(out, a, b, func(x, y T) T { return choose(roundedUp(x%y, y), x/y-1, x/y) }) })
	k.Map[api.Remainder][d] = division(func(out, a, b []T) { each2(out, a, b, func(x, y T) T { return choose(roundedUp(x%y, y), x%y+y, x%y) }) })

	k.Map[api.BitwiseAnd][d] = binary(func(out, a, b []T) { each2(out, a, b, func(x, y T) T { return x & y }) })
	k.Map[api.BitwiseOr][d] = binary(func(out, a, b []T) { each2(out, a, b, func(x, y T) T { return x | y }) })
	k.Map[api.BitwiseXor][d] = binary(func(out, a, b []T) { each2(out, a, b, func(x, y T) T { return x ^ y }) })
	k.Map[api.BitwiseNot][d] = unary(func(out, a []T) { each(out, a, func(x T) T { return ^x }) })
	// A negative count becomes a huge one, which shifts every bit out.
	k.Map[api.ShiftLeft][d] = binary(func(out, a, b []T) { each2(out, a, b, func(x, count T) T { return x << uint64(count) }) })
	k.Map[api.ShiftRight][d] = binary(func(out, a, b []T) { each2(out, a, b, func(x, count T) T { return x >> uint64(count) }) })
}

// roundedUp reports whether a truncated division that left rest gave more than the true quotient.
func roundedUp[T integer](rest, divisor T) bool { return rest != 0 && rest^divisor < 0 }

// division makes a kernel that fails where Go's division would panic.
//
//go:noinline
func division[T integer](loop func(out, a, b []T)) api.MapKernel {
	divide := binary(loop)
	return func(dst, a, b, c unsafe.Pointer, n int, repeat api.Repeat) bool {
		divisors := span[T](b, (n-1)&indexMask(repeat&api.RepeatB)+1)
		return !slices.Contains(divisors, 0) && divide(dst, a, b, c, n, repeat)
	}
}

// integerPower wraps. As in PyTorch, a negative power is 0 unless the base is 1 or -1.
func integerPower[T integer](base, exponent T) T {
	if exponent < 0 {
		if base != 1 && base != ^T(0) {
			return 0
		}
		exponent &= 1
	}
	power := T(1)
	for ; exponent != 0; exponent >>= 1 {
		if exponent&1 != 0 {
			power *= base
		}
		base *= base
	}
	return power
}
