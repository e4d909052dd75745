"""Kiln's operations as ONNX graphs. Each entry takes the graph, the inputs' names, and attributes by keyword."""

import inspect
import math
from collections.abc import Callable
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from protocol import DTYPES, Array, Attrs, LacksError, Operand

type Entry = Callable[..., Any]
type Sizes = list[int] | None


class Graph:
    """A graph under construction. `g("Add", a, b)` adds a node and names its result."""

    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.initializers: list[onnx.TensorProto] = []
        self.feeds: dict[str, Array] = {}
        self.operands: dict[str, Array] = {}

    def __call__(self, op: str, *inputs: str, **attrs: object) -> str:
        return self.several(1, op, *inputs, **attrs)[0]

    def several(self, count: int, op: str, *inputs: str, **attrs: object) -> list[str]:
        """Adds a node with several results."""
        results = [f"y{len(self.nodes)}_{i}" for i in range(count)]
        node = helper.make_node(op, inputs, results)
        node.attribute.extend(helper.make_attribute(name, value) for name, value in attrs.items() if value is not None)
        self.nodes.append(node)
        return results

    def constant(self, values: object, dtype: object = np.int64) -> str:
        """Adds an initializer."""
        name = f"c{len(self.initializers)}"
        self.initializers.append(numpy_helper.from_array(np.asarray(values, dtype), name))
        return name

    def operand(self, x: Operand) -> str:
        """Adds an input. ONNX has no views, so a transposition or a step along the last axis becomes a node."""
        name, values = f"x{len(self.feeds)}", x.values
        order = sorted(range(values.ndim), key=lambda axis: -values.strides[axis])
        if x.constant:
            name = self.constant(values, values.dtype)
        elif values.flags.c_contiguous:
            self.feeds[name] = values
        elif values.transpose(order).flags.c_contiguous:
            self.feeds[name] = values.transpose(order)
            name = self("Transpose", name, perm=np.argsort(order).tolist())
        else:
            step = values.strides[-1] // values.itemsize
            self.feeds[name] = values.repeat(max(step, 0), -1)
            if self.feeds[name].strides[:-1] != values.strides[:-1] or step < 2:
                raise LacksError("no such layout")
            name = self("Slice", name, *(self.constant([n]) for n in (0, values.shape[-1] * step, -1, step)))
        self.operands[name] = values
        return name

    def model(self, title: str, results: list[str]) -> bytes:
        """Serialises the graph."""
        feeds = [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
            for name, x in self.feeds.items()
        ]
        outputs = [onnx.ValueInfoProto(name=name) for name in results]
        graph = helper.make_graph(self.nodes, title, feeds, outputs, self.initializers)
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 23)], ir_version=11)
        return bytes(model.SerializeToString())


_NODES = {
    **{
        name.lower(): name
        for name in [
            "Exp",
            "Log",
            "Sqrt",
            "Reciprocal",
            "Sin",
            "Cos",
            "Tan",
            "Sinh",
            "Cosh",
            "Tanh",
            "Asin",
            "Acos",
            "Atan",
        ]
    },
    **{
        name.lower(): name
        for name in [
            "Asinh",
            "Acosh",
            "Atanh",
            "Erf",
            "Round",
            "Floor",
            "Ceil",
            "IsNaN",
            "IsInf",
            "Neg",
            "Abs",
            "Sign",
            "Add",
        ]
    },
    **{
        name.lower(): name
        for name in ["Sub", "Mul", "Div", "Pow", "Where", "Relu", "PRelu", "Sigmoid", "HardSwish", "Softplus", "Mish"]
    },
    **dict(eq="Equal", lt="Less", le="LessOrEqual", gt="Greater", ge="GreaterOrEqual", maximum="Max", minimum="Min"),
    **dict(matmul="MatMul", contiguous="Identity", gather_nd="GatherND"),
}
_REDUCTIONS = {"assign": "none", "add": "add", "mul": "mul", "min": "min", "max": "max"}


def _node(op: str) -> Entry:
    return lambda g, *inputs: g(op, *inputs)


def _reduction(op: str) -> Entry:
    def reduce(g: Graph, x: str, dims: tuple[int, ...] = (), keepdim: bool = False) -> str:
        if op in ("ReduceSum", "ReduceProd") and g.operands[x].dtype.kind in "iub":
            x = g("Cast", x, to=helper.np_dtype_to_tensor_dtype(DTYPES["i64"]))
        return g(op, x, g.constant(dims), keepdims=int(keepdim))

    return reduce


def _var(g: Graph, x: str, dims: tuple[int, ...] = (), keepdim: bool = False, correction: float = 1) -> str:
    values, axes = g.operands[x], g.constant(dims)
    count = math.prod(values.shape[dim] for dim in dims) if dims else values.size
    squares = g("ReduceSumSquare", g("Sub", x, g("ReduceMean", x, axes)), axes, keepdims=int(keepdim))
    return g("Div", squares, g.constant(count - correction, values.dtype))


