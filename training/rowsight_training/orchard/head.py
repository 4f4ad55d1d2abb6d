"""What both detectors share: YOLOv5's output layer, its assignment of labels, and its loss."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np
import torch
from torch import nn
from torch.nn import functional
from torchvision.ops import complete_box_iou_loss

from rowsight.inference.model_file import Level
from rowsight.orchard import anchors, boxes

INPUT_MULTIPLE = 32
BACKGROUND = -1

_MAX_SIZE_RATIO = 4.0
_BOX_WEIGHT, _CLASS_WEIGHT = 3.0, 0.5
_PRIOR = 0.005  # the chance of an object in a slot, before training


class DetectorNetwork(nn.Module, ABC):
    """Takes uint8 Nx3xHxW. `forward` is the exported graph; `loss` is for training."""

    architecture: str
    levels: tuple[Level, ...]
    feature_channels: tuple[int, ...]
    """Of the backbone at strides 8, 16 and 32, and then of each level."""

    def add_heads(self, classes: int) -> None:
        self.fields = anchors.BOX_FIELDS + (classes if classes > 1 else 0)
        self.heads = nn.ModuleList()
        for level, channels in zip(self.levels, self.feature_channels[3:], strict=True):
            head = nn.Conv2d(channels, self.fields * len(level.anchors_wh), 1)
            bias = torch.zeros(self.fields, len(level.anchors_wh))
            bias[anchors.BOX_FIELDS - 1] = math.log(_PRIOR)
            head.bias = nn.Parameter(bias.flatten())
            nn.init.normal_(head.weight, std=0.01)
            self.heads.append(head)

    @abstractmethod
    def features(self, images: torch.Tensor) -> list[torch.Tensor]:
        """As `feature_channels` lists them."""

    def logits(self, features: Sequence[torch.Tensor], batch: int) -> torch.Tensor:
        """Batch x fields x slots."""
        outputs = [head(feature) for head, feature in zip(self.heads, features[3:], strict=True)]
        return torch.cat([output.reshape(batch, self.fields, -1) for output in outputs], dim=2)

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        levels = self.logits(self.features(images), 1).sigmoid() * 255 + 0.5
        return levels.floor().to(torch.uint8)

    def loss(self, images: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        return self.loss_of(self.features(images), images.shape, targets)

    def loss_of(
        self, features: Sequence[torch.Tensor], shape: torch.Size, targets: torch.Tensor
    ) -> torch.Tensor:
        """CIoU for the boxes, and cross entropy with that overlap for the objectness."""
        logits = self.logits(features, shape[0]).float().transpose(1, 2)
        image, slot = torch.nonzero(targets[..., 4] != BACKGROUND, as_tuple=True)
        chosen, wanted = logits[image, slot], targets[image, slot]
        slots = torch.from_numpy(anchors.slots(self.levels, *shape[2:])).to(slot.device)
        xyxy = torch.cat(anchors.corners(chosen.sigmoid(), slots[slot]), dim=1)
        misfit = complete_box_iou_loss(xyxy, wanted[:, :4])
        objectness = torch.zeros_like(logits[..., 4])
        objectness[image, slot] = (1 - misfit.detach()).clamp(min=0)
        total = _BOX_WEIGHT * misfit.sum() + _cross_entropy(logits[..., 4], objectness)
        if (chances := chosen[:, anchors.BOX_FIELDS :]).shape[1]:
            truth = functional.one_hot(wanted[:, 4].long(), chances.shape[1]).float()
            total = total + _CLASS_WEIGHT * _cross_entropy(chances, truth)
        return total / max(len(slot), 4 * shape[0])


def assign(
    levels: tuple[Level, ...], size_wh: tuple[int, int], xyxy: np.ndarray, class_ids: np.ndarray
) -> np.ndarray:
    """The box and class that each slot should give.

    A box goes to the anchors within a factor of four of its size, in the cell of its centre and
    the two nearest neighbours. Of boxes that want one slot, the nearest has it.
    """
    targets = np.full((len(anchors.slots(levels, *size_wh[::-1])), 5), BACKGROUND, np.float32)
    shapes = [(stride, wh) for stride, anchors_wh in levels for wh in anchors_wh]
    ratios = boxes.sizes_wh(xyxy)[:, None] / np.array([wh for _, wh in shapes])
    misfit = np.maximum(ratios, 1 / ratios).max(axis=2)
    fits = (misfit < _MAX_SIZE_RATIO) | (misfit == misfit.min(axis=1, keepdims=True))
    labels, first = np.column_stack([xyxy, class_ids]), 0
    for (stride, _), fitting in zip(shapes, fits.T, strict=True):
        grid = np.array(size_wh) // stride
        centres = boxes.centres(xyxy[fitting]) / stride
        own, towards = np.floor(centres), np.where(centres % 1 < 0.5, -1, 1)
        cells = np.concatenate([own, own + towards * (1, 0), own + towards * (0, 1)])
        order = np.argsort(-np.hypot(*(cells + 0.5 - np.tile(centres, (3, 1))).T))
        order = order[((cells[order] >= 0) & (cells[order] < grid)).all(axis=1)]
        columns, rows = cells[order].astype(int).T
        targets[first + rows * grid[0] + columns] = np.tile(labels[fitting], (3, 1))[order]
        first += grid.prod()
    return targets


def _cross_entropy(logits: torch.Tensor, truth: torch.Tensor) -> torch.Tensor:
    return functional.binary_cross_entropy_with_logits(logits, truth, reduction="sum")
