"""How well masks agree with labels."""

from collections.abc import Iterable
from typing import Any

import cv2
import numpy as np

from rowsight.classes import CLASS_NAMES, CROP, WEED


def pixel_counts(labels: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """3x3, by true and predicted class."""
    pairs = cv2.addWeighted(labels, 3, mask, 1, 0)  # what is to be ignored stays at 255
    return np.array([np.count_nonzero(pairs == pair) for pair in range(9)]).reshape(3, 3)


class Confusion:
    """Pixel counts over any number of frames: `counts[true class, predicted class]`."""

    def __init__(self) -> None:
        self.counts = np.zeros((3, 3), np.int64)
        self.frames = 0

    @classmethod
    def of(cls, frames: Iterable[np.ndarray]) -> "Confusion":
        """The sum of several frames' `pixel_counts`."""
        total = cls()
        for counts in frames:
            total.counts += counts
            total.frames += 1
        return total

    def add(self, labels: np.ndarray, mask: np.ndarray) -> None:
        self.counts += pixel_counts(labels, mask)
        self.frames += 1

    def scores(self) -> dict[str, Any]:
        """A share with nothing to count is None, and such a class stays out of the mean."""
        hits, true, called = np.diag(self.counts), self.counts.sum(1), self.counts.sum(0)
        classes = {
            name: {
                "iou": _share(hits[i], true[i] + called[i] - hits[i]),
                "precision": _share(hits[i], called[i]),
                "recall": _share(hits[i], true[i]),
            }
            for i, name in enumerate(CLASS_NAMES)
        }
        ious = [row["iou"] for row in classes.values() if row["iou"] is not None]
        return {
            "frames": self.frames,
            "miou": _share(sum(ious), len(ious)),
            "crop_called_weed": _share(self.counts[CROP, WEED], true[CROP]),
            "classes": classes,
        }


def _share(part: float, whole: float) -> float | None:
    return round(float(part / whole), 5) if whole else None
