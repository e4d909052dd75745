"""Writing elements by index, and picking them by coordinates."""

from collections.abc import Iterator

from kiln_torch.case import Case
from kiln_torch.dtypes import ALL, FLOATS, HALVES, INTEGERS, limits
from kiln_torch.operands import Operand, Source, specials, tensor

_REDUCTIONS = ("assign", "add", "mul", "min", "max")


def _every_dtype(dtype: str) -> Iterator[Case]:
    source = Source("scattering", dtype)

    def values(*shape: int) -> Operand:
        return source.whole(dtype, *shape, low=0 if dtype == "bool" else -9, high=2 if dtype == "bool" else 10)

    x, points = values(3, 4), tensor("i64", [[2, 3], [0, 1], [2, 3]])
    for turn, reduce in enumerate(_REDUCTIONS):
        dim, attrs = turn % 2, {"reduce": reduce}
        index = source.whole("i64", 2, 3, low=0, high=3)
        yield Case("scatter", reduce, [x, index, values(2, 4)], {"dim": dim, **attrs})
        yield Case("index_assign", reduce, [values(2, 9), tensor("i64", [1, 1]), values(2, 9)], {"dim": 0, **attrs})
    yield Case("scatter_nd", "elements", [x, points, values(3)])
    yield Case("scatter_nd", "rows", [x, tensor("i32", [[1], [1]]), values(2, 4)], {"reduce": "add"})
    yield Case("gather_nd", "elements", [x, points])
    yield Case("gather_nd", "rows", [x, tensor("u8", [[[2]], [[0]]])])
    edges = [edge for edge in specials(dtype) if dtype not in FLOATS or edge != 0]
    special = [tensor(dtype, edges), tensor("i64", range(len(edges))), tensor(dtype, edges[::-1])]
    for reduce in ("min", "max") if dtype in FLOATS else ("add", "mul", "min", "max"):
        yield Case("scatter", f"special-{reduce}", special, {"dim": 0, "reduce": reduce})


def _bad_indices() -> Iterator[Case]:
    x, src = tensor("f32", [10, 20, 30]), tensor("f32", [1, 2])
    for dtype in INTEGERS:
        low, high = limits(dtype)
        # The last would be in range if it were cut to 32 bits.
        for index in (i for i in (2, 3, -1, 2**32 + 1) if low <= i <= high):
            label, bad, vector = f"{dtype}-index-{index}", index != 2, tensor(dtype, [0, index])
            points = tensor(dtype, [[0], [index]])
            yield Case("scatter", label, [x, vector, src], {"dim": 0}, error=bad)
            yield Case("index_assign", label, [x, vector, src], {"dim": 0}, error=bad)
            yield Case("scatter_nd", label, [x, points, src], error=bad)
            yield Case("gather_nd", label, [x, points], error=bad)
    square = tensor("f32", [[1, 2], [3, 4]])
    yield Case("gather_nd", "past-its-own-axis", [square, tensor("i64", [0, 2])], error=True)
    yield Case("gather_nd", "too-many-coordinates", [square, tensor("i64", [0, 0, 0])], error=True)
    for op in ("scatter", "index_assign"):
        yield Case(op, "empty-axis", [tensor("f32", []), tensor("i64", [0, 0]), src], {"dim": 0}, error=True)
        yield Case(op, "short-src", [x, tensor("i64", [0, 1, 2]), src], {"dim": 0}, error=True)
        yield Case(op, "mixed-dtypes", [x, tensor("i64", [0]), tensor("f64", [1])], {"dim": 0}, error=True)
        yield Case(op, "no-indices", [x, tensor("i64", []), tensor("f32", [])], {"dim": 0})


def cases() -> Iterator[Case]:
    """Yields the family's cases."""
    for dtype in ALL:
        yield from _every_dtype(dtype)
    yield from _bad_indices()
    source, add = Source("scattering"), {"dim": 0, "reduce": "add"}
    for dtype in HALVES:
        # A sum kept in 16 bits would stop growing.
        zeros, ones = source.whole("i64", 4096, low=0, high=1), source.whole(dtype, 4096, 9, low=1, high=2)
        yield Case("index_assign", "rounds-once", [source.whole(dtype, 1, 9), zeros, ones], add)
        yield Case("scatter", "rounds-once", [tensor(dtype, [0]), zeros, source.whole(dtype, 4096, low=1, high=2)], add)
    block, index = source.whole("f32", 2, 3, 4), source.whole("i32", 2, 5, 3, low=0, high=3)
    yield Case("scatter", "middle", [block, index, source.whole("f32", 2, 5, 4)], {"dim": -2})
    yield Case("index_assign", "last", [block, tensor("i32", [3, 0, 3]), source.whole("f32", 2, 3, 3)], {"dim": -1})
    yield Case("index_assign", "scalar-index", [block, tensor("i64", 1), source.whole("f32", 1, 3, 4)], {"dim": 0})
    rows, index = source.whole("f32", 2000, 35, period=7), source.whole("i64", 2000, 39, low=0, high=35, period=13)
    yield Case("scatter", "large", [rows, index, source.whole("f32", 2000, 39, period=3)], {"dim": 1, "reduce": "add"})
