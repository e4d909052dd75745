"""Exponentials, logarithms, hyperbolic functions, and powers of floats."""

import math
from collections.abc import Iterator

from kiln_torch.case import Case
from kiln_torch.dtypes import FLOATS, FORMATS
from kiln_torch.operands import Source, specials, tensor

_GROWING = ("expm1", "sinh", "cosh", "tanh")
# The logarithms and inverse functions, with the range of their random arguments.
_SLOW = {"log1p": (-1, 10), "log2": (0, 10), "log10": (0, 10), "asinh": (-10, 10), "acosh": (1, 10), "atanh": (-1, 1)}


def _hard_arguments(op: str, dtype: str) -> list[float]:
    """Arguments at which a function changes its method, overflows or cancels."""
    form = FORMATS[dtype]
    if op in _GROWING:
        top = math.log(form.largest)
        return [top - 0.01, top + 0.01, top + 0.6, -top - 0.6, top + 0.8, 1e-4, -1e-4, 0.3466, 0.62, -0.63, 0.99, -17]
    epsilon = 2.0 ** (1 - form.digits)
    return [1 + epsilon, 1 - epsilon / 2, epsilon / 2 - 1, epsilon, -1e-4, 0.749, 1.5, 8, 1e3, 6e4, 37 * form.smallest]


def _powers(dtype: str) -> Iterator[Case]:
    source, inf = Source("pow", dtype), math.inf
    yield Case("pow", "random", [source.uniform(dtype, 3, 7, low=0, high=9), source.uniform(dtype, 7, low=-4, high=4)])
    yield Case("pow", "whole", [source.whole(dtype, 19, low=-9, high=9), source.whole(dtype, 19)])
    edges = [0.0, -0.0, 1, -1, 0.5, -2, inf, -inf, math.nan]
    yield Case("pow", "special", [tensor(dtype, [[x] for x in edges]), tensor(dtype, [*edges, 3, -3])])
    yield Case("pow", "near-one", [tensor(dtype, [1.001, 0.999, 1.01, -1.01]), tensor(dtype, [6e4, 6e4, -999, 999])])
    for exponent in (2, 3, 0.5, -0.5, -1, -2):
        yield Case("pow", f"by{exponent}", [tensor(dtype, [*edges, 7.3]), tensor(dtype, [exponent])])


def cases() -> Iterator[Case]:
    """Yields the family's cases."""
    for dtype in FLOATS:
        for op in (*_GROWING, *_SLOW):
            low, high = _SLOW.get(op, (-6, 6))
            yield Case(op, "random", [Source(op, dtype).uniform(dtype, 3, 7, low=low, high=high)])
            yield Case(op, "special", [tensor(dtype, specials(dtype))])
            yield Case(op, "hard", [tensor(dtype, _hard_arguments(op, dtype))])
        yield from _powers(dtype)
    yield Case("pow", "f32-exponent", [tensor("bf16", [3, 0.3]), tensor("f32", 2)])
    yield Case("pow", "empty", [Source().uniform("f32", 3, 0), tensor("f32", 2)])
    yield Case("tanh", "refused", [tensor("i32", [1])], error=True)
