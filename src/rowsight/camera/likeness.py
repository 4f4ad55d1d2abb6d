"""Whether two images show the same view, from their thumbnails."""

import cv2
import numpy as np

from rowsight.camera.bands import resample

THUMBNAIL_WH = (32, 24)
SAME_VIEW = 0.95
"""The least product of two `pattern`s of one view."""


def thumbnail(rgb: np.ndarray) -> np.ndarray:
    width, height = THUMBNAIL_WH
    reduced = resample(rgb, 8 * width, 8 * height)
    return cv2.resize(reduced, THUMBNAIL_WH, interpolation=cv2.INTER_AREA)


def pattern(small: np.ndarray) -> np.ndarray:
    """A unit vector of a thumbnail's detail, without its exposure or the lens's shading."""
    pixels = small.mean(axis=2, dtype=np.float32)
    detail = (pixels - cv2.blur(pixels, (5, 5))).ravel()
    return detail / (np.linalg.norm(detail) + 1e-6)
