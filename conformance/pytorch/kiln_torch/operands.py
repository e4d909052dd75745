"""The tensors of cases: how to make them, and how a case file spells them."""

import functools
import json
import math
import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from kiln_torch.dtypes import FLOATS, FORMATS, INTEGERS, Array, convert, holder, limits


@dataclass(frozen=True)
class Operand:
    """A row-major tensor. The runner supplies the other layouts."""

    dtype: str
    values: Array

    def to_json(self) -> str:
        """Spells the tensor as briefly as `repeat` allows."""
        words = [_spell(value, self.dtype) for value in self.values.ravel().tolist()]
        period = _period(words)
        repeat = f',"repeat":{math.ceil(len(words) / period)}' if 2 * period <= len(words) else ""
        shape = json.dumps(self.values.shape, separators=(",", ":"))
        data = ",".join(words[:period] if repeat else words)
        return f'{{"dtype":"{self.dtype}","shape":{shape},"data":[{data}]{repeat}}}'


def _period(words: Sequence[str]) -> int:
    """The length of the shortest prefix that, repeated, starts with all the words (Knuth, Morris and Pratt)."""
    borders = [0] * max(len(words), 1)
    for i in range(1, len(words)):
        border = borders[i - 1]
        while border and words[i] != words[border]:
            border = borders[border - 1]
        borders[i] = border + (words[i] == words[border])
    return len(borders) - borders[-1]


def _spell(value: float, dtype: str) -> str:
    if dtype not in FLOATS:
        return json.dumps(value)
    if not math.isfinite(value):
        return f'"{value}"'
    if value == 0:
        return "-0.0" if math.copysign(1, value) < 0 else "0"
    return _shortest(value, dtype)


@functools.cache
def _shortest(value: float, dtype: str) -> str:
    """The shortest decimal that rounds to the value."""
    decimals = (float(f"{value:.{digits}e}") for digits in range(17))
    return repr(next(x for x in decimals if convert(x, dtype) == value)).removesuffix(".0")


def tensor(dtype: str, values: ArrayLike) -> Operand:
    """A tensor of the given values, rounded to the dtype."""
    return Operand(dtype, convert(values, dtype))


def specials(dtype: str) -> list[float]:
    """The values at the edges of a dtype."""
    if dtype in FLOATS:
        form = FORMATS[dtype]
        edges = [form.largest, -form.largest, form.smallest_normal, form.smallest, -form.smallest]
        return [0.0, -0.0, 1, -1, math.nan, math.inf, -math.inf, *edges]
    if dtype in INTEGERS:
        low, high = limits(dtype)
        return [0, 1, high, high - 1, *([-1, low, low + 1] if low else [high // 2, high // 2 + 1])]
    return [False, True]


class Source:
    """Random tensors. Each name gives its own stream, so that adding a case changes no other."""

    def __init__(self, *name: object) -> None:
        self._generator = np.random.default_rng(zlib.crc32(repr(name).encode()))

    def uniform(self, dtype: str, *shape: int, low: float = -2, high: float = 2) -> Operand:
        """Floats from [low, high) with few digits, or integers and booleans from their whole range."""
        if dtype in FLOATS:
            return tensor(dtype, np.round(self._generator.uniform(low, high, shape), 2))
        if dtype in INTEGERS:
            least, most = limits(dtype)
            return tensor(dtype, self._generator.integers(least, most, shape, holder(dtype), endpoint=True))
        return self.whole(dtype, *shape, low=0, high=2)

    def whole(self, dtype: str, *shape: int, low: int = -4, high: int = 5, period: int | None = None) -> Operand:
        """Whole numbers from [low, high), which are short to spell. With a prime period any shape stays short."""
        values = self._generator.integers(low, high, period or math.prod(shape))
        return tensor(dtype, np.resize(np.abs(values) if dtype.startswith("u") else values, shape))
