"""The pretrained encoder of the fast networks: MobileNetV4-small, to a sixteenth of the size."""

import timm
from torch import nn

from rowsight.errors import RowsightError

STAGE_CHANNELS = (32, 64, 96)  # the next stage costs time and adds no accuracy

_NAME = "mobilenetv4_conv_small.e2400_r224_in1k"


def encoder(channels: int, *, pretrained: bool) -> tuple[nn.Sequential, nn.ModuleList]:
    """The stem and the stages, each of which halves the size."""
    try:
        backbone = timm.create_model(_NAME, pretrained=pretrained, in_chans=channels)
    except OSError as error:
        raise RowsightError(
            f"cannot download timm/{_NAME} ({error}); --from a shipped model needs none"
        ) from None
    stem = nn.Sequential(*map(backbone.get_submodule, ("conv_stem", "bn1")))
    stages = nn.ModuleList(backbone.get_submodule("blocks").children())
    return stem, stages[: len(STAGE_CHANNELS)]


def conv_block(
    inputs: int, outputs: int, kernel: int, groups: int = 1, stride: int = 1
) -> nn.Sequential:
    conv = nn.Conv2d(inputs, outputs, kernel, stride, (kernel - 1) // 2, groups=groups, bias=False)
    return nn.Sequential(conv, nn.BatchNorm2d(outputs), nn.ReLU())
