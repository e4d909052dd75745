"""Downloads MiniLM's ONNX export, fuses it as a deployment would, and appends the pooling."""

import onnx
from huggingface_hub import hf_hub_download
from onnx import helper
from onnxruntime.transformers.optimizer import optimize_model

from onnxruntime_peer import MINILM


def main() -> None:
    """Writes the file that the ONNX Runtime peer loads."""
    export = hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")
    model = optimize_model(export, "bert", num_heads=12, hidden_size=384, opt_level=0).model
    graph = model.graph
    # The export's opset is below 18, where the axes are still an attribute.
    graph.node.append(helper.make_node("ReduceMean", [graph.output[0].name], ["mean"], axes=[1], keepdims=0))
    graph.node.append(helper.make_node("LpNormalization", ["mean"], ["embedding"]))
    del graph.output[:]
    graph.output.append(helper.make_tensor_value_info("embedding", onnx.TensorProto.FLOAT, ["batch_size", 384]))
    onnx.save(model, MINILM)


if __name__ == "__main__":
    main()
