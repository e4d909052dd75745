"""Transposed and deformable convolution, im2col and col2im, and the gradients of all convolutions."""

import math
from collections.abc import Iterator

from kiln_torch.case import Case
from kiln_torch.dtypes import FLOATS
from kiln_torch.operands import Operand, Source, tensor
from kiln_torch.reference import compute

type Shape = tuple[int, ...]
type Attrs = dict[str, int | list[int]]
type Layers = dict[str, tuple[Shape, Shape, Attrs]]

_CONV: Layers = {
    "2d": ((1, 2, 5, 6), (3, 2, 3, 2), {"stride": [1, 2], "padding": [1, 0], "dilation": [2, 1]}),
    "depthwise": ((2, 3, 4, 4), (3, 1, 3, 3), {"groups": 3, "padding": [1]}),
    "1d": ((2, 3, 9), (2, 3, 4), {"stride": [2], "padding": [2]}),
    "3d": ((1, 2, 3, 4, 4), (2, 2, 2, 3, 2), {"stride": [2, 1, 2], "padding": [1, 0, 1]}),
    "groups": ((1, 4, 3, 4), (6, 2, 2, 2), {"groups": 2}),
    "uneven-padding": ((1, 1, 3, 4), (2, 1, 2, 3), {"padding": [0, 2], "padding_end": [1, 0]}),
    "unread-pixels": ((1, 5, 8), (2, 5, 2), {"stride": [4]}),
    "winograd": ((2, 16, 12, 12), (16, 16, 3, 3), {"padding": [1]}),
    "no-samples": ((0, 2, 4), (3, 2, 2), {}),
}
_TRANSPOSED: Layers = {
    "2d": ((1, 2, 3, 3), (2, 5, 3, 2), {"stride": [2, 3], "padding": [1, 0], "output_padding": [1, 2]}),
    "groups": ((2, 4, 3), (4, 3, 4), {"groups": 2, "stride": [2], "padding": [1]}),
    "3d": ((1, 2, 2, 2, 3), (2, 2, 2, 3, 2), {"stride": [2, 1, 2], "padding": [0, 1, 1]}),
    "dilated": ((1, 2, 4), (2, 2, 5), {"stride": [6], "dilation": [4], "padding": [7]}),
    "padding-within-dilation": ((1, 1, 4), (1, 2, 2), {"dilation": [3], "output_padding": [2]}),
    "depthwise": ((1, 6, 2, 3), (6, 1, 4, 4), {"groups": 6, "stride": [2], "padding": [1]}),
    "winograd": ((2, 16, 12, 12), (16, 16, 3, 3), {"padding": [1]}),
}
_WRONG_TRANSPOSED: Layers = {
    "zero-stride": ((1, 1, 4), (1, 1, 2), {"stride": [0]}),
    "large-output-padding": ((1, 1, 4), (1, 1, 2), {"stride": [2], "output_padding": [2]}),
    "large-padding": ((1, 1, 4), (1, 1, 2), {"padding": [3]}),
    "uneven-groups": ((1, 3, 4), (3, 1, 2), {"groups": 2}),
    "other-channels": ((1, 4, 4), (2, 4, 2), {}),
    "no-pixels": ((1, 1, 0), (1, 1, 2), {}),
}
# An image, a kernel's size and the other attributes.
_COLUMNS: Layers = {
    "all": ((2, 2, 4, 5), (2, 3), {"stride": [1, 2], "padding": [1, 2], "dilation": [2, 1]}),
    "patches": ((1, 2, 4, 7), (2, 3), {"stride": [2, 3]}),
    "long": ((1, 1, 3, 40), (3, 3), {"padding": [1, 1]}),
}


def _layers(layers: Layers, dtype: str) -> list[tuple[str, tuple[Shape, Shape, Attrs]]]:
    """All layers in f32, and the first two in any other dtype."""
    return list(layers.items())[: None if dtype == "f32" else 2]


