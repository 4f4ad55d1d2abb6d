"""Cutting a large image into the equal, overlapping tiles that a network takes."""

import math
from itertools import product
from typing import NamedTuple

import numpy as np

OVERLAP_PX = 192
"""An object up to about this size, in the network's pixels, lies whole in the tile that owns it."""

_SEAM_PX = 12  # two tiles may each place one object's centre on the other's side


class Tile(NamedTuple):
    corner_xy: tuple[int, int]
    size_wh: tuple[int, int]
    own_xyxy: tuple[float, float, float, float]
    """The part of the image whose objects this tile reports."""

    def owns(self, points: np.ndarray) -> np.ndarray:
        return np.all((points >= self.own_xyxy[:2]) & (points <= self.own_xyxy[2:]), axis=1)


def tiles(size_wh: tuple[int, int], most_wh: tuple[int, int]) -> list[Tile]:
    across, down = map(_spans, size_wh, most_wh)
    return [
        Tile((x, y), (width, height), (left, top, right, bottom))
        for (y, height, top, bottom), (x, width, left, right) in product(down, across)
    ]


def _spans(length: int, most: int) -> list[tuple[int, int, float, float]]:
    """The start, length and owned range of each tile along one side."""
    overlap = min(OVERLAP_PX, most // 3)
    count = 1 if length <= most else math.ceil((length - overlap) / (most - overlap))
    size = math.ceil((length + (count - 1) * overlap) / count)
    starts = np.linspace(0, length - size, count).round().astype(int)
    seams = [-math.inf, *((starts[:-1] + size + starts[1:]) / 2), math.inf]
    return [
        (int(start), size, before - _SEAM_PX, after + _SEAM_PX)
        for start, before, after in zip(starts, seams, seams[1:], strict=False)
    ]
