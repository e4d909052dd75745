"""quantize and dequantize, and quantized operands of operations that know nothing of them."""

import math
from collections.abc import Iterator

import numpy as np

from kiln_torch.case import Case
from kiln_torch.dtypes import FLOATS
from kiln_torch.operands import Operand, Source, tensor
from kiln_torch.schemes import Quantized, quantize, random_gguf

GGUF = ("q8_0", "q4_0", "q4_1", "q5_0", "q5_1", "q2_k", "q3_k", "q4_k", "q5_k", "q6_k")
_SYMMETRIC = (
    *("q8f", "q8s", "q4f", "q4s", "q2f", "q2s", "q8s-channel", "q4s-channel1-bf16", "q8f-channel2", "q8s-row"),
    *("q2f-row-f16", "q4f-block4-f16", "q4s-block2x3-e4m3", "q2s-block2x7", "q8s-block64", "q8s-twolevel"),
    *("q4f-block4-e4m3-twolevel", "q8s-block3x2-f16-twolevel", "q4s-row-bf16-twolevel"),
)


def _encodes(label: str, q: Quantized, *inputs: Operand, **attrs: str) -> Case:
    want = [Operand("u8", np.frombuffer(q.encoded, np.uint8))]
    return Case("quantize", f"{q.scheme}/{label}", inputs, {"scheme": q.scheme, **attrs}, want=want)


def _decodes(label: str, q: Quantized) -> Case:
    return Case("dequantize", f"{q.scheme}/{label}", [q], want=[Operand("f32", q.values)])


def _schemes() -> Iterator[Case]:
    for scheme in _SYMMETRIC:
        x = Source(scheme).uniform("f32", 2, 3, 7)
        yield _encodes("random", quantize(scheme, x), x)
        yield _decodes("random", quantize(scheme, x))
    for scheme in GGUF:
        yield _decodes("random", random_gguf(scheme, 1, 256 if scheme.endswith("k") else 96))
    for scheme in ("q8_0", "q4_0", "q8s-block32", "q8s-row"):
        x = tensor("f32", Source(scheme).uniform("f32", 3, 64).values * [[1], [0], [300]] + 0.0)  # no -0
        yield _encodes("with-zeros", quantize(scheme, x), x)
    for dtype in FLOATS:
        x = Source(dtype).uniform(dtype, 3, 5)
        yield _encodes("plain", quantize("q4s-row", x), x)


def _edges() -> Iterator[Case]:
    ties = tensor("f32", [127, 0.5, -0.5, 1.5, 2.5, -2.5, 0.49999997, 126.5] * 4)
    extremes = tensor("f32", [[0, 0], [1e-45, -1e-40], [1e-30, 3e-31], [1e-3, 5e-4]])
    for scheme in ("q8s", "q8_0"):
        yield _encodes("ties", quantize(scheme, ties), ties)
    for scheme in ("q8s-row", "q4s-row-f16", "q4s-row-bf16", "q2f-row-e4m3", "q4f-row-e4m3-twolevel"):
        yield _encodes("tiny", quantize(scheme, extremes), extremes)
    x, scales = Source().uniform("f32", 3, 8), tensor("f32", [0.1, 0.3, 1])
    yield _encodes("mean", quantize("q2s-row", x, mean=True), x, calibration="mean")
    yield _encodes("given", quantize("q4s-row-f16", x, given=scales.values), x, scales)
    for scheme in ("q8s", "q4f-block8", "q8_0", "q4_0"):
        for bad in (math.nan, -math.inf):
            yield Case("quantize", f"{scheme}/{bad}", [tensor("f32", [1] * 31 + [bad])], {"scheme": scheme}, error=True)
    for scheme in ("q8s-e4m3", "q8s-f16", "q8_0", "q4_k", "q8s-channel1"):
        yield Case("quantize", f"{scheme}/unfit", [tensor("f32", [1e8] * 256)], {"scheme": scheme}, error=True)
    yield Case("quantize", "zero-scale", [x, tensor("f32", [0])], {"scheme": "q8s"}, error=True)


def _as_operands() -> Iterator[Case]:
    source = Source("operands")
    for q in (quantize("q4s-block2x3", source.uniform("f32", 5, 32)), quantize("q8_0", source.uniform("f32", 5, 32))):
        views = {"flipped": q.values[::-2, 3:9], "transposed": q.values[1:3].T, "rows": q.values[3:]}
        for label, values in views.items():
            yield _decodes(label, q.viewed(values))
        yield Case("sum", q.scheme, [q], {"dims": [1]})
        yield Case("mul", q.scheme, [source.uniform("f32", 32), q.viewed(q.values[:2])])
        yield Case("index_select", q.scheme, [q, tensor("i32", [4, 0])], {"dim": 0})
        yield Case("index_select", f"{q.scheme}/columns", [q, tensor("i32", [31, 0])], {"dim": 1})
        yield Case("index_select", f"{q.scheme}/outside", [q, tensor("i32", [5])], {"dim": 0}, error=True)
        yield Case("matmul", q.scheme, [source.uniform("f32", 2, 5), q])
        yield Case("linear", q.scheme, [source.uniform("f32", 2, 32), q])


def cases() -> Iterator[Case]:
    """Yields the family's cases."""
    yield from _schemes()
    yield from _edges()
    yield from _as_operands()
