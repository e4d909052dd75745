"""PyTorch, in inference mode, through the table that also gives the reference values."""

from collections.abc import Callable

import torch
from kiln_torch.operations import OPERATIONS, bind
from torch import Tensor

from protocol import DTYPES, THREADS, Array, Attrs, Call, LacksError, Operand

torch.set_num_threads(THREADS)
_MODE = torch.inference_mode()
_MODE.__enter__()


def hello() -> Attrs:
    """The version and build."""
    notes = f"{torch.backends.cpu.get_cpu_capability()} kernels"
    return {"version": torch.__version__.partition("+")[0], "notes": notes}


def _tensor(x: Operand) -> Tensor:
    if min(x.values.strides, default=0) < 0:
        raise LacksError("no negative strides")
    if x.dtype == "bf16":
        return torch.from_numpy(x.values.view("i2")).view(torch.bfloat16)
    return torch.from_numpy(x.values)


def _export(result: Tensor | tuple[Tensor, ...]) -> list[Array]:
    return [
        y.view(torch.int16).numpy().view(DTYPES["bf16"]) if y.dtype == torch.bfloat16 else y.numpy()
        for y in (result if isinstance(result, tuple) else (result,))
    ]


def prepare(op: str, attrs: Attrs, inputs: list[Operand | None]) -> Call:
    """The call for a row."""
    if op not in OPERATIONS:
        raise LacksError(f"no {op}")
    # Autograd refuses tensors that were made in inference mode.
    with torch.inference_mode(not op.endswith("_backward")):
        tensors = tuple(None if x is None else _tensor(x) for x in inputs)
    return Call(bind(op, attrs), tensors, _export)


def minilm_loader(folder: str) -> Callable[[Array], Call]:
    """Imports what the model needs, and returns the function that loads it."""
    from transformers import BertModel

    def load(ids: Array) -> Call:
        model = BertModel.from_pretrained(folder, attn_implementation="sdpa", add_pooling_layer=False).eval()

        def embed(tokens: Tensor) -> Tensor:
            return torch.nn.functional.normalize(model(tokens).last_hidden_state.mean(1))

        return Call(embed, (torch.from_numpy(ids),), _export)

    return load
