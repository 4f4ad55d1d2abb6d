"""Boxes as Nx4 arrays of left, top, right and bottom, in pixels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np


@dataclass(frozen=True)
class Detections:
    """What was found in one image."""

    boxes: np.ndarray
    """Nx4 float32: x1, y1, x2, y2."""
    scores: np.ndarray
    class_ids: np.ndarray
    """Indices into the detector's `classes`."""

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, chosen: np.ndarray | slice) -> "Detections":
        return Detections(self.boxes[chosen], self.scores[chosen], self.class_ids[chosen])

    @classmethod
    def joined(cls, parts: Sequence["Detections"]) -> "Detections":
        columns = zip(*((part.boxes, part.scores, part.class_ids) for part in parts), strict=True)
        return cls(*map(np.concatenate, columns))

    def moved(self, factor_xy: np.ndarray | float, shift_xy: np.ndarray | float) -> "Detections":
        corners = self.boxes.reshape(-1, 2, 2) * factor_xy + shift_xy
        return replace(self, boxes=corners.reshape(-1, 4).astype(np.float32))


def centres(xyxy: np.ndarray) -> np.ndarray:
    return (xyxy[:, :2] + xyxy[:, 2:]) / 2


def sizes_wh(xyxy: np.ndarray) -> np.ndarray:
    return xyxy[:, 2:] - xyxy[:, :2]


def areas(xyxy: np.ndarray) -> np.ndarray:
    return (xyxy[:, 2] - xyxy[:, 0]) * (xyxy[:, 3] - xyxy[:, 1])


def intersections(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The area that each of `a` shares with each of `b`."""
    width = np.minimum.outer(a[:, 2], b[:, 2]) - np.maximum.outer(a[:, 0], b[:, 0])
    height = np.minimum.outer(a[:, 3], b[:, 3]) - np.maximum.outer(a[:, 1], b[:, 1])
    return np.maximum(width, 0) * np.maximum(height, 0)


def overlaps(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The intersection over union of each of `a` with each of `b`."""
    shared = intersections(a, b)
    return shared / (np.add.outer(areas(a), areas(b)) - shared + 1e-9)


def suppress(found: Detections, max_overlap: float) -> Detections:
    """Best first, without those that overlap a better box of their class."""
    if not len(found):
        return found
    xywh = np.hstack([found.boxes[:, :2], sizes_wh(found.boxes)]).astype(np.float64)
    ids = found.class_ids.astype(np.int32)
    kept = cv2.dnn.NMSBoxesBatched(xywh, found.scores, ids, 0, max_overlap)  # type: ignore[arg-type]
    return found[np.asarray(kept, int)]


def vote(kept: Detections, candidates: Detections, min_overlap: float) -> Detections:
    """Move each box to the mean of the candidates that agree with it, which is steadier."""
    agree = overlaps(kept.boxes, candidates.boxes) >= min_overlap
    rows, voters = np.nonzero(agree & np.equal.outer(kept.class_ids, candidates.class_ids))
    weights = candidates.scores[voters] ** 2
    sums = [np.bincount(rows, weights * side, len(kept)) for side in candidates.boxes[voters].T]
    means = np.stack(sums, axis=1) / np.bincount(rows, weights, len(kept))[:, None].clip(1e-12)
    return replace(kept, boxes=means.astype(np.float32))
