"""Photographing a simulated tray on a bench or belt."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from rowsight.simulation.textures import blend, clouds, one_of, plain, shade
from rowsight.simulation.trays.bare_tray import MARGIN, draw_tray, show_seeds
from rowsight.simulation.trays.foliage import paint
from rowsight.simulation.trays.sowing import Crop, Sowing, sow
from rowsight.trays.grades import Layout
from rowsight.trays.grid import Grid, box_corners, scaling, warp

_BENCHES = [(175, 180, 180), (245, 245, 240), (185, 165, 140), (40, 120, 85), (45, 45, 48)]
_BENCHES += [(114, 114, 114), (60, 80, 140), (110, 85, 60), (20, 20, 22)]


@dataclass(frozen=True)
class Tray:
    """A tray from straight above, with `MARGIN` cells around it."""

    rgba: np.ndarray
    grid: Grid
    sowing: Sowing
    canopy: float
    """The share of the grid that leaves hide."""

    @classmethod
    def grow(cls, crop: Crop, rng: np.random.Generator, px: int) -> "Tray":
        sowing = sow(crop, rng)
        bare, solid = draw_tray(rng, crop.layout, px, floating=crop.floating)
        if rng.random() < 0.1 + 0.6 * crop.missing:
            bare = show_seeds(bare, rng, crop.layout, px)
        image, leaves = paint(bare, rng, sowing.seedlings, px, pale=crop.floating)
        rgba = np.dstack([image, (255 * np.maximum(solid, leaves)).astype(np.uint8)])
        inner = slice(MARGIN * px, -MARGIN * px)
        grid = Grid(crop.layout, scaling(px, MARGIN * px))
        return cls(rgba, grid, sowing, float(leaves[inner, inner].mean()))

    def put_on(self, bench: np.ndarray, image_from_grid: np.ndarray) -> np.ndarray:
        own_from_image = self.grid.image_from_grid @ np.linalg.inv(image_from_grid)
        seen = warp(self.rgba, own_from_image, (bench.shape[1], bench.shape[0]))
        opacity = seen[..., 3] / np.float32(255)
        shadow = cv2.blur(opacity, (max(bench.shape) // 50 + 1,) * 2)
        return blend(
            shade(bench, 1 - 0.5 * shadow), cv2.cvtColor(seen, cv2.COLOR_RGBA2RGB), opacity
        )


def draw_bench(rng: np.random.Generator, width: int, height: int) -> np.ndarray:
    """A plain surface with rails, plates, bolts and rows of holes."""
    image, side = plain((height, width), one_of(rng, _BENCHES, 0.15)), max(width, height)
    tilt = rng.normal(0, 4)
    for _ in range(rng.integers(12)):
        centre, colour = rng.uniform(0, 1, 2) * (width, height), one_of(rng, _BENCHES, 0.3)
        size = side * np.exp(rng.uniform(-4.2, 0.3, 2))
        if rng.random() < 0.2:
            cv2.circle(image, centre.astype(int).tolist(), int(size.min() / 2), colour, -1)
        else:
            box = cv2.boxPoints((centre.tolist(), size.tolist(), tilt)).astype(np.int32)
            cv2.fillConvexPoly(image, box, colour, cv2.LINE_AA)
    if rng.random() < 0.3:
        pitch = side * rng.uniform(0.04, 0.15)
        radius, colour = int(pitch * rng.uniform(0.05, 0.18)) + 1, one_of(rng, _BENCHES, 0.3)
        for row, column in np.ndindex(int(height / pitch) + 1, int(width / pitch) + 1):
            cv2.circle(image, (int(column * pitch), int(row * pitch)), radius, colour, -1)
    grain = clouds(rng, image.shape, side * rng.uniform(0.003, 0.03)) * 0.15 * rng.random() ** 3
    return shade(image, 1 + grain)


def expose(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Uneven light, a colour cast, a tone curve, haze, blur or sharpening, and noise."""
    light = clouds(rng, image.shape, max(image.shape) * rng.uniform(0.2, 0.7))
    image = shade(image, np.exp(light * rng.uniform(0.02, 0.18)))
    gains, haze = np.exp(rng.uniform(-0.4, 0.15) + rng.normal(0, 0.045, 3)), 0.2 * rng.random() ** 3
    curve = (np.linspace(0, 1, 256)[:, None] * gains) ** math.exp(rng.normal(0, 0.15))
    curve = curve * (1 - haze) + haze * rng.uniform(0.7, 1.1, 3)
    image = cv2.LUT(image, (255 * curve.clip(0, 1)).astype(np.uint8)[None])
    softness = rng.uniform(-0.8, 1)
    blurred = cv2.GaussianBlur(image, (5, 5), 1)
    image = cv2.addWeighted(blurred, softness, image, 1 - softness, 0)
    noise = rng.integers(-6, 7, image.shape, np.int8)
    return cv2.addWeighted(image, 1, noise, rng.random(), 0, dtype=cv2.CV_8U)


def view(layout: Layout, rng: np.random.Generator, size: tuple[int, int]) -> Grid:
    """A whole tray in an image: off centre, turned by a few degrees and seen at a slant."""
    own = box_corners(layout.columns, layout.rows) - np.array(layout[::-1]) / 2
    turned = own @ cv2.getRotationMatrix2D((0, 0), rng.uniform(-6, 6), 1)[:, :2]
    slanted = turned / (1 + turned @ rng.uniform(-0.12, 0.12, 2) / max(layout))[:, None]
    slanted -= (slanted.min(axis=0) + slanted.max(axis=0)) / 2
    needed = np.ptp(slanted, axis=0) + 2
    px = (size / needed).min() * rng.uniform(0.8, 1)
    centre = np.array(size) / 2 + rng.uniform(-0.4, 0.4, 2) * (size - px * needed)
    return Grid.from_corners(layout, slanted * px + centre)


@dataclass(frozen=True)
class Photo:
    rgb: np.ndarray
    grid: Grid
    grades: np.ndarray
    canopy: float


def photograph(
    crop: Crop, rng: np.random.Generator, size: tuple[int, int], grid: Grid | None = None
) -> Photo:
    """`size` is the image's width and height, and `grid` where the tray lies in it."""
    grid = grid or view(crop.layout, rng, size)
    tray = Tray.grow(crop, rng, int(np.clip(grid.cell_px, 24, 96)))
    image = expose(tray.put_on(draw_bench(rng, *size), grid.image_from_grid), rng)
    return Photo(image, grid, tray.sowing.grades, tray.canopy)
