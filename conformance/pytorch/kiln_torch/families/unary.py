"""Functions of one element."""

import math
from collections.abc import Iterator

from kiln_torch.case import Case
from kiln_torch.dtypes import FLOATS, FORMATS, NUMBERS
from kiln_torch.operands import Source, specials, tensor


def _hard_arguments(op: str, dtype: str) -> list[float]:
    """Arguments at which a function's range reduction changes, overflows or cancels."""
    form = FORMATS[dtype]
    if op == "exp":
        edges = [math.log(form.largest), math.log(form.smallest_normal), math.log(form.smallest)]
        return [edge + step for edge in edges for step in (-1, -0.01, 0.01, 1)] + [1e-4, -1e-4, 0.3466, -0.3466]
    if op in ("sin", "cos"):
        turns = [k * math.pi / 2 for k in (0.5, 1, 2, -3, 4, 7, 100, 10001)]
        return [x for x in (*turns, 1e-5, 355, -52174, 1e6, 3e9, -1e22) if abs(x) < form.largest]
    epsilon = 2.0 ** (1 - form.digits)
    return [1 + epsilon, 1 - epsilon / 2, 0.7071, 1.4142, 2, 4, 1e-3, 6e4, 37 * form.smallest]


def cases() -> Iterator[Case]:
    """Yields the family's cases."""
    for op in ("exp", "log", "sqrt", "sin", "cos"):
        for dtype in FLOATS:
            low = 0 if op in ("log", "sqrt") else -10
            yield Case(op, "random", [Source(op, dtype).uniform(dtype, 3, 7, low=low, high=10)])
            yield Case(op, "special", [tensor(dtype, specials(dtype))])
            yield Case(op, "hard", [tensor(dtype, _hard_arguments(op, dtype))])
    for op in ("neg", "abs"):
        for dtype in NUMBERS:
            yield Case(op, "special", [tensor(dtype, [*specials(dtype), 2, 77])])
    yield Case("exp", "scalar", [tensor("f32", 0.5)])
    yield Case("exp", "empty", [Source().uniform("f32", 3, 0)])
    yield Case("exp", "refused", [tensor("i32", [1])], error=True)
