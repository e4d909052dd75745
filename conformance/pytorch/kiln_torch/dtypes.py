"""Kiln's dtypes as NumPy holds them. Every float is held as a float64 that the dtype can represent."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

type Array = NDArray[Any]


@dataclass(frozen=True)
class FloatFormat:
    """The precision and range of a float dtype."""

    digits: int
    min_exponent: int

    @property
    def largest(self) -> float:
        """The largest finite number."""
        return math.ldexp(2 - 2.0 ** (1 - self.digits), 1 - self.min_exponent)

    @property
    def smallest_normal(self) -> float:
        """The least positive number with full precision."""
        return math.ldexp(1, self.min_exponent)

    @property
    def smallest(self) -> float:
        """The least positive number."""
        return math.ldexp(1, self.min_exponent + 1 - self.digits)


FORMATS = {
    "f64": FloatFormat(53, -1022),
    "f32": FloatFormat(24, -126),
    "f16": FloatFormat(11, -14),
    "bf16": FloatFormat(8, -126),
}
HALVES = ("f16", "bf16")
FLOATS = tuple(FORMATS)
INTEGERS = ("i64", "i32", "i16", "i8", "u64", "u32", "u16", "u8")
NUMBERS = FLOATS + INTEGERS
ALL = (*NUMBERS, "bool")


def holder(dtype: str) -> np.dtype[Any]:
    """The NumPy dtype that holds a Kiln dtype's values."""
    if dtype in INTEGERS:
        return np.dtype(f"{dtype[0]}{int(dtype[1:]) // 8}")
    return np.dtype(np.float64 if dtype in FLOATS else np.bool_)


def limits(dtype: str) -> tuple[int, int]:
    """The least and the greatest value of an integer dtype."""
    info = np.iinfo(holder(dtype))
    return info.min, info.max


def convert(values: ArrayLike, dtype: str) -> Array:
    """Holds values as a dtype, rounding floats once, to even."""
    array = np.asarray(values, dtype=holder(dtype))
    if dtype not in FLOATS:
        return array
    form = FORMATS[dtype]
    last_digit = np.maximum(np.frexp(array)[1], form.min_exponent + 1) - form.digits
    with np.errstate(over="ignore"):
        rounded = np.ldexp(np.rint(np.ldexp(array, -last_digit)), last_digit)
    return np.where(np.abs(rounded) > form.largest, np.copysign(math.inf, array), rounded)