def _with_gradients(op: str, name: str, inputs: list[Operand | None], attrs: Attrs, dtype: str) -> Iterator[Case]:
    if op != "conv":
        yield Case(op, name, inputs, attrs)
    grad = Source(op, name).whole(dtype, *compute(op, attrs, inputs)[0].values.shape, period=37)
    yield Case(f"{op}_backward", name, [grad, *inputs], attrs)


def _convolutions(op: str, layers: Layers, dtype: str) -> Iterator[Case]:
    for name, (x, weight, attrs) in _layers(layers, dtype):
        source, groups = Source(op, dtype, name), attrs.get("groups", 1)
        outputs = weight[0] if op == "conv" or not isinstance(groups, int) else weight[1] * groups
        inputs: list[Operand | None] = [source.whole(dtype, *x, period=41), source.whole(dtype, *weight, period=43)]
        yield from _with_gradients(op, name, [*inputs, source.uniform(dtype, outputs)], attrs, dtype)


def _deformable(dtype: str) -> Iterator[Case]:
    op, source = "deform_conv2d", Source("deform", dtype)
    x, weight, offset, mask, bias = (
        source.uniform(dtype, *shape) for shape in [(2, 4, 3, 4), (2, 2, 1, 2), (2, 8, 3, 2), (2, 4, 3, 2), (2,)]
    )
    attrs: Attrs = {"stride": [2, 1], "padding": [1, 0], "dilation": [1, 2]}
    yield from _with_gradients(op, "groups", [x, offset, weight, mask, bias], attrs, dtype)
    if dtype == "f32":
        whole = source.whole(dtype, 2, 4, 3, 2, low=-2, high=3)
        yield from _with_gradients(op, "whole-offsets", [x, whole, weight, None, bias], attrs, dtype)
        far = tensor(dtype, [[[[0, 0, 0]], [[1e30, -math.inf, -0.5]]]])
        yield Case(op, "far", [tensor(dtype, [[[[1, 2, 4]]]]), far, tensor(dtype, [[[[1]]]])])
        yield Case(op, "odd-offsets", [x, source.whole(dtype, 2, 6, 3, 2), weight], attrs, error=True)
        yield Case(op, "other-positions", [x, offset, weight], error=True)
        yield Case(op, "other-mask", [x, offset, weight, offset], attrs, error=True)


def _columns(dtype: str) -> Iterator[Case]:
    for name, (shape, kernel, window) in _layers(_COLUMNS, dtype):
        source, attrs = Source("columns", dtype, name), window | {"kernel_size": list(kernel)}
        x = source.whole(dtype, *shape, period=41)
        yield Case("im2col", name, [x], attrs)
        columns = source.whole(dtype, *compute("im2col", attrs, [x])[0].values.shape, period=43)
        yield Case("col2im", name, [columns], attrs | {"output_size": list(shape[2:])})


def cases() -> Iterator[Case]:
    """Yields the family's cases."""
    for dtype in FLOATS:
        yield from _convolutions("conv", _CONV, dtype)
        yield from _convolutions("conv_transpose", _TRANSPOSED, dtype)
        yield from _deformable(dtype)
        yield from _columns(dtype)
    source = Source("wrong")
    for name, (x, weight, attrs) in _WRONG_TRANSPOSED.items():
        yield Case("conv_transpose", name, [source.whole("f32", *x), source.whole("f32", *weight)], attrs, error=True)
    yield Case("conv_backward", "other-grad", [source.whole("f32", 1, 1, n) for n in (4, 4, 2)], error=True)
    yield Case("im2col", "large-kernel", [source.whole("f32", 1, 1, 2, 2)], {"kernel_size": [3, 1]}, error=True)
    sizes = {"kernel_size": [2, 2], "output_size": [3, 3]}
    yield Case("col2im", "other-positions", [source.whole("f32", 1, 4, 5)], sizes, error=True)
    yield Case("col2im", "other-taps", [source.whole("f32", 1, 3, 4)], sizes, error=True)
