"""The calls on which PyTorch's own result is Kiln's."""

import inspect
from collections.abc import Mapping, Sequence

import torch
from torch import Tensor

from kiln_torch.operations import OPERATIONS

# Operations that PyTorch does differently on every dtype.
_DIFFERENT = {
    "topk",  # ties are in any order
    *("ctc_loss", "ctc_loss_backward"),  # labels are not checked, and a wrong one can kill the process
}
# Those that it does differently on floats.
_DIFFERENT_ON_FLOATS = {
    *("gelu", "gelu_backward", "sigmoid_backward", "softmax_backward"),  # they cancel
    *("sigmoid", "silu"),  # they underflow early
    *("avg_pool", "var"),  # their sums drift
    *("fmod", "remainder"),  # NaN for a huge quotient
    *("hardswish", "sinh", "cosh"),  # they overflow early
    *("sqrt", "pow"),  # not correctly rounded; not IEEE 754's at -0 and -inf
}
_DIFFERENT_ON_INTEGERS = {
    *("div", "floor_divide", "remainder", "fmod"),  # the least integer divided by -1 kills the process
    "mean",  # it is for floats
}
# The inputs in which an infinity or a NaN spreads further than in Kiln.
_FINITE_ONLY = {"mish": [0], "attention": [1, 2], "interpolate": [0], "grid_sample": [0]}
# These take a negative index, which is an error in Kiln.
_INDEXED = {"gather", "index_select", "gather_nd", "scatter", "index_assign", "scatter_nd"}


def attributes() -> dict[str, list[str]]:
    """Returns the attributes of each operation that PyTorch has."""
    return {op: list(inspect.signature(entry).parameters) for op, entry in OPERATIONS.items() if op not in _DIFFERENT}


def agrees(op: str, attrs: Mapping[str, object], inputs: Sequence[Tensor | None]) -> bool:
    """Reports whether PyTorch, if it has a result for the call, has Kiln's."""
    first, *rest = (x for x in inputs if x is not None)
    if op == "cast":
        # Overflow to an integer is undefined, and 16-bit floats are rounded twice.
        return attrs["dtype"] in ("f64", "f32", "bool")
    if op in _INDEXED and bool((rest[0].to(torch.int64) < 0).any()):
        return False
    if any(x is not None and not bool(x.isfinite().all()) for x in (inputs[i] for i in _FINITE_ONLY.get(op, []))):
        return False
    return op not in (_DIFFERENT_ON_FLOATS if first.is_floating_point() else _DIFFERENT_ON_INTEGERS)
