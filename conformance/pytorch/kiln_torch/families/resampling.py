"""Interpolation, its gradient, and grid sampling."""

import itertools
from collections.abc import Iterator

import torch

from kiln_torch.case import Case, size
from kiln_torch.dtypes import FLOATS
from kiln_torch.operands import Source, tensor
from kiln_torch.operations import bind

Shape = tuple[int, ...]

_LINE, _IMAGE, _VOLUME = ((7,), (17,)), ((3, 9), (5, 4)), ((2, 3, 2), (3, 2, 3))
# Each mode's sizes before and after. The images grow along one axis and shrink along the other.
_GEOMETRIES: dict[str, list[tuple[Shape, Shape]]] = {
    "nearest": [_IMAGE, _LINE, _VOLUME],
    "nearest-exact": [_IMAGE, _LINE, _VOLUME],
    "linear": [_LINE],
    "bilinear": [_IMAGE, ((1, 4), (3, 1))],
    "trilinear": [_VOLUME],
    "bicubic": [_IMAGE, ((2, 2), (4, 4))],
    "lanczos3": [_IMAGE, _LINE],
}


def _both_ways(dtype: str, before: Shape, after: Shape, mode: str, *flags: str) -> Iterator[Case]:
    label = "-".join([mode, size(*before), "to", size(*after), *flags])
    source, attrs = Source(label, dtype), {"size": after, "mode": mode} | dict.fromkeys(flags, True)
    x = source.uniform(dtype, 1, 2 if before == _IMAGE[0] and not flags else 1, *before)
    yield Case("interpolate", label, [x], attrs)
    yield Case("interpolate_backward", label, [source.uniform(dtype, *x.values.shape[:2], *after), x], attrs)


def _interpolations() -> Iterator[Case]:
    for mode, geometries in _GEOMETRIES.items():
        for dtype in FLOATS:
            for before, after in geometries[: None if dtype == "f32" else 1]:
                yield from _both_ways(dtype, before, after, mode)
        if not mode.startswith("nearest"):
            for before, after in geometries:
                yield from _both_ways("f32", before, after, mode, "align_corners")
    for mode in ("bilinear", "bicubic", "lanczos3"):
        yield from _both_ways("f32", *_IMAGE, mode, "antialias")
        yield from _both_ways("f64", *_IMAGE, mode, "antialias", "align_corners")
        yield from _both_ways("f32", (2, 23), (2, 3), mode, "antialias")
    source = Source("interpolate")
    yield Case("interpolate", "empty", [source.uniform("f32", 0, 2, 3)], {"size": [5]})
    # Output 11 begins just where input 13 does. PyTorch takes 12 in f32, which the usual f64 reference would hide.
    line, shorter = source.uniform("f32", 1, 1, 26), {"size": [22]}
    picked = bind("interpolate", shorter)(torch.tensor(line.values, dtype=torch.float32))
    assert isinstance(picked, torch.Tensor)
    yield Case("interpolate", "nearest-26-to-22", [line], shorter, want=[tensor("f32", picked.double().numpy())])
    x = source.uniform("f32", 1, 1, 2, 2)
    refused: dict[str, dict[str, object]] = {
        "zero-size": {"size": [0, 2]},
        "too-few-sizes": {"size": [3]},
        "mode-for-other-rank": {"size": [3, 3], "mode": "trilinear"},
        "aligned-nearest": {"size": [3, 3], "align_corners": True},
    }
    for label, attrs in refused.items():
        yield Case("interpolate", label, [x], attrs, error=True)
    yield Case("interpolate_backward", "wrong-grad", [x, x], {"size": [3, 3]}, error=True)


def _grid_samples() -> Iterator[Case]:
    # Corners, ties between pixels, and points several images away.
    edges = tensor("f32", [[[[-1, -1], [1, 1], [0, 0], [0.5, -0.5], [-1.25, 1], [7.5, -6.25]]]])
    for mode, padding in itertools.product(("nearest", "bilinear", "bicubic"), ("zeros", "border", "reflection")):
        source, label = Source(mode, padding), f"{mode}-{padding}"
        attrs: dict[str, object] = {"mode": mode, "padding_mode": padding}
        for dtype in FLOATS if padding == "zeros" else ("f32",):
            grid = source.uniform(dtype, 2, 2, 3, 2, low=-1.3, high=1.3)
            yield Case("grid_sample", label, [source.uniform(dtype, 2, 2, 3, 3), grid], attrs)
        for aligned, shape in itertools.product((False, True), ((2, 4), (1, 1))):
            name = f"{label}-edges-{size(*shape)}{'-aligned' * aligned}"
            inputs = [source.uniform("f32", 1, 1, *shape), edges]
            yield Case("grid_sample", name, inputs, attrs | {"align_corners": aligned})
    source = Source("grid_sample")
    x = source.uniform("f32", 1, 1, 2, 2)
    yield Case("grid_sample", "no-points", [x, source.uniform("f32", 1, 0, 2, 2)])
    yield Case("grid_sample", "three-coordinates", [x, source.uniform("f32", 1, 1, 1, 3)], error=True)
    yield Case("grid_sample", "other-batch", [x, source.uniform("f32", 2, 1, 1, 2)], error=True)


def cases() -> Iterator[Case]:
    """Yields the family's cases."""
    yield from _interpolations()
    yield from _grid_samples()
