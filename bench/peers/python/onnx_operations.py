"""Kiln's operations as ONNX nodes. A builder takes the graph, the inputs and the attributes, and names the results."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from onnx_graph import Graph, Input, Value, element_type, like
from row import DTYPES, LacksError

type Builder = Callable[..., str | list[str]]
type Ints = Sequence[int]


def _plain(op: str, **attrs: object) -> Builder:
    return lambda g, *inputs: g(op, *inputs, **attrs)


def _cast(g: Graph, x: Input, dtype: str) -> str:
    return g("Cast", x, to=element_type(dtype))


def _index(g: Graph, index: Value) -> Input:
    return index if index.dtype == "i64" else _cast(g, index, "i64")


def _widened(g: Graph, x: Value) -> Input:
    return x if x.dtype.startswith("f") or x.dtype.endswith("64") else _cast(g, x, "i64")


def _bits(op: str) -> Builder:
    return lambda g, x, *rest: g(op if x.dtype == "bool" else f"Bitwise{op}", x, *rest)


def _atan2(g: Graph, y: Value, x: Value) -> str:
    zero = like(x, 0)
    turn = g("Where", g("Less", y, zero), like(x, -math.pi), like(x, math.pi))
    angle = g("Atan", g("Div", y, x))
    return g("Where", g("Less", x, zero), g("Add", angle, turn), angle)


def _remainder(g: Graph, a: Value, b: Value) -> str:
    if a.dtype.startswith("f"):
        return g("Sub", a, g("Mul", g("Floor", g("Div", a, b)), b))
    return g("Mod", a, b)


def _reduction(op: str, widen: bool = False) -> Builder:
    return lambda g, x, dims=(), keepdim=False: g(
        op, _widened(g, x) if widen else x, list(dims) or None, keepdims=keepdim
    )


def _logical(op: str) -> Builder:
    return lambda g, x, **attrs: _reduction(op)(g, _cast(g, x, "bool"), **attrs)


def _var(g: Graph, x: Value, dims: Ints = (), keepdim: bool = False, correction: float = 1) -> str:
    axes = list(dims or range(len(x.shape)))
    centred = g("Sub", x, g("ReduceMean", x, axes))
    squares = g("ReduceSum", g("Mul", centred, centred), axes, keepdims=keepdim)
    return g("Div", squares, like(x, math.prod(x.shape[axis] for axis in axes) - correction))


def _arg(op: str) -> Builder:
    def build(g: Graph, x: Value, dim: int | None = None, keepdim: bool = False) -> str:
        if dim is not None:
            return g(op, x, axis=dim, keepdims=keepdim)
        return g("Reshape", g(op, g("Reshape", x, [-1])), [1] * len(x.shape) if keepdim else [])

    return build


def _topk(g: Graph, x: Value, k: int, dim: int = -1, largest: bool = True) -> list[str]:
    return g.node("TopK", 2, x, [k], axis=dim, largest=largest)


def _combine(reduce: str) -> str:
    return "none" if reduce == "assign" else reduce


def _index_assign(g: Graph, x: Value, index: Value, src: Value, dim: int, reduce: str = "assign") -> str:
    column = g("Reshape", _index(g, index), [-1] + [1] * (len(x.shape) - 1 - dim % len(x.shape)))
    if dim % len(x.shape) == 0:
        return g("ScatterND", x, g("Reshape", column, [-1, 1]), src, reduction=_combine(reduce))
    return g("ScatterElements", x, g("Expand", column, list(src.shape)), src, axis=dim, reduction=_combine(reduce))


def _pad(g: Graph, x: Value, pads: Sequence[Ints], mode: str = "constant", value: float = 0) -> str:
    widths = [pair[side] for side in (0, 1) for pair in [(0, 0)] * (len(x.shape) - len(pads)) + list(pads)]
    return g("Pad", x, widths, like(x, value), mode={"replicate": "edge", "circular": "wrap"}.get(mode, mode))


def _finish(g: Graph, y: str, residual: Value | None, activation: str) -> str | list[str]:
    if residual:
        y = g("Add", y, residual)
    return y if activation == "none" else OPERATIONS[activation](g, y)


def _linear(
    g: Graph, x: Value, w: Value, bias: Value | None = None, residual: Value | None = None, activation: str = "none"
) -> str | list[str]:
    y = g("MatMul", x, g("Transpose", w))
    return _finish(g, g("Add", y, bias) if bias else y, residual, activation)


def _window(stride: Ints | None, padding: Ints, dilation: Ints | None, end: Ints = ()) -> dict[str, object]:
    return {"strides": stride, "dilations": dilation, "pads": [*padding, *(end or padding)] or None}


def _conv(
    g: Graph,
    x: Value,
    weight: Value,
    bias: Value | None = None,
    residual: Value | None = None,
    stride: Ints | None = None,
    padding: Ints = (),
    padding_end: Ints = (),
    dilation: Ints | None = None,
    groups: int = 1,
    activation: str = "none",
) -> str | list[str]:
    window = _window(stride, padding or [0] * len(padding_end), dilation, padding_end)
    return _finish(g, g("Conv", x, weight, bias, group=groups, **window), residual, activation)


def _conv_transpose(
    g: Graph,
    *inputs: Input,
    stride: Ints | None = None,
    padding: Ints = (),
    output_padding: Ints | None = None,
    dilation: Ints | None = None,
    groups: int = 1,
) -> str:
    window = _window(stride, padding, dilation)
    return g("ConvTranspose", *inputs, group=groups, output_padding=output_padding, **window)


def _conv_backward(
    g: Graph,
    grad: Value,
    x: Value,
    weight: Value,
    bias: Value | None = None,
    stride: Ints = (),
    padding: Ints = (),
    dilation: Ints = (),
    groups: int = 1,
    padding_end: Ints = (),
) -> list[str]:
    """The input's gradient is a transposed convolution; the weight's is a convolution over the batch."""
    if groups != 1:
        raise LacksError("no gradient of a grouped convolution")
    rank = len(x.shape) - 2
    stride, dilation, padding = stride or [1] * rank, dilation or [1] * rank, padding or [0] * rank
    end, kernel = padding_end or padding, list(weight.shape[2:])
    spare = [
        (size + before + after - gap * (taps - 1) - 1) % step
        for size, before, after, gap, taps, step in zip(
            x.shape[2:], padding, end, dilation, kernel, stride, strict=True
        )
    ]
    dx = g("ConvTranspose", grad, weight, output_padding=spare, **_window(stride, padding, dilation, end))
    axes = list(range(2, rank + 2))
    swapped = [g("Transpose", value, perm=[1, 0, *axes]) for value in (x, grad)]
    dw = g("Slice", g("Conv", *swapped, **_window(dilation, padding, stride, end)), [0] * rank, kernel, axes)
    results = [dx, g("Transpose", dw, perm=[1, 0, *axes])]
    return [*results, g("ReduceSum", grad, [0, *axes], keepdims=0)] if bias else results


def _pool(op: str, **defaults: object) -> Builder:
    def build(
        g: Graph,
        x: Value,
        kernel_size: Ints,
        stride: Ints = (),
        padding: Ints = (),
        dilation: Ints | None = None,
        return_indices: bool = False,
        **attrs: object,
    ) -> str | list[str]:
        attrs = defaults | attrs | _window(stride or kernel_size, padding, dilation)
        if not return_indices:
            return g(op, x, kernel_shape=kernel_size, **attrs)
        values, indices = g.node(op, 2, x, kernel_shape=kernel_size, **attrs)
        return [values, g("Mod", indices, [math.prod(x.shape[2:])])]

    return build


def _adaptive_avg_pool(g: Graph, x: Value, output_size: Ints) -> str:
    if set(output_size) == {1}:
        return g("GlobalAveragePool", x)
    kernel, spare = zip(*map(divmod, x.shape[2:], output_size), strict=True)
    if any(spare):
        raise LacksError("no uneven adaptive pooling")
    return g("AveragePool", x, kernel_shape=kernel, strides=kernel)


def _interpolate(
    g: Graph, x: Value, size: Ints, mode: str = "nearest", align_corners: bool = False, antialias: bool = False
) -> str:
    if mode == "lanczos3":
        raise LacksError("no lanczos3")
    centres = "align_corners" if align_corners else "half_pixel"
    attrs: dict[str, object] = {"mode": "linear", "coordinate_transformation_mode": centres, "antialias": antialias}
    if mode == "nearest":
        attrs |= {"mode": "nearest", "coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
    elif mode == "nearest-exact":
        attrs |= {"mode": "nearest", "nearest_mode": "round_prefer_ceil"}
    elif mode == "bicubic":
        attrs |= {"mode": "cubic", "cubic_coeff_a": -0.5 if antialias else -0.75, "exclude_outside": antialias}
    return g("Resize", x, None, None, [*x.shape[:2], *size], **attrs)


def _grid_sample(g: Graph, x: Value, grid: Value, mode: str = "bilinear", **attrs: object) -> str:
    return g("GridSample", x, grid, mode=mode.removeprefix("bi"), **attrs)


def _col2im(
    g: Graph,
    x: Value,
    output_size: Ints,
    kernel_size: Ints,
    stride: Ints | None = None,
    padding: Ints = (),
    dilation: Ints | None = None,
) -> str:
    return g("Col2Im", x, list(output_size), list(kernel_size), **_window(stride, padding, dilation))


def _filled(x: Value, shape: Ints, number: float) -> Input:
    return np.full(shape, number, DTYPES[x.dtype])


def _layer_norm(
    g: Graph, x: Value, weight: Value | None = None, bias: Value | None = None, axes: int = 1, eps: float = 1e-5
) -> str:
    return g("LayerNormalization", x, weight or _filled(x, x.shape[-axes:], 1), bias, axis=-axes, epsilon=float(eps))


def _rms_norm(g: Graph, x: Value, weight: Value | None = None, axes: int = 1, eps: float | None = None) -> str:
    epsilon = float(np.finfo(DTYPES[x.dtype]).eps if eps is None else eps)
    return g("RMSNormalization", x, weight or _filled(x, x.shape[-axes:], 1), axis=-axes, epsilon=epsilon)


def _per_channel(x: Value, weight: Value | None = None, bias: Value | None = None) -> tuple[Input, Input]:
    return weight or _filled(x, x.shape[1:2], 1), bias or _filled(x, x.shape[1:2], 0)


def _attention(
    g: Graph,
    q: Value,
    k: Value,
    v: Value,
    mask: Value | None = None,
    bias: Value | None = None,
    scale: float | None = None,
    softcap: float = 0,
    causal: str = "none",
) -> str:
    queries, keys = q.shape[2], k.shape[2]
    seen: Input = mask
    if causal == "bottom_right" and queries not in (1, keys):
        triangle = np.tri(queries, keys, keys - queries, np.bool_)
        seen = g("And", mask, triangle) if mask else triangle
    if bias:
        seen = bias if seen is None else g("Where", seen, bias, like(q, -math.inf))
    if mask or bias:
        seen = g("Expand", seen, [queries, keys])
    is_causal = causal == "top_left" or (causal == "bottom_right" and queries == keys)
    return g("Attention", q, k, v, seen, is_causal=is_causal, scale=scale and float(scale), softcap=float(softcap))


def _multi_head_attention(
    g: Graph, q: Value, k: Value, v: Value, *masks: Value | None, scale: float | None = None, **attrs: object
) -> str:
    """ONNX Runtime's own operator, which has a flash kernel but wants the queries' heads side by side."""
    batch, heads, queries, _ = q.shape
    if any(masks) or attrs or heads != k.shape[1]:
        raise LacksError("only plain attention")
    rows = g("Reshape", g("Transpose", q, perm=[0, 2, 1, 3]), [batch, queries, -1])
    y = g("com.microsoft.MultiHeadAttention", rows, k, v, num_heads=heads, scale=scale and float(scale))
    return g("Transpose", g("Reshape", y, [batch, queries, heads, -1]), perm=[0, 2, 1, 3])


def _rope(g: Graph, x: Value, cos: Value, sin: Value, interleaved: bool = False) -> str:
    if len(x.shape) != 4 or math.prod(cos.shape[:-2]) != 1 or math.prod(sin.shape[:-2]) != 1:
        raise LacksError("no angles that vary by head or batch")
    batch, _, length, width = x.shape
    tables = [g("Reshape", g("Expand", table, [length, width // 2]), [length, -1]) for table in (cos, sin)]
    positions = np.tile(np.arange(length, dtype=np.int64), (batch, 1))
    return g("RotaryEmbedding", x, *tables, positions, interleaved=interleaved)


def _dft(g: Graph, *parts: Value, dim: int = -1, n: int | None = None, inverse: bool = False) -> list[str]:
    """Transforms a real signal to one side of its spectrum, or a complex one to all of it."""
    columns = [g("Unsqueeze", part, [0, -1]) for part in parts]
    signal = g("Concat", *columns, axis=-1) if len(parts) > 1 else columns[0]
    length, axis = None if n is None else np.array(n), np.array(dim % len(parts[0].shape) + 1)
    spectrum = g("DFT", signal, length, axis, inverse=inverse, onesided=len(parts) == 1)
    return [g("Squeeze", part, [0, -1]) for part in g.node("Split", 2, spectrum, axis=-1, num_outputs=2)]


_SAME_NAME = """exp log sqrt reciprocal sin cos tan sinh cosh tanh asin acos atan asinh acosh atanh erf round floor
ceil neg abs sign add sub mul div pow where relu sigmoid softplus mish"""

OPERATIONS: dict[str, Builder] = {
    **{name: _plain(name.capitalize()) for name in _SAME_NAME.split()},
    "isnan": _plain("IsNaN"),
    "isinf": _plain("IsInf"),
    "rsqrt": lambda g, x: g("Reciprocal", g("Sqrt", x)),
    "log2": lambda g, x: g("Mul", g("Log", x), like(x, 1 / math.log(2))),
    "log10": lambda g, x: g("Mul", g("Log", x), like(x, 1 / math.log(10))),
    "trunc": lambda g, x: g("Mul", g("Sign", x), g("Floor", g("Abs", x))),
    "maximum": _plain("Max"),
    "minimum": _plain("Min"),
    "fmod": _plain("Mod", fmod=1),
    "remainder": _remainder,
    "atan2": _atan2,
    "hypot": lambda g, a, b: g("Sqrt", g("Add", g("Mul", a, a), g("Mul", b, b))),
    "eq": _plain("Equal"),
    "ne": lambda g, a, b: g("Not", g("Equal", a, b)),
    "lt": _plain("Less"),
    "le": _plain("LessOrEqual"),
    "gt": _plain("Greater"),
    "ge": _plain("GreaterOrEqual"),
    **{f"bitwise_{op.lower()}": _bits(op) for op in ("And", "Or", "Xor", "Not")},
    "shift_left": _plain("BitShift", direction="LEFT"),
    "shift_right": _plain("BitShift", direction="RIGHT"),
    "clamp": lambda g, x, low=None, high=None: (
        g("Min", g("Max", x, low), high) if any(b and b.shape for b in (low, high)) else g("Clip", x, low, high)
    ),
    "cast": _cast,
    "contiguous": _plain("Identity"),
    "leaky_relu": lambda g, x, negative_slope=0.01: g("LeakyRelu", x, alpha=float(negative_slope)),
    "prelu": _plain("PRelu"),
    "elu": lambda g, x, alpha=1: g("Elu", x, alpha=float(alpha)),
    "gelu": lambda g, x, **attrs: g("Gelu", x, **attrs),
    "logsigmoid": lambda g, x: g("Neg", g("Softplus", g("Neg", x))),
    "silu": lambda g, x: g("Mul", x, g("Sigmoid", x)),
    "hardsigmoid": lambda g, x, alpha=1 / 6, beta=0.5: g("HardSigmoid", x, alpha=float(alpha), beta=float(beta)),
    "hardswish": _plain("HardSwish"),
    "softmax": lambda g, x, dim: g("Softmax", x, axis=dim),
    "log_softmax": lambda g, x, dim: g("LogSoftmax", x, axis=dim),
    "sum": _reduction("ReduceSum", widen=True),
    "prod": _reduction("ReduceProd", widen=True),
    "mean": _reduction("ReduceMean"),
    "amax": _reduction("ReduceMax"),
    "amin": _reduction("ReduceMin"),
    "any": _logical("ReduceMax"),
    "all": _logical("ReduceMin"),
    "var": _var,
    "argmax": _arg("ArgMax"),
    "argmin": _arg("ArgMin"),
    "cumsum": lambda g, x, dim: g("CumSum", _widened(g, x), np.array(dim)),
    "sort": lambda g, x, dim=-1, descending=False: _topk(g, x, x.shape[dim], dim, descending),
    "topk": _topk,
    "cat": lambda g, *parts, dim=0: g("Concat", *parts, axis=dim),
    "gather": lambda g, x, index, dim: g("GatherElements", x, _index(g, index), axis=dim),
    "index_select": lambda g, x, index, dim: g("Gather", x, _index(g, index), axis=dim),
    "scatter": lambda g, x, index, src, dim, reduce="assign": g(
        "ScatterElements", x, _index(g, index), src, axis=dim, reduction=_combine(reduce)
    ),
    "index_assign": _index_assign,
    "gather_nd": lambda g, x, index: g("GatherND", x, _index(g, index)),
    "scatter_nd": lambda g, x, index, src, reduce="assign": g(
        "ScatterND", x, _index(g, index), src, reduction=_combine(reduce)
    ),
    "pad": _pad,
    "tril": lambda g, x, diagonal=0: g("Trilu", x, np.array(diagonal), upper=0),
    "triu": lambda g, x, diagonal=0: g("Trilu", x, np.array(diagonal), upper=1),
    "matmul": _plain("MatMul"),
    "linear": _linear,
    "conv": _conv,
    "conv_transpose": _conv_transpose,
    "conv_backward": _conv_backward,
    "deform_conv2d": lambda g, x, offset, weight, mask=None, bias=None, stride=None, padding=(), dilation=None: g(
        "DeformConv",
        *(x, weight, offset, bias, mask),
        group=x.shape[1] // weight.shape[1],
        offset_group=offset.shape[1] // (2 * math.prod(weight.shape[2:])),
        **_window(stride, padding, dilation),
    ),
    "col2im": _col2im,
    "max_pool": _pool("MaxPool"),
    "avg_pool": _pool("AveragePool", count_include_pad=True),
    "adaptive_avg_pool": _adaptive_avg_pool,
    "interpolate": _interpolate,
    "grid_sample": _grid_sample,
    "layer_norm": _layer_norm,
    "rms_norm": _rms_norm,
    "batch_norm": lambda g, x, mean, var, *affine, eps=1e-5: g(
        "BatchNormalization", x, *_per_channel(x, *affine), mean, var, epsilon=float(eps)
    ),
    "group_norm": lambda g, x, *affine, groups, eps=1e-5: g(
        "GroupNormalization", x, *_per_channel(x, *affine), num_groups=groups, epsilon=float(eps)
    ),
    "attention": _attention,
    "rope": _rope,
    "rfft": _dft,
    "fft": _dft,
}

# Second spellings, which win on some shapes.
ALTERNATIVES: dict[str, Builder] = {"attention": _multi_head_attention}
