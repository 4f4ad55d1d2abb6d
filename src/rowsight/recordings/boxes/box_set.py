"""A data set of images with boxes, whatever form it was stored in."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from rowsight.errors import RowsightError
from rowsight.files import file_digest
from rowsight.recordings.images import read_image

MAX_BOXES = 10_000
"""In one image."""


@dataclass(frozen=True, eq=False)
class BoxedImage:
    rgb: Path
    xyxy: np.ndarray
    """Nx4, in pixels of the upright image."""
    classes: tuple[str, ...]

    def read(self) -> np.ndarray:
        return read_image(self.rgb, colour=True)

    def digest(self) -> str:
        return self._digest

    @cached_property
    def _digest(self) -> str:
        return file_digest(self.rgb)


@dataclass(frozen=True)
class BoxSet:
    classes: tuple[str, ...]
    splits: dict[str, list[BoxedImage]]
    origin: str = ""
    """Says so if the images are generated or simulated, or the labels are a model's."""


def boxed(
    path: Path, size_wh: tuple[int, int], xyxy: np.ndarray, classes: list[str], source: Path
) -> BoxedImage:
    """Clips the boxes that `source` gives to the image, and drops repeats and those of no area."""
    if len(xyxy) > MAX_BOXES:
        raise RowsightError(f"{source}: over the limit of {MAX_BOXES} boxes in one image")
    clipped = np.clip(xyxy.reshape(-1, 4), 0, np.tile(size_wh, 2))
    kept = dict.fromkeys(
        (tuple(box), name)
        for box, name in zip(clipped, classes, strict=True)
        if box[2] > box[0] and box[3] > box[1]
    )
    boxes = np.array([box for box, _ in kept], np.float32).reshape(-1, 4)
    return BoxedImage(path, boxes, tuple(name for _, name in kept))
