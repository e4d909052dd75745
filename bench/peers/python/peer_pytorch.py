"""PyTorch, through the table that also gives the reference values."""

from collections.abc import Callable
from contextlib import ExitStack

import torch
from kiln_torch.operations import OPERATIONS, bind
from kiln_torch.operations.table import Backward, Table
from torch import Tensor

from protocol import DTYPES, THREADS, Array, Attrs, Call, LacksError, Models, Operand

torch.set_num_threads(THREADS)
_MODE = ExitStack()

# The table pays to put ties in Kiln's order, which the harness does not ask of a peer.
_ANY_TIES: Table = {"topk": lambda k, dim=-1, largest=True: lambda x: torch.topk(x, k, dim, largest)}


def _set_inference_mode(enabled: bool) -> None:
    """Holds until the next row, since entering the mode costs as much as a small call."""
    _MODE.close()
    _MODE.enter_context(torch.inference_mode(enabled))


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
    function = _ANY_TIES[op](**attrs) if op in _ANY_TIES else bind(op, attrs)
    _set_inference_mode(not isinstance(function, Backward))
    tensors = tuple(None if x is None else _tensor(x) for x in inputs)
    if isinstance(function, Backward):
        return Call(function.record(*tensors), (), _export)
    return Call(function, tensors, _export)


def _minilm(attrs: Attrs) -> Callable[[Array], Call]:
    from transformers import BertModel

    _set_inference_mode(True)

    def load(ids: Array) -> Call:
        model = BertModel.from_pretrained(attrs["dir"], attn_implementation="sdpa", add_pooling_layer=False).eval()

        def embed(tokens: Tensor) -> Tensor:
            return torch.nn.functional.normalize(model(tokens).last_hidden_state.mean(1))

        return Call(embed, (torch.from_numpy(ids),), _export)

    return load


def _resnet50(attrs: Attrs) -> Callable[[Array], Call]:
    """In channels-last order, which PyTorch recommends on CPUs."""
    from transformers import ResNetForImageClassification

    _set_inference_mode(True)

    def load(pixels: Array) -> Call:
        model = ResNetForImageClassification.from_pretrained(attrs["dir"]).eval().to(memory_format=torch.channels_last)

        def classify(x: Tensor) -> Tensor:
            logits: Tensor = model(x.contiguous(memory_format=torch.channels_last)).logits
            return logits

        return Call(classify, (torch.from_numpy(pixels),), _export)

    return load


MODELS: Models = {"minilm": _minilm, "resnet50": _resnet50}