def _topk(g: Graph, x: str, k: int, dim: int = -1, largest: bool = True) -> list[str]:
    return g.several(2, "TopK", x, g.constant([k]), axis=dim, largest=int(largest))


def _finish(g: Graph, y: str, addends: list[str], activation: str) -> str:
    for addend in filter(None, addends):
        y = g("Add", y, addend)
    return y if activation == "none" else _ENTRIES[activation](g, y)


def _linear(g: Graph, x: str, weight: str, bias: str = "", residual: str = "", activation: str = "none") -> str:
    return _finish(g, g("MatMul", x, g("Transpose", weight)), [bias, residual], activation)


def _conv(
    g: Graph,
    x: str,
    weight: str,
    bias: str = "",
    residual: str = "",
    stride: Sizes = None,
    padding: Sizes = None,
    dilation: Sizes = None,
    groups: int = 1,
    activation: str = "none",
) -> str:
    y = g("Conv", x, weight, bias, strides=stride, pads=padding and padding * 2, dilations=dilation, group=groups)
    return _finish(g, y, [residual], activation)


def _conv_transpose(
    g: Graph,
    x: str,
    weight: str,
    bias: str = "",
    stride: Sizes = None,
    padding: Sizes = None,
    output_padding: Sizes = None,
    dilation: Sizes = None,
    groups: int = 1,
) -> str:
    return g(
        "ConvTranspose",
        x,
        weight,
        bias,
        strides=stride,
        pads=padding and padding * 2,
        output_padding=output_padding,
        dilations=dilation,
        group=groups,
    )


def _conv_backward(g: Graph, grad: str, x: str, weight: str, padding: Sizes = None) -> list[str]:
    """The weight's gradient is a convolution with batch and channels swapped."""
    pads, swap = padding and padding * 2, [1, 0, *range(2, g.operands[x].ndim)]
    swapped = g("Conv", g("Transpose", x, perm=swap), g("Transpose", grad, perm=swap), pads=pads)
    return [g("ConvTranspose", grad, weight, pads=pads), g("Transpose", swapped, perm=swap)]


def _deform_conv(g: Graph, x: str, offset: str, weight: str, mask: str = "", padding: Sizes = None) -> str:
    return g("DeformConv", x, weight, offset, "", mask, pads=padding and padding * 2)


def _col2im(
    g: Graph, x: str, output_size: Sizes, kernel_size: Sizes, stride: Sizes = None, padding: Sizes = None
) -> str:
    sizes = g.constant(output_size), g.constant(kernel_size)
    return g("Col2Im", x, *sizes, strides=stride, pads=padding and padding * 2)


def _atan2(g: Graph, y: str, x: str) -> str:
    zero, pi, minus_pi = (g.constant(value, g.operands[x].dtype) for value in (0, math.pi, -math.pi))
    turn = g("Where", g("Less", x, zero), g("Where", g("Less", y, zero), minus_pi, pi), zero)
    return g("Add", g("Atan", g("Div", y, x)), turn)


def _pool(g: Graph, op: str, x: str, kernel_size: Sizes, stride: Sizes, padding: Sizes, **more: object) -> str:
    return g(op, x, kernel_shape=kernel_size, strides=stride or kernel_size, pads=padding and padding * 2, **more)


def _global_pool(g: Graph, x: str, output_size: list[int]) -> str:
    if set(output_size) != {1}:
        raise LacksError("no adaptive pooling but global")
    return g("GlobalAveragePool", x)


def _resize(g: Graph, x: str, size: list[int], mode: str = "nearest", align_corners: bool = False) -> str:
    if mode == "lanczos3":
        raise LacksError("no lanczos3")
    kind = "nearest" if "nearest" in mode else "cubic" if mode == "bicubic" else "linear"
    placing = "align_corners" if align_corners else "asymmetric" if mode == "nearest" else "half_pixel"
    return g(
        "Resize",
        x,
        "",
        "",
        g.constant([*g.operands[x].shape[:2], *size]),
        mode=kind,
        coordinate_transformation_mode=placing,
        nearest_mode="floor" if mode == "nearest" else "round_prefer_ceil",
    )


def _rfft(g: Graph, x: str, dim: int = -1) -> list[str]:
    length = g.operands[x].shape[dim]
    # At a length of 65,537 its results are off by about 0.1%, where PyTorch and NumPy agree.
    if length > 1 << 16 and length.bit_count() > 1:
        raise LacksError("no accurate long transform but of a power of two")
    z = g("DFT", g("Unsqueeze", x, g.constant([-1])), "", g.constant(dim % g.operands[x].ndim), onesided=1)
    return [g("Gather", z, g.constant(part), axis=-1) for part in (0, 1)]


