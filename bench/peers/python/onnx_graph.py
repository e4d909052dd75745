"""Builds small ONNX graphs over a row's operands."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

from row import DTYPES, Array, LacksError, Operand, aligned

OPSET = 23


@dataclass(frozen=True)
class Value:
    """An operand inside a graph."""

    name: str
    dtype: str
    shape: Sequence[int]


# A node's input: an operand, another node's output, a constant, or nothing.
type Input = Value | str | Array | list[int] | None


def element_type(dtype: str) -> int:
    """ONNX's number for a dtype."""
    return helper.np_dtype_to_tensor_dtype(DTYPES[dtype])


def like(value: Value, number: float) -> Array:
    """A number in an operand's dtype."""
    return np.array(number, DTYPES[value.dtype])


class Graph:
    """A graph under construction, with the arrays that feed its inputs."""

    def __init__(self) -> None:
        self.feeds: dict[str, Array] = {}
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []

    def __call__(self, op: str, *inputs: Input, **attrs: Any) -> str:  # noqa: ANN401
        """Adds a node with one output."""
        return self.node(op, 1, *inputs, **attrs)[0]

    def node(self, op: str, outputs: int, *inputs: Input, **attrs: Any) -> list[str]:  # noqa: ANN401
        """Adds a node. An operator outside the standard is spelt with its domain, as com.microsoft.Gelu."""
        domain, _, op = op.rpartition(".")
        names = [self._name(value) for value in inputs]
        while names and not names[-1]:
            names.pop()
        results = [f"node{len(self._nodes)}_{i}" for i in range(outputs)]
        self._nodes.append(helper.make_node(op, names, results, domain=domain, **attrs))
        return results

    def operand(self, operand: Operand) -> Value:
        """Adds an initializer for a constant, and an input for anything else."""
        view = operand.view()
        if operand.constant:
            name = self._name(view)
        else:
            name = self._feed(view) if view.flags.c_contiguous else self._strided(operand)
        return Value(name, operand.dtype, operand.shape)

    def serialize(self, outputs: Sequence[str]) -> bytes:
        """The finished model."""
        inputs = [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(array.dtype), array.shape)
            for name, array in self.feeds.items()
        ]
        results = [helper.make_empty_tensor_value_info(name) for name in outputs]
        graph = helper.make_graph(self._nodes, "row", inputs, results, self._constants)
        opsets = [helper.make_opsetid("", OPSET), helper.make_opsetid("com.microsoft", 1)]
        version = helper.find_min_ir_version_for(opsets, ignore_unknown=True)
        return bytes(helper.make_model(graph, opset_imports=opsets, ir_version=version).SerializeToString())

    def _name(self, value: Input) -> str:
        if value is None or isinstance(value, str):
            return value or ""
        if isinstance(value, Value):
            return value.name
        array = np.array(value, np.int64) if isinstance(value, list) else value
        self._constants.append(numpy_helper.from_array(array, f"constant{len(self._constants)}"))
        return self._constants[-1].name

    def _feed(self, array: Array) -> str:
        name = f"input{len(self.feeds)}"
        self.feeds[name] = aligned(array)
        return name

    def _strided(self, operand: Operand) -> str:
        """ONNX has no views, so the graph slices, transposes and expands a row-major parent."""
        shape, strides = operand.shape, operand.strides
        moving = [axis for axis in range(len(shape)) if shape[axis] > 1 and strides[axis]]
        order = sorted(moving, key=lambda axis: -abs(strides[axis]))
        pitches = [*(abs(strides[axis]) for axis in order[:-1]), 1]
        lowest = operand.offset + sum(min(strides[axis], 0) * (shape[axis] - 1) for axis in moving)
        parent: list[int] = []
        cuts = []
        for i, axis in enumerate(order):
            step = strides[axis] // pitches[i]
            span = abs(step) * (shape[axis] - 1) + 1
            size, spare = divmod(pitches[i - 1], pitches[i]) if i else (span, 0)
            if spare or size < span:
                raise LacksError("no overlapping or uneven views")
            parent.append(size)
            if step != 1 or size != span:
                cuts.append((0, span, i, step) if step > 0 else (span - 1, -size - 1, i, step))
        name = self._feed(np.resize(operand.storage()[lowest:], parent))
        if cuts:
            name = self("Slice", name, *map(list, zip(*cuts, strict=True)))
        if order != moving:
            name = self("Transpose", name, perm=[order.index(axis) for axis in moving])
        if still := [axis for axis in range(len(shape)) if axis not in moving]:
            name = self("Unsqueeze", name, still)
        return self("Expand", name, list(shape)) if any(shape[axis] > 1 for axis in still) else name
