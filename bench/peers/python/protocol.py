"""What every peer is given, and what it gives back."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

type Array = NDArray[Any]
type Attrs = dict[str, Any]

THREADS = int(os.environ.get("KILN_BENCH_THREADS", os.cpu_count() or 1))
DTYPES: dict[str, np.dtype[Any]] = {
    **{name: np.dtype(f"{name[0]}{int(name[1:]) // 8}") for name in ("f64", "f32", "f16")},
    **{f"{sign}{bits}": np.dtype(f"{sign}{bits // 8}") for sign in "iu" for bits in (64, 32, 16, 8)},
    "bf16": np.dtype(ml_dtypes.bfloat16),
    "bool": np.dtype(np.bool_),
}


class LacksError(Exception):
    """The library has no such operation or dtype."""


@dataclass(frozen=True)
class Operand:
    """An input, as a view of its storage."""

    dtype: str
    values: Array
    constant: bool


@dataclass(frozen=True)
class Call:
    """`function(*arguments)` is what is timed; `export` turns its result into arrays."""

    function: Callable[..., Any]
    arguments: tuple[Any, ...]
    export: Callable[[Any], list[Array]]


# An entry takes a row's attributes and does the imports and downloads. It returns the function
# that loads the model for an input, whose time is the load time.
type Models = dict[str, Callable[[Attrs], Callable[[Array], Call]]]