def _attention(
    g: Graph, q: str, k: str, v: str, mask: str = "", bias: str = "", scale: float | None = None, causal: str = "none"
) -> str:
    if causal == "bottom_right" and g.operands[q].shape[2] not in (1, g.operands[k].shape[2]):
        raise LacksError("no causal mask from the bottom right")
    if mask and bias:
        raise LacksError("no mask together with a bias")
    is_causal = causal == "top_left" or (causal == "bottom_right" and g.operands[q].shape[2] > 1)
    given = mask or bias
    if given and g.operands[given].shape[-2] == 1:  # It does not broadcast over the queries.
        given = g("Expand", given, g.constant([g.operands[q].shape[2], 1]))
    return g("Attention", q, k, v, given, scale=scale and float(scale), is_causal=int(is_causal))


_ENTRIES: dict[str, Entry] = {
    **{name: _node(op) for name, op in _NODES.items()},
    **{name: _reduction(f"Reduce{name.removeprefix('a').title()}") for name in ("sum", "prod", "mean", "amax", "amin")},
    "silu": lambda g, x: g("Mul", x, g("Sigmoid", x)),
    "gelu": lambda g, x, approximate="none": g("Gelu", x, approximate=approximate),
    "cast": lambda g, x, dtype: g("Cast", x, to=helper.np_dtype_to_tensor_dtype(DTYPES[dtype])),
    "softmax": lambda g, x, dim: g("Softmax", x, axis=dim),
    "log_softmax": lambda g, x, dim: g("LogSoftmax", x, axis=dim),
    "var": _var,
    "argmax": lambda g, x, dim, keepdim=False: g("ArgMax", x, axis=dim, keepdims=int(keepdim)),
    "argmin": lambda g, x, dim, keepdim=False: g("ArgMin", x, axis=dim, keepdims=int(keepdim)),
    "cumsum": lambda g, x, dim: g("CumSum", x, g.constant(dim)),
    "sort": lambda g, x, dim=-1, descending=False: _topk(g, x, g.operands[x].shape[dim], dim, descending),
    "topk": _topk,
    "cat": lambda g, *parts, dim=0: g("Concat", *parts, axis=dim),
    "gather": lambda g, x, index, dim: g("GatherElements", x, index, axis=dim),
    "index_select": lambda g, x, index, dim: g("Gather", x, index, axis=dim),
    "scatter": lambda g, *xs, dim, reduce="assign": g("ScatterElements", *xs, axis=dim, reduction=_REDUCTIONS[reduce]),
    "linear": _linear,
    "layer_norm": lambda g, x, w, b="", axes=1, eps=1e-5: g("LayerNormalization", x, w, b, axis=-axes, epsilon=eps),
    "rms_norm": lambda g, x, w, eps, axes=1: g("RMSNormalization", x, w, axis=-axes, epsilon=eps),
    "batch_norm": lambda g, x, mean, var, w, b, eps=1e-5: g("BatchNormalization", x, w, b, mean, var, epsilon=eps),
    "group_norm": lambda g, *xs, groups, eps=1e-5: g("GroupNormalization", *xs, num_groups=groups, epsilon=eps),
    "attention": _attention,
    "rfft": _rfft,
    "conv": _conv,
    "conv_backward": _conv_backward,
    "atan2": _atan2,
    "conv_transpose": _conv_transpose,
    "deform_conv2d": _deform_conv,
    "col2im": _col2im,
    "max_pool": lambda g, x, kernel_size, stride=None, padding=None: _pool(
        g, "MaxPool", x, kernel_size, stride, padding
    ),
    "avg_pool": lambda g, x, kernel_size, stride=None, padding=None, count_include_pad=True: _pool(
        g, "AveragePool", x, kernel_size, stride, padding, count_include_pad=int(count_include_pad)
    ),
    "adaptive_avg_pool": _global_pool,
    "interpolate": _resize,
    "grid_sample": lambda g, x, grid, mode="bilinear", padding_mode="zeros", align_corners=False: g(
        "GridSample", x, grid, mode=mode.removeprefix("bi"), padding_mode=padding_mode, align_corners=int(align_corners)
    ),
}


def build(g: Graph, op: str, attrs: Attrs, inputs: list[Operand | None]) -> bytes:
    """Returns the model of a row, and leaves its inputs in the graph's feeds."""
    if "bf16" in (attrs.get("dtype"), *(x.dtype for x in inputs if x)):
        raise LacksError("no bf16 arrays in its Python interface")
    names = [g.operand(x) if x else "" for x in inputs]
    try:
        inspect.signature(_ENTRIES[op]).bind(g, *names, **attrs)
    except (KeyError, TypeError) as error:
        raise LacksError(f"no graph for {op} with attributes {sorted(attrs)}") from error
    results = _ENTRIES[op](g, *names, **attrs)
    return g.model(op, [results] if isinstance(results, str) else results)
