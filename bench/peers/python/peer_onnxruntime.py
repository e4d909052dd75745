"""ONNX Runtime: constants as initializers, every graph optimisation, and bound inputs and outputs."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnxruntime as ort
from onnxruntime.capi.onnxruntime_pybind11_state import InvalidGraph
from onnxruntime.capi.onnxruntime_pybind11_state import NotImplemented as NoKernel

from onnx_graphs import Graph, build
from protocol import THREADS, Array, Attrs, Call, LacksError, Models, Operand


def hello() -> Attrs:
    """The version."""
    return {"version": ort.__version__, "notes": "CPU provider, all graph optimisations, results bound and reused"}


def _session(model: bytes | str) -> ort.InferenceSession:
    options = ort.SessionOptions()
    options.intra_op_num_threads = THREADS
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_ENABLE_ALL
    options.log_severity_level = 3
    return ort.InferenceSession(model, options, ["CPUExecutionProvider"])


def prepare(op: str, attrs: Attrs, inputs: list[Operand | None]) -> Call:
    """The call for a row. Results keep their memory between calls, which is ONNX Runtime at its best."""
    graph = Graph()
    try:
        session = _session(build(graph, op, attrs, inputs))
    except (NoKernel, InvalidGraph) as error:
        raise LacksError(str(error)) from error
    binding = session.io_binding()
    for name, values in graph.feeds.items():
        binding.bind_ortvalue_input(name, ort.OrtValue.ortvalue_from_numpy(values))
    for output in session.get_outputs():
        binding.bind_output(output.name)
    # The export holds the graph, whose arrays the binding points into.
    return Call(session.run_with_iobinding, (binding,), lambda _, held=graph: binding.copy_outputs_to_cpu())  # type: ignore[misc]


def _with_int8(path: str) -> bytes:
    """A model with 8-bit weights, whose activations are quantized as it runs."""
    from onnxruntime.quantization import QuantType, quantize_dynamic

    with TemporaryDirectory() as directory:
        quantized = Path(directory, "model.onnx")
        quantize_dynamic(path, quantized, ["MatMul"], per_channel=True, weight_type=QuantType.QInt8)
        return quantized.read_bytes()


def _minilm(convert: Callable[[str], bytes | str]) -> Callable[[Array], Call]:
    """Fetches the model's published ONNX export."""
    from huggingface_hub import hf_hub_download

    revision = "751bff37182d3f1213fa05d7196b954e230abad9"
    model = convert(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx", revision=revision))

    def load(ids: Array) -> Call:
        session = _session(model)
        feeds = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}

        def embed() -> list[Array]:
            pooled = session.run(None, feeds)[0].mean(1)
            return [pooled / np.linalg.norm(pooled, axis=1, keepdims=True)]

        return Call(embed, (), list)

    return load


def _resnet50(attrs: Attrs) -> Callable[[Array], Call]:
    from onnx_resnet import resnet

    def load(pixels: Array) -> Call:
        session = _session(resnet(Path(attrs["dir"]), pixels))
        return Call(session.run, (None, {session.get_inputs()[0].name: pixels}), list)

    return load


MODELS: Models = {
    "minilm": lambda _: _minilm(str),
    "int8-minilm": lambda _: _minilm(_with_int8),
    "resnet50": _resnet50,
}
