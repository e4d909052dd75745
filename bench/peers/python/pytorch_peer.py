"""PyTorch, through the table that also records Kiln's reference values."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from kiln_torch import operations

from row import DTYPES, Array, Call, LacksError, Operand, as_tuple

torch.set_num_threads(int(os.environ.get("KILN_BENCH_THREADS", torch.get_num_threads())))


@dataclass(frozen=True)
class _InferenceCall(Call):
    """Enters inference mode once around all the calls, as a program would."""

    def results(self) -> list[Array]:
        with torch.inference_mode():
            return super().results()

    def time(self, calls: int) -> int:
        with torch.inference_mode():
            return super().time(calls)


def describe() -> tuple[str, str]:
    """The version, and what the library runs on."""
    notes = f"{torch.backends.cpu.get_cpu_capability()}, {torch.get_num_threads()} threads"
    return torch.__version__.partition("+")[0], notes


def prepare(op: str, attrs: Mapping[str, Any], inputs: Sequence[Operand | None]) -> Call:
    """Prepares one operation."""
    if op not in operations.OPERATIONS:
        raise LacksError(f"no {op}")
    function = operations.bind(op, attrs)
    backward = op.endswith("_backward")
    with torch.inference_mode(not backward):
        tensors = [operand and _tensor(operand) for operand in inputs]
    flips = [
        [axis for axis, stride in enumerate(operand.strides) if stride < 0] if operand else [] for operand in inputs
    ]
    if any(flips):
        function = _flipping(function, flips)
    return (Call if backward else _InferenceCall)(function, tensors, _export)


def minilm_loader() -> Callable[[str, Operand], Call]:
    """Imports what MiniLM needs, and returns the function that loads it."""
    from transformers import BertModel
    from transformers.utils import logging

    logging.disable_progress_bar()
    logging.set_verbosity_error()

    def load(folder: str, ids: Operand) -> Call:
        model = BertModel.from_pretrained(folder, attn_implementation="sdpa", add_pooling_layer=False)

        def embed(tokens: torch.Tensor) -> torch.Tensor:
            return torch.nn.functional.normalize(model(tokens).last_hidden_state.mean(1))

        return _InferenceCall(embed, [_tensor(ids)], _export)

    return load


def _tensor(operand: Operand) -> torch.Tensor:
    """The operand in PyTorch's own memory, with any flipped axis running forwards."""
    raw = torch.from_numpy(np.fromfile(operand.file, np.uint8)).clone(memory_format=torch.contiguous_format)
    back = sum(min(stride, 0) * max(size - 1, 0) for size, stride in zip(operand.shape, operand.strides, strict=True))
    strides = [abs(stride) for stride in operand.strides]
    return raw.view(operations.DTYPES[operand.dtype]).as_strided(operand.shape, strides, operand.offset + back)


def _flipping(function: Callable[..., Any], flips: Sequence[list[int]]) -> Callable[..., Any]:
    """PyTorch has no negative strides, so a flip is a copy inside the call."""
    return lambda *tensors: function(*(t.flip(axes) if axes else t for t, axes in zip(tensors, flips, strict=True)))


def _export(result: object) -> list[Array]:
    tensors = [tensor.detach() for tensor in as_tuple(result)]
    return [
        t.view(torch.int16).numpy().view(DTYPES["bf16"]) if t.dtype == torch.bfloat16 else t.numpy() for t in tensors
    ]
