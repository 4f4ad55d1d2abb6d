"""What is drawn on one image, whatever tool drew it. A pixel's centre is at a half."""

import hashlib
import unicodedata
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from rowsight.errors import RowsightError

MARK = "model-labelled"
"""The flag or tag on a drawing that no person has checked."""

_ELLIPSE_CORNERS = 72


class Shape(NamedTuple):
    label: str
    kind: Literal["polygon", "rectangle", "mask", "line"]
    """A `line` is anything that encloses nothing, a point too."""
    points: np.ndarray
    """Nx2, as x and y. Of a rectangle or mask, the top left and bottom right corners."""
    mask: np.ndarray | None = None

    @property
    def xyxy(self) -> np.ndarray:
        return np.concatenate([self.points.min(axis=0), self.points.max(axis=0)])

    @property
    def corners(self) -> np.ndarray:
        """Its outline or, for a mask, its box."""
        if self.kind in ("polygon", "line"):
            return self.points
        return self.xyxy[[[0, 1], [2, 1], [2, 3], [0, 3]]]

    @property
    def area(self) -> float:
        if self.mask is not None:
            return float(self.mask.sum())
        x, y = self.corners.T
        return abs(float(x @ np.roll(y, 1) - y @ np.roll(x, 1))) / 2


class Drawing(NamedTuple):
    source: str
    """Where it is stored, for messages."""
    size_wh: tuple[int, int] | None
    shapes: Sequence[Shape]
    """Each covers those before it."""
    is_marked: bool = False

    def check_size(self, image_wh: tuple[int, int]) -> None:
        if self.size_wh and self.size_wh != image_wh:
            drawn, own = ("x".join(map(str, size)) for size in (self.size_wh, image_wh))
            raise RowsightError(
                f"{self.source}: drawn on a {drawn} image, not on this one of {own}"
            )

    @property
    def fingerprint(self) -> str:
        """Stays the same when a tool saves the shapes again, in its own order and style."""
        rounded = (np.rint(10 * shape.corners).astype(int).tolist() for shape in self.shapes)
        outlines = sorted(zip((s.label for s in self.shapes), map(sorted, rounded), strict=True))
        return hashlib.sha256(repr(outlines).encode()).hexdigest()[:12]


def tidy(label: str) -> str:
    return unicodedata.normalize("NFC", label).strip()


def rectangle(label: str, xyxy: Sequence[float] | np.ndarray) -> Shape:
    return Shape(label, "rectangle", np.reshape(xyxy, (2, 2)).astype(float))


def ellipse(label: str, centre_xy: np.ndarray, radii_xy: np.ndarray) -> Shape:
    angles = np.linspace(0, 2 * np.pi, _ELLIPSE_CORNERS, endpoint=False)
    return Shape(label, "polygon", centre_xy + radii_xy * np.c_[np.cos(angles), np.sin(angles)])
