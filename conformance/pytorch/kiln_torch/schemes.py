"""Quantization schemes, from their definition in docs/quantization.md. GGUF's come from the gguf package."""

import base64
import json
import math
import re
from dataclasses import dataclass

import gguf
import numpy as np
import torch

from kiln_torch.dtypes import Array
from kiln_torch.operands import Operand, tensor

_SYMMETRIC = re.compile(
    r"q(?P<bits>\d)(?P<range>[fs])(-(?P<kind>channel|row|block)(?P<sizes>[\dx]*))?(-(?P<scale>f16|bf16|e4m3))?(?P<two>-twolevel)?"
)
_NARROW = {"f16": torch.float16, "bf16": torch.bfloat16, "e4m3": torch.float8_e4m3fn}
_LEAST = np.float32(2**-126)


@dataclass(frozen=True)
class Quantized(Operand):
    """An operand whose values are those that `encoded` dequantizes to."""

    scheme: str
    encoded: bytes
    stored_shape: tuple[int, ...]

    def to_json(self) -> str:
        """Spells the encoding, and the view of it that the values are."""
        fields: dict[str, object] = {"dtype": "f32", "shape": self.values.shape, "scheme": self.scheme}
        if self.values.shape != self.stored_shape or not self.values.flags.c_contiguous:
            start = self.values.ctypes.data - np.asarray(self.values.base).ctypes.data
            strides = [stride // self.values.itemsize for stride in self.values.strides]
            fields |= {"stored_shape": self.stored_shape, "strides": strides, "offset": start // self.values.itemsize}
        return json.dumps(fields | {"encoded": base64.b64encode(self.encoded).decode()}, separators=(",", ":"))

    def viewed(self, values: Array) -> "Quantized":
        """The operand for a NumPy view of these values."""
        return Quantized(self.dtype, values, self.scheme, self.encoded, self.stored_shape)


def _operand(scheme: str, encoded: bytes, values: Array) -> Quantized:
    return Quantized("f32", tensor("f32", values).values.copy(), scheme, encoded, values.shape)


def _block_numbers(kind: str | None, sizes: str, shape: tuple[int, ...]) -> Array:
    """Numbers each element by its block."""
    if kind == "channel":
        block = [1 if axis == int(sizes or 0) else size for axis, size in enumerate(shape)]
    elif kind == "row":
        block = [*[1] * (len(shape) - 1), *shape[-1:]]
    elif kind == "block":
        block = [*[1] * len(shape), *map(int, sizes.split("x"))][-len(shape) :]
    else:
        block = list(shape)
    numbers = np.zeros(shape, np.int64)
    for index, size, step in zip(np.indices(shape), shape, block, strict=False):
        numbers = numbers * math.ceil(size / step) + index // step
    return numbers


def _f32_at_least(exact: Array) -> Array:
    near = np.asarray(exact, np.float32)
    return np.where(near < exact, np.nextafter(near, np.float32(np.inf)), near)


def _round_up(scales: Array, form: str | None) -> tuple[Array, bytes]:
    """Searches a table of the format's positive values."""
    if form is None:
        return scales, scales.astype("<f4").tobytes()
    bits = torch.arange(0x7F, dtype=torch.uint8) if form == "e4m3" else torch.arange(0x7C00, dtype=torch.int16)
    table = bits.view(_NARROW[form]).float().numpy()
    places = np.searchsorted(table, scales)
    return table[places], bits.numpy()[places].tobytes()


def quantize(scheme: str, x: Operand, *, mean: bool = False, given: Array | None = None) -> Quantized:
    """Encodes x."""
    values = np.asarray(x.values, np.float32)
    parts = _SYMMETRIC.fullmatch(scheme)
    if parts is None:
        return from_gguf(scheme, gguf.quantize(values, gguf.GGMLQuantizationType[scheme.upper()]))
    bits = int(parts["bits"])
    high = 2 ** (bits - 1) - 1
    low = -high - (parts["range"] == "f")
    blocks = _block_numbers(parts["kind"], parts["sizes"], values.shape)
    measure = np.mean if mean else np.max
    sizes = np.array([measure(np.abs(x.values[blocks == b])) for b in range(blocks.max() + 1)], np.float32)
    scales = sizes / np.float32((high - low) / 2) if given is None else np.asarray(given, np.float32).ravel()
    top = np.float32(1)
    if parts["two"]:
        largest = {"f16": 65504, "e4m3": 448}.get(parts["scale"], 1)
        top = np.maximum(_f32_at_least(np.asarray(float(scales.max()) / largest)), _LEAST)[()]
    relative = _f32_at_least(np.maximum(scales, _LEAST).astype(np.float64) / top)
    stored, tail = _round_up(np.maximum(relative, _LEAST), parts["scale"])
    scale = (stored * top)[blocks]
    scaled = (values * (np.float32(1) / scale)).astype(np.float64)
    codes = np.clip(np.sign(scaled) * np.floor(np.abs(scaled) + 0.5), low, high).astype(np.int8)
    fields = np.unpackbits(codes.reshape(-1, 1).view(np.uint8), axis=1, count=bits, bitorder="little")
    encoded = np.packbits(fields, bitorder="little").tobytes() + tail + (top.tobytes() if parts["two"] else b"")
    return _operand(scheme, encoded, np.asarray(codes * scale))


def from_gguf(scheme: str, rows: Array) -> Quantized:
    """The operand that rows of GGUF's blocks encode."""
    return _operand(scheme, rows.tobytes(), gguf.dequantize(rows, gguf.GGMLQuantizationType[scheme.upper()]))


def random_gguf(scheme: str, rows: int, columns: int) -> Quantized:
    """Random blocks whose values are moderate."""
    length, size = gguf.GGML_QUANT_SIZES[gguf.GGMLQuantizationType[scheme.upper()]]
    count = rows * columns // length
    blocks = np.random.default_rng([size, rows, columns]).integers(0, 256, (200 * count + 200, size), np.uint8)
    with np.errstate(all="ignore"):
        peaks = np.abs(from_gguf(scheme, blocks).values).max(axis=1)
    return from_gguf(scheme, blocks[(peaks > 0.1) & (peaks < 4)][:count].reshape(rows, -1))
