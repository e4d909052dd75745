"""Reductions over any axes, and scans."""

import math
from collections.abc import Iterator

import numpy as np

from kiln_torch.case import Case, size
from kiln_torch.dtypes import ALL, FLOATS, NUMBERS
from kiln_torch.operands import Source, specials, tensor

_DTYPES = {"sum": ALL, "mean": NUMBERS, "amax": ALL, "argmax": NUMBERS}
# These share their loops with the operations above, so they get fewer shapes.
_RELATED = {"prod": ALL, "amin": ALL, "argmin": NUMBERS, "any": ALL, "all": ALL, "var": FLOATS}
_SCANS = ("cumsum", "cumprod", "cummax", "cummin")
# Both sides of vectors and of unrolled loops.
_LENGTHS = (1, 7, 8, 9, 15, 16, 17, 33, 63, 64, 65, 129)


def _along(op: str, dim: int, keepdim: bool = False) -> dict[str, object]:
    attrs: dict[str, object] = {"dim": dim} if op.startswith("arg") else {"dims": [dim]}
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


def _related(op: str, dtype: str) -> Iterator[Case]:
    source = Source(op, dtype)
    x = source.whole(dtype, 3, 19, low=-2, high=3, period=7)
    yield Case(op, "rows", [x], _along(op, 1))
    yield Case(op, "columns", [x], _along(op, 0, keepdim=True))
    if dtype == "f32":
        lines = tensor(dtype, [[1, math.nan, -3, math.nan], [0, math.inf, 2, 2], [-math.inf, 1, -math.inf, 4]])
        yield Case(op, "special", [lines], _along(op, 1))
        yield Case(op, "scalar", [tensor(dtype, 2.5)])
        yield Case(op, "empty-lines", [source.whole(dtype, 3, 0)], _along(op, 1), error=op in ("amin", "argmin"))


def _variance() -> Iterator[Case]:
    source = Source("var")
    for dim, shape in enumerate([(50021, 3), (3, 50021)]):
        x = source.whole("f32", *shape, low=1_000_000, high=1_000_009, period=13)
        yield Case("var", f"large-mean-dim{dim}", [x], {"dims": [dim]})
    yield Case("var", "equal-terms", [tensor("f32", np.full(3001, 0.1))])
    for correction in (0, 2.5, 7):
        attrs: dict[str, object] = {"dims": [1], "correction": correction}
        yield Case("var", f"correction-{correction}", [source.uniform("f32", 2, 5)], attrs)


def _scans(op: str) -> Iterator[Case]:
    for dtype in ALL:
        x = Source(op, dtype).whole(dtype, 2, 9, low=-2, high=3)
        for dim in (0, 1):
            yield Case(op, f"dim{dim}", [x], {"dim": dim})
    lines = np.ones((3, 19))
    lines[0, 5], lines[1, 2], lines[2, 3], lines[2, 17] = math.nan, math.inf, math.inf, -math.inf
    yield Case(op, "special-rows", [tensor("f32", lines)], {"dim": -1})
    yield Case(op, "special-columns", [tensor("f32", lines.T.copy())], {"dim": 0})
    yield Case(op, "wide-range", [tensor("f32", [1e-30, 1e30, 1e30, 1e-30, 0, 1e30, 1e30])], {"dim": 0})
    yield Case(op, "scalar", [tensor("i8", 3)], {"dim": 0})
    yield Case(op, "empty", [Source(op).whole("f32", 3, 0)], {"dim": 1})


def cases() -> Iterator[Case]:
    """Yields the family's cases."""
    for op, dtypes in _DTYPES.items():
        for dtype in dtypes:
            yield from _every_dtype(op, dtype)
        yield from _shapes(op)
    for op, dtypes in _RELATED.items():
        for dtype in dtypes:
            yield from _related(op, dtype)
    yield from _variance()
    for op in _SCANS:
        yield from _scans(op)
    for dim, shape in enumerate([(200_000, 2), (2, 200_000)]):
        yield Case("sum", f"no-drift-dim{dim}", [tensor("f32", np.full(shape, 0.1))], {"dims": [dim]})
