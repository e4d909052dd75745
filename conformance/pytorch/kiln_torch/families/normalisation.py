"""Normalisation layers."""

import math
from collections.abc import Iterator

import numpy as np

from kiln_torch.case import Case, size
from kiln_torch.dtypes import FLOATS, HALVES
from kiln_torch.operands import Source, tensor


def _layer_norm(dtype: str) -> Iterator[Case]:
    source = Source("layer_norm", dtype)
    x, weight, bias = source.uniform(dtype, 2, 2, 5), source.uniform(dtype, 5), source.uniform(dtype, 5)
    yield Case("layer_norm", "plain", [x])
    yield Case("layer_norm", "weight", [x, weight], {"eps": 1e-12})
    yield Case("layer_norm", "bias", [x, None, bias], {"eps": 0.5})
    yield Case("layer_norm", "two-axes", [x, source.uniform(dtype, 2, 5), source.uniform(dtype, 2, 5)], {"axes": 2})
    yield Case("layer_norm", "special", [tensor(dtype, [[1, 2, math.nan], [1, math.inf, 2], [0, 0, 0], [1, 2, 4]])])
    for n in (1, 7, 8, 9, 15, 16, 17, 33, 63, 64, 65, 384, 4099) if dtype == "f32" else (9, 67, 4099):
        inputs = [source.whole(dtype, n, period=7) for _ in range(3)]
        yield Case("layer_norm", size(n), inputs)
    if dtype in HALVES:
        halves = [source.uniform("f32", 2, 5), weight, bias]
        yield Case("layer_norm", f"{dtype}-weight", halves)


def cases() -> Iterator[Case]:
    """Yields the family's cases."""
    for dtype in FLOATS:
        yield from _layer_norm(dtype)
    source = Source("layer_norm")
    yield Case("layer_norm", "large", [source.whole("f32", 1001, 77, period=3), source.whole("f32", 77, period=7)])
    # Rounding the mean to f32 moves these results by 1e-4; a one-pass variance loses them altogether.
    yield Case("layer_norm", "large-mean", [tensor("f32", 4096 + np.arange(70) % 7)], atol=1e-3)
    yield Case("layer_norm", "no-rows", [source.whole("f32", 0, 4)])
    yield Case("layer_norm", "too-many-axes", [tensor("f32", [1, 2])], {"axes": 2}, error=True)
