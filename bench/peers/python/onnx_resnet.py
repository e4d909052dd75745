"""ResNet as the ONNX graph that an export would give. microsoft/resnet-50 publishes none."""

import json
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from onnx_graphs import Graph
from protocol import Array, Operand


def resnet(directory: Path, pixels: Array) -> bytes:
    """Returns the model, whose one input has the shape of pixels. ONNX Runtime folds the batch norms itself."""
    g, weights = Graph(), load_file(directory / "model.safetensors")

    def parameter(name: str) -> str:
        return g.constant(weights[name], np.float32)

    def conv(x: str, name: str, stride: int = 1) -> str:
        weight = f"{name}.convolution.weight"
        x = g("Conv", x, parameter(weight), strides=[stride] * 2, pads=[weights[weight].shape[2] // 2] * 4)
        parts = ("weight", "bias", "running_mean", "running_var")
        return g("BatchNormalization", x, *(parameter(f"{name}.normalization.{part}") for part in parts))

    x = g("Relu", conv(g.operand(Operand("f32", pixels, constant=False)), "resnet.embedder.embedder", 2))
    x = g("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for stage, depth in enumerate(json.loads((directory / "config.json").read_bytes())["depths"]):
        for index in range(depth):
            block, stride = f"resnet.encoder.stages.{stage}.layers.{index}", 2 if stage and not index else 1
            y = g("Relu", conv(x, f"{block}.layer.0"))
            y = g("Relu", conv(y, f"{block}.layer.1", stride))
            shortcut = x if index else conv(x, f"{block}.shortcut", stride)
            x = g("Relu", g("Add", conv(y, f"{block}.layer.2"), shortcut))
    x = g("Flatten", g("GlobalAveragePool", x))
    logits = g("Gemm", x, parameter("classifier.1.weight"), parameter("classifier.1.bias"), transB=1)
    return g.model("resnet", [logits])
