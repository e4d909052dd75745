"""Sorting and selection."""

from collections.abc import Iterator

import numpy as np

from kiln_torch.case import Case
from kiln_torch.dtypes import ALL
from kiln_torch.operands import Source, specials, tensor


def _every_dtype(dtype: str) -> Iterator[Case]:
    source = Source("order", dtype)
    # Twice over, so that each special value has a tie.
    edges = tensor(dtype, specials(dtype) + specials(dtype)[::-1])
    ties = source.whole(dtype, 2, 331, low=-40, high=41, period=53)
    for way, down in (("up", False), ("down", True)):
        yield Case("sort", f"special-{way}", [edges], {"descending": down})
        yield Case("topk", f"special-{way}", [edges], {"k": 3, "largest": down})
        yield Case("topk", f"ties-{way}", [ties], {"k": 9, "largest": down})
        spread = tensor(dtype, (specials(dtype) + [1] * 50) * 6)
        yield Case("topk", f"long-special-{way}", [spread], {"k": 15, "largest": down})
    yield Case("sort", "rows", [source.uniform(dtype, 2, 9)], {"dim": 1})
    yield Case("sort", "columns", [source.whole(dtype, 5, 3)], {"dim": 0, "descending": True})
    yield Case("topk", "middle", [source.whole(dtype, 2, 4, 3)], {"k": 2, "dim": 1})


def cases() -> Iterator[Case]:
    """Yields the family's cases."""
    for dtype in ALL:
        yield from _every_dtype(dtype)
    source = Source("order")
    for n in (1, 2, 17, 33, 128, 129, 300):
        yield Case("sort", f"rows-of-{n}", [source.whole("f32", 2, n, low=-30, high=30)])
    yield Case("topk", "large", [source.whole("f32", 70_001, low=-99, high=99, period=101)], {"k": 20})
    yield Case("topk", "all", [source.whole("f32", 2, 5)], {"k": 5})
    yield Case("topk", "none", [source.whole("f32", 2, 5)], {"k": 0})
    yield Case("sort", "last-bits", [tensor("f64", [1 + 2**-51, 1, -np.inf, 1 + 2**-52, 1, np.inf])])
    yield Case("sort", "scalar", [tensor("f32", 2.5)])
    yield Case("topk", "scalar", [tensor("f32", 2.5)], {"k": 1})
    yield Case("sort", "no-lines", [source.whole("f32", 0, 3)])
    yield Case("sort", "empty-lines", [source.whole("f32", 3, 0)])
    yield Case("sort", "no-such-axis", [tensor("f32", [1])], {"dim": 1}, error=True)
    for k in (-1, 3):
        yield Case("topk", f"k-of-{k}", [tensor("f32", [1, 2])], {"k": k}, error=True)
