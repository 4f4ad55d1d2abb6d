"""The default detector: a MobileNetV4-small encoder and a narrow feature pyramid."""

import torch
from torch import nn
from torch.nn import functional

from rowsight.inference.model_file import Level
from rowsight_training.backbone import conv_block, lean_encoder
from rowsight_training.orchard.head import DetectorNetwork

_MEAN, _DEVIATION = 114.0, 58.0  # ImageNet's, which the encoder expects


class FastNetwork(DetectorNetwork):
    architecture = "mobilenetv4-small-pyramid"
    levels = (Level(8, ((24, 24),)), Level(16, ((96, 96),)))
    feature_channels = (64, 96, 128, 48, 64)

    def __init__(self, classes: int, *, pretrained: bool) -> None:
        super().__init__()
        # The fourth stage sees enough to tell this row's fruit from the next row's.
        self.stem, self.stages = lean_encoder(3, pretrained=pretrained, depth=4)
        self.laterals = nn.ModuleList(conv_block(n, 64, 1) for n in self.feature_channels[:3])
        self.middle = conv_block(64, 64, 3)
        self.fine = nn.Sequential(conv_block(64, 48, 3), conv_block(48, 48, 3))
        self.coarse = conv_block(64, 64, 3)
        self.add_heads(classes)

    def features(self, images: torch.Tensor) -> list[torch.Tensor]:
        encoded = [self.stem((images.float() - _MEAN) * (1 / _DEVIATION))]
        for stage in self.stages:
            encoded.append(stage(encoded[-1]))
        at_8, at_16, at_32 = (side(x) for side, x in zip(self.laterals, encoded[2:], strict=True))
        merged = self.middle(at_16 + functional.interpolate(at_32, scale_factor=2.0))
        fine = self.fine(at_8 + functional.interpolate(merged, scale_factor=2.0))
        return [*encoded[2:], fine, self.coarse(merged)]
