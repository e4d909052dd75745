"""What the server hands a peer, and what the peer hands back."""

import itertools
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

type Array = NDArray[Any]

DTYPES: dict[str, np.dtype[Any]] = {
    **{f"{kind}{8 * size}": np.dtype(f"{kind}{size}") for kind in "iu" for size in (1, 2, 4, 8)},
    **{f"f{8 * size}": np.dtype(f"f{size}") for size in (2, 4, 8)},
    "bf16": np.dtype(ml_dtypes.bfloat16),
    "bool": np.dtype(np.bool_),
}
DTYPE_NAMES = {dtype: name for name, dtype in DTYPES.items()}
CACHE_LINE = 64


class LacksError(Exception):
    """The library has no such operation, dtype or layout."""


@dataclass(frozen=True)
class Operand:
    """An input as a request spells it. Strides and offset count elements."""

    dtype: str
    shape: Sequence[int]
    strides: Sequence[int]
    offset: int
    file: str
    constant: bool = False

    def storage(self) -> Array:
        """Reads the whole storage."""
        return aligned(np.fromfile(self.file, DTYPES[self.dtype]))

    def view(self) -> Array:
        """Reads the storage and lays the operand over it."""
        storage = self.storage()
        size = storage.itemsize
        strides = [stride * size for stride in self.strides]
        return np.ndarray(self.shape, storage.dtype, storage.view(np.uint8), self.offset * size, strides)


def aligned(array: Array) -> Array:
    """A row-major copy that starts on a cache line, as a tensor library's own allocations do."""
    raw = np.empty(array.nbytes + CACHE_LINE, np.uint8)
    start = -raw.ctypes.data % CACHE_LINE
    copy = raw[start : start + array.nbytes].view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy


@dataclass(frozen=True)
class Call:
    """A prepared call. `export` turns what it returns into NumPy arrays, outside any timing."""

    function: Callable[..., Any]
    arguments: Sequence[Any]
    export: Callable[[Any], list[Array]]

    def results(self) -> list[Array]:
        """Makes the call once."""
        return self.export(self.function(*self.arguments))

    def time(self, calls: int) -> int:
        """The nanoseconds that so many calls take, back to back."""
        function, arguments = self.function, tuple(self.arguments)
        start = time.perf_counter_ns()
        for _ in itertools.repeat(None, calls):
            function(*arguments)
        return time.perf_counter_ns() - start


def as_tuple(result: object) -> tuple[Any, ...]:
    """The results of a function that may have one or several."""
    return tuple(result) if isinstance(result, tuple | list) else (result,)
