"""The one table from Kiln's operations and attributes to PyTorch's.

    run = bind("softmax", {"dim": 1})
    y = run(x)

`bind` does the work that depends on attributes, so `run` adds as little as it can to PyTorch's own call.
Inputs come in Kiln's order, with None for an absent one. Several results come as a tuple.
This package needs PyTorch alone, and torchvision for deform_conv2d.
"""

from collections.abc import Mapping

from kiln_torch.operations import convolution, elementwise, indexing, network, reduction, resampling, signal
from kiln_torch.operations.table import DTYPES, Function, Table

__all__ = ["DTYPES", "OPERATIONS", "Function", "bind"]

OPERATIONS: Table = {
    **elementwise.OPERATIONS,
    **reduction.OPERATIONS,
    **indexing.OPERATIONS,
    **network.OPERATIONS,
    **convolution.OPERATIONS,
    **resampling.OPERATIONS,
    **signal.OPERATIONS,
}


def bind(op: str, attrs: Mapping[str, object]) -> Function:
    """Returns the PyTorch function for an operation, with its attributes as a case file spells them."""
    return OPERATIONS[op](**{name: value for name, value in attrs.items() if value is not None})
