"""How far the picture has moved between two frames: by its texture, and then by its fruit."""

from functools import lru_cache

import cv2
import numpy as np

_LEAST_RESPONSE = 0.12  # unrelated frames give about 0.05
_LEAST_VOTES = 5  # to find the place again without the texture's help
_MAX_BINS = 400


def texture_shift(before: np.ndarray, after: np.ndarray) -> np.ndarray | None:
    """Between two grey thumbnails, in shares of their size. None if they do not overlap."""
    first, second = (np.sqrt(image, dtype=np.float32) for image in (before, after))
    first, second = first - first.mean(), second - second.mean()
    shift, response = cv2.phaseCorrelate(first, second, _window(before.shape))
    return np.divide(shift, before.shape[::-1]) if response >= _LEAST_RESPONSE else None


def agreed_shift(
    offers: np.ndarray, guess: np.ndarray, reach: np.ndarray, size_px: float, *, is_lost: bool
) -> np.ndarray | None:
    """The shift near `guess` that the most of the Nx2 `offers` share, if enough do.

    Each pairing of a known fruit with a seen one offers a shift. Right ones agree, and wrong ones
    scatter.
    """
    step = max(size_px / 5, reach.max() / _MAX_BINS)
    half = np.ceil(reach / step).astype(int)
    cells = np.rint((offers - guess) / step).astype(int) + half
    cells = cells[((cells >= 0) & (cells <= 2 * half)).all(axis=1)]
    votes = np.zeros(2 * half + 1, np.float32)
    np.add.at(votes, tuple(cells.T), 1)
    kernel = np.exp(-0.5 * (np.arange(-3, 4) / 1.3) ** 2)
    votes = cv2.sepFilter2D(votes, -1, kernel, kernel, borderType=cv2.BORDER_CONSTANT)
    if is_lost and votes.max() < _LEAST_VOTES + 4 * votes.mean():
        return None
    nearness = np.multiply.outer(*(np.exp(-(np.linspace(-1, 1, 2 * n + 1) ** 2)) for n in half))
    best = np.unravel_index((votes * nearness).argmax(), votes.shape)
    return guess + (best - half) * step if votes[best] > 0.5 else None


@lru_cache(maxsize=1)
def _window(shape: tuple[int, int]) -> np.ndarray:
    return cv2.createHanningWindow(shape[::-1], cv2.CV_32F)
