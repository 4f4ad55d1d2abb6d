"""A large model's file holds its convolutions' weights in 8 bits, and is still plain ONNX."""

import numpy as np
import onnx
from onnx import helper, numpy_helper

LARGE_BYTES = 24_000_000

_LEVELS, _STEP = "/stored", "/stored_step"


def packed(model: onnx.ModelProto) -> onnx.ModelProto:
    """Each weight becomes int8 levels and a step for each output channel."""
    result = onnx.ModelProto()
    result.CopyFrom(model)
    graph, unpackers = result.graph, []
    weights = {node.input[1] for node in graph.node if node.op_type == "Conv"}
    for tensor in [tensor for tensor in graph.initializer if tensor.name in weights]:
        name, values = tensor.name, numpy_helper.to_array(tensor)
        step = np.abs(values).max(axis=(1, 2, 3)).clip(1e-20) / np.float32(127)
        levels = np.rint(values.T / step).T.astype(np.int8)
        tensor.CopyFrom(numpy_helper.from_array(levels, name + _LEVELS))
        graph.initializer.append(numpy_helper.from_array(step, name + _STEP))
        inputs = [name + _LEVELS, name + _STEP]
        unpackers.append(helper.make_node("DequantizeLinear", inputs, [name], axis=0))
    for node in unpackers:
        graph.node.insert(0, node)
    return result


def unpack(model: onnx.ModelProto) -> None:
    """Turn stored levels, if there are any, back into float weights."""
    graph = model.graph
    tensors = {tensor.name: tensor for tensor in graph.initializer}
    while graph.node and any(name.endswith(_LEVELS) for name in graph.node[0].input):
        node = graph.node.pop(0)
        levels, step = (tensors[name] for name in node.input)
        values = numpy_helper.to_array(levels) * numpy_helper.to_array(step)[:, None, None, None]
        levels.CopyFrom(numpy_helper.from_array(values, node.output[0]))
    for index in reversed(range(len(graph.initializer))):
        if graph.initializer[index].name.endswith(_STEP):
            del graph.initializer[index]
