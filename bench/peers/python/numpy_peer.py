"""NumPy: what it has directly, or as the usual short expression."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from threadpoolctl import threadpool_info

from row import DTYPES, Array, Call, LacksError, Operand, as_tuple

type Function = Callable[..., Any]

np.seterr(all="ignore")


def describe() -> tuple[str, str]:
    """The version, and the BLAS kernel in use."""
    pools = (pool for pool in threadpool_info() if pool["user_api"] == "blas")
    return np.__version__, "; ".join(
        f"{p['internal_api']} {p['version']}, {p.get('architecture')} kernel, {p['num_threads']} threads" for p in pools
    )


def prepare(op: str, attrs: Mapping[str, Any], inputs: Sequence[Operand | None]) -> Call:
    """Prepares one operation."""
    dtypes = [operand.dtype for operand in inputs if operand]
    if "bf16" in (*dtypes, attrs.get("dtype")):
        raise LacksError("no bf16")
    if op in ("div", "mean") and not dtypes[0].startswith("f"):
        raise LacksError(f"no truncating {op}")
    if op not in _DIRECT and op not in _CONFIGURED:
        raise LacksError(f"no {op}")
    function = _DIRECT[op] if op in _DIRECT else _CONFIGURED[op](**attrs)
    arrays = [operand and operand.view() for operand in inputs]
    return Call(function, arrays, lambda result: [np.asarray(part) for part in as_tuple(result)])


def minilm_loader() -> Callable[[str, Operand], Call]:
    """NumPy runs no models."""
    raise LacksError("no models")


def _sigmoid(x: Array) -> Array:
    return 1 / (1 + np.exp(-x))


def _gelu(approximate: str = "none") -> Function:
    if approximate != "tanh":
        raise LacksError("no erf")
    return lambda x: 0.5 * x * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x * x * x)))


def _softmax(x: Array, dim: int) -> Array:
    y: Array = x - x.max(dim, keepdims=True)
    np.exp(y, out=y)
    y /= y.sum(dim, keepdims=True)
    return y


def _log_softmax(x: Array, dim: int) -> Array:
    y: Array = x - x.max(dim, keepdims=True)
    y -= np.log(np.exp(y).sum(dim, keepdims=True))
    return y


def _reduction(ufunc: np.ufunc) -> Callable[..., Function]:
    def configure(dims: Sequence[int] = (), keepdim: bool = False) -> Function:
        axes = tuple(dims) or None
        return lambda x: ufunc.reduce(x, axes, keepdims=keepdim)

    return configure


def _sort(dim: int = -1, descending: bool = False) -> Function:
    def run(x: Array) -> tuple[Array, Array]:
        order = np.argsort(-x if descending else x, dim, stable=True)
        return np.take_along_axis(x, order, dim), order

    return run


def _topk(k: int, dim: int = -1, largest: bool = True) -> Function:
    def run(x: Array) -> tuple[Array, Array]:
        # Ties across the cut may fall either way: NumPy has no stable partition.
        order = np.argpartition(x, -k if largest else k - 1, dim)
        best = np.sort(order.take(range(-k, 0) if largest else range(k), dim), dim)
        values, rank = _sort(dim, largest)(np.take_along_axis(x, best, dim))
        return values, np.take_along_axis(best, rank, dim)

    return run


def _updated(x: Array, where: tuple[Any, ...], src: Array, reduce: str) -> Array:
    y = x.copy()
    if reduce == "assign":
        y[where] = src
    else:
        {"add": np.add, "mul": np.multiply, "min": np.minimum, "max": np.maximum}[reduce].at(y, where, src)
    return y


def _along(index: Array, dim: int) -> tuple[Array, ...]:
    """The coordinates that gather and scatter touch."""
    return tuple(
        index if axis == dim % index.ndim else at for axis, at in enumerate(np.indices(index.shape, sparse=True))
    )


def _scatter(dim: int, reduce: str = "assign") -> Function:
    def run(x: Array, index: Array, src: Array) -> Array:
        # ufunc.at is several times faster on one axis.
        flat = np.ravel_multi_index(_along(index, dim), x.shape).ravel()
        return _updated(x.ravel(), (flat,), src[tuple(map(slice, index.shape))].ravel(), reduce).reshape(x.shape)

    return run


def _pad(pads: Sequence[Sequence[int]], mode: str = "constant", value: float = 0) -> Function:
    options: dict[str, Any] = {"mode": {"replicate": "edge", "circular": "wrap"}.get(mode, mode)}
    if mode == "constant":
        options["constant_values"] = value
    return lambda x: np.pad(x, [(0, 0)] * (x.ndim - len(pads)) + list(pads), **options)


def _affine(y: Array, weight: Array | None, bias: Array | None) -> Array:
    if weight is not None:
        y *= weight
    if bias is not None:
        y += bias
    return y


def _linear(activation: str = "none") -> Function:
    if activation == "gelu":
        raise LacksError("no erf")

    def run(x: Array, weight: Array, bias: Array | None = None, residual: Array | None = None) -> Array:
        # One product, where a stack of matrices would be one for each.
        y = _affine(x.reshape(-1, x.shape[-1]) @ weight.T, None, bias).reshape(*x.shape[:-1], -1)
        if residual is not None:
            y += residual
        return y if activation == "none" else _DIRECT[activation](y)

    return run


def _norm(centred: bool) -> Callable[..., Function]:
    def configure(axes: int = 1, eps: float | None = None) -> Function:
        last = tuple(range(-axes, 0))

        def run(x: Array, weight: Array | None = None, bias: Array | None = None) -> Array:
            if centred:
                x = x - x.mean(last, keepdims=True)
            floor = (1e-5 if centred else np.finfo(x.dtype).eps) if eps is None else eps
            return _affine(x / np.sqrt(np.square(x).mean(last, keepdims=True) + floor), weight, bias)

        return run

    return configure


def _attention(scale: float | None = None, softcap: float = 0, causal: str = "none") -> Function:
    def run(q: Array, k: Array, v: Array, mask: Array | None = None, bias: Array | None = None) -> Array:
        if softcap or mask is not None or q.shape[1] != k.shape[1]:
            raise LacksError("no capped, masked or grouped attention")
        scores = _affine((q * (q.shape[3] ** -0.5 if scale is None else scale)) @ k.mT, None, bias)
        if causal != "none":
            queries, keys = scores.shape[2:]
            seen = np.tri(queries, keys, keys - queries if causal == "bottom_right" else 0, np.bool_)
            np.copyto(scores, -np.inf, where=~seen)
        return _softmax(scores, -1) @ v

    return run


def _parts(z: Array) -> tuple[Array, Array]:
    return z.real, z.imag


def _fft(dim: int = -1, n: int | None = None, inverse: bool = False) -> Function:
    transform = np.fft.ifft if inverse else np.fft.fft
    return lambda re, im: _parts(transform(re + 1j * im, n, dim))


def _adaptive_avg_pool(output_size: Sequence[int]) -> Function:
    if set(output_size) != {1}:
        raise LacksError("no pooling but the global mean")
    return lambda x: x.mean(tuple(range(-len(output_size), 0)), keepdims=True)


_SAME_NAME = """exp expm1 log log1p log2 log10 sqrt reciprocal sin cos tan sinh cosh tanh asin acos atan asinh acosh
atanh floor ceil trunc isnan isinf abs sign add floor_divide remainder fmod pow maximum minimum atan2 hypot
bitwise_and bitwise_or bitwise_xor bitwise_not where matmul"""

# Operations without attributes.
_DIRECT: dict[str, Function] = {
    **{name: getattr(np, name) for name in _SAME_NAME.split()},
    "round": np.rint,
    "neg": np.negative,
    "sub": np.subtract,
    "mul": np.multiply,
    "div": np.divide,
    "eq": np.equal,
    "ne": np.not_equal,
    "lt": np.less,
    "le": np.less_equal,
    "gt": np.greater,
    "ge": np.greater_equal,
    "shift_left": np.left_shift,
    "shift_right": np.right_shift,
    "contiguous": np.ndarray.copy,
    "rsqrt": lambda x: 1 / np.sqrt(x),
    "clamp": lambda x, low=None, high=None: x.clip(low, high),
    "relu": lambda x: np.maximum(x, 0),
    "prelu": lambda x, weight: np.where(x > 0, x, x * weight),
    "sigmoid": _sigmoid,
    "logsigmoid": lambda x: -np.logaddexp(0, -x),
    "silu": lambda x: x / (1 + np.exp(-x)),
    "hardswish": lambda x: x * (x / 6 + 0.5).clip(0, 1),
    "softplus": lambda x: np.logaddexp(0, x),
    "mish": lambda x: x * np.tanh(np.log1p(np.exp(x))),
    "gather_nd": lambda x, index: x[np.unstack(index, axis=-1)],
}

# Each entry takes the operation's attributes and returns a function of its inputs.
_CONFIGURED: dict[str, Callable[..., Function]] = {
    "cast": lambda dtype: lambda x: x.astype(DTYPES[dtype]),
    "leaky_relu": lambda negative_slope=0.01: lambda x: np.where(x > 0, x, x * negative_slope),
    "elu": lambda alpha=1.0: lambda x: np.where(x > 0, x, alpha * np.expm1(x)),
    "hardsigmoid": lambda alpha=1 / 6, beta=0.5: lambda x: (alpha * x + beta).clip(0, 1),
    "gelu": _gelu,
    "softmax": lambda dim: lambda x: _softmax(x, dim),
    "log_softmax": lambda dim: lambda x: _log_softmax(x, dim),
    "sum": _reduction(np.add),
    "prod": _reduction(np.multiply),
    "amax": _reduction(np.maximum),
    "amin": _reduction(np.minimum),
    "any": _reduction(np.logical_or),
    "all": _reduction(np.logical_and),
    "mean": lambda dims=(), keepdim=False: lambda x: x.mean(tuple(dims) or None, keepdims=keepdim),
    "var": lambda dims=(), keepdim=False, correction=1: (
        lambda x: x.var(tuple(dims) or None, ddof=correction, keepdims=keepdim)
    ),
    "argmax": lambda dim=None, keepdim=False: lambda x: x.argmax(dim, keepdims=keepdim),
    "argmin": lambda dim=None, keepdim=False: lambda x: x.argmin(dim, keepdims=keepdim),
    "cumsum": lambda dim: lambda x: x.cumsum(dim),
    "cumprod": lambda dim: lambda x: x.cumprod(dim),
    "cummax": lambda dim: lambda x: np.maximum.accumulate(x, dim),
    "cummin": lambda dim: lambda x: np.minimum.accumulate(x, dim),
    "sort": _sort,
    "topk": _topk,
    "cat": lambda dim=0: lambda *parts: np.concatenate(parts, dim),
    "gather": lambda dim: lambda x, index: x[_along(index, dim)],
    "index_select": lambda dim: lambda x, index: x.take(index, dim),
    "scatter": _scatter,
    "index_assign": lambda dim, reduce="assign": (
        lambda x, index, src: _updated(x, (slice(None),) * (dim % x.ndim) + (index,), src, reduce)
    ),
    "scatter_nd": lambda reduce="assign": lambda x, index, src: _updated(x, np.unstack(index, axis=-1), src, reduce),
    "pad": _pad,
    "tril": lambda diagonal=0: lambda x: np.tril(x, diagonal),
    "triu": lambda diagonal=0: lambda x: np.triu(x, diagonal),
    "linear": _linear,
    "layer_norm": _norm(centred=True),
    "rms_norm": _norm(centred=False),
    "attention": _attention,
    "adaptive_avg_pool": _adaptive_avg_pool,
    "rfft": lambda dim=-1, n=None: lambda x: _parts(np.fft.rfft(x, n, dim)),
    "irfft": lambda dim=-1, n=None: lambda re, im: np.fft.irfft(re + 1j * im, n, dim),
    "fft": _fft,
}
