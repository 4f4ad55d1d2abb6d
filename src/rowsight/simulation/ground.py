"""Ground with known truth: a row of equal tiles along x, which repeats in both directions."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Literal

import cv2
import numpy as np

from rowsight.classes import CROP, WEED
from rowsight.motion import grid_transform

Layer = Literal["rgb", "nir", "labels", "ids", "labelled_rgb"]

LABEL_BITS = 0b11


@dataclass
class Tile:
    """Columns run along x and rows along y. `ids` numbers the plants from 1, as uint16."""

    rgb: np.ndarray
    nir: np.ndarray
    labels: np.ndarray
    ids: np.ndarray

    @cached_property
    def labelled_rgb(self) -> np.ndarray:
        """`rgb` with each pixel's class in the lowest bits of its blue."""
        image = self.rgb.copy()
        image[..., 2] &= 255 - LABEL_BITS
        image[..., 2] |= self.labels * ((self.labels == CROP) | (self.labels == WEED))
        return image


class Ground:
    """It is centred on y = 0 and begins at x = 0. Only the tiles in use are held in memory."""

    def __init__(
        self, name: str, count: int, load: Callable[[int], Tile], px_per_mm: float
    ) -> None:
        self.name, self._count, self.tile = name, count, lru_cache(maxsize=16)(load)
        self._pixel_m = 0.001 / px_per_mm
        self.tile_m = np.array(self.tile(0).labels.shape[::-1]) * self._pixel_m
        """A tile's length and width."""
        self.length_m = count * float(self.tile_m[0])
        self._joined = lru_cache(maxsize=4)(self._join)

    def part(self, layer: Layer, x_low: float, x_high: float) -> tuple[np.ndarray, np.ndarray]:
        """An image of this stretch, to be wrapped at its edges, and its pixels from metres."""
        length_m, width_m = self.tile_m
        first, last = math.floor(x_low / length_m), math.floor(x_high / length_m)
        image = self._joined(layer, first % self._count, min(last - first + 1, self._count))
        return image, np.linalg.inv(grid_transform(first * length_m, -width_m / 2, self._pixel_m))

    def raster(
        self, layer: Layer, low_m: np.ndarray, shape: tuple[int, ...], cell_m: float
    ) -> np.ndarray:
        """A layer on a grid whose first cell is at `low_m`."""
        image, from_metres = self.part(layer, low_m[0], low_m[0] + shape[1] * cell_m)
        return cv2.warpAffine(
            image,
            (from_metres @ grid_transform(low_m[0], low_m[1], cell_m))[:2],
            shape[::-1],
            flags=cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_WRAP,
        )

    def _join(self, layer: Layer, first: int, count: int) -> np.ndarray:
        images = [getattr(self.tile(n % self._count), layer) for n in range(first, first + count)]
        return np.hstack(images) if count > 1 else images[0]
