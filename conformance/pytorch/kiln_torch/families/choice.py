"""Comparisons, and the operations that choose by them."""

import math
from collections.abc import Iterator

from kiln_torch.case import Case
from kiln_torch.dtypes import ALL, FLOATS, HALVES, NUMBERS
from kiln_torch.operands import Source, specials, tensor


def _comparisons(dtype: str) -> Iterator[Case]:
    edges = specials(dtype)[:7]
    column, row = tensor(dtype, [[x] for x in edges]), tensor(dtype, edges)
    for op in ("eq", "ne", "lt", "le", "gt", "ge", "minimum"):
        yield Case(op, "special", [column, row])
    if dtype in HALVES:
        yield Case("lt", "f32-scalar", [tensor(dtype, [0.5, 1, 2]), tensor("f32", 1 + 2**-20)])


def _where(dtype: str) -> Iterator[Case]:
    source, edges = Source("where", dtype), specials(dtype)
    cond = source.uniform("bool", len(edges))
    yield Case("where", f"special-{dtype}", [cond, tensor(dtype, edges), tensor(dtype, edges[::-1])])
    operands = [source.uniform("bool", 3, 1), source.uniform(dtype, 4), tensor(dtype, 1)]
    yield Case("where", f"broadcast-{dtype}", operands)
    if dtype in HALVES:
        yield Case("where", f"f32-scalar-{dtype}", [cond, tensor(dtype, edges), tensor("f32", 0.3)])


def _clamp(dtype: str) -> Iterator[Case]:
    source, x = Source("clamp", dtype), tensor(dtype, [*specials(dtype), 5])
    low, high = tensor(dtype, 2), tensor(dtype, 9)
    yield Case("clamp", "both", [x, low, high])
    yield Case("clamp", "min", [x, low])
    yield Case("clamp", "max", [x, None, high])
    yield Case("clamp", "crossed-bounds", [source.whole(dtype, 9) for _ in range(3)])
    if dtype in FLOATS:
        bounds = [tensor(dtype, [math.nan, 0, 0]), tensor(dtype, [2, math.nan, 2])]
        yield Case("clamp", "nan-bounds", [tensor(dtype, 1), *bounds])


def cases() -> Iterator[Case]:
    """Yields the family's cases."""
    for dtype in ALL:
        yield from _comparisons(dtype)
        yield from _where(dtype)
    for dtype in NUMBERS:
        yield from _clamp(dtype)
        for op in ("sign", "isnan", "isinf") if dtype in FLOATS else ("sign",):
            yield Case(op, "special", [tensor(dtype, specials(dtype))])
    yield Case("clamp", "no-bounds", [tensor("f32", specials("f32"))])
    yield Case("where", "cond-is-not-bool", [tensor("u8", [1]), tensor("f32", [1]), tensor("f32", [2])], error=True)
    yield Case("eq", "other-dtypes", [tensor("i32", [1]), tensor("u32", [1])], error=True)
