"""Interpolation and grid sampling."""

import functools
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from kiln_torch.operations.table import Function, Table, by_autograd


def _lanczos3_weights(source: int, target: int, align_corners: bool, antialias: bool) -> Tensor:
    """The [target, source] matrix that resamples one axis, in f64. Antialiasing widens the window by the scale."""
    outputs = torch.arange(target, dtype=torch.float64)
    if align_corners:
        scale = (source - 1) / (target - 1) if target > 1 else 0
        centres = outputs * scale
    else:
        scale = source / target
        centres = (outputs + 0.5) * scale - 0.5
    distance = (torch.arange(source) - centres[:, None]) / (max(scale, 1) if antialias else 1)
    weights = torch.where(distance.abs() < 3, torch.sinc(distance) * torch.sinc(distance / 3), 0)
    return weights / weights.sum(1, keepdim=True)


def _lanczos3(size: Sequence[int], align_corners: bool, antialias: bool) -> Function:
    @functools.cache
    def weights(source: int, target: int, dtype: torch.dtype) -> Tensor:
        with torch.inference_mode(False):
            return _lanczos3_weights(source, target, align_corners, antialias).T.to(dtype)

    def run(x: Tensor) -> Tensor:
        for axis, target in enumerate(size, 2):
            x = (x.movedim(axis, -1) @ weights(x.shape[axis], target, x.dtype)).movedim(-1, axis)
        return x

    return run


def _interpolate(
    size: Sequence[int], mode: str = "nearest", align_corners: bool = False, antialias: bool = False
) -> Function:
    if mode == "lanczos3":
        return _lanczos3(size, align_corners, antialias)
    aligned = None if mode.startswith("nearest") and not align_corners else align_corners
    return lambda x: functional.interpolate(x, size, mode=mode, align_corners=aligned, antialias=antialias)


def _interpolate_backward(
    size: Sequence[int], mode: str = "nearest", align_corners: bool = False, antialias: bool = False
) -> Function:
    if mode == "lanczos3":
        return by_autograd(_lanczos3)(size=size, align_corners=align_corners, antialias=antialias)
    name = f"upsample_{mode.replace('-', '_')}{len(size)}d{'_aa' if antialias else ''}_backward"
    backward = getattr(torch.ops.aten, f"_{name}" if antialias or mode == "nearest-exact" else name)
    aligned = () if mode.startswith("nearest") else (align_corners,)
    return lambda grad, x: backward(grad, size, x.shape, *aligned)


def _grid_sample(mode: str = "bilinear", padding_mode: str = "zeros", align_corners: bool = False) -> Function:
    return lambda x, grid: functional.grid_sample(x, grid, mode, padding_mode, align_corners)


OPERATIONS: Table = {
    "interpolate": _interpolate,
    "interpolate_backward": _interpolate_backward,
    "grid_sample": _grid_sample,
}
