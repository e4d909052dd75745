"""What the families of operations share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

# Takes tensors, and returns a tensor or a tuple of them.
type Function = Callable[..., Any]
# Each entry takes the operation's attributes and returns a function of its inputs.
type Table = dict[str, Callable[..., Function]]

DTYPES: dict[str, torch.dtype] = {
    "f64": torch.float64,
    "f32": torch.float32,
    "f16": torch.float16,
    "bf16": torch.bfloat16,
    "i64": torch.int64,
    "i32": torch.int32,
    "i16": torch.int16,
    "i8": torch.int8,
    "u64": torch.uint64,
    "u32": torch.uint32,
    "u16": torch.uint16,
    "u8": torch.uint8,
    "bool": torch.bool,
}


def plain(function: Function) -> Callable[[], Function]:
    """The entry of an operation without attributes."""
    return lambda: function


@dataclass(frozen=True)
class Backward:
    """A backward operation that PyTorch has only through autograd."""

    forward: Function

    def record(self, grad: Tensor, *inputs: Tensor | None) -> Function:
        """Runs the forward pass, and returns a function that runs the backward pass alone."""
        leaves = [x if x is None else x.detach().requires_grad_(x.is_floating_point()) for x in inputs]
        wanted = [x for x in leaves if x is not None and x.requires_grad]
        y = self.forward(*leaves)
        return lambda: torch.autograd.grad(y, wanted, grad, retain_graph=True)

    def __call__(self, grad: Tensor, *inputs: Tensor | None) -> tuple[Tensor, ...]:
        with torch.inference_mode(False), torch.enable_grad():
            return tuple(self.record(grad, *inputs)())


def by_autograd(forward: Callable[..., Function]) -> Callable[..., Function]:
    """The entry of a backward operation, from that of its forward one."""
    return lambda **attrs: Backward(forward(**attrs))


def present(gradients: tuple[Tensor | None, ...]) -> tuple[Tensor, ...]:
    """Drops the gradients of absent inputs."""
    return tuple(x for x in gradients if x is not None)


_IN_PLACE: dict[str, Function] = {
    "relu": torch.relu_,
    "gelu": torch.ops.aten.gelu_.default,
    "silu": lambda y: torch.nn.functional.silu(y, inplace=True),
}


def finish(y: Tensor, residual: Tensor | None, activation: str) -> Tensor:
    """Adds the residual to a fresh result and activates it, in place."""
    if residual is not None:
        y += residual
    if activation != "none":
        _IN_PLACE[activation](y)
    return y
