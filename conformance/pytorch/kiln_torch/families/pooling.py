"""Pooling, and its gradients."""

import math
from collections.abc import Iterator, Mapping

from kiln_torch.case import Case
from kiln_torch.dtypes import FLOATS
from kiln_torch.operands import Operand, Source, tensor
from kiln_torch.reference import compute

type Attrs = Mapping[str, object]

# The shape of x, and the windows.
_WINDOWS: dict[str, tuple[tuple[int, ...], Attrs]] = {
    "line": ((2, 2, 9), {"kernel_size": [3], "stride": [2], "padding": [1]}),
    "plane": ((1, 2, 5, 6), {"kernel_size": [3, 2], "stride": [1, 2], "padding": [1, 0]}),
    "volume": ((1, 2, 4, 3, 4), {"kernel_size": [2, 3, 2], "padding": [0, 1, 1]}),
    "ceil": ((1, 1, 6, 7), {"kernel_size": [3, 4], "stride": [2, 3], "padding": [1, 1], "ceil_mode": True}),
    "ceil-drops-last": ((1, 1, 5, 5), {"kernel_size": [2, 2], "padding": [1, 1], "ceil_mode": True}),
    "ceil-overhangs-all": ((1, 2, 3), {"kernel_size": [4], "ceil_mode": True}),
    "gaps": ((1, 2, 23), {"kernel_size": [2], "stride": [5]}),
    "whole": ((2, 2, 3, 3), {"kernel_size": [3, 3], "stride": [3, 3], "padding": [0, 0]}),
    "whole-padded": ((2, 2, 3), {"kernel_size": [5], "padding": [1]}),
}
_SIZES: dict[str, tuple[tuple[int, ...], list[int]]] = {
    "global": ((2, 3, 3, 3), [1, 1]),
    "uneven": ((1, 2, 5, 7), [3, 4]),
    "even": ((2, 2, 8), [4]),
    "grows": ((1, 2, 2, 3), [3, 7]),
    "volume": ((1, 1, 4, 3, 5), [2, 3, 2]),
}


def _both_ways(op: str, label: str, x: Operand, attrs: Attrs) -> Iterator[Case]:
    yield Case(op, label, [x], attrs)
    if op == "max_pool":
        yield Case(op, f"{label}-indices", [x], {**attrs, "return_indices": True})
    grad = Source("pooling", op, label).whole(x.dtype, *compute(op, attrs, [x])[0].values.shape, period=7)
    yield Case(f"{op}_backward", label, [grad, x], attrs)


def _every_dtype(dtype: str) -> Iterator[Case]:
    source = Source("pooling", dtype)
    for label, (shape, attrs) in list(_WINDOWS.items())[: None if dtype == "f32" else 3]:
        x = source.whole(dtype, *shape)
        yield from _both_ways("max_pool", label, x, attrs)
        yield from _both_ways("avg_pool", label, x, attrs)
        if dtype == "f32" or label == "line":
            yield from _both_ways("avg_pool", f"{label}-without-padding", x, {**attrs, "count_include_pad": False})
    for label, (shape, size) in list(_SIZES.items())[: None if dtype == "f32" else 2]:
        yield from _both_ways("adaptive_avg_pool", label, source.uniform(dtype, *shape), {"output_size": size})
    nan, inf = math.nan, math.inf
    special = tensor(dtype, [[[[1, nan, -inf, -inf, 2, 2, inf, 1], [nan, 3, -inf, -inf, 2, 2, 0, -inf]]]])
    yield from _both_ways("max_pool", "special", special, {"kernel_size": [2, 2]})
    yield Case("avg_pool", "special", [special], {"kernel_size": [2, 2]})


def cases() -> Iterator[Case]:
    """Yields the family's cases."""
    for dtype in FLOATS:
        yield from _every_dtype(dtype)
    source = Source("pooling")
    dilated = {"kernel_size": [2, 3], "stride": [1, 2], "padding": [1, 1], "dilation": [3, 2], "ceil_mode": True}
    yield from _both_ways("max_pool", "dilated", source.whole("f32", 1, 1, 6, 8), dilated)
    large = source.whole("f32", 200, 7, 6, 6, period=7)
    yield Case("max_pool", "large", [large], {"kernel_size": [3, 3], "stride": [2, 2], "padding": [1, 1]})
    yield Case("avg_pool", "large", [large], {"kernel_size": [2, 2]})
    for length in (1000, 50_000):
        tenths = tensor("f32", [[[0.1] * 2 * length]])
        yield Case("avg_pool", f"window{length}", [tenths], {"kernel_size": [length]})
    yield from _both_ways("max_pool", "no-batch", source.whole("f32", 0, 2, 4), {"kernel_size": [2]})
    x = source.whole("f32", 1, 1, 4)
    for op in ("max_pool", "avg_pool"):
        yield Case(op, "zero-stride", [x], {"kernel_size": [2], "stride": [0]}, error=True)
        yield Case(op, "kernel-too-large", [x], {"kernel_size": [7], "padding": [1]}, error=True)
        yield Case(op, "padding-too-large", [x], {"kernel_size": [3], "padding": [2]}, error=True)
        yield Case(f"{op}_backward", "wrong-grad", [x, x], {"kernel_size": [2]}, error=True)
    yield Case("adaptive_avg_pool", "negative-size", [x], {"output_size": [-1]}, error=True)
