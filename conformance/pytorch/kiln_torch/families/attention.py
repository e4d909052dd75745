"""Scaled dot-product attention."""

import math
from collections.abc import Iterator

from kiln_torch.case import Case, size
from kiln_torch.dtypes import FLOATS
from kiln_torch.operands import Operand, Source, tensor


def _inputs(dtype: str, queries: int, keys: int, dim: int = 3, value_dim: int = 2, heads: int = 1) -> list[Operand]:
    source = Source("attention", dtype, queries, keys, dim, value_dim)
    return [
        source.whole(dtype, 1, heads, queries, dim, low=-1, high=2, period=7),
        source.whole(dtype, 1, heads, keys, dim, low=-2, high=3, period=29),
        source.whole(dtype, 1, heads, keys, value_dim, period=31),
    ]


def _options(dtype: str) -> Iterator[Case]:
    source = Source("attention", dtype)
    grouped = [source.uniform(dtype, *shape) for shape in [(2, 4, 2, 2), (2, 2, 3, 2), (2, 2, 3, 1)]]
    padding = tensor("bool", [[[[True, True, False]]], [[[False, True, True]]]])
    yield Case("attention", "grouped", grouped)
    everything = {"scale": 0.7, "softcap": 1.5, "causal": "bottom_right"}
    yield Case("attention", "everything", [*grouped, padding, source.uniform(dtype, 4, 1, 3)], everything)

    inputs = _inputs(dtype, 3, 5)
    yield Case("attention", "scale", inputs, {"scale": -0.25})
    yield Case("attention", "softcap", inputs, {"softcap": 0.5})
    hidden = tensor("bool", [[1, 0, 1, 1, 0], [0, 0, 0, 0, 0], [0, 0, 0, 0, 1]])
    yield Case("attention", "mask", [*inputs, hidden])
    bias = tensor(dtype, [[0, 1, -math.inf, 2, 0], [-math.inf] * 5, [512, 0, 0, 0, 0]])
    yield Case("attention", "bias", [*inputs, None, bias])
    for causal in ("top_left", "bottom_right"):
        yield Case("attention", f"{causal}-wide", inputs, {"causal": causal})
        yield Case("attention", f"{causal}-tall", _inputs(dtype, 5, 3), {"causal": causal})
    poisoned = _inputs(dtype, 3, 5)
    poisoned[0].values[0, 0, 1, 0] = math.nan
    yield Case("attention", "nan-query", poisoned)


def cases() -> Iterator[Case]:
    """Yields the family's cases."""
    for dtype in FLOATS:
        yield from _options(dtype)
        yield Case("attention", size(7, 17, 9, 3), _inputs(dtype, 7, 17, 9, 3))
    for shape in [(1, 1, 1, 1), (1, 65, 64, 17), (5, 7, 8, 8), (6, 16, 16, 16), (2, 63, 15, 65), (13, 64, 17, 7)]:
        yield Case("attention", size(*shape), _inputs("f32", *shape))
    # Queries change layout after 12 and tile by 64. Keys tile by 128 and split between threads from 256.
    for queries, keys in [
        (4, 127),
        (12, 128),
        (13, 129),
        (1, 255),
        (2, 256),
        (3, 257),
        (63, 129),
        (64, 128),
        (65, 127),
    ]:
        yield Case(
            "attention", f"edge-{queries}x{keys}", _inputs("f32", queries, keys, 3, 1), {"causal": "bottom_right"}
        )
    for dtype in FLOATS:
        query = _inputs(dtype, 1, 1, 17, heads=4)[0]
        yield Case("attention", "decode", [query, *_inputs(dtype, 1, 300, 17, 3)[1:]])
    yield Case("attention", "long", _inputs("f32", 140, 1031, 8, 5))
    yield Case("attention", "long-causal", _inputs("f32", 131, 150, 8, 1, heads=2), {"causal": "bottom_right"})
    padding = tensor("bool", [i >= 530 for i in range(600)])
    yield Case("attention", "long-padding", [*_inputs("f32", 7, 600, 4, 2), padding])
    yield Case("attention", "no-queries", _inputs("f32", 0, 3))
    yield Case("attention", "no-keys", _inputs("f32", 2, 0))
    yield Case("attention", "float-mask", [*_inputs("f32", 1, 2), tensor("f32", [1, 0])], error=True)
