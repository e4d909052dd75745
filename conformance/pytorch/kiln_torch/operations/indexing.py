"""Indexing and borders."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from kiln_torch.operations.table import Function, Table, plain

_REDUCTIONS = {"mul": "prod", "min": "amin", "max": "amax"}


def _scatter(dim: int, reduce: str = "assign") -> Function:
    if reduce in _REDUCTIONS:
        return lambda x, index, src: torch.scatter_reduce(x, dim, index.long(), src, _REDUCTIONS[reduce])
    scatter: Function = torch.scatter_add if reduce == "add" else torch.scatter
    return lambda x, index, src: scatter(x, dim, index.long(), src)


def _index_assign(dim: int, reduce: str = "assign") -> Function:
    if reduce in _REDUCTIONS:
        return lambda x, index, src: torch.index_reduce(x, dim, index.long(), src, _REDUCTIONS[reduce])
    assign: Function = torch.index_add if reduce == "add" else torch.index_copy
    return lambda x, index, src: assign(x, dim, index.long(), src)


def _scatter_nd(reduce: str = "assign") -> Function:
    assign = _index_assign(0, reduce)

    def run(x: Tensor, index: Tensor, src: Tensor) -> Tensor:
        depth = index.shape[-1]
        steps = torch.tensor([math.prod(x.shape[axis + 1 : depth]) for axis in range(depth)], dtype=torch.int64)
        rows, rest = (index.long() * steps).sum(-1).flatten(), x.shape[depth:]
        y: Tensor = assign(x.reshape(math.prod(x.shape[:depth]), *rest), rows, src.reshape(len(rows), *rest))
        return y.reshape(x.shape)

    return run


def _pad(pads: Sequence[Sequence[int]], mode: str = "constant", value: float | str = 0) -> Function:
    flat = [size for pair in reversed(pads) for size in pair]
    if mode == "constant":
        fill = float(value) if isinstance(value, str) else value
        return lambda x: functional.pad(x, flat, value=fill)

    def run(x: Tensor) -> Tensor:
        # These modes pad one to three axes, and want exactly one or two axes before them.
        if 1 <= len(pads) <= 3:
            lead = x.shape[: -len(pads)]
            y = functional.pad(x.reshape(1, math.prod(lead), *x.shape[len(lead) :]), flat, mode)
            return y.reshape(*lead, *y.shape[2:])
        for axis, pair in enumerate(pads, -len(pads)):
            x = _pad([pair], mode)(x.movedim(axis, -1)).movedim(-1, axis)
        return x

    return run


OPERATIONS: Table = {
    "cat": lambda dim=0: lambda *parts: torch.cat(parts, dim),
    "gather": lambda dim: lambda x, index: torch.gather(x, dim, index.long()),
    "index_select": lambda dim: lambda x, index: torch.index_select(x, dim, index.long()),
    "scatter": _scatter,
    "index_assign": _index_assign,
    "gather_nd": plain(lambda x, index: x[index.long().unbind(-1)]),
    "scatter_nd": _scatter_nd,
    "pad": _pad,
    "tril": lambda diagonal=0: lambda x: torch.tril(x, diagonal),
    "triu": lambda diagonal=0: lambda x: torch.triu(x, diagonal),
}
