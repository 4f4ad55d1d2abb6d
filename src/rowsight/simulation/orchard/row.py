"""A row of trees as a side-facing RGB-D camera sees it, with the truth of every apple."""

import math
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from rowsight.camera.calibration import Intrinsics
from rowsight.simulation.orchard import tree
from rowsight.simulation.orchard.tree import Look, Tree
from rowsight.simulation.textures import clouds, one_of, shade

TREE_SPACING_M = 1.1
CAMERA = Intrinsics(
    image_width=1280, image_height=704, camera_matrix=(900, 0, 639.5, 0, 900, 351.5, 0, 0, 1)
)

_FOCAL_PX = CAMERA.camera_matrix[0]
_FAR_M, _FAR_PX = 7.0, 1600  # the next row, whose picture repeats
_LENS_Y_M = 0.95  # below the trees' tops
_SKIES = [(235, 240, 248), (150, 195, 240), (250, 250, 250)]


class Shown(NamedTuple):
    """The apples that a frame shows any of."""

    ids: np.ndarray
    xyxy: np.ndarray
    """Around what can be seen of each."""
    shares: np.ndarray
    """How much of each can be seen."""
    positions_m: np.ndarray
    diameters_m: np.ndarray


class View(NamedTuple):
    rgb: np.ndarray
    depth_mm: np.ndarray
    shown: Shown


class Row:
    """Tree n stands at n x `TREE_SPACING_M`."""

    def __init__(self, trees: int, distance_m: float, seed: int) -> None:
        self._count, self._seed = trees, seed
        rng = np.random.default_rng(seed)
        self._look = Look.draw(rng)
        self._depths_m = distance_m + np.linspace(0.5, -0.5, tree.LAYERS) * tree.THICKNESS_M
        self._far = _draw_far_row(self._look, rng)
        self._tree = lru_cache(math.ceil(2 * distance_m) + 5)(self._grow)

    def view(self, x_m: float, down_m: float = 0, shake_px: tuple[float, float] = (0, 0)) -> View:
        width, height = CAMERA.size_wh
        centre = np.array(CAMERA.size_wh) / 2 + shake_px
        far_x, far_y = (np.array([x_m, down_m]) * _FOCAL_PX / _FAR_M - shake_px).round().astype(int)
        rgb = self._far[40 + far_y :][:height, far_x % _FAR_PX :][:, :width].copy()
        depth_mm = np.full((height, width), 1000 * _FAR_M, np.uint16)
        owners = np.zeros((height, width), np.uint16)
        reach_m = self._depths_m[0] * width / 2 / _FOCAL_PX + tree.WIDTH_M / 2
        first = max(math.ceil((x_m - reach_m) / TREE_SPACING_M), 0)
        near = range(first, min(int((x_m + reach_m) / TREE_SPACING_M) + 1, self._count))
        placed = []
        for number, depth_m in enumerate(self._depths_m):
            for index in near:
                grown = self._tree(index)
                origin_m = (index * TREE_SPACING_M - tree.WIDTH_M / 2 - x_m, -_LENS_Y_M - down_m)
                corner = (centre + np.multiply(origin_m, _FOCAL_PX / depth_m)).round().astype(int)
                layer, marks = grown.layers[number], 256 * (index - first)
                _paste(layer, corner, marks, round(1000 * depth_m), rgb, owners, depth_mm)
                placed += [
                    (index * tree.MAX_APPLES + own_id, marks + own_id, apple, corner, depth_m)
                    for own_id, apple in enumerate(grown.apples, 1)
                    if apple.layer == number
                ]
        return View(rgb, depth_mm, _measure(placed, owners, depth_mm))

    def _grow(self, index: int) -> Tree:
        rng = np.random.default_rng([self._seed, index])
        grown = Tree.grow(self._look, _FOCAL_PX / self._depths_m, rng)
        for layer in grown.layers:  # dappled shade
            layer.rgb[:] = shade(layer.rgb, 1 + 0.13 * clouds(rng, layer.ids.shape, 22))
        return grown


def _paste(
    layer: tree.Layer,
    corner_xy: np.ndarray,
    marks: int,
    distance_mm: int,
    rgb: np.ndarray,
    owners: np.ndarray,
    depth_mm: np.ndarray,
) -> None:
    left, top = np.maximum(corner_xy, 0)
    right, bottom = np.minimum(corner_xy + layer.ids.shape[::-1], CAMERA.size_wh)
    if right <= left or bottom <= top:
        return
    x, y = corner_xy
    own, into = np.s_[top - y : bottom - y, left - x : right - x], np.s_[top:bottom, left:right]
    mask = layer.ids[own]
    cv2.copyTo(layer.rgb[own], mask, rgb[into])
    cv2.copyTo(mask.astype(np.uint16) + marks, mask, owners[into])
    cv2.copyTo(np.full(mask.shape, distance_mm, np.uint16), mask, depth_mm[into])


def _measure(placed: list, owners: np.ndarray, depth_mm: np.ndarray) -> Shown:
    """Also gives each apple its roundness in the depth image."""
    rows = []
    for apple_id, mark, apple, corner, depth_m in placed:
        scale = _FOCAL_PX / depth_m
        x, y = corner + np.multiply((apple.x_m, apple.y_m), scale)
        radius = apple.diameter_m / 2 * scale
        left, top = max(int(x - radius), 0), max(int(y - radius), 0)
        window = np.s_[top : max(int(y + radius) + 1, 0), left : max(int(x + radius) + 1, 0)]
        ys, xs = np.nonzero(owners[window] == mark)
        if len(xs):
            bulge = np.sqrt((radius**2 - (xs + left - x) ** 2 - (ys + top - y) ** 2).clip(0))
            depth_mm[window][ys, xs] -= (1000 * bulge / scale).astype(np.uint16)
            box = left + xs.min(), top + ys.min(), left + xs.max() + 1, top + ys.max() + 1
            position = *((np.array([x, y]) - np.array(CAMERA.size_wh) / 2) / scale), depth_m
            rows.append((apple_id, *box, len(xs) / np.pi / radius**2, *position, apple.diameter_m))
    table = np.reshape(rows, (-1, 10))
    return Shown(table[:, 0].astype(int), table[:, 1:5], table[:, 5], table[:, 6:9], table[:, 9])


def _draw_far_row(look: Look, rng: np.random.Generator) -> np.ndarray:
    """Sky, the next row's hazy crowns, and grass; mirrored so that it repeats without a seam."""
    shape = (CAMERA.image_height + 80, _FAR_PX // 2)
    down = np.linspace(0, 1, shape[0], dtype=np.float32)[:, None]
    grain = 1 + 0.2 * clouds(rng, shape, 5) + 0.15 * clouds(rng, shape, 18)
    picture = np.where(down[..., None] > 0.68, look.leaf * (1.25, 1.2, 0.9), 0.75 * look.leaf + 15)
    picture = picture * grain[..., None]
    ragged = 0.05 * clouds(rng, shape, 70) + 0.035 * clouds(rng, shape, 7)
    picture[down + ragged < 0.27] = one_of(rng, _SKIES, 0.03)
    half = cv2.GaussianBlur(picture.clip(0, 255).astype(np.uint8), (5, 5), 1)
    return np.hstack([half, half[:, ::-1]] * 2)
