"""The one table from Kiln's operations and attributes to PyTorch's.

    run = bind("softmax", {"dim": 1})
    y = run(x)

`bind` does the work that depends on attributes, so `run` adds at most one Python call to PyTorch's own.
Inputs come in Kiln's order, with None for an absent one. This module needs PyTorch alone.
"""

import math
from collections.abc import Callable, Mapping, Sequence

import torch
from torch import Tensor
from torch.nn import functional

type Function = Callable[..., Tensor]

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


def bind(op: str, attrs: Mapping[str, object]) -> Function:
    """Returns the PyTorch function for an operation, with its attributes as a case file spells them."""
    return OPERATIONS[op](**{name: value for name, value in attrs.items() if value is not None})


def _plain(function: Function) -> Callable[[], Function]:
    return lambda: function


def _div(a: Tensor, b: Tensor) -> Tensor:
    return torch.div(a, b) if a.is_floating_point() else torch.div(a, b, rounding_mode="trunc")


def _cast(dtype: str) -> Function:
    target = DTYPES[dtype]
    return lambda x: x.to(target, copy=True)


def _reduction(function: Function) -> Callable[..., Function]:
    def configure(dims: Sequence[int] = (), keepdim: bool = False) -> Function:
        axes = tuple(dims)
        return lambda x: function(x, axes, keepdim)

    return configure


def _mean(x: Tensor, dims: tuple[int, ...], keepdim: bool) -> Tensor:
    if x.is_floating_point():
        return torch.mean(x, dims, keepdim)
    total = torch.sum(x, dims, keepdim)
    return torch.div(total, x.numel() // max(total.numel(), 1), rounding_mode="trunc").to(x.dtype)


def _linear(activation: str = "none") -> Function:
    activate = None if activation == "none" else bind(activation, {})

    def run(x: Tensor, weight: Tensor, bias: Tensor | None = None, residual: Tensor | None = None) -> Tensor:
        y = functional.linear(x, weight, bias)
        if residual is not None:
            y += residual
        return y if activate is None else activate(y)

    return run


def _layer_norm(axes: int = 1, eps: float = 1e-5) -> Function:
    return lambda x, weight=None, bias=None: torch.layer_norm(x, x.shape[-axes:], weight, bias, eps)


def _attention(scale: float | None = None, softcap: float = 0, causal: str = "none") -> Function:
    def run(q: Tensor, k: Tensor, v: Tensor, mask: Tensor | None = None, bias: Tensor | None = None) -> Tensor:
        queries, keys = q.shape[2], k.shape[2]
        is_causal = causal == "top_left" and mask is None and bias is None and not softcap
        if causal != "none" and not is_causal:
            seen = torch.ones(queries, keys, dtype=torch.bool).tril(keys - queries if causal == "bottom_right" else 0)
            mask = seen if mask is None else mask & seen
        if softcap:
            # PyTorch has no cap, so the capped scores go in as a bias beside scores of zero.
            scores = q @ k.repeat_interleave(q.shape[1] // k.shape[1], 1).mT
            scores *= 1 / math.sqrt(q.shape[3]) if scale is None else scale
            scores = softcap * torch.tanh(scores / softcap)
            q, bias = torch.zeros_like(q), scores if bias is None else scores + bias
        if bias is not None:
            mask = bias if mask is None else torch.where(mask, bias, -math.inf)
        if mask is not None:
            mask = mask.expand(*q.shape[:3], keys)
        return functional.scaled_dot_product_attention(
            q, k, v, mask, is_causal=is_causal, scale=scale, enable_gqa=q.shape[1] != k.shape[1]
        )

    return run


# Each entry takes the operation's attributes and returns a function of its inputs.
OPERATIONS: dict[str, Callable[..., Function]] = {
    "exp": _plain(torch.exp),
    "log": _plain(torch.log),
    "sqrt": _plain(torch.sqrt),
    "sin": _plain(torch.sin),
    "cos": _plain(torch.cos),
    "neg": _plain(torch.neg),
    "abs": _plain(torch.abs),
    "add": _plain(torch.add),
    "sub": _plain(torch.sub),
    "mul": _plain(torch.mul),
    "div": _plain(_div),
    "maximum": _plain(torch.maximum),
    "cast": _cast,
    "contiguous": _plain(lambda x: x.clone(memory_format=torch.contiguous_format)),
    "relu": _plain(torch.relu),
    "gelu": lambda approximate="none": lambda x: functional.gelu(x, approximate=approximate),
    "silu": _plain(functional.silu),
    "softmax": lambda dim: lambda x: torch.softmax(x, dim),
    "sum": _reduction(torch.sum),
    "mean": _reduction(_mean),
    "amax": _reduction(torch.amax),
    "argmax": lambda dim=None, keepdim=False: lambda x: torch.argmax(x, dim, keepdim),
    "cat": lambda dim=0: lambda *parts: torch.cat(parts, dim),
    "gather": lambda dim: lambda x, index: torch.gather(x, dim, index.long()),
    "index_select": lambda dim: lambda x, index: torch.index_select(x, dim, index.long()),
    "matmul": _plain(torch.matmul),
    "linear": _linear,
    "layer_norm": _layer_norm,
    "attention": _attention,
}
