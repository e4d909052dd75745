"""Unary and binary operations, casts and activations."""

import torch
from torch import Tensor
from torch.nn import functional

from kiln_torch.operations.table import DTYPES, Function, Table, plain

aten = torch.ops.aten

_SAME_NAME = """
    exp expm1 log log1p log2 log10 sqrt rsqrt reciprocal sin cos tan sinh cosh tanh asin acos atan asinh acosh atanh
    erf round floor ceil trunc isnan isinf neg abs add sub mul floor_divide remainder fmod pow maximum minimum atan2
    hypot eq ne lt le gt ge bitwise_and bitwise_or bitwise_xor bitwise_not where relu sigmoid
"""


def _sign(x: Tensor) -> Tensor:
    """PyTorch's sign of NaN is 0."""
    return torch.where(x.isnan(), x, x.sign()) if x.is_floating_point() else x.sign()


def _div(a: Tensor, b: Tensor) -> Tensor:
    return torch.div(a, b) if a.is_floating_point() else torch.div(a, b, rounding_mode="trunc")


def _clamp(x: Tensor, low: Tensor | None = None, high: Tensor | None = None) -> Tensor:
    return x.clone() if low is None and high is None else torch.clamp(x, low, high)


def _cast(dtype: str) -> Function:
    target = DTYPES[dtype]
    return lambda x: x.to(target, copy=True)


def _hardsigmoid(alpha: float = 1 / 6, beta: float = 0.5) -> Function:
    if (alpha, beta) == (1 / 6, 0.5):
        standard: Function = functional.hardsigmoid
        return standard
    return lambda x: (x * alpha).add_(beta).clamp_(0, 1)


def _logsigmoid_backward(grad: Tensor, x: Tensor) -> Tensor:
    return torch.neg(x).sigmoid_().mul_(grad)


def _softmax_backward(dim: int) -> Function:
    return lambda grad, x: aten._softmax_backward_data(grad, torch.softmax(x, dim), dim, x.dtype)


OPERATIONS: Table = {
    **{name: plain(getattr(torch, name)) for name in _SAME_NAME.split()},
    "sign": plain(_sign),
    "div": plain(_div),
    "shift_left": plain(torch.bitwise_left_shift),
    "shift_right": plain(torch.bitwise_right_shift),
    "clamp": plain(_clamp),
    "cast": _cast,
    "contiguous": plain(lambda x: x.clone(memory_format=torch.contiguous_format)),
    "leaky_relu": lambda negative_slope=0.01: lambda x: functional.leaky_relu(x, negative_slope),
    # The public prelu takes one weight a channel; its kernel broadcasts.
    "prelu": plain(aten._prelu_kernel.default),
    "elu": lambda alpha=1.0: lambda x: functional.elu(x, alpha),
    "gelu": lambda approximate="none": lambda x: functional.gelu(x, approximate=approximate),
    "logsigmoid": plain(functional.logsigmoid),
    "silu": plain(functional.silu),
    "hardsigmoid": _hardsigmoid,
    "hardswish": plain(functional.hardswish),
    "softplus": plain(functional.softplus),
    "mish": plain(functional.mish),
    "softmax": lambda dim: lambda x: torch.softmax(x, dim),
    "log_softmax": lambda dim: lambda x: torch.log_softmax(x, dim),
    "relu_backward": plain(lambda grad, x: aten.threshold_backward(grad, x, 0)),
    "gelu_backward": lambda approximate="none": lambda grad, x: aten.gelu_backward(grad, x, approximate=approximate),
    "sigmoid_backward": plain(lambda grad, x: aten.sigmoid_backward(grad, torch.sigmoid(x))),
    "logsigmoid_backward": plain(_logsigmoid_backward),
    "softmax_backward": _softmax_backward,
}
