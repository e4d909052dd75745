"""Conversions between every two dtypes, and copies."""

import math
from collections.abc import Iterator

from kiln_torch.case import Case
from kiln_torch.dtypes import ALL, FLOATS, FORMATS, INTEGERS, limits
from kiln_torch.operands import Source, specials, tensor


def _boundaries(source: str, target: str) -> list[float]:
    """Values of the source at which the target rounds, saturates or wraps."""
    if source in FLOATS and target in FLOATS:
        form = FORMATS[target]
        tie, nudge = 2.0**-form.digits, 2.0 ** (1 - FORMATS[source].digits)
        overflow = form.largest * (1 + tie / 2)
        return [1 + tie, 1 + 3 * tie, 1 + tie + nudge, overflow, form.smallest / 2, form.smallest * 1.5, 0.1]
    if source in FLOATS and target in INTEGERS:
        low, high = limits(target)
        below = 1 - 2.0 ** -FORMATS[source].digits
        return [0.9, -0.9, 2.5, -7.9, low, low - 1, high + 1, (high + 1) * below]
    if source not in INTEGERS or target == "bool":
        return []
    low, high = limits(source)
    if target in FLOATS:
        # Ties, and values just past them that a detour through a wider float would round to the tie.
        top, digits = high.bit_length() - 1, FORMATS[target].digits
        tie = (1 << top) + (1 << max(top - digits, 0))
        values = [tie, tie + 1, -tie - 1, 65519, 65520]
    else:
        least, most = limits(target)
        values = [most, most + 1, least - 1, 77]
    return [value for value in values if low <= value <= high]


def cases() -> Iterator[Case]:
    """Yields the family's cases."""
    for source in ALL:
        for target in ALL:
            values = [*specials(source), *_boundaries(source, target)]
            yield Case("cast", f"to-{target}", [tensor(source, values)], {"dtype": target})
        yield Case("contiguous", "special", [tensor(source, specials(source))])
        yield Case("contiguous", "rank-4", [Source(source).whole(source, 2, 9, 3, 17, low=0, high=99, period=23)])
    yield Case("cast", "scalar", [tensor("f64", math.pi)], {"dtype": "f32"})
    yield Case("contiguous", "large", [Source().whole("f32", 515, 259, low=0, high=999, period=101)])
