"""Reductions over any axes."""

import math
from collections.abc import Iterator

import numpy as np

from kiln_torch.case import Case, size
from kiln_torch.dtypes import ALL, FLOATS, NUMBERS
from kiln_torch.operands import Source, specials, tensor

_DTYPES = {"sum": ALL, "mean": NUMBERS, "amax": ALL, "argmax": NUMBERS}
# Both sides of vectors and of unrolled loops.
_LENGTHS = (1, 7, 8, 9, 15, 16, 17, 33, 63, 64, 65, 129)


def _along(op: str, dim: int, keepdim: bool = False) -> dict[str, object]:
    attrs: dict[str, object] = {"dim": dim} if op == "argmax" else {"dims": [dim]}
    return attrs | {"keepdim": True} if keepdim else attrs


def _every_dtype(op: str, dtype: str) -> Iterator[Case]:
    source = Source(op, dtype)
    yield Case(op, "all", [source.uniform(dtype, 2, 3)])
    wide = source.whole(dtype, 5, 67, low=-40, high=41, period=11)
    yield Case(op, "rows", [wide], _along(op, -1, keepdim=True))
    yield Case(op, "columns", [wide], _along(op, 0))
    if dtype in FLOATS:
        lines = np.full((5, 35), -2.0)
        lines[0, 34], lines[1, 0], lines[2, 17], lines[3, 3:5] = math.nan, math.nan, math.inf, (math.inf, -math.inf)
        lines[4] = -math.inf
        for dim in (0, 1):
            yield Case(op, f"special-dim{dim}", [tensor(dtype, lines)], _along(op, dim))
    else:
        edges = specials(dtype)[:4] + specials(dtype)[-2:]
        yield Case(op, "special", [tensor(dtype, [edges, edges[::-1]])], _along(op, 0))


def _shapes(op: str) -> Iterator[Case]:
    source = Source(op)
    for n in _LENGTHS:
        # The last element decides the first row's maximum, and the first element the second's.
        rows = source.whole("f32", 2, n, low=-9, high=0)
        rows.values[0, -1] = rows.values[1, 0] = -0.5
        yield Case(op, f"rows-of-{n}", [rows], _along(op, 1))
        yield Case(op, f"{n}-columns", [source.whole("f32", 3, n, low=-99, high=99, period=13)], _along(op, 0))
    for shape in [(301, 517), (50021, 3), (3, 50021)]:
        dim = int(shape[0] < shape[1])
        x = source.whole("f32", *shape, low=-9, high=99, period=13)
        yield Case(op, f"large-{size(*shape)}", [x], _along(op, dim))
    large = source.whole("f32", 301, 517, low=-9, high=99, period=13)
    yield Case(op, "large-columns", [large], _along(op, 0))
    yield Case(op, "large-all", [large])
    block = source.uniform("f32", 3, 4, 5)
    yield Case(op, "middle", [block], _along(op, 1))
    yield Case(op, "all-keepdim", [block], {"keepdim": True})
    if op != "argmax":
        yield Case(op, "outer-axes", [block], {"dims": [2, 0], "keepdim": True})
        yield Case(op, "axis-twice", [tensor("f32", [1])], {"dims": [0, -1]}, error=True)
    yield Case(op, "scalar", [tensor("f32", 2.5)])
    yield Case(op, "no-lines", [source.whole("f32", 0, 3)], _along(op, 1))
    yield Case(op, "empty-lines", [source.whole("f32", 3, 0)], _along(op, 1), error=op in ("amax", "argmax"))


def cases() -> Iterator[Case]:
    """Yields the family's cases."""
    for op, dtypes in _DTYPES.items():
        for dtype in dtypes:
            yield from _every_dtype(op, dtype)
        yield from _shapes(op)
    for dim, shape in enumerate([(200_000, 2), (2, 200_000)]):
        yield Case("sum", f"no-drift-dim{dim}", [tensor("f32", np.full(shape, 0.1))], {"dims": [dim]})
