"""Turning a float graph into one of 8-bit integers, with Q/DQ pairs."""

from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

_INTEGER_OPERATORS = {"Conv", "Add", "Resize"}
# Without VNNI, x86 adds pairs of 8-bit products in 16 bits, which full-range weights overflow.
_CPU_WEIGHT_LIMIT = 63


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


def quantize(
    graph: onnx.GraphProto, ranges: dict[str, tuple[float, float]], *, symmetric: bool
) -> None:
    """Weights get a step for each channel.

    CPUs fuse uint8 activations and integer constants best. TensorRT takes only the `symmetric`
    form: int8 with no zero point, weights that it rounds itself, and a float bias.
    """
    floats = {tensor.name: tensor for tensor in graph.initializer}
    added: dict[str, np.ndarray] = {}
    nodes: list[onnx.NodeProto] = []
    steps: dict[str, np.ndarray] = {}

    def convert(name: str, step: np.ndarray, zero: np.ndarray, **axis: Any) -> None:
        added[f"{name}/step"], added[f"{name}/zero"] = step.astype(np.float32), zero
        scale, rounded, steps[name] = [f"{name}/step", f"{name}/zero"], f"{name}/q", step
        if rounded not in added:
            nodes.append(helper.make_node("QuantizeLinear", [name, *scale], [rounded], **axis))
        nodes.append(
            helper.make_node("DequantizeLinear", [rounded, *scale], [f"{name}/dq"], **axis)
        )

    def convert_constant(name: str, step: np.ndarray, dtype: type) -> None:
        if not symmetric:
            values = numpy_helper.to_array(floats.pop(name))
            added[f"{name}/q"] = np.rint(values.T / step).T.astype(dtype)
        convert(name, step, np.zeros(len(step), dtype), axis=0)

    for node in graph.node:
        if node.op_type == "Conv" and node.input[0] in steps:
            source, weight, bias = node.input
            peaks = np.abs(numpy_helper.to_array(floats[weight])).max(axis=(1, 2, 3))
            least = np.abs(numpy_helper.to_array(floats[bias])) / steps[source] / 2**30 + 1e-12
            limit = 127 if symmetric else _CPU_WEIGHT_LIMIT
            step = np.maximum(peaks / limit, least)  # the bias must fit in int32
            convert_constant(weight, step, np.int8)
            if not symmetric:
                convert_constant(bias, step * steps[source], np.int32)
        node.input[:] = [f"{name}/dq" if name in steps else name for name in node.input]
        nodes.append(node)
        if (name := node.output[0]) in ranges:
            low, high = min(ranges[name][0], 0), max(ranges[name][1], 1e-6)
            step = np.array(max(high, -low) / 127 if symmetric else (high - low) / 255)
            zero = np.zeros((), np.int8) if symmetric else np.array(np.rint(-low / step), np.uint8)
            convert(name, step, zero)

    tensors = [*floats.values(), *(numpy_helper.from_array(v, name) for name, v in added.items())]
    graph.CopyFrom(helper.make_graph(nodes, graph.name, graph.input, graph.output, tensors))
