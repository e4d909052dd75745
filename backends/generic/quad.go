package generic

import "unsafe"

// quad is four running sums. Go keeps the fields of so small a struct in
// registers, which it never does for an array.
type quad[T factor] struct{ a, b, c, d T }

// four is the elements from i on of the array at p.
func four[T any](p unsafe.Pointer, i int) *[4]T { return (*[4]T)(at[T](p, i)) }

func (q quad[T]) plus(x *[4]T) quad[T] {
	return quad[T]{q.a + x[0], q.b + x[1], q.c + x[2], q.d + x[3]}
}

func (q quad[T]) plusScaled(scale T, x *[4]T) quad[T] {
	return quad[T]{q.a + scale*x[0], q.b + scale*x[1], q.c + scale*x[2], q.d + scale*x[3]}
}

func (q quad[T]) plusProducts(x, y *[4]T) quad[T] {
	return quad[T]{q.a + x[0]*y[0], q.b + x[1]*y[1], q.c + x[2]*y[2], q.d + x[3]*y[3]}
}

func (q quad[T]) dot(x *[4]T) T { return (q.a*x[0] + q.b*x[1]) + (q.c*x[2] + q.d*x[3]) }

func (q quad[T]) total() T { return (q.a + q.b) + (q.c + q.d) }

func (q quad[T]) store(out *[4]T) { out[0], out[1], out[2], out[3] = q.a, q.b, q.c, q.d }
