"""Writes python.gguf with the reference implementation (gguf 0.19.0)."""

from pathlib import Path

import gguf
import numpy as np

Type = gguf.GGMLQuantizationType
QUANTIZED = ["Q8_0", "Q4_0", "Q4_1", "Q5_0", "Q5_1", "Q2_K", "Q3_K", "Q4_K", "Q5_K", "Q6_K"]


def add_metadata(writer: gguf.GGUFWriter) -> None:
    """Adds a value of each type, named after it."""
    for bits in (8, 16, 32, 64):
        getattr(writer, f"add_uint{bits}")(f"uint{bits}", 2**bits - 1)
        getattr(writer, f"add_int{bits}")(f"int{bits}", -bits)
    writer.add_float32("float32", 0.25)
    writer.add_float64("float64", 0.1)
    writer.add_bool("bool", True)
    writer.add_array("strings", ["a", "", "é"])
    writer.add_array("floats", [0.5, -1.0])
    writer.add_array("nested", [[1, 2], ["x"]])
    writer.add_custom_alignment(2)


def main() -> None:
    """Saves a tensor of each type, named after it, and what the quantized ones stand for."""
    writer = gguf.GGUFWriter(Path(__file__).with_name("python.gguf"), "test")
    add_metadata(writer)
    values = np.array([[1, -2, 0], [3, 96, -1]], dtype=np.float32)
    for name in ["int8", "int16", "int32", "int64", "float16", "float32", "float64"]:
        writer.add_tensor(name, values.astype(name))
    writer.add_tensor("bfloat16", gguf.quantize(values, Type.BF16), raw_dtype=Type.BF16)
    writer.add_tensor("empty", np.zeros((2, 0), np.float32))
    writer.add_tensor("lacked", np.zeros((1, 18), np.uint8), raw_dtype=Type.IQ4_NL)
    random = np.random.default_rng(1)
    for name in QUANTIZED:
        # Without bit 6 no f16 is infinite or NaN.
        size = gguf.GGML_QUANT_SIZES[Type[name]][1]
        blocks = random.integers(0, 256, (1, size), dtype=np.uint8) & 0xBF
        writer.add_tensor(name.lower(), blocks, raw_dtype=Type[name])
        writer.add_tensor(name.lower() + ".values", gguf.dequantize(blocks, Type[name]))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    main()
