"""YOLOv5's way of describing boxes, which both of Rowsight's detectors use."""

from functools import lru_cache
from typing import Any

import numpy as np

from rowsight.inference.model_file import Level

BOX_FIELDS = 5
"""x, y, width, height and objectness come before the classes."""


@lru_cache(maxsize=8)
def slots(levels: tuple[Level, ...], height: int, width: int) -> np.ndarray:
    """A row for each anchor of each cell, in the output's order: x, y, stride, width, height."""
    rows = []
    for stride, anchors in levels:
        ys, xs = np.mgrid[0:height:stride, 0:width:stride].reshape(2, -1)
        rows += [np.stack(np.broadcast_arrays(xs, ys, stride, *wh), axis=1) for wh in anchors]
    return np.concatenate(rows).astype(np.float32)


def corners(shares: Any, slot_rows: Any) -> tuple[Any, Any]:
    """Top left and bottom right, from Nx4 outputs of 0 to 1. Takes numpy or torch arrays."""
    centre = (2 * shares[:, :2] - 0.5) * slot_rows[:, 2:3] + slot_rows[:, :2]
    half = 2 * shares[:, 2:4] ** 2 * slot_rows[:, 3:]
    return centre - half, centre + half
