"""What TensorRT's ONNX parser takes, by `docs/operators.md` of onnx-tensorrt 10.3 to 11.5."""

import onnx
from onnx import TensorProto, helper, numpy_helper

UINT8, INT8, BOOL = TensorProto.UINT8, TensorProto.INT8, TensorProto.BOOL
FLOATS = {TensorProto.FLOAT, TensorProto.FLOAT16}
NUMBERS = FLOATS | {TensorProto.INT32, TensorProto.INT64}

# The types of each operator's first input.
TAKES = {"Cast": NUMBERS | {UINT8, BOOL}, "DequantizeLinear": {INT8}}
TAKES |= dict.fromkeys(["Concat", "Split", "Reshape"], NUMBERS | {BOOL})
TAKES |= dict.fromkeys(["Add", "Sub", "Mul", "Div", "Max", "Equal", "Relu"], NUMBERS)
TAKES |= dict.fromkeys(["Conv", "ConvTranspose", "MaxPool", "Resize", "QuantizeLinear"], FLOATS)
TAKES |= dict.fromkeys(["LeakyRelu", "Sigmoid", "Tanh", "Floor", "Clip"], FLOATS)
TAKES |= {"InstanceNormalization": FLOATS}

RESIZING = {
    "mode": {b"nearest", b"linear"},
    "coordinate_transformation_mode": {b"asymmetric", b"half_pixel", b"pytorch_half_pixel"},
    "antialias": {0},
}


def objections(model):
    """Each thing in a graph that the parser would refuse."""
    graph = onnx.shape_inference.infer_shapes(model, check_type=True, strict_mode=True).graph
    constants = {tensor.name: tensor for tensor in graph.initializer}
    types = {name: tensor.data_type for name, tensor in constants.items()}
    types |= {v.name: v.type.tensor_type.elem_type for v in (*graph.input, *graph.value_info)}
    ends = {value.name for value in (*graph.input, *graph.output)}
    types |= {value.name: value.type.tensor_type.elem_type for value in graph.output}
    if not 9 <= model.opset_import[0].version <= 20:
        yield "opset"
    yield from (f"uint8 inside: {n}" for n, t in types.items() if t == UINT8 and n not in ends)

    for node in graph.node:
        kind, given = node.op_type, [types[name] for name in node.input if name]
        settings = {a.name: helper.get_attribute_value(a) for a in node.attribute}
        if kind != "Constant" and given[0] not in TAKES.get(kind, ()):
            yield f"{kind} of {TensorProto.DataType.Name(given[0])}"
        if kind == "Cast" and UINT8 in (both := {given[0], settings["to"]}) and not both & FLOATS:
            yield "uint8 cast to or from no float"
        if kind == "MaxPool" and len(node.output) > 1:
            yield "MaxPool's indices"
        if kind.endswith("Linear") and numpy_helper.to_array(constants[node.input[2]]).any():
            yield "a zero point"
        if kind == "Resize":
            yield from (k for k in RESIZING.keys() & settings if settings[k] not in RESIZING[k])
