"""Matrix products and linear layers, on both sides of tiles of 6 rows and of 8, 16 and 64 columns."""

import math
from collections.abc import Iterator

from kiln_torch.case import Case, size
from kiln_torch.dtypes import FLOATS, HALVES, NUMBERS
from kiln_torch.operands import Operand, Source, tensor

# Rows, inner size and columns.
_EDGES = [(1, 1, 1), (1, 37, 65), (2, 3, 7), (3, 8, 8), (4, 5, 9), (5, 17, 15), (6, 16, 16), (7, 9, 17), (13, 33, 1)]
_WIDE_EDGES = [(5, 4, 31), (2, 7, 33), (3, 2, 49), (5, 6, 63), (6, 11, 64), (7, 10, 65), (12, 3, 24), (2, 1031, 5)]
_BATCHES = [((5,), (5,)), ((5,), (2, 5, 3)), ((2, 3, 5), (5,)), ((2, 1, 3, 4), (3, 4, 2)), ((3, 2, 4), (4, 5))]
_EMPTY = [((0, 3), (3, 2)), ((2, 3), (3, 0)), ((0, 2, 3), (3, 2))]


def _matmul(dtype: str, a: tuple[int, ...], b: tuple[int, ...]) -> Case:
    source = Source("matmul", dtype, a, b)
    inputs = [source.whole(dtype, *a, period=41), source.whole(dtype, *b, period=43)]
    return Case("matmul", f"{size(*a)}-by-{size(*b)}", inputs)


def _layer(dtype: str, rows: int, inner: int, columns: int, period: int = 41) -> list[Operand]:
    """The input, weight, bias and residual of a linear layer."""
    source = Source("linear", dtype, rows, inner, columns)
    shapes = [(rows, inner), (columns, inner), (columns,), (rows, columns)]
    return [source.whole(dtype, *shape, period=period) for shape in shapes]


def _linear(dtype: str) -> Iterator[Case]:
    source = Source("linear", dtype)
    x, weight, bias, residual = (source.uniform(dtype, *shape) for shape in [(2, 2, 5), (3, 5), (3,), (2, 2, 3)])
    yield Case("linear", "plain", [x, weight])
    yield Case("linear", "vector", [source.uniform(dtype, 5), weight, bias])
    yield Case("linear", "broadcast-residual", [x, weight, None, source.uniform(dtype, 2, 1)])
    for activation in ("none", "relu", "gelu", "silu"):
        yield Case("linear", activation, [x, weight, bias, residual], {"activation": activation})
    yield Case(
        "linear", "nan", [tensor(dtype, [[math.nan, 1], [-1, 2]]), tensor(dtype, [[1, 0]])], {"activation": "relu"}
    )
    yield Case("linear", "no-inputs", _layer(dtype, 2, 0, 3))


def _large() -> Iterator[Case]:
    # Inputs that repeat give results that repeat. The inner size spans several blocks.
    source = Source("large")
    yield Case("matmul", "large", [source.whole("f32", 101, 601, period=5), source.whole("f32", 601, 131, period=7)])
    yield Case("matmul", "many", [source.whole("f32", 300, 7, 9, period=7), source.whole("f32", 300, 9, 5, period=5)])
    yield Case("linear", "large", _layer("f32", 101, 601, 135, period=5), {"activation": "relu"})
    yield Case("linear", "large-vector", _layer("f32", 1, 401, 705, period=5))
    for dtype in HALVES:
        yield Case("matmul", "sums-in-f32", [tensor(dtype, [[1] * 4096]), tensor(dtype, [[1, 1]] * 4096)])


def _path_edges() -> Iterator[Case]:
    """Either side of the sizes at which a product changes its kernels, or takes another block of the inner size."""
    shapes = {
        "f32": [(5, 63, 2), (5, 64, 2), (2, 1024, 3), (2, 1025, 3), (48, 129, 65), (49, 129, 65), (513, 3, 65)],
        "f64": [(5, 64, 3), (2, 513, 3), (2, 257, 33), (49, 512, 17), (49, 513, 17)],
        "bf16": [(12, 13, 17), (13, 12, 17), (13, 13, 65), (14, 515, 17), (5, 65, 2)],
        "f16": [(48, 9, 17), (49, 9, 17), (5, 65, 2)],
        "i8": [(4, 5, 127), (5, 5, 129), (5, 65, 2)],
        "i64": [(4, 5, 31), (5, 5, 33), (5, 65, 2)],
    }
    for dtype, sizes in shapes.items():
        for m, k, n in sizes:
            source = Source("edges", dtype, m, k, n)
            inputs = [source.whole(dtype, m, k, period=7), source.whole(dtype, k, n, period=11)]
            yield Case("matmul", f"edge-{size(m, k, n)}", inputs)
    for rows in (24, 25):
        yield Case("linear", f"edge-{rows}-rows", _layer("f32", rows, 65, 9, period=7))


def cases() -> Iterator[Case]:
    """Yields the family's cases."""
    for dtype in NUMBERS:
        source = Source("matmul", dtype)
        yield Case("matmul", "random", [source.uniform(dtype, 2, 4), source.uniform(dtype, 4, 3)])
        for m, k, n in _EDGES + _WIDE_EDGES if dtype in ("f32", "f64") else [(7, 9, 17), (2, 3, 65)]:
            yield _matmul(dtype, (m, k), (k, n))
            if dtype in FLOATS:
                yield Case("linear", size(m, k, n), _layer(dtype, m, k, n))
    for dtype in FLOATS:
        a = tensor(dtype, [[0, 1], [math.inf, 1], [math.nan, 0], [2, 0]])
        yield Case("matmul", "special", [a, tensor(dtype, [[math.inf, 0, 1], [1, 1, -math.inf]])])
        yield from _linear(dtype)
    for dtype in HALVES:
        x, _, _, residual = _layer("f32", 7, 9, 17)
        _, weight, bias, _ = _layer(dtype, 7, 9, 17)
        yield Case("linear", f"{dtype}-weight", [x, weight, bias, residual])
    yield from (_matmul("f32", *shapes) for shapes in _BATCHES + _EMPTY)
    yield from _large()
    yield from _path_edges()
    yield Case("matmul", "other-inner-sizes", [tensor("f32", [[1, 2]]), tensor("f32", [[1, 2]])], error=True)
