"""Integer division, powers, bits and shifts."""

from collections.abc import Iterator

from kiln_torch.case import Case
from kiln_torch.dtypes import INTEGERS, limits
from kiln_torch.operands import Source, specials, tensor


def _divisions(dtype: str) -> Iterator[Case]:
    low, high = limits(dtype)
    dividends = tensor(dtype, [[x] for x in (0, 7, high, *((-7, low) if low else (high // 2 + 1,)))])
    divisors = tensor(dtype, [1, 3, high, *((-1, -3, low) if low else (high // 3,))])
    for op in ("div", "floor_divide", "remainder", "fmod"):
        yield Case(op, "signs-and-limits", [dividends, divisors])
        if op != "div":
            yield Case(op, "by-zero", [tensor(dtype, 5), tensor(dtype, [1] * 4 + [0])], error=True)


def _powers(dtype: str) -> Iterator[Case]:
    low, high = limits(dtype)
    bases = tensor(dtype, [[x] for x in (0, 1, 2, 3, *((-1, -3) if low else (high,)))])
    yield Case("pow", "wraps", [bases, tensor(dtype, [0, 1, 2, 7, 64, high])])
    if low:
        yield Case("pow", "negative", [bases, tensor(dtype, [-1, -2, low])])


def _shifts(dtype: str) -> Iterator[Case]:
    low, high = limits(dtype)
    width = (high - low).bit_length()
    values = tensor(dtype, [[5], [high], [low + 1]])
    counts = tensor(dtype, [0, 1, width - 1, width, high // 2 + 1, -1 if low else high])
    for op in ("shift_left", "shift_right"):
        yield Case(op, "every-kind-of-count", [values, counts])


def cases() -> Iterator[Case]:
    """Yields the family's cases."""
    for dtype in INTEGERS:
        yield from _divisions(dtype)
        yield from _powers(dtype)
        yield from _shifts(dtype)
    for dtype in (*INTEGERS, "bool"):
        source = Source(dtype)
        for op in ("bitwise_and", "bitwise_or", "bitwise_xor"):
            yield Case(op, "random", [source.uniform(dtype, 9), source.uniform(dtype, 9)])
        yield Case("bitwise_not", "special", [tensor(dtype, specials(dtype))])
    yield Case("bitwise_and", "floats", [tensor("f32", [1]), tensor("f32", [1])], error=True)
    yield Case("shift_left", "booleans", [tensor("bool", [True]), tensor("bool", [True])], error=True)
