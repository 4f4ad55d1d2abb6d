"""Boxes drawn over an image."""

from collections.abc import Sequence

import cv2
import numpy as np

from rowsight.camera.bands import resample, size_wh

COUNTED, UNCOUNTED = (0, 255, 255), (255, 255, 255)
"""Neither is a colour of fruit or leaves."""


def draw(
    rgb: np.ndarray, xyxy: np.ndarray, labels: Sequence[str], side_px: int = 1280
) -> np.ndarray:
    """A box with no label is drawn thin and white."""
    scale = min(side_px / max(rgb.shape), 1)
    picture = resample(rgb, *(max(round(side * scale), 1) for side in size_wh(rgb)))
    corners = (xyxy * scale).round().astype(int).tolist()
    for (x1, y1, x2, y2), label in zip(corners, labels, strict=True):
        cv2.rectangle(picture, (x1, y1), (x2, y2), COUNTED if label else UNCOUNTED, 1 + bool(label))
    for (x, y, _, _), label in zip(corners, labels, strict=True):
        if label:
            (width, height), _ = cv2.getTextSize(label, cv2.FONT_HERSHEY_SIMPLEX, 0.35, 1)
            y = max(y, height + 2)
            cv2.rectangle(picture, (x - 1, y - height - 2), (x + width, y), COUNTED, cv2.FILLED)
            cv2.putText(
                picture, label, (x, y - 1), cv2.FONT_HERSHEY_SIMPLEX, 0.35, 0, 1, cv2.LINE_AA
            )
    return picture


def draw_tracks(rgb: np.ndarray, xyxy: np.ndarray, ids: np.ndarray) -> np.ndarray:
    return draw(rgb, xyxy, [str(number or "") for number in ids])
