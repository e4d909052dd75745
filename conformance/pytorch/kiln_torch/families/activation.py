"""Activations, and softmax."""

import math
from collections.abc import Iterator

from kiln_torch.case import Case, size
from kiln_torch.dtypes import FLOATS, NUMBERS
from kiln_torch.operands import Source, specials, tensor

_PLAIN = ("leaky_relu", "elu", "gelu", "sigmoid", "logsigmoid", "silu", "hardsigmoid", "hardswish", "softplus", "mish")
_VARIANTS: list[tuple[str, str, dict[str, object]]] = [
    *((op, "", {}) for op in _PLAIN),
    ("leaky_relu", "steep-", {"negative_slope": -0.3}),
    ("elu", "scaled-", {"alpha": 1.7}),
    ("gelu", "tanh-", {"approximate": "tanh"}),
    ("hardsigmoid", "onnx-", {"alpha": 0.2, "beta": 0.4}),
]


def _gates(dtype: str) -> Iterator[Case]:
    # At -inf PyTorch's NaN is an accident of its formula, so that value is left open.
    edges = [x for x in specials(dtype) if x != -math.inf] + [1e-3, -1e-3, 5.5, -5.5, 9, -13, 20, -20, 90, -90, -800]
    for op, label, attrs in _VARIANTS:
        yield Case(op, f"{label}random", [Source(op, dtype).uniform(dtype, 3, 11, low=-5, high=5)], attrs)
        yield Case(op, f"{label}special", [tensor(dtype, edges)], attrs)
    source = Source("prelu", dtype)
    yield Case("prelu", "channels", [source.uniform(dtype, 2, 3, 5), source.uniform(dtype, 3, 1)])
    yield Case("prelu", "special", [tensor(dtype, edges), tensor(dtype, [-0.5])])


def _softmax(dtype: str) -> Iterator[Case]:
    source, inf = Source("softmax", dtype), math.inf
    for dim in (0, 1, -1):
        yield Case("softmax", f"dim{dim}", [source.uniform(dtype, 2, 3, 4, low=-6, high=6)], {"dim": dim})
    lines = [[1000, 1001, 999], [-1000, -1001, -999], [0, -inf, 1], [-inf] * 3, [inf, 0, 1], [0, 1, math.nan]]
    lines.append([0, -200, -80])
    yield Case("softmax", "special", [tensor(dtype, lines)], {"dim": 1})
    yield Case("softmax", "nan-in-tail", [tensor(dtype, [[1.0] * 66 + [math.nan]])], {"dim": 1})
    lengths = (1, 7, 8, 9, 15, 16, 17, 31, 33, 63, 64, 65, 130, 4099) if dtype == "f32" else (9, 67, 4099)
    for n in lengths:
        yield Case("softmax", size(n), [source.whole(dtype, n, period=11)], {"dim": 0})
    for rows, columns, dim in [(5, 21, 0), (10, 71, 0), (7, 70, 1)]:
        x = source.whole(dtype, rows, columns, period=5)
        yield Case("softmax", f"{size(rows, columns)}-dim{dim}", [x], {"dim": dim})


def cases() -> Iterator[Case]:
    """Yields the family's cases."""
    for dtype in NUMBERS:
        yield Case("relu", "special", [tensor(dtype, [*specials(dtype), 2, 77])])
    for dtype in FLOATS:
        yield from _gates(dtype)
        yield from _softmax(dtype)
    for dim in (0, 1):
        # The reduced axis holds whole periods, so that the result repeats too.
        x = Source(dim).whole("f32", 7 * 37, 7 * 39 + 1 - dim, period=7)
        yield Case("softmax", f"large-dim{dim}", [x], {"dim": dim})
    yield Case("softmax", "scalar", [tensor("f32", 3)], {"dim": 0})
    yield Case("softmax", "empty", [Source().whole("f32", 2, 0)], {"dim": 1})
    yield Case("softmax", "wrong-axis", [tensor("f32", [1])], {"dim": 1}, error=True)
    yield Case("gelu", "wrong-approximation", [tensor("f32", [1])], {"approximate": "sigmoid"}, error=True)
