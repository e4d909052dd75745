"""Normalisation layers."""

import dataclasses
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


def _layer_norm_edges() -> Iterator[Case]:
    source = Source("layer_norm")
    yield Case("layer_norm", "large", [source.whole("f32", 1001, 77, period=3), source.whole("f32", 77, period=7)])
    # Rounding the mean to f32 moves these results by 1e-4; a one-pass variance loses them altogether.
    yield Case("layer_norm", "large-mean", [tensor("f32", 4096 + np.arange(70) % 7)], atol=1e-3)
    yield Case("layer_norm", "no-rows", [source.whole("f32", 0, 4)])
    yield Case("layer_norm", "too-many-axes", [tensor("f32", [1, 2])], {"axes": 2}, error=True)


def _rms_norm(case: Case) -> Iterator[Case]:
    """The case of layer_norm without its bias."""
    if case.label != "bias":
        yield dataclasses.replace(case, op="rms_norm", inputs=case.inputs[:2], atol=None)


def _layer_norm_backward(dtype: str) -> Iterator[Case]:
    op = "layer_norm_backward"
    source = Source(op, dtype)
    grad, x, vector = source.uniform(dtype, 2, 2, 5), source.uniform(dtype, 2, 2, 5), source.uniform(dtype, 5)
    yield Case(op, "plain", [grad, x])
    yield Case(op, "weight", [grad, x, vector], {"eps": 0.5})
    yield Case(op, "bias", [grad, x, None, vector])
    yield Case(op, "two-axes", [grad, x, source.uniform(dtype, 2, 5), source.uniform(dtype, 2, 5)], {"axes": 2})
    yield Case(op, "wrong-grad", [vector, x], error=True)
    for rows, n in ((3, 1), (3, 17), (300, 35), (2, 4200), (2, 65541)) if dtype == "f32" else ((3, 35),):
        period = 7 if n % 7 == 0 else 5
        matrices = [source.whole(dtype, rows, n, period=period) for _ in range(2)]
        yield Case(op, size(rows, n), [*matrices, *(source.whole(dtype, n, period=period) for _ in range(2))])


def _channel_norms(dtype: str) -> Iterator[Case]:
    source = Source("channel_norms", dtype)
    shapes = [(3, 6), (2, 6, 3), (2, 4, 2, 3), (1, 2, 2, 2, 2), (0, 4, 3)]
    for shape in [*shapes, (2, 18, 17), (1, 4, 33, 35)] if dtype == "f32" else shapes[:3]:
        channels = shape[1]
        x = source.whole(dtype, *shape, period=5) if len(shape) > 2 else source.uniform(dtype, *shape)
        mean, weight, bias = (source.uniform(dtype, channels) for _ in range(3))
        variance = source.uniform(dtype, channels, low=0.1)
        yield Case("batch_norm", size(*shape), [x, mean, variance, weight, bias])
        yield Case("group_norm", size(*shape), [x, weight, bias], {"groups": 2})
        if shape == (2, 6, 3):
            yield Case("batch_norm", "plain", [x, mean, variance], {"eps": 0.5})
            yield Case("batch_norm", "wrong-channels", [x, source.uniform(dtype, 3), variance], error=True)
            yield Case("group_norm", "one-group", [x], {"groups": 1})
            yield Case("group_norm", "instance", [x, weight], {"groups": 6, "eps": 0.5})
            yield Case("group_norm", "uneven-groups", [x], {"groups": 4}, error=True)
    yield Case("group_norm", "long", [source.whole(dtype, 1, 4, 35000, period=7)], {"groups": 2})
    special = tensor(dtype, [[[1, math.nan], [1, math.inf], [0, 0], [1, 2]]])
    yield Case("group_norm", "special", [special], {"groups": 4})
    yield Case("batch_norm", "special", [special, tensor(dtype, [1, 2, 3, 4]), tensor(dtype, [1, 2, 3, -1])])


def cases() -> Iterator[Case]:
    """Yields the family's cases."""
    for case in (*(case for dtype in FLOATS for case in _layer_norm(dtype)), *_layer_norm_edges()):
        yield case
        yield from _rms_norm(case)
    for dtype in FLOATS:
        yield from _layer_norm_backward(dtype)
        yield from _channel_norms(dtype)
