"""The networks that `train detector` offers, and how each is trained."""

from collections.abc import Callable
from dataclasses import dataclass

import torch

from rowsight.errors import RowsightError
from rowsight.inference.model_file import DetectorMetadata, ModelFile
from rowsight_training.loop import warm_up_and_decay
from rowsight_training.onnx_weights import load_folded, weights_of
from rowsight_training.orchard.fast import FastNetwork
from rowsight_training.orchard.head import DetectorNetwork
from rowsight_training.orchard.yolov5 import YoloV5m


@dataclass(frozen=True)
class Preset:
    architecture: str
    patch_wh: tuple[int, int]
    batch_size: int
    learning_rate: float
    scale: float | None
    """None fits each image into the patch."""
    epochs: int | None = None
    weight_decay: float = 0.05
    schedule: Callable[[float], float] = warm_up_and_decay


PRESETS = {
    "fast": Preset(FastNetwork.architecture, (256, 256), 12, 1.5e-3, 0.8),
    "yolov5m": Preset(YoloV5m.architecture, (192, 192), 8, 1e-3, 0.9),
    "paper": Preset(YoloV5m.architecture, (1280, 704), 8, 1e-4, None, 50, 0, lambda progress: 1),
}


def build(architecture: str, classes: int, *, pretrained: bool) -> DetectorNetwork:
    if architecture == FastNetwork.architecture:
        return FastNetwork(classes, pretrained=pretrained)
    if architecture == YoloV5m.architecture:
        return YoloV5m(classes)
    raise RowsightError(f"cannot train a '{architecture}'")


def restored(
    source: ModelFile[DetectorMetadata], classes: tuple[str, ...], batch: torch.Tensor
) -> DetectorNetwork:
    """A model file in torch. With other classes it keeps what it knows of boxes."""
    network = build(source.metadata.architecture, len(classes), pretrained=False)
    weights = weights_of(source.graph)
    if classes != source.metadata.classes:
        for name, fresh in network.heads.state_dict(prefix="heads.").items():
            shared = 5 * len(fresh) // network.fields
            weights[name] = torch.cat([weights[name][:shared], fresh[shared:]])
    load_folded(network, weights, batch)
    return network
