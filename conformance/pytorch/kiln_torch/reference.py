"""The right result of a call: PyTorch's, with floats computed in f64, wherever PyTorch has one."""

import math
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction

import numpy as np
import torch

from kiln_torch.dtypes import ALL, FLOATS, FORMATS, HALVES, Array, holder, limits
from kiln_torch.operands import Operand, tensor
from kiln_torch.operations import bind

# PyTorch stores these but does almost no arithmetic on them.
_WIDE_UNSIGNED = ("u64", "u32", "u16")
# The least integer divided by -1 kills PyTorch's process, and its f64 square root is not correctly rounded.
_PYTORCH_FAULTS = {("div", "i64"), ("div", "i32"), ("sqrt", "f64")}


def _sum(x: Array, dims: Sequence[int] = (), keepdim: bool = False) -> Array:
    total = np.sum(x, tuple(dims) or None, np.uint64 if x.dtype == np.uint64 else np.int64, keepdims=keepdim)
    return np.asarray(total)


def _mean(x: Array, dims: Sequence[int] = (), keepdim: bool = False) -> Array:
    total = _sum(x, dims, keepdim)
    return np.asarray(total // (x.size // total.size)).astype(x.dtype)


def _div(a: Array, b: Array) -> Array:
    return np.asarray((a - np.fmod(a, b)) // b)


def _gather(x: Array, index: Array, dim: int) -> Array:
    reached = tuple(slice(None if axis == dim % x.ndim else size) for axis, size in enumerate(index.shape))
    return np.take_along_axis(x[reached], index.astype(np.int64), dim)


# The operations that PyTorch cannot do. Each takes the inputs, and the attributes by name.
_NUMPY: dict[str, Callable[..., object]] = {
    "sqrt": np.sqrt,
    "neg": np.negative,
    "abs": np.abs,
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "div": _div,
    "maximum": np.maximum,
    "contiguous": np.copy,
    "relu": lambda x: np.maximum(x, 0),
    "sum": _sum,
    "mean": _mean,
    "amax": lambda x, dims=(), keepdim=False: np.max(x, tuple(dims) or None, keepdims=keepdim),
    "argmax": lambda x, dim=None, keepdim=False: np.argmax(x, dim, keepdims=keepdim),
    "cat": lambda *parts, dim=0: np.concatenate(parts, dim),
    "gather": _gather,
    "index_select": lambda x, index, dim: np.take(x, np.atleast_1d(index).astype(np.int64), dim),
    "matmul": np.matmul,
}


def _cast(value: float, dtype: str) -> float:
    """Casts in exact arithmetic: PyTorch leaves overflow undefined, and rounds to 16 bits through f32."""
    if dtype == "bool":
        return value != 0
    if dtype in FLOATS:
        if not isinstance(value, int):
            return value
        unit = 1 << max(value.bit_length() - FORMATS[dtype].digits, 0)
        return float(round(Fraction(value, unit)) * unit)
    low, high = limits(dtype)
    if isinstance(value, float):
        return 0 if math.isnan(value) else math.trunc(min(max(value, low), high))
    return (value - low) % (high - low + 1) + low


def compute(op: str, attrs: Mapping[str, object], inputs: Sequence[Operand | None]) -> list[Operand]:
    """Returns the results of a call."""
    present = [operand for operand in inputs if operand is not None]
    # A rank-0 f32 beside 16-bit floats does not decide the dtype.
    dtype = next((x for x in present if x.dtype != "f32" or x.values.ndim), present[0]).dtype
    if op == "cast":
        target, source = str(attrs["dtype"]), present[0].values
        cast = tensor(target, [_cast(value, target) for value in source.ravel().tolist()])
        return [Operand(target, cast.values.reshape(source.shape))]
    if dtype in _WIDE_UNSIGNED or (op, dtype) in _PYTORCH_FAULTS:
        with np.errstate(all="ignore"):
            result = np.asarray(_NUMPY[op](*(x.values for x in present), **attrs))
    else:
        result = bind(op, attrs)(*(None if x is None else torch.tensor(x.values) for x in inputs)).numpy()
    if result.dtype != np.float64:
        return [Operand(next(name for name in ALL if holder(name) == result.dtype), result)]
    if dtype in HALVES:
        result = tensor("f32", result).values  # they compute in f32
    return [tensor(dtype, result)]
