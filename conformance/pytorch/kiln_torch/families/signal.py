"""Fourier transforms."""

import math
from collections.abc import Iterator

import numpy as np

from kiln_torch.case import Case, size
from kiln_torch.dtypes import FLOATS
from kiln_torch.operands import Source, tensor


def _transforms(dtype: str, name: str, shape: tuple[int, ...], **attrs: int) -> Iterator[Case]:
    source = Source("fourier", dtype, name)
    re, im = source.whole(dtype, *shape, period=37), source.whole(dtype, *shape, period=31)
    yield Case("rfft", name, [re], {**attrs})
    yield Case("irfft", name, [re, im], {**attrs})
    yield Case("fft", name, [re, im], {**attrs})
    yield Case("fft", f"inverse-{name}", [re, im], {**attrs, "inverse": True})


def cases() -> Iterator[Case]:
    """Yields the family's cases."""
    for dtype in FLOATS:
        yield from _transforms(dtype, "plain", (2, 6))
        yield from _transforms(dtype, "padded", (3, 2), dim=0, n=7)
        yield from _transforms(dtype, "cut", (2, 7, 2), dim=1, n=4)
        yield from _transforms(dtype, "prime", (17,), n=17)
    # Each radix as a first and a last pass, and a chirp inside a tile.
    for n in (1, 2, 9, 16, 22, 25, 26, 34, 49, 64, 143):
        yield from _transforms("f32", size(n), (n,), n=n)
    yield from _transforms("f32", "two-tiles", (17, 4))
    yield from _transforms("f64", "two-tiles", (9, 3))
    yield from _transforms("f32", "folded", (256,), n=256)
    yield from _transforms("f32", "long-prime", (257,), n=257)

    source = Source("fourier")
    yield Case("rfft", "whisper", [source.whole("f32", 400)])
    yield Case("rfft", "folded", [source.whole("f64", 288)])
    yield Case("rfft", "no-lines", [source.whole("f32", 0, 4)], want=[tensor("f32", np.zeros((0, 3)))] * 2)
    yield Case("rfft", "no-samples", [source.whole("f32", 2, 0)], {"n": 4}, want=[tensor("f32", np.zeros((2, 3)))] * 2)
    yield Case(
        "irfft", "nan-stays-in-its-line", [tensor("f32", [[math.nan, 1, 2], [4, 0, 0]]), tensor("f32", [[0] * 3] * 2)]
    )
    line = tensor("f32", [1, 2])
    yield Case("rfft", "zero-length", [line], {"n": 0}, error=True)
    yield Case("rfft", "no-axis", [tensor("f32", 1)], error=True)
    yield Case("rfft", "integers", [tensor("i32", [1, 2])], error=True)
    yield Case("irfft", "one-term", [tensor("f32", [1])] * 2, error=True)
    yield Case("fft", "unequal-parts", [line, tensor("f32", [1, 2, 3])], error=True)
    yield Case("fft", "mixed-parts", [line, tensor("f64", [1, 2])], error=True)
