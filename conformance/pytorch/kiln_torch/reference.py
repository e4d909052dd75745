"""The right result of a call: PyTorch's, with floats computed in f64, wherever PyTorch has one."""

import math
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction

import mpmath
import numpy as np
import torch

from kiln_torch.dtypes import ALL, FLOATS, FORMATS, HALVES, Array, holder, limits
from kiln_torch.operands import Operand, tensor
from kiln_torch.operations import bind

# PyTorch stores these but does almost no arithmetic on them.
_WIDE_UNSIGNED = ("u64", "u32", "u16")
# The least integer divided by -1 kills PyTorch's process, and its f64 square root is not correctly rounded.
_PYTORCH_FAULTS = {
    *((op, dtype) for op in ("div", "floor_divide", "remainder", "fmod") for dtype in ("i64", "i32")),
    ("sqrt", "f64"),
}
# These operations, and scatters that reduce by min or max, compare their values.
_ORDERING = ("sort", "topk", "cummax", "cummin", "clamp", "amin", "argmin")
_INDEXED = ("scatter", "index_assign", "gather_nd", "scatter_nd")


def _sum(x: Array, dims: Sequence[int] = (), keepdim: bool = False) -> Array:
    wide = holder("u64" if x.dtype == np.uint64 else "i64")
    return np.asarray(np.add.reduce(x, axis=tuple(dims) or None, dtype=wide, keepdims=keepdim))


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
    "sign": np.sign,
    "floor_divide": np.floor_divide,
    "remainder": np.remainder,
    "fmod": np.fmod,
    "pow": np.power,
    "minimum": np.minimum,
    "lt": np.less,
    "le": np.less_equal,
    "gt": np.greater,
    "ge": np.greater_equal,
    "shift_left": np.left_shift,
    "shift_right": np.right_shift,
}


def _gelu(x: float, approximate: str = "none") -> float:
    if not abs(x) < 40:
        return max(x, 0.0)
    with mpmath.workdps(40):
        if approximate == "none":
            return float(x * mpmath.ncdf(x))
        cubic = x + mpmath.mpf("0.044715") * mpmath.mpf(x) ** 3
        return float(x * mpmath.sigmoid(mpmath.sqrt(8 / mpmath.pi) * cubic))


# PyTorch's gelu and sigmoid_backward cancel in their tails. Its hardswish, sinh and cosh overflow early,
# and its powers of 1/2 and -1/2 are square roots, which differ from IEEE 754 at -0 and -inf.
_FLOAT_FAULTS: dict[str, Callable[..., object]] = {
    "gelu": np.vectorize(_gelu, otypes=[float]),
    "sigmoid_backward": lambda grad, x: grad / (2 + 2 * np.cosh(x)),
    "hardswish": lambda x: x * (np.clip(x + 3, 0, 6) / 6),
    "sinh": np.sinh,
    "cosh": np.cosh,
    "pow": np.float_power,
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


def _pytorch(op: str, attrs: Mapping[str, object], inputs: Sequence[Array | None]) -> list[Array]:
    if op == "topk":
        # PyTorch's topk breaks ties as it likes.
        dim, k = int(str(attrs.get("dim", -1))), int(str(attrs["k"]))
        ordered = _pytorch("sort", {"dim": dim, "descending": attrs.get("largest", True)}, inputs)
        return [np.take(part, np.arange(k), dim) if part.ndim else part for part in ordered]
    result = bind(op, attrs)(*(None if x is None else torch.tensor(x) for x in inputs))
    return [part.numpy() for part in (result if isinstance(result, tuple) else (result,))]


def _through_i64(op: str, attrs: Mapping[str, object], inputs: Sequence[Array | None], dtype: str) -> list[Array]:
    """Computes on unsigned integers as i64, which wraps alike, and orders alike once the top bit is flipped."""
    flip = np.int64(-(2**63) if op in _ORDERING or attrs.get("reduce") in ("min", "max") else 0)
    signed = [
        x if x is None or x.dtype == np.bool_ or (op in _INDEXED and i == 1) else np.asarray(x.astype(np.int64) ^ flip)
        for i, x in enumerate(inputs)
    ]
    values, *indices = _pytorch(op, attrs, signed)
    widened = op in ("prod", "cumsum", "cumprod") and dtype != "u64"
    if values.dtype == np.int64 and op != "argmin" and not widened:
        values = np.asarray(values ^ flip).astype(holder(dtype))
    return [values, *indices]


def _operand(result: Array, dtype: str) -> Operand:
    if result.dtype != np.float64:
        return Operand(next(name for name in ALL if holder(name) == result.dtype), result)
    if dtype in HALVES:
        result = tensor("f32", result).values  # they compute in f32
    return tensor(dtype, result)


def compute(op: str, attrs: Mapping[str, object], inputs: Sequence[Operand | None]) -> list[Operand]:
    """Returns the results of a call."""
    present = [operand for operand in inputs if operand is not None]
    # Neither a condition nor a rank-0 f32 beside 16-bit floats decides the dtype.
    deciding = present[1:] if op == "where" else present
    dtype = next((x for x in deciding if x.dtype != "f32" or x.values.ndim), deciding[0]).dtype
    if op == "cast":
        target, source = str(attrs["dtype"]), present[0].values
        cast = tensor(target, [_cast(value, target) for value in source.ravel().tolist()])
        return [Operand(target, cast.values.reshape(source.shape))]
    if op == "rms_norm":
        # The default is the precision that the dtype computes in, which the f64 inputs would hide.
        attrs = {"eps": torch.finfo(torch.float64 if dtype == "f64" else torch.float32).eps, **attrs}
    arrays = [None if x is None else x.values for x in inputs]
    if (dtype in _WIDE_UNSIGNED and op in _NUMPY) or (op, dtype) in _PYTORCH_FAULTS:
        with np.errstate(all="ignore"):
            results = [np.asarray(_NUMPY[op](*arrays, **attrs))]
    elif dtype in FLOATS and op in _FLOAT_FAULTS:
        with np.errstate(all="ignore"):
            results = [np.asarray(_FLOAT_FAULTS[op](*arrays, **attrs))]
    elif dtype in _WIDE_UNSIGNED:
        results = _through_i64(op, attrs, arrays, dtype)
    else:
        results = _pytorch(op, attrs, arrays)
    return [_operand(result, dtype) for result in results]
