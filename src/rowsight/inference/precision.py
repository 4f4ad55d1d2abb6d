"""Derives the graph that a runtime executes from a model's float graph."""

from typing import Any, Literal

import numpy as np
import onnx
from onnx import helper, numpy_helper

from rowsight.errors import RowsightError
from rowsight.inference.model_file import ModelFile

Precision = Literal["int8", "float32"]
ANY_SHAPE: tuple[int, ...] = ()

_INTEGER_OPERATORS = {"Conv", "Add", "Resize"}
# Without VNNI, x86 adds pairs of 8-bit products in 16 bits, which full-range weights overflow.
_WEIGHT_LIMIT = 63


def derive(model: ModelFile, precision: Precision, input_shape: tuple[int, ...]) -> bytes:
    """The serialised graph for one precision and input shape."""
    derived = with_input_shape(model.graph, input_shape)
    if precision == "int8":
        if not model.metadata.activation_ranges:
            raise RowsightError(f"{model.name}: this model did not pass for int8; use float32")
        _quantize(derived.graph, model.metadata.activation_ranges)
    return derived.SerializeToString()


def with_input_shape(graph: onnx.ModelProto, input_shape: tuple[int, ...]) -> onnx.ModelProto:
    """A copy. With `ANY_SHAPE`, its input stays as it is."""
    fixed = onnx.ModelProto()
    fixed.CopyFrom(graph)
    del fixed.metadata_props[:]
    dimensions = fixed.graph.input[0].type.tensor_type.shape.dim
    for dimension, size in zip(dimensions, input_shape, strict=bool(input_shape)):
        dimension.dim_value = size
    return fixed


def quantizable_tensors(graph: onnx.GraphProto) -> list[str]:
    """The activations that need a range: those going into and out of integer operators."""
    constants = {tensor.name for tensor in graph.initializer}
    rectified = {node.input[0]: node.output[0] for node in graph.node if node.op_type == "Relu"}
    feeds_a_convolution: set[str] = set()
    names = []
    for node in reversed(graph.node):
        if node.op_type == "Conv" or node.output[0] in feeds_a_convolution:
            feeds_a_convolution.update(node.input)
    first = next(index for index, node in enumerate(graph.node) if node.op_type == "Conv")
    for node in graph.node[first:]:
        if node.op_type in _INTEGER_OPERATORS:
            names += node.input[: 2 if node.op_type == "Add" else 1]
            names.append(rectified.get(node.output[0], node.output[0]))
    # A last convolution's result stays float, as it holds the decision.
    return [n for n in dict.fromkeys(names) if n in feeds_a_convolution and n not in constants]


def _quantize(graph: onnx.GraphProto, ranges: dict[str, tuple[float, float]]) -> None:
    """Insert Q/DQ pairs: uint8 activations and per-channel int8 weights, which CPUs fuse best."""
    floats = {tensor.name: tensor for tensor in graph.initializer}
    added: dict[str, np.ndarray] = {}
    nodes: list[onnx.NodeProto] = []
    steps: dict[str, np.ndarray] = {}

    def dequantize(name: str, step: np.ndarray, zero: np.ndarray, **axis: Any) -> None:
        added[f"{name}/step"], added[f"{name}/zero"] = step.astype(np.float32), zero
        inputs = [f"{name}/q", f"{name}/step", f"{name}/zero"]
        nodes.append(helper.make_node("DequantizeLinear", inputs, [f"{name}/dq"], None, **axis))
        steps[name] = step

    def quantize_constant(name: str, step: np.ndarray, dtype: type) -> None:
        values = numpy_helper.to_array(floats[name])
        added[f"{name}/q"] = np.rint(values.T / step).T.astype(dtype)
        dequantize(name, step, np.zeros(len(step), dtype), axis=0)

    for node in graph.node:
        if node.op_type == "Conv" and node.input[0] in steps:
            source, weight, bias = node.input
            peaks = np.abs(numpy_helper.to_array(floats[weight])).max(axis=(1, 2, 3))
            least = np.abs(numpy_helper.to_array(floats[bias])) / steps[source] / 2**30 + 1e-12
            step = np.maximum(peaks / _WEIGHT_LIMIT, least)  # the bias must fit in int32
            quantize_constant(weight, step, np.int8)
            quantize_constant(bias, step * steps[source], np.int32)
        node.input[:] = [f"{name}/dq" if name in steps else name for name in node.input]
        nodes.append(node)
        if (name := node.output[0]) in ranges:
            low, high = min(ranges[name][0], 0), max(ranges[name][1], 1e-6)
            step = np.array((high - low) / 255)
            inputs = [name, f"{name}/step", f"{name}/zero"]
            nodes.append(helper.make_node("QuantizeLinear", inputs, [f"{name}/q"]))
            dequantize(name, step, np.array(np.rint(-low / step), np.uint8))

    tensors = [tensor for name, tensor in floats.items() if name not in steps]
    tensors += [numpy_helper.from_array(values, name) for name, values in added.items()]
    graph.CopyFrom(helper.make_graph(nodes, graph.name, graph.input, graph.output, tensors))
