"""The gradient of softmax."""

import math
from collections.abc import Iterator

from kiln_torch.case import Case, size
from kiln_torch.dtypes import FLOATS
from kiln_torch.operands import Source, tensor

_OP = "softmax_backward"


def cases() -> Iterator[Case]:
    """Yields the family's cases."""
    for dtype in FLOATS:
        source = Source(_OP, dtype)
        grad, x = source.uniform(dtype, 2, 3, 4), source.uniform(dtype, 2, 3, 4)
        for dim in (0, 1, -1):
            yield Case(_OP, f"dim{dim}", [grad, x], {"dim": dim})
        special = tensor(dtype, [[1, -math.inf, 2], [1, math.nan, 2], [1000, 1001, -1000]])
        yield Case(_OP, "special", [source.uniform(dtype, 3, 3), special], {"dim": 1})
        shapes = [((3, 35), 1), ((70007,), 0), ((23,), 0), ((24,), 0), ((49, 21), 0), ((4102, 21), 0), ((0, 3), 1)]
        for shape, dim in shapes if dtype == "f32" else shapes[:1]:
            yield Case(_OP, size(*shape), [source.whole(dtype, *shape, period=7) for _ in range(2)], {"dim": dim})
    yield Case(_OP, "wrong-grad", [tensor("f32", [1]), tensor("f32", [1, 2])], {"dim": 0}, error=True)
