"""NumPy with OpenBLAS: what it has directly, or as the usual short expression."""

from collections.abc import Callable
from typing import Any

import numpy as np
import threadpoolctl

from protocol import DTYPES, Array, Attrs, Call, LacksError, Models, Operand

type Function = Callable[..., Any]

_SAME_NAME = """
    exp expm1 log log1p log2 log10 sqrt reciprocal sin cos tan sinh cosh tanh asin acos atan asinh acosh atanh floor
    ceil trunc isnan isinf abs sign add floor_divide remainder fmod pow maximum minimum atan2 hypot bitwise_and
    bitwise_or bitwise_xor bitwise_not where matmul
"""
_PLAIN: dict[str, Function] = {
    **{name: getattr(np, name) for name in _SAME_NAME.split()},
    **dict(round=np.rint, neg=np.negative, sub=np.subtract, mul=np.multiply, div=np.divide),
    **dict(eq=np.equal, ne=np.not_equal, lt=np.less, le=np.less_equal, gt=np.greater, ge=np.greater_equal),
    **dict(shift_left=np.left_shift, shift_right=np.right_shift, contiguous=np.ndarray.copy),
    "clamp": lambda x, low=None, high=None: np.clip(x, low, high),
    "rsqrt": lambda x: 1 / np.sqrt(x),
    "relu": lambda x: np.maximum(x, 0),
    "sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    "silu": lambda x: x / (1 + np.exp(-x)),
}


def _reduction(function: Function) -> Function:
    def configure(dims: tuple[int, ...] = (), keepdim: bool = False, **more: float) -> Function:
        axes = tuple(dims) or None
        return lambda x: function(x, axes, keepdims=keepdim, **more)

    return configure


def _softmax(x: Array, dim: int) -> Array:
    y: Array = x - x.max(dim, keepdims=True)
    np.exp(y, out=y)
    y /= y.sum(dim, keepdims=True)
    return y


def _log_softmax(x: Array, dim: int) -> Array:
    y: Array = x - x.max(dim, keepdims=True)
    y -= np.log(np.exp(y).sum(dim, keepdims=True))
    return y


def _affine(y: Array, weight: Array | None, bias: Array | None) -> Array:
    if weight is not None:
        y *= weight
    if bias is not None:
        y += bias
    return y


def _rms(x: Array, eps: float) -> Array:
    return np.asarray(x / np.sqrt(np.vecdot(x, x)[..., None] / x.shape[-1] + eps))


def _per_channel(x: Array, *vectors: Array) -> list[Array]:
    return [v.reshape(-1, *[1] * (x.ndim - 2)) for v in vectors]


def _batch_norm(x: Array, mean: Array, var: Array, weight: Array, bias: Array, eps: float) -> Array:
    mean, scale, bias = _per_channel(x, mean, weight / np.sqrt(var + eps), bias)
    return _affine(x - mean, scale, bias)


def _group_norm(x: Array, weight: Array, bias: Array, groups: int, eps: float) -> Array:
    rows = x.reshape(len(x), groups, -1)
    return _affine(_rms(rows - rows.mean(-1, keepdims=True), eps).reshape(x.shape), *_per_channel(x, weight, bias))


def _parts(z: Array) -> tuple[Array, Array]:
    return z.real, z.imag


# An attribute that an entry does not name is one that NumPy lacks.
_CONFIGURED: dict[str, Function] = {
    "cast": lambda dtype: lambda x: x.astype(DTYPES[dtype]),
    "sum": _reduction(np.add.reduce),
    "prod": _reduction(np.multiply.reduce),
    "amax": _reduction(np.maximum.reduce),
    "amin": _reduction(np.minimum.reduce),
    **{name: _reduction(getattr(np, name)) for name in ("mean", "any", "all")},
    "var": lambda correction=1, **attrs: _reduction(np.var)(ddof=correction, **attrs),
    "argmax": lambda dim=None, keepdim=False: lambda x: x.argmax(dim, keepdims=keepdim),
    "argmin": lambda dim=None, keepdim=False: lambda x: x.argmin(dim, keepdims=keepdim),
    "cumsum": lambda dim: lambda x: x.cumsum(dim),
    "cumprod": lambda dim: lambda x: x.cumprod(dim),
    "cummax": lambda dim: lambda x: np.maximum.accumulate(x, dim),
    "cummin": lambda dim: lambda x: np.minimum.accumulate(x, dim),
    # The vectorised sort is not stable, which the harness allows.
    "sort": lambda dim=-1: lambda x: (np.sort(x, dim), np.argsort(x, dim)),
    "cat": lambda dim=0: lambda *parts: np.concatenate(parts, dim),
    "gather": lambda dim: lambda x, index: np.take_along_axis(x, index, dim),
    "index_select": lambda dim: lambda x, index: x.take(index, dim),
    "tril": lambda diagonal=0: lambda x: np.tril(x, diagonal),
    "triu": lambda diagonal=0: lambda x: np.triu(x, diagonal),
    "softmax": lambda dim: lambda x: _softmax(x, dim),
    "log_softmax": lambda dim: lambda x: _log_softmax(x, dim),
    "linear": lambda: lambda x, w, bias=None, residual=None: _affine(_affine(x @ w.T, None, bias), None, residual),
    "layer_norm": lambda eps=1e-5: lambda x, w=None, b=None: _affine(_rms(x - x.mean(-1, keepdims=True), eps), w, b),
    "rms_norm": lambda eps: lambda x, w=None: _affine(_rms(x, eps), w, None),
    "batch_norm": lambda eps=1e-5: lambda x, mean, var, w, b: _batch_norm(x, mean, var, w, b, eps),
    "group_norm": lambda groups, eps=1e-5: lambda x, w, b: _group_norm(x, w, b, groups, eps),
    "rfft": lambda dim=-1, n=None: lambda x: _parts(np.fft.rfft(x, n, dim)),
    "irfft": lambda dim=-1, n=None: lambda re, im: np.fft.irfft(re + 1j * im, n, dim),
}


def hello() -> Attrs:
    """The version, and the kernel that OpenBLAS chose."""
    pools = threadpoolctl.threadpool_info()
    notes = ", ".join(f"{p['internal_api']} {p['version']}, {p.get('architecture')} kernel" for p in pools)
    return {"version": np.__version__, "notes": notes}


def _export(result: Array | tuple[Array, ...]) -> list[Array]:
    return [np.asarray(y) for y in (result if isinstance(result, tuple) else (result,))]


def prepare(op: str, attrs: Attrs, inputs: list[Operand | None]) -> Call:
    """The call for a row."""
    dtypes = [x.dtype for x in inputs if x]
    if "bf16" in (*dtypes, attrs.get("dtype")) or (op in ("div", "mean") and dtypes[0][0] != "f"):
        raise LacksError(f"no {op} for this dtype")
    try:
        function = _PLAIN.get(op) or _CONFIGURED[op](**attrs)
    except (KeyError, TypeError) as error:
        raise LacksError(f"no {op} with attributes {sorted(attrs)}") from error
    return Call(function, tuple(None if x is None else x.values for x in inputs), _export)


MODELS: Models = {}
