"""Reductions, scans and ordering."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from kiln_torch.operations.table import Function, Table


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


def _prod(x: Tensor, dims: tuple[int, ...], keepdim: bool) -> Tensor:
    """PyTorch's takes one axis or all."""
    if not dims or not x.ndim:
        return x.prod().reshape([1] * x.ndim) if keepdim else x.prod()
    for dim in sorted((dim % x.ndim for dim in dims), reverse=True):
        x = x.prod(dim, keepdim)
    return x


def _logical(function: Function) -> Callable[..., Function]:
    return _reduction(lambda x, dims, keepdim: function(x, dims or None, keepdim).bool())


def _var(dims: Sequence[int] = (), keepdim: bool = False, correction: float = 1) -> Function:
    axes = tuple(dims) or None
    return lambda x: torch.var(x, axes, correction=correction, keepdim=keepdim)


def _sort(dim: int = -1, descending: bool = False) -> Function:
    return lambda x: torch.sort(x, dim=dim, descending=descending, stable=True)


def _topk(k: int, dim: int = -1, largest: bool = True) -> Function:
    """PyTorch's is not stable, so ties are put in order afterwards. One more value shows a tie at the cut."""

    def run(x: Tensor) -> tuple[Tensor, Tensor]:
        if not x.ndim:
            return x.clone(), torch.tensor(0)
        if 0 < k < x.shape[dim]:
            values, indices = torch.topk(x, k + 1, dim, largest)
            before, after = values.narrow(dim, 0, k), values.narrow(dim, 1, k)
            ordered = before > after if largest else before < after
            if ordered.all():
                return before, indices.narrow(dim, 0, k)
            if ordered.select(dim, -1).all():
                indices = indices.narrow(dim, 0, k).sort(dim).values
                values, order = x.gather(dim, indices).sort(dim=dim, descending=largest, stable=True)
                return values, indices.gather(dim, order)
        values, indices = x.sort(dim=dim, descending=largest, stable=True)
        return values.narrow(dim, 0, k), indices.narrow(dim, 0, k)

    return run


OPERATIONS: Table = {
    "sum": _reduction(torch.sum),
    "prod": _reduction(_prod),
    "mean": _reduction(_mean),
    "amax": _reduction(torch.amax),
    "amin": _reduction(torch.amin),
    "any": _logical(torch.any),
    "all": _logical(torch.all),
    "var": _var,
    "argmax": lambda dim=None, keepdim=False: lambda x: torch.argmax(x, dim, keepdim),
    "argmin": lambda dim=None, keepdim=False: lambda x: torch.argmin(x, dim, keepdim),
    "cumsum": lambda dim: lambda x: torch.cumsum(x, dim),
    "cumprod": lambda dim: lambda x: torch.cumprod(x, dim),
    "cummax": lambda dim: lambda x: torch.cummax(x, dim).values,
    "cummin": lambda dim: lambda x: torch.cummin(x, dim).values,
    "sort": _sort,
    "topk": _topk,
}
