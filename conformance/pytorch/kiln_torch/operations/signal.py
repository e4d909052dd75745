"""Fourier transforms. Kiln holds a complex tensor as its real and imaginary parts."""

import torch
from torch import Tensor

from kiln_torch.operations.table import Function, Table


def _parts(z: Tensor) -> tuple[Tensor, Tensor]:
    return z.real, z.imag


def _fft(dim: int = -1, n: int | None = None, inverse: bool = False) -> Function:
    transform = torch.fft.ifft if inverse else torch.fft.fft
    return lambda re, im: _parts(transform(torch.complex(re, im), n, dim))


OPERATIONS: Table = {
    "rfft": lambda dim=-1, n=None: lambda x: _parts(torch.fft.rfft(x, n, dim)),
    "irfft": lambda dim=-1, n=None: lambda re, im: torch.fft.irfft(torch.complex(re, im), n, dim),
    "fft": _fft,
}
