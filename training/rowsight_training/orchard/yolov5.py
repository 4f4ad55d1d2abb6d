"""YOLOv5m, release 6: a CSP-Darknet backbone, SPPF and a PAN neck. 20.9 M parameters."""

import torch
from torch import nn
from torch.nn import functional

from rowsight.inference.model_file import Level
from rowsight_training.orchard.head import DetectorNetwork


class _Conv(nn.Sequential):
    def __init__(self, inputs: int, outputs: int, kernel: int = 1, stride: int = 1) -> None:
        conv = nn.Conv2d(inputs, outputs, kernel, stride, (kernel - 1) // 2, bias=False)
        super().__init__(conv, nn.BatchNorm2d(outputs, eps=1e-3, momentum=0.03), nn.SiLU())


class _Bottleneck(nn.Module):
    def __init__(self, channels: int, shortcut: bool) -> None:
        super().__init__()
        self.body = nn.Sequential(_Conv(channels, channels), _Conv(channels, channels, 3))
        self._shortcut = shortcut
        if shortcut:  # a block that starts near the identity trains sooner
            nn.init.constant_(self.body.get_parameter("1.1.weight"), 0.2)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return x + self.body(x) if self._shortcut else self.body(x)


class _CrossStage(nn.Module):
    """C3: half of the channels go through bottlenecks, and half go round them."""

    def __init__(self, inputs: int, outputs: int, depth: int, *, shortcut: bool) -> None:
        super().__init__()
        half = outputs // 2
        blocks = (_Bottleneck(half, shortcut) for _ in range(depth))
        self.through = nn.Sequential(_Conv(inputs, half), *blocks)
        self.round = _Conv(inputs, half)
        self.join = _Conv(outputs, outputs)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.join(torch.cat([self.through(x), self.round(x)], dim=1))


class _PoolingPyramid(nn.Module):
    """SPPF: the features beside their maxima over 5, 9 and 13 cells."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.reduce = _Conv(channels, channels // 2)
        self.join = _Conv(channels * 2, channels)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        pooled = [self.reduce(x)]
        for _ in range(3):
            pooled.append(functional.max_pool2d(pooled[-1], 5, 1, 2))
        return self.join(torch.cat(pooled, dim=1))


def _stage(inputs: int, depth: int) -> nn.Sequential:
    outputs = 2 * inputs
    halve = _Conv(inputs, outputs, 3, 2)
    return nn.Sequential(halve, _CrossStage(outputs, outputs, depth, shortcut=True))


def _with_doubled(coarse: torch.Tensor, fine: torch.Tensor) -> torch.Tensor:
    return torch.cat([functional.interpolate(coarse, scale_factor=2.0), fine], dim=1)


class YoloV5m(DetectorNetwork):
    architecture = "yolov5m"
    levels = (
        Level(8, ((10, 13), (16, 30), (33, 23))),
        Level(16, ((30, 61), (62, 45), (59, 119))),
        Level(32, ((116, 90), (156, 198), (373, 326))),
    )
    feature_channels = (192, 384, 768, 192, 384, 768)

    def __init__(self, classes: int) -> None:
        super().__init__()
        self.to_8 = nn.Sequential(_Conv(3, 48, 6, 2), _stage(48, 2), _stage(96, 4))
        self.to_16 = _stage(192, 6)
        self.to_32 = nn.Sequential(_stage(384, 2), _PoolingPyramid(768))
        self.reduce_32 = _Conv(768, 384)
        self.reduce_16 = nn.Sequential(_CrossStage(768, 384, 2, shortcut=False), _Conv(384, 192))
        self.out_8 = _CrossStage(384, 192, 2, shortcut=False)
        self.halve_8 = _Conv(192, 192, 3, 2)
        self.out_16 = _CrossStage(384, 384, 2, shortcut=False)
        self.halve_16 = _Conv(384, 384, 3, 2)
        self.out_32 = _CrossStage(768, 768, 2, shortcut=False)
        self.add_heads(classes)

    def features(self, images: torch.Tensor) -> list[torch.Tensor]:
        at_8 = self.to_8(images.float() * (1 / 255))
        at_16 = self.to_16(at_8)
        at_32 = self.to_32(at_16)
        top = self.reduce_32(at_32)
        middle = self.reduce_16(_with_doubled(top, at_16))
        out_8 = self.out_8(_with_doubled(middle, at_8))
        out_16 = self.out_16(torch.cat([self.halve_8(out_8), middle], dim=1))
        out_32 = self.out_32(torch.cat([self.halve_16(out_16), top], dim=1))
        return [at_8, at_16, at_32, out_8, out_16, out_32]
