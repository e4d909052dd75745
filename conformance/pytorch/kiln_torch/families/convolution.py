"""Convolution: each attribute and rank, and shapes that lead to each of the engine's paths."""

import math
from collections.abc import Iterator

from kiln_torch.case import Case
from kiln_torch.dtypes import FLOATS, HALVES
from kiln_torch.operands import Operand, Source, tensor

type Shape = tuple[int, ...]
type Attrs = dict[str, int | str | list[int]]

_SMALL: dict[str, tuple[Shape, Shape, Attrs]] = {
    "1d": ((2, 3, 9), (2, 3, 4), {"stride": [2], "padding": [2]}),
    "2d": ((1, 2, 5, 6), (3, 2, 3, 2), {"stride": [1, 2], "padding": [1, 0], "dilation": [2, 1]}),
    "3d": ((1, 2, 3, 4, 4), (2, 2, 2, 3, 2), {"stride": [2, 1, 2], "padding": [1, 0, 1]}),
    "groups": ((1, 4, 3, 4), (6, 2, 2, 2), {"groups": 2}),
    "depthwise": ((1, 3, 4, 5), (3, 1, 3, 3), {"groups": 3, "padding": [1]}),
    "uneven-padding": ((1, 1, 3, 4), (2, 1, 2, 3), {"padding": [0, 2], "padding_end": [1, 0]}),
    "pointwise": ((2, 3, 2, 3), (2, 3, 1, 1), {}),
}
_LARGE: dict[str, tuple[Shape, Shape, Attrs]] = {
    "stem": ((1, 3, 13, 15), (17, 3, 7, 7), {"stride": [2], "padding": [3]}),
    "wide-pointwise": ((1, 20, 9, 15), (7, 20, 1, 1), {}),
    "strided-pointwise": ((1, 9, 5, 5), (70, 9, 1, 1), {"stride": [2]}),
    "deep": ((1, 530, 4), (5, 530, 2), {}),
    "winograd": ((1, 32, 10, 11), (32, 32, 3, 3), {"padding": [1]}),
    "winograd-1d": ((1, 64, 70), (32, 64, 3), {"padding": [1]}),
    "wide-depthwise": ((1, 70, 4, 5), (70, 1, 3, 3), {"groups": 70, "padding": [1]}),
    "long-depthwise": ((1, 2, 5, 70), (4, 1, 3, 3), {"groups": 2, "stride": [2], "padding": [1]}),
    "far-dilation": ((1, 2, 3, 3), (2, 2, 3, 3), {"dilation": [50], "padding": [50]}),
    "only-padding": ((1, 1, 2), (1, 1, 2), {"stride": [9], "padding": [5]}),
    "no-samples": ((0, 2, 4), (3, 2, 2), {}),
}
_WRONG: dict[str, tuple[Shape, Shape, Attrs]] = {
    "zero-stride": ((1, 1, 4), (1, 1, 2), {"stride": [0]}),
    "zero-dilation": ((1, 1, 4), (1, 1, 2), {"dilation": [0]}),
    "negative-padding": ((1, 1, 4), (1, 1, 2), {"padding": [-1]}),
    "large-kernel": ((1, 1, 4), (1, 1, 3), {"dilation": [2]}),
    "uneven-groups": ((1, 4, 4), (3, 2, 2), {"groups": 2}),
    "other-channels": ((1, 4, 4), (2, 3, 2), {}),
}


def _layer(dtype: str, name: str, x: Shape, weight: Shape) -> list[Operand]:
    """An input, a weight and a bias."""
    source = Source("conv", dtype, name)
    return [source.whole(dtype, *shape, period=period) for shape, period in [(x, 41), (weight, 43), (weight[:1], 7)]]


def _fused(dtype: str) -> Iterator[Case]:
    source = Source("conv", dtype)
    x, weight, bias, residual = (source.uniform(dtype, *shape) for shape in [(1, 2, 5), (3, 2, 3), (3,), (1, 3, 3)])
    for activation in ("none", "relu", "gelu", "silu"):
        yield Case("conv", activation, [x, weight, bias, residual], {"activation": activation})
    yield Case("conv", "broadcast-residual", [x, weight, None, source.uniform(dtype, 3, 1)])
    special = tensor(dtype, [[[1, math.nan, 2, 3, 4, math.inf, 5]]])
    yield Case("conv", "special", [special, tensor(dtype, [[[1, 0]], [[1, -1]]])], {"activation": "relu"})


def cases() -> Iterator[Case]:
    """Yields the family's cases."""
    for dtype in FLOATS:
        for name, (x, weight, attrs) in (_SMALL | _LARGE if dtype == "f32" else _SMALL).items():
            yield Case("conv", name, _layer(dtype, name, x, weight), attrs)
        yield from _fused(dtype)
    for dtype in HALVES:
        x, weight, attrs = _SMALL["2d"]
        yield Case(
            "conv", f"{dtype}-weight", _layer("f32", "2d", x, weight)[:1] + _layer(dtype, "2d", x, weight)[1:], attrs
        )
        yield Case("conv", "sums-in-f32", [tensor(dtype, [[[1] * 4] * 1024])] * 2)
    for name, (x, weight, attrs) in _WRONG.items():
        yield Case("conv", name, _layer("f32", name, x, weight), attrs, error=True)
