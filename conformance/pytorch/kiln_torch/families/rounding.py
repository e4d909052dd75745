"""Rounding floats and their quotients to whole numbers."""

from collections.abc import Iterator

from kiln_torch.case import Case
from kiln_torch.dtypes import FLOATS, FORMATS
from kiln_torch.operands import Source, specials, tensor


def cases() -> Iterator[Case]:
    """Yields the family's cases."""
    for dtype in FLOATS:
        digits = FORMATS[dtype].digits
        whole = 2.0 ** (digits - 1)
        ties = [0.5 - 2.0 ** (-1 - digits), 0.5, 1.5, 2.5, 2.75, whole - 0.5, whole + 1]
        for op in ("round", "floor", "ceil", "trunc"):
            yield Case(op, "special", [tensor(dtype, specials(dtype))])
            yield Case(op, "ties", [tensor(dtype, ties + [-x for x in ties])])
        for op in ("fmod", "remainder", "floor_divide"):
            source, edges = Source(op, dtype), specials(dtype)[:7]
            yield Case(op, "random", [source.uniform(dtype, 3, 7, low=-50, high=50), source.uniform(dtype, 7)])
            yield Case(op, "special", [tensor(dtype, [[x] for x in edges]), tensor(dtype, edges)])
            # 1/0.1 rounds up to 10, and the last quotients have more digits than the dtype.
            dividends = [[1], [-1], [-1e-4], [3 * whole], [-30 * whole]]
            yield Case(op, "inexact-quotient", [tensor(dtype, dividends), tensor(dtype, [0.1, -0.1, 3, 0.007])])
