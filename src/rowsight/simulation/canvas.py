"""A record of what happened to each square millimetre of ground, kept only near the robot."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np

from rowsight.motion import as_xy

CELL_M = 0.001

_SIDE, _LAYERS = 256, 6
_SUBPIXEL_BITS = 4


@dataclass
class Sheet:
    """A rectangle of the canvas. Its layers are uint8, with columns along x."""

    corner: np.ndarray
    """Its first column and row on the canvas."""
    seen: np.ndarray
    swept: np.ndarray
    """By the boom, open or not."""
    reachable: np.ndarray
    wet: np.ndarray
    """The number of the pass that wetted it; a stop ends a pass."""
    wet_twice: np.ndarray
    struck: np.ndarray

    @property
    def low_m(self) -> np.ndarray:
        return self.corner * CELL_M

    def fill(self, layer: np.ndarray, outlines: Iterable[np.ndarray]) -> None:
        """Outlines, like all points here, are x + iy."""
        for outline in outlines:
            points = np.rint((as_xy(outline) / CELL_M - self.corner) * 2**_SUBPIXEL_BITS)
            cv2.fillPoly(layer, [points.astype(np.int32)], (1,), shift=_SUBPIXEL_BITS)

    def sample(self, layer: np.ndarray, points: np.ndarray) -> np.ndarray:
        cells = np.rint(points / CELL_M - complex(*self.corner))
        return layer[cells.imag.astype(np.intp), cells.real.astype(np.intp)]


class Canvas:
    def __init__(self) -> None:
        self._tiles: dict[tuple[int, int], np.ndarray] = defaultdict(
            lambda: np.zeros((_LAYERS, _SIDE, _SIDE), np.uint8)
        )

    @contextmanager
    def around(self, points: np.ndarray, border_m: float) -> Iterator[Sheet]:
        """The sheet that holds these points, to read and to draw on."""
        xy = as_xy(points).reshape(-1, 2)
        low = np.floor((xy.min(axis=0) - border_m) / CELL_M).astype(int)
        high = np.ceil((xy.max(axis=0) + border_m) / CELL_M).astype(int) + 1
        layers = np.empty((_LAYERS, *(high - low)[::-1]), np.uint8)
        pieces = []
        for key in product(*map(range, low // _SIDE, (high - 1) // _SIDE + 1)):
            corner = np.multiply(key, _SIDE)
            start, end = np.maximum(low, corner), np.minimum(high, corner + _SIDE)
            tile, part = (
                (slice(None), *map(slice, (start - origin)[::-1], (end - origin)[::-1]))
                for origin in (corner, low)
            )
            pieces.append((self._tiles[key[0], key[1]][tile], layers[part]))
        for kept, lent in pieces:
            lent[:] = kept
        yield Sheet(low, *layers)
        for kept, lent in pieces:
            kept[:] = lent

    def release(self, x_m: float) -> Iterator[Sheet]:
        """Give up the ground that lies wholly before this x."""
        for key in [key for key in self._tiles if (key[0] + 1) * _SIDE * CELL_M < x_m]:
            yield Sheet(np.multiply(key, _SIDE), *self._tiles.pop(key))
