"""Arithmetic on two broadcast operands."""

from collections.abc import Iterator

from kiln_torch.case import Case, size
from kiln_torch.dtypes import ALL, FLOATS, HALVES, INTEGERS, NUMBERS, Array
from kiln_torch.operands import Operand, Source, specials, tensor


def _divisor(op: str, x: Operand) -> Operand:
    """Replaces the zeros that an integer division would refuse."""
    if op != "div" or x.dtype in FLOATS:
        return x
    values: Array = x.values.copy()
    values[values == 0] = 3
    return Operand(x.dtype, values)


def _arithmetic(op: str, dtype: str) -> Iterator[Case]:
    source, edges = Source(op, dtype), specials(dtype)
    # The subnormals of f32 stand for those of every float.
    edges = edges if dtype == "f32" else edges[:8]
    if dtype in ("i64", "u64"):
        edges = edges[:3] + edges[4:6]
    column, row = tensor(dtype, [[x] for x in edges]), _divisor(op, tensor(dtype, edges))
    yield Case(op, "special", [column, row])
    x = source.uniform(dtype, 7)
    yield Case(op, "random", [x, _divisor(op, source.uniform(dtype, 7))])
    yield Case(op, "scalar-right", [x, tensor(dtype, 3)])
    yield Case(op, "scalar-left", [tensor(dtype, 100), _divisor(op, x)])
    if dtype in HALVES:
        yield Case(op, "f32-scalar-right", [x, tensor("f32", 1.00390625 + 2**-12)])
        yield Case(op, f"scalar-left-of-{dtype}", [tensor("f32", 0.3), x])


def cases() -> Iterator[Case]:
    """Yields the family's cases."""
    for op in ("add", "sub", "mul", "div", "maximum"):
        for dtype in ALL if op == "maximum" else NUMBERS:
            yield from _arithmetic(op, dtype)
    for dtype in INTEGERS:
        yield Case("div", "by-zero", [tensor(dtype, [5] * 70), tensor(dtype, [1] * 69 + [0])], error=True)
    for left, right in [((), ()), ((2, 1, 3), (4, 1)), ((33, 3), (3,)), ((5, 17), (5, 1)), ((2, 0), (1,))]:
        source = Source(left, right)
        inputs = [source.whole("f32", *left), source.whole("f32", *right)]
        yield Case("sub", f"broadcast-{size(*left)}-{size(*right)}", inputs)
    yield Case("add", "other-shapes", [tensor("f32", [1, 2]), tensor("f32", [1, 2, 3])], error=True)
    yield Case("add", "other-dtypes", [tensor("f32", [1]), tensor("f64", [1])], error=True)
