"""Derives the graph that a runtime executes from a model's float graph."""

from typing import Literal

import onnx

from rowsight.errors import RowsightError
from rowsight.inference.halving import halve
from rowsight.inference.model_file import ModelFile
from rowsight.inference.quantizing import quantize

Precision = Literal["int8", "float16", "float32"]
Shape = tuple[int, ...]
ANY_SHAPE: Shape = ()

_OFFERED: dict[str, tuple[Precision, ...]] = {
    "onnxruntime": ("int8", "float32"),
    "openvino": ("int8", "float32"),
    "cuda": ("float16", "float32"),
    "tensorrt": ("float16", "int8", "float32"),
}
"""What each runtime really computes in. It would take the others, and quietly run them in float."""


def precisions_for(model: ModelFile, runtime: str) -> list[Precision]:
    """Those that suit both, the default first."""
    unfit = set() if model.metadata.activation_ranges else {"int8"}
    if any(node.op_type == "Equal" for node in model.graph.graph.node):
        unfit.add("float16")  # SegNet finds its maxima by equality, and short numbers tie
    return [precision for precision in _OFFERED[runtime] if precision not in unfit]


def checked_precision(model: ModelFile, runtime: str, asked: Precision) -> Precision:
    if asked not in (fit := precisions_for(model, runtime)):
        cause = "this model did not pass for" if asked in _OFFERED[runtime] else f"{runtime} has no"
        raise RowsightError(f"{model.name}: {cause} {asked}; use {' or '.join(fit)}")
    return asked


def derive(model: ModelFile, runtime: str, precision: Precision, input_shape: Shape) -> bytes:
    """The serialised graph for one precision and input shape."""
    derived = with_input_shape(model.graph, input_shape)
    if precision == "int8":
        quantize(derived.graph, model.metadata.activation_ranges, symmetric=runtime == "tensorrt")
    elif precision == "float16":
        halve(derived.graph)
    return derived.SerializeToString()


def with_input_shape(graph: onnx.ModelProto, input_shape: Shape) -> onnx.ModelProto:
    """A copy. With `ANY_SHAPE`, its input stays as it is."""
    fixed = onnx.ModelProto()
    fixed.CopyFrom(graph)
    del fixed.metadata_props[:]
    dimensions = fixed.graph.input[0].type.tensor_type.shape.dim
    for dimension, size in zip(dimensions, input_shape, strict=bool(input_shape)):
        dimension.dim_value = size
    return fixed
