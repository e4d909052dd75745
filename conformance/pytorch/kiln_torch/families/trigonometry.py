"""The tangent, the inverse functions of angles, and kin that share their cases."""

import math
from collections.abc import Iterator

from kiln_torch.case import Case
from kiln_torch.dtypes import FLOATS, FORMATS
from kiln_torch.operands import Source, specials, tensor


def _hard_arguments(op: str, dtype: str) -> list[float]:
    """Arguments at which a function changes its method or cancels."""
    form = FORMATS[dtype]
    if op == "tan":
        turns = [k * math.pi / 4 for k in (1, 2, 3, -4, 6, 58, 20002)]
        return [x for x in (*turns, 1e-5, 355, -52174, 1e6, 3e9, -1e22) if abs(x) < form.largest]
    epsilon = 2.0 ** (1 - form.digits)
    sizes = [1e-4, 0.5, 0.5 + epsilon, 1 - epsilon, 1 + epsilon, 3.9, 5.9, 6e4]
    return sizes + [-x for x in sizes]


def cases() -> Iterator[Case]:
    """Yields the family's cases."""
    for dtype in FLOATS:
        for op, reach in {"tan": 10, "asin": 1, "acos": 1, "atan": 5, "erf": 3, "rsqrt": 10, "reciprocal": 10}.items():
            low = 0 if op == "rsqrt" else -reach
            yield Case(op, "random", [Source(op, dtype).uniform(dtype, 3, 7, low=low, high=reach)])
            yield Case(op, "special", [tensor(dtype, specials(dtype))])
            yield Case(op, "hard", [tensor(dtype, _hard_arguments(op, dtype))])
        for op in ("atan2", "hypot"):
            source, edges = Source(op, dtype), specials(dtype)
            yield Case(op, "random", [source.uniform(dtype, 3, 7), source.uniform(dtype, 7)])
            yield Case(op, "special", [tensor(dtype, [[x] for x in edges]), tensor(dtype, edges)])
    yield Case("atan2", "refused", [tensor("i32", [1]), tensor("i32", [1])], error=True)
