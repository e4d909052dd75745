"""Convolution and pooling. PyTorch repeats a per-axis attribute of one entry for every axis."""

import importlib
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from kiln_torch.operations.table import Function, Table, by_autograd, finish, present

type Sizes = Sequence[int]

_ZEROS, _ONES = (0,), (1,)


def _conv(
    stride: Sizes = _ONES,
    padding: Sizes = _ZEROS,
    padding_end: Sizes = (),
    dilation: Sizes = _ONES,
    groups: int = 1,
    activation: str = "none",
) -> Function:
    uneven: list[int] = []
    if padding_end and list(padding_end) != list(padding):
        before = list(padding) * (len(padding_end) // len(padding))
        uneven = [size for pair in zip(before[::-1], padding_end[::-1], strict=True) for size in pair]
        padding = _ZEROS

    def run(x: Tensor, weight: Tensor, bias: Tensor | None = None, residual: Tensor | None = None) -> Tensor:
        if uneven:
            x = functional.pad(x, uneven)
        bias = None if bias is None else bias.to(x.dtype)
        y = torch.convolution(x, weight.to(x.dtype), bias, stride, padding, dilation, False, _ZEROS, groups)
        return finish(y, residual, activation)

    return run


def _conv_transpose(
    stride: Sizes = _ONES,
    padding: Sizes = _ZEROS,
    output_padding: Sizes = _ZEROS,
    dilation: Sizes = _ONES,
    groups: int = 1,
) -> Function:
    return lambda x, weight, bias=None: torch.convolution(
        x, weight, bias, stride, padding, dilation, True, output_padding, groups
    )


def _gradients(
    transposed: bool, stride: Sizes, padding: Sizes, output_padding: Sizes, dilation: Sizes, groups: int
) -> Function:
    def run(grad: Tensor, x: Tensor, weight: Tensor, bias: Tensor | None = None) -> tuple[Tensor, ...]:
        bias_shape, wanted = None if bias is None else bias.shape, [True, True, bias is not None]
        gradients = torch.ops.aten.convolution_backward(
            grad, x, weight, bias_shape, stride, padding, dilation, transposed, output_padding, groups, wanted
        )
        return present(gradients[: sum(wanted)])

    return run


def _conv_backward(
    stride: Sizes = _ONES, padding: Sizes = _ZEROS, padding_end: Sizes = (), dilation: Sizes = _ONES, groups: int = 1
) -> Function:
    if padding_end and list(padding_end) != list(padding):
        return by_autograd(lambda: _conv(stride, padding, padding_end, dilation, groups))()
    return _gradients(False, stride, padding, _ZEROS, dilation, groups)


def _conv_transpose_backward(
    stride: Sizes = _ONES,
    padding: Sizes = _ZEROS,
    output_padding: Sizes = _ZEROS,
    dilation: Sizes = _ONES,
    groups: int = 1,
) -> Function:
    return _gradients(True, stride, padding, output_padding, dilation, groups)


def _deform_conv2d(stride: Sizes = (1, 1), padding: Sizes = (0, 0), dilation: Sizes = (1, 1)) -> Function:
    deform = importlib.import_module("torchvision.ops").deform_conv2d
    return lambda x, offset, weight, mask=None, bias=None: deform(
        x, offset, weight, bias, stride, padding, dilation, mask
    )


def _im2col(kernel_size: Sizes, stride: Sizes = (1, 1), padding: Sizes = (0, 0), dilation: Sizes = (1, 1)) -> Function:
    unfold: Function = functional.unfold
    return lambda x: unfold(x, kernel_size, dilation, padding, stride)


def _col2im(
    output_size: Sizes, kernel_size: Sizes, stride: Sizes = (1, 1), padding: Sizes = (0, 0), dilation: Sizes = (1, 1)
) -> Function:
    fold: Function = functional.fold
    return lambda x: fold(x, output_size, kernel_size, dilation, padding, stride)


def _max_pool(
    kernel_size: Sizes,
    stride: Sizes = (),
    padding: Sizes = _ZEROS,
    dilation: Sizes = _ONES,
    ceil_mode: bool = False,
    return_indices: bool = False,
) -> Function:
    pool = getattr(functional, f"max_pool{len(kernel_size)}d")
    return lambda x: pool(x, kernel_size, stride or kernel_size, padding, dilation, ceil_mode, return_indices)


def _avg_pool(
    kernel_size: Sizes,
    stride: Sizes = (),
    padding: Sizes = _ZEROS,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
) -> Function:
    pool = getattr(functional, f"avg_pool{len(kernel_size)}d")
    return lambda x: pool(x, kernel_size, stride or kernel_size, padding, ceil_mode, count_include_pad)


def _adaptive_avg_pool(output_size: Sizes) -> Function:
    pool = getattr(functional, f"adaptive_avg_pool{len(output_size)}d")
    return lambda x: pool(x, output_size)


def _avg_pool_backward(
    kernel_size: Sizes,
    stride: Sizes = (),
    padding: Sizes = _ZEROS,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
) -> Function:
    if len(kernel_size) == 1:
        plane = _avg_pool_backward(
            [1, *kernel_size], [1, *(stride or kernel_size)], [0, *padding], ceil_mode, count_include_pad
        )
        return lambda grad, x: plane(grad.unsqueeze(-2), x.unsqueeze(-2)).squeeze(-2)
    backward = getattr(torch.ops.aten, f"avg_pool{len(kernel_size)}d_backward")
    return lambda grad, x: backward(
        grad, x, kernel_size, stride or kernel_size, padding, ceil_mode, count_include_pad, None
    )


def _adaptive_avg_pool_backward(output_size: Sizes) -> Function:
    """The gradient's shape already says the output size."""
    backward = getattr(torch.ops.aten, f"_adaptive_avg_pool{max(len(output_size), 2)}d_backward")
    if len(output_size) == 1:
        return lambda grad, x: backward(grad.unsqueeze(-2), x.unsqueeze(-2)).squeeze(-2)
    return lambda grad, x: backward(grad, x)


OPERATIONS: Table = {
    "conv": _conv,
    "conv_backward": _conv_backward,
    "conv_transpose": _conv_transpose,
    "conv_transpose_backward": _conv_transpose_backward,
    "deform_conv2d": _deform_conv2d,
    "deform_conv2d_backward": by_autograd(_deform_conv2d),
    "im2col": _im2col,
    "col2im": _col2im,
    "max_pool": _max_pool,
    "max_pool_backward": by_autograd(lambda return_indices=False, **attrs: _max_pool(**attrs)),
    "avg_pool": _avg_pool,
    "avg_pool_backward": _avg_pool_backward,
    "adaptive_avg_pool": _adaptive_avg_pool,
    "adaptive_avg_pool_backward": _adaptive_avg_pool_backward,
}
