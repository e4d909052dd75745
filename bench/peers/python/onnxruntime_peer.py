"""ONNX Runtime: a small graph for each row, run through an IO binding."""

import contextlib
import ctypes
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime as ort
from onnx import helper
from onnxruntime.capi import onnxruntime_pybind11_state as native

from onnx_graph import Graph, element_type
from onnx_operations import ALTERNATIVES, OPERATIONS, Builder
from row import Array, Call, LacksError, Operand, as_tuple

MINILM = Path(__file__).resolve().parents[2] / ".peers" / "minilm.onnx"

_FULL = ort.GraphOptimizationLevel.ORT_ENABLE_ALL
# The full level moves images to a blocked layout and back, which can cost one operation more than it saves.
_UNBLOCKED = ort.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
_MAY_BLOCK = ("conv", "conv_backward", "max_pool", "avg_pool", "adaptive_avg_pool")
_TRIALS = 5


def describe() -> tuple[str, str]:
    """The version, and how the library is run."""
    return ort.__version__, "CPU provider, IO binding with reused outputs"


def prepare(op: str, attrs: Mapping[str, Any], inputs: Sequence[Operand | None]) -> Call:
    """Prepares one operation, in the fastest of the ways that the library offers."""
    if op not in OPERATIONS:
        raise LacksError(f"no {op}")
    model, feeds = _build(OPERATIONS[op], attrs, inputs)
    calls = [_bind(model, feeds, _FULL)]
    if op in _MAY_BLOCK:
        calls.append(_bind(model, feeds, _UNBLOCKED))
    if op in ALTERNATIVES:
        with contextlib.suppress(LacksError):
            calls.append(_bind(*_build(ALTERNATIVES[op], attrs, inputs), _FULL))
    return min(calls, key=lambda call: min(call.time(1) for _ in range(_TRIALS))) if len(calls) > 1 else calls[0]


def minilm_loader() -> Callable[[str, Operand], Call]:
    """Returns the function that loads MiniLM, from the file that `install` prepared."""

    def load(_folder: str, ids: Operand) -> Call:
        tokens = np.ascontiguousarray(ids.view())
        feeds = {"input_ids": tokens, "attention_mask": np.ones_like(tokens), "token_type_ids": np.zeros_like(tokens)}
        return _bind(MINILM, feeds, _FULL)

    return load


def _build(
    builder: Builder, attrs: Mapping[str, Any], inputs: Sequence[Operand | None]
) -> tuple[bytes, dict[str, Array]]:
    graph = Graph()
    values = [operand and graph.operand(operand) for operand in inputs]
    # There is no bf16 arithmetic on the CPU. These are the casts that the library itself puts around f16.
    widen = builder in [OPERATIONS[op] for op in ("add", "sub", "mul", "div", "matmul", "linear")]
    if widen and values[0] and values[0].dtype == "bf16":
        wide = [v and replace(v, name=graph("Cast", v, to=element_type("f32")), dtype="f32") for v in values]
        outputs = graph("Cast", *as_tuple(builder(graph, *wide, **attrs)), to=element_type("bf16"))
        return graph.serialize([outputs]), graph.feeds
    return graph.serialize(as_tuple(builder(graph, *values, **attrs))), graph.feeds


def _bind(model: bytes | Path, feeds: Mapping[str, Array], level: object) -> Call:
    options = ort.SessionOptions()
    options.graph_optimization_level = level
    options.intra_op_num_threads = int(os.environ.get("KILN_BENCH_THREADS", 0))
    options.log_severity_level = 4  # Failures arrive as exceptions.
    try:
        session = ort.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    except (native.NotImplemented, native.InvalidGraph) as error:
        # An operator that the standard does not define for a dtype makes the graph invalid.
        if isinstance(error, native.InvalidGraph) and "Type Error" not in str(error):
            raise
        raise LacksError(str(error)) from error
    binding = session.io_binding()
    for name, array in feeds.items():
        kind = helper.np_dtype_to_tensor_dtype(array.dtype)
        binding.bind_input(name, "cpu", 0, kind, array.shape, array.ctypes.data)
    for output in session.get_outputs():
        binding.bind_output(output.name)

    # The binding holds bare addresses, so the default argument keeps the arrays alive.
    def export(_result: None, _feeds: object = feeds) -> list[Array]:
        return [_array(value) for value in binding.get_outputs()]

    return Call(session.run_with_iobinding, [binding, ort.RunOptions()], export)


def _array(value: ort.OrtValue) -> Array:
    """Copies a result by its address, since OrtValue.numpy refuses bf16."""
    data = ctypes.string_at(value.data_ptr(), value.tensor_size_in_bytes())
    return np.frombuffer(data, helper.tensor_dtype_to_np_dtype(value.element_type())).reshape(value.shape())
