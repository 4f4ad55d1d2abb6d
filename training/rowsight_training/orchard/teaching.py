"""Learning from a trained detector's features as well as from the labels.

A network with no pretrained weights gets a target at every cell of five layers, where the labels
give a few boxes, so it learns in hours on a CPU what would take days.
"""

import torch
from torch import nn
from torch.nn import functional

from rowsight_training.orchard.head import DetectorNetwork


class Taught(nn.Module):
    """The objective of a student."""

    def __init__(self, student: DetectorNetwork, teacher: DetectorNetwork) -> None:
        super().__init__()
        self.student, self.teacher = student, teacher.requires_grad_(False)
        pairs = zip(student.feature_channels, teacher.feature_channels, strict=False)
        self.translators = nn.ModuleList(nn.Conv2d(own, other, 1) for own, other in pairs)

    def forward(self, images: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        features = self.student.features(images)
        total = self.student.loss_of(features, images.shape, targets)
        taught = self.teacher.eval().features(images)
        for translate, own, wanted in zip(self.translators, features, taught, strict=False):
            standard = functional.batch_norm(wanted.float(), None, None, training=True, eps=1e-3)
            total = total + functional.mse_loss(translate(own).float(), standard)
        return total
