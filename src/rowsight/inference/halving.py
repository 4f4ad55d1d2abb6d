"""Turning a float graph into one that computes in 16 bits, by its own types."""

from collections.abc import Iterable

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

_CONVOLUTIONS = ("Conv", "ConvTranspose")


def halve(graph: onnx.GraphProto) -> None:
    """From the first convolution to the last. Normalisation and output levels stay in 32 bits."""
    constants = {tensor.name: tensor for tensor in graph.initializer}
    constants |= {n.output[0]: n.attribute[0].t for n in graph.node if n.op_type == "Constant"}
    halved = _downstream(graph.node) & _upstream(graph.node)
    nodes: list[onnx.NodeProto] = []
    copies: dict[str, onnx.TensorProto | None] = {}

    def converted(name: str, to: int) -> str:
        if (copy := f"{name}/{TensorProto.DataType.Name(to)}") not in copies:
            copies[copy] = None
            if name in constants:
                values = numpy_helper.to_array(constants[name]).astype(np.float16)
                copies[copy] = numpy_helper.from_array(values, copy)
            else:
                nodes.append(helper.make_node("Cast", [name], [copy], to=to))
        return copy

    for node in graph.node:
        is_half = node.output[0] in halved
        for index, name in enumerate(node.input[: 1 if node.op_type == "Resize" else None]):
            is_float = name not in constants or constants[name].data_type == TensorProto.FLOAT
            if name and is_float and (name in halved) != is_half:
                to = TensorProto.FLOAT16 if is_half else TensorProto.FLOAT
                node.input[index] = converted(name, to)
        nodes.append(node)

    used = {name for node in nodes for name in node.input}
    tensors = [t for t in [*graph.initializer, *copies.values()] if t and t.name in used]
    graph.CopyFrom(helper.make_graph(nodes, graph.name, graph.input, graph.output, tensors))


def _downstream(nodes: Iterable[onnx.NodeProto]) -> set[str]:
    """The results of convolutions, and all that is made of them."""
    names: set[str] = set()
    for node in nodes:
        if node.op_type in _CONVOLUTIONS or names.intersection(node.input):
            names.update(node.output)
    return names


def _upstream(nodes: Iterable[onnx.NodeProto]) -> set[str]:
    """The results of convolutions, and all that they are made of."""
    names: set[str] = set()
    for node in reversed(list(nodes)):
        if node.op_type in _CONVOLUTIONS or names.intersection(node.output):
            names.update(node.input, node.output)
    return names
