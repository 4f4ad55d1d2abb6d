"""From a torch network to a model file's graph, and back."""

import copy
import io
import warnings
from collections.abc import Iterable, Iterator

import numpy as np
import onnx
import onnxruntime
import torch
from onnx import numpy_helper
from torch import nn
from torch.nn.utils import fuse_conv_bn_eval

from rowsight.inference import weight_storage
from rowsight.inference.model_file import IR_VERSION, OPSET, KnownAnswer, ModelFile
from rowsight.inference.quantizing import quantizable_tensors
from rowsight.inference.session import Session
from rowsight.inference.settings import InferenceSettings

_RANGE_PERCENTILE = 99.995


def to_graph(
    network: nn.Module, example: np.ndarray, output_rank: int = 4, *, fold_constants: bool = True
) -> onnx.ModelProto:
    """Export for any height and width, with batch norm folded and weights under their names."""
    folded = copy.deepcopy(network).eval().to(memory_format=torch.contiguous_format)
    for conv_name, conv, norm_name, norm in list(_convs_with_norm(folded)):
        folded.set_submodule(conv_name, fuse_conv_bn_eval(conv, norm))
        folded.set_submodule(norm_name, getattr(norm, "act", nn.Identity()))
    buffer = io.BytesIO()
    output_axes = {2: "rows", 3: "columns"} if output_rank == 4 else {2: "slots"}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # the newer exporter needs opset 18
        warnings.filterwarnings("ignore", ".*'instance_norm' is set to train=True")  # as it should
        warnings.filterwarnings("ignore", "Converting a tensor to a Python boolean")  # its checks
        torch.onnx.export(
            folded,
            (torch.from_numpy(example),),
            buffer,  # type: ignore[arg-type]
            dynamo=False,
            do_constant_folding=fold_constants,
            opset_version=OPSET,
            input_names=["input"],
            output_names=["output"],
            dynamic_axes={"input": {2: "height", 3: "width"}, "output": output_axes},
        )
    graph = onnx.load_model_from_string(buffer.getvalue())
    graph.ir_version = IR_VERSION
    _separate_equal_weights(graph.graph)
    return graph


def _separate_equal_weights(graph: onnx.GraphProto) -> None:
    """The exporter turns a weight that equals another into an Identity node."""
    weights = {tensor.name: tensor for tensor in graph.initializer}
    for node in [n for n in graph.node if n.op_type == "Identity" and n.input[0] in weights]:
        values = numpy_helper.to_array(weights[node.input[0]])
        graph.initializer.append(numpy_helper.from_array(values, node.output[0]))
        graph.node.remove(node)


@torch.no_grad()
def known_answer(network: nn.Module, given: np.ndarray) -> KnownAnswer:
    """What torch makes of an input; every runtime must agree when it loads the model."""
    return KnownAnswer.of(given, network.eval()(torch.from_numpy(given)).numpy())


def round_as_stored(model: ModelFile) -> None:
    """Check the graph against its known answer, then give it the weights that its file will."""
    in_float = Session(model, InferenceSettings(precision="float32"))
    if model.graph.ByteSize() > weight_storage.LARGE_BYTES:
        model.graph.CopyFrom(weight_storage.packed(model.graph))
        weight_storage.unpack(model.graph)
        card = model.metadata.known_answer.given.copy()
        model.metadata.known_answer = KnownAnswer.of(card, in_float.run(card))


def weights_of(graph: onnx.ModelProto) -> dict[str, torch.Tensor]:
    tensors = graph.graph.initializer
    return {tensor.name: torch.tensor(numpy_helper.to_array(tensor)) for tensor in tensors}


@torch.no_grad()
def load_folded(network: nn.Module, weights: dict[str, torch.Tensor], batch: torch.Tensor) -> None:
    """Load exported weights so that the network computes the same, in training mode too.

    Each batch norm is set to undo its own normalisation of `batch` and add the folded bias.
    """
    network.eval().load_state_dict(weights, strict=False)

    def unfold(norm: nn.Module, given: torch.Tensor, bias: torch.Tensor) -> None:
        variance, mean = torch.var_mean(given, dim=(0, 2, 3))
        scale = (variance + norm.eps).sqrt()  # type: ignore[operator]
        state = {"running_mean": mean, "running_var": variance, "weight": scale}
        norm.load_state_dict(state | {"bias": mean + bias}, strict=False)

    hooks = [
        norm.register_forward_pre_hook(
            lambda module, given, bias=weights[f"{name}.bias"]: unfold(module, given[0], bias)
        )
        for name, _, _, norm in _convs_with_norm(network)
    ]
    network(batch)
    for hook in hooks:
        hook.remove()


def activation_ranges(
    graph: onnx.ModelProto, inputs: Iterable[np.ndarray]
) -> dict[str, tuple[float, float]]:
    """The range of each activation that INT8 needs, leaving out the rarest extremes."""
    probe = copy.deepcopy(graph)
    names = quantizable_tensors(probe.graph)
    probe.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    session = onnxruntime.InferenceSession(probe.SerializeToString())
    tails = [100 - _RANGE_PERCENTILE, _RANGE_PERCENTILE]
    bounds = np.array(
        [[np.percentile(t, tails) for t in session.run(names, {"input": x})] for x in inputs]
    )
    lows, highs = bounds[..., 0].min(axis=0).tolist(), bounds[..., 1].max(axis=0).tolist()
    return dict(zip(names, zip(lows, highs, strict=True), strict=True))


def _convs_with_norm(network: nn.Module) -> Iterator[tuple[str, nn.Conv2d, str, nn.BatchNorm2d]]:
    """Each batch norm belongs to the convolution registered just before it."""
    for name, module in network.named_modules():
        if isinstance(module, nn.Conv2d):
            conv_name, conv = name, module
        elif isinstance(module, nn.BatchNorm2d):
            yield conv_name, conv, name, module
