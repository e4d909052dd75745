"""Padding, and the triangles of a matrix."""

import math
from collections.abc import Iterator

from kiln_torch.case import Case
from kiln_torch.dtypes import ALL
from kiln_torch.operands import Source, tensor

_MODES = ("constant", "reflect", "replicate", "circular")


def _every_dtype(dtype: str) -> Iterator[Case]:
    x = Source("borders", dtype).whole(dtype, 3, 4, low=0, high=2 if dtype == "bool" else 99)
    yield Case("pad", "value", [x], {"pads": [[1, 0], [0, 2]], "value": 1})
    for op in ("tril", "triu"):
        yield Case(op, "main", [x])
    # PyTorch's other modes do not take bool.
    for mode in _MODES[1:] if dtype != "bool" else ():
        yield Case("pad", mode, [x], {"pads": [[0, 2], [3, 1]], "mode": mode})


def cases() -> Iterator[Case]:
    """Yields the family's cases."""
    for dtype in ALL:
        yield from _every_dtype(dtype)
    source = Source("borders")
    block, row = source.whole("f32", 2, 3, 5, low=1, high=99), tensor("f32", [1, 2, 3])
    for mode in _MODES:
        yield Case("pad", f"{mode}-three-axes", [block], {"pads": [[1, 0], [0, 1], [2, 2]], "mode": mode})
        yield Case("pad", f"{mode}-crops", [block], {"pads": [[-1, 1], [2, -1]], "mode": mode})
    yield Case("pad", "infinite", [row], {"pads": [[1, 1]], "value": "-inf"})
    yield Case("pad", "empty", [tensor("f32", [])], {"pads": [[2, 1]], "value": 0.5})
    yield Case("pad", "no-axes", [row], {"pads": []})
    yield Case("pad", "reflects-too-far", [row], {"pads": [[3, 0]], "mode": "reflect"}, error=True)
    yield Case("pad", "wraps-twice", [row], {"pads": [[0, 4]], "mode": "circular"}, error=True)
    yield Case("pad", "replicates-nothing", [tensor("f32", [])], {"pads": [[0, 1]], "mode": "replicate"}, error=True)
    yield Case("pad", "crops-too-much", [row], {"pads": [[-2, -2]]}, error=True)
    yield Case("pad", "too-many-axes", [row], {"pads": [[0, 0], [0, 0]]}, error=True)
    yield Case("pad", "value-too-large", [tensor("u8", [1])], {"pads": [[1, 0]], "value": 256}, error=True)
    yield Case("pad", "large", [source.whole("f32", 2000, 35, period=7)], {"pads": [[2, 3]], "mode": "reflect"})
    for op in ("tril", "triu"):
        for diagonal in (-3, -1, 2, 5):
            yield Case(op, f"diagonal{diagonal}", [block], {"diagonal": diagonal})
        yield Case(op, "clears-nan", [tensor("f32", [[math.nan, math.inf], [-math.inf, math.nan]])])
        yield Case(op, "vector", [row], error=True)
        yield Case(op, "large", [source.whole("f32", 2000, 5, 7, period=7)])
