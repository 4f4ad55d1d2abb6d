"""The tray grader's and the tray finder's networks."""

from abc import ABC, abstractmethod

import torch
from torch import nn
from torch.nn import functional

from rowsight.trays.grades import ALLOWED
from rowsight.trays.levels import LEVELS_PER_UNIT, ZERO_LEVEL
from rowsight_training.backbone import STAGE_CHANNELS, conv_block, encoder

CELL_PX = 48
FEATURES_PER_CELL = CELL_PX // 16

_CELL_CHANNELS, _DECODER_CHANNELS = 128, 32
_SIZE_WEIGHT, _SMALL_WEIGHT, _CROWN_WEIGHT = 0.3, 1.5, 1.5


class _Network(nn.Module, ABC):
    """Takes uint8 RGB, Nx3xHxW. `forward` is the exported graph; `loss` is for training."""

    def __init__(self, *, pretrained: bool) -> None:
        super().__init__()
        self.stem, self.stages = encoder(3, pretrained=pretrained)

    def features(self, images: torch.Tensor) -> list[torch.Tensor]:
        features = [self.stem((images.float() - 115) / 58)]
        for stage in self.stages:
            features.append(stage(features[-1]))
        return features[1:]

    @abstractmethod
    def logits(self, features: list[torch.Tensor]) -> torch.Tensor: ...

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        levels = self.logits(self.features(images)) * LEVELS_PER_UNIT + (ZERO_LEVEL + 0.5)
        return levels.floor().clamp(0, 255).to(torch.uint8)


def chance_of(labels: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
    """How likely a grader finds each cell's label, which may allow several grades."""
    empty, weak = logits[:, 0], logits[:, 1]
    present = (-empty).sigmoid()
    chances = torch.stack(
        [present * (-weak).sigmoid(), present * weak.sigmoid(), empty.sigmoid()], -1
    )
    return (chances * torch.as_tensor(ALLOWED, device=labels.device)[labels.long()]).sum(-1)


def _size_loss(
    log_area: torch.Tensor,
    log_spread: torch.Tensor,
    area: torch.Tensor,
    least: torch.Tensor,
    weights: torch.Tensor,
) -> torch.Tensor:
    """A seedling is judged against its neighbours, so the error that they share counts apart."""
    known = weights * (area > 0)
    errors = area.clamp(min=1e-4).log() - log_area
    shared = (errors * known).sum((1, 2), keepdim=True) / (known.sum((1, 2), keepdim=True) + 1)
    miss = (errors - shared) / log_spread.exp()
    surprise = miss + 2 * functional.softplus(-miss) + log_spread  # of a logistic distribution
    least = least.view(-1, 1, 1)
    big = (log_area + shared.detach() - least.log()) / log_spread.exp()
    decision = functional.binary_cross_entropy_with_logits(
        big, (area >= least).float(), reduction="none"
    )
    return (_SIZE_WEIGHT * (surprise + 2 * shared.abs()) + _SMALL_WEIGHT * decision) * (area > 0)


class GraderNetwork(_Network):
    """For each cell: the logits of empty and of weak by its looks, and the logarithms of its
    seedling's leaf area and of that figure's spread. Each sees two cells further in every way."""

    architecture = "mobilenetv4-small-cells"

    def __init__(self, *, pretrained: bool) -> None:
        super().__init__(pretrained=pretrained)
        width = _CELL_CHANNELS
        gather = nn.Conv2d(STAGE_CHANNELS[-1], width, 5, FEATURES_PER_CELL, padding=1, bias=False)
        self.cells = nn.Sequential(gather, nn.BatchNorm2d(width), nn.ReLU())
        self.neighbours = conv_block(width, width, 3)
        self.head = nn.Conv2d(width, 4, 1)
        # Only for training: learning where the crowns are teaches whose leaf is whose.
        self.crowns = nn.Conv2d(STAGE_CHANNELS[-1], 1, 1)
        nn.init.zeros_(self.crowns.weight)

    def logits(self, features: list[torch.Tensor]) -> torch.Tensor:
        cells = self.cells(features[-1])
        return self.head(cells + self.neighbours(cells))

    def loss(
        self,
        images: torch.Tensor,
        labels: torch.Tensor,
        weights: torch.Tensor,
        mislabelled: torch.Tensor,
        leaf_area: torch.Tensor,
        least_area: torch.Tensor,
        crowns: torch.Tensor,
    ) -> torch.Tensor:
        """`mislabelled` is each patch's chance of a wrong label. Unknown areas are 0, crowns -1."""
        features = self.features(images)
        logits = self.logits(features).float()
        grade_loss = -(chance_of(labels, logits) + mislabelled.view(-1, 1, 1)).log()

        size_loss = _size_loss(
            logits[:, 2], logits[:, 3].clamp(min=-3.5), leaf_area, least_area, weights
        )

        seen = self.crowns(features[-1])[:, 0].float() - 2
        crown_loss = functional.binary_cross_entropy_with_logits(
            seen, crowns.clamp(0), (crowns >= 0).float()
        )
        cell_loss = ((grade_loss + size_loss) * weights).sum() / weights.sum()
        return cell_loss + _CROWN_WEIGHT * crown_loss


class FinderNetwork(_Network):
    """At a quarter of the size: the logits of lying on a grid of cells, and of a cell's middle."""

    architecture = "mobilenetv4-small-lattice"

    def __init__(self, *, pretrained: bool) -> None:
        super().__init__(pretrained=pretrained)
        width = _DECODER_CHANNELS
        self.laterals = nn.ModuleList(conv_block(channels, width, 1) for channels in STAGE_CHANNELS)
        self.mixers = nn.ModuleList([conv_block(width, width // 2, 3), conv_block(width, width, 3)])
        self.head = nn.Conv2d(width // 2, 2, 3, padding=1)

    def logits(self, features: list[torch.Tensor]) -> torch.Tensor:
        merged = self.laterals[-1](features[-1])
        for level in (1, 0):
            doubled = functional.interpolate(merged, scale_factor=2.0)
            merged = self.mixers[level](doubled + self.laterals[level](features[level]))
        return self.head(merged)

    def loss(
        self, images: torch.Tensor, truth: torch.Tensor, weights: torch.Tensor
    ) -> torch.Tensor:
        logits = self.logits(self.features(images)).float()
        return functional.binary_cross_entropy_with_logits(logits, truth, weights)
