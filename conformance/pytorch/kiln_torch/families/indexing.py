"""Joining tensors, and picking elements by index."""

from collections.abc import Iterator

from kiln_torch.case import Case
from kiln_torch.dtypes import ALL, INTEGERS, limits
from kiln_torch.operands import Source, specials, tensor


def _every_dtype(dtype: str) -> Iterator[Case]:
    source, edges = Source("indexing", dtype), specials(dtype)
    x = source.whole(dtype, 3, 4, low=0, high=2 if dtype == "bool" else 99)
    yield Case("cat", "special", [tensor(dtype, edges), tensor(dtype, edges[:1])])
    yield Case("cat", "columns", [x, source.whole(dtype, 3, 1), x], {"dim": -1})
    for dim in (0, 1):
        yield Case("gather", f"dim{dim}", [x, source.whole("i64", 2, 3, low=0, high=3)], {"dim": dim})
        yield Case("index_select", f"dim{dim}", [x, tensor("i64", [2, 0, 2, 1, 0])], {"dim": dim})


def _index_dtypes(op: str) -> Iterator[Case]:
    x = tensor("f32", [10, 20, 30])
    for dtype in INTEGERS:
        yield Case(op, f"{dtype}-index", [x, tensor(dtype, [2, 0, 1, 2])], {"dim": 0})
        low, high = limits(dtype)
        # The last would be in range if it were cut to 32 bits.
        for index in (i for i in (3, -1, high, 2**32 + 1) if low <= i <= high):
            yield Case(op, f"{dtype}-index-{index}", [x, tensor(dtype, [0, index])], {"dim": 0}, error=True)
    yield Case(op, "no-indices", [x, tensor("i64", [])], {"dim": 0})
    yield Case(op, "float-index", [x, tensor("f32", [0])], {"dim": 0}, error=True)


def cases() -> Iterator[Case]:
    """Yields the family's cases."""
    for dtype in ALL:
        yield from _every_dtype(dtype)
    yield from _index_dtypes("gather")
    yield from _index_dtypes("index_select")
    source = Source("indexing")
    block = source.whole("f32", 2, 3, 4, low=0, high=99)
    yield Case("cat", "middle", [block, source.whole("f32", 2, 0, 4), source.whole("f32", 2, 2, 4)], {"dim": 1})
    yield Case("cat", "one", [block], {"dim": 2})
    yield Case("gather", "middle", [block, source.whole("i32", 2, 5, 3, low=0, high=3)], {"dim": -2})
    yield Case("index_select", "middle", [block, tensor("i32", [1, 1, 0])], {"dim": -2})
    yield Case("index_select", "scalar-index", [block, tensor("i64", 1)], {"dim": 0})
    table = source.whole("f32", 70, 19, low=0, high=999, period=97)
    yield Case("index_select", "embedding", [table, tensor("i64", [69, 0, 15, 16, 63, 64, 16])], {"dim": 0})
    rows = source.whole("f32", 2000, 35, low=0, high=99, period=7)
    yield Case("cat", "large", [rows, source.whole("f32", 2000, 33, low=0, high=99, period=11)], {"dim": 1})
    yield Case("gather", "large", [rows, source.whole("i64", 2000, 39, low=0, high=35, period=13)], {"dim": 1})
    wide = source.whole("f32", 5, 67, low=0, high=99)
    yield Case("index_select", "large", [wide, source.whole("i64", 1500, low=0, high=5, period=3)], {"dim": 0})
