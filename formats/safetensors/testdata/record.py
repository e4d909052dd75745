"""Writes python.safetensors with the reference implementation (safetensors 0.8.0)."""

from pathlib import Path

import torch
from safetensors.torch import save_file

FLOATS = ["float64", "float32", "float16", "bfloat16"]
INTEGERS = ["int64", "int32", "int16", "int8", "uint64", "uint32", "uint16", "uint8"]


def main() -> None:
    """Saves a tensor of each dtype, named after it, and some odd ones."""
    tensors = {}
    for name in FLOATS:
        tensors[name] = torch.tensor([[1.5, -2, 0], [0.25, 96, -1]], dtype=getattr(torch, name))
    for name in INTEGERS:
        limits = torch.iinfo(getattr(torch, name))
        tensors[name] = torch.tensor([limits.min, 1, limits.max], dtype=getattr(torch, name))
    tensors["bool"] = torch.tensor([True, False, True])
    tensors["scalar"] = torch.tensor(7.0)
    tensors["empty"] = torch.zeros(2, 0, 3)
    tensors["fp8"] = torch.ones(5).to(torch.float8_e4m3fn)
    save_file(tensors, Path(__file__).with_name("python.safetensors"), {"format": "pt"})


if __name__ == "__main__":
    main()
