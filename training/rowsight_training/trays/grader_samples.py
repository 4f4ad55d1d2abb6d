"""Random patches of cells, with their labels, for the tray grader."""

import math

import cv2
import numpy as np

from rowsight.simulation.trays.photo import expose
from rowsight.simulation.trays.sowing import Sowing
from rowsight.trays.grades import MIN_LEAF_AREA, UNKNOWN
from rowsight.trays.grid import BEYOND_IMAGE, scaling, transform, warp
from rowsight_training.trays.example import Example
from rowsight_training.trays.networks import CELL_PX, FEATURES_PER_CELL

PATCH_CELLS = 6

_MISLABELLED = 0.02  # the chance that a person's label is wrong, which caps what it can teach
_CUT_OFF_WEIGHT = 0.3  # of a patch's outer cells, which see only some of their neighbours
_RECTIFIED, _COARSE, _WASHED_OUT = 0.2, 0.12, 0.15  # shares of the patches
_CROWN_SIGMA = 0.18  # in cells


def patch_of(example: Example, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
    """The arguments of `GraderNetwork.loss` for one patch, turned, mirrored and misplaced."""
    layout_xy = np.array(example.labels.shape[::-1])
    grid_from_patch = _placement(layout_xy, rng)
    cells = np.floor(transform(grid_from_patch, _centres(1))).astype(int)
    inside = ((cells >= 0) & (cells < layout_xy)).all(axis=-1)
    columns, rows = cells.clip(0, layout_xy - 1).transpose(2, 0, 1)
    weights = inside * np.pad(np.ones((PATCH_CELLS - 2,) * 2), 1, constant_values=_CUT_OFF_WEIGHT)
    grid_from_patch = grid_from_patch @ _slip(rng)

    labels, mislabelled, area = (
        example.labels_by_looks,
        _MISLABELLED,
        np.zeros(example.labels.shape),
    )
    crowns = np.full((PATCH_CELLS * FEATURES_PER_CELL,) * 2, -1.0)
    least = MIN_LEAF_AREA
    if sowing := example.sowing:
        least = sowing.least_leaf_area
        mislabelled, area = 1e-5, sowing.leaf_area
        crowns = _crowns(sowing, grid_from_patch)
    floats = (
        np.asarray(part, np.float32)
        for part in (weights, mislabelled, area[rows, columns], least, crowns)
    )
    labels = np.where(inside, labels[rows, columns], UNKNOWN).astype(np.int64)
    return _pixels(example, grid_from_patch, rng).transpose(2, 0, 1), labels, *floats


def _pixels(example: Example, grid_from_patch: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    side, grid_from_pixels = PATCH_CELLS * CELL_PX, grid_from_patch @ scaling(1 / CELL_PX)
    rgb = warp(example.rgb, example.grid.image_from_grid @ grid_from_pixels, (side, side))
    if rng.random() < _WASHED_OUT:
        greyer = np.eye(3) + rng.uniform(0, 0.45) * (1 / 3 - np.eye(3))
        purple = np.exp(rng.normal(0, 0.045) * np.array([[1], [-1], [1]]))
        rgb = cv2.transform(rgb, greyer * purple)
    rgb = expose(rgb, rng)
    if rng.random() < _COARSE:
        coarse = (round(side * rng.uniform(0.5, 0.8)),) * 2
        rgb = cv2.resize(cv2.resize(rgb, coarse, interpolation=cv2.INTER_AREA), (side, side))
    if rng.random() < _RECTIFIED:
        ends = transform(
            np.linalg.inv(grid_from_pixels), np.array([(0, 0), example.labels.shape[::-1]])
        )
        (left, top), (right, bottom) = np.sort(ends, axis=0).clip(0).astype(int)
        rgb[:top] = rgb[bottom:] = rgb[:, :left] = rgb[:, right:] = BEYOND_IMAGE
    return rgb


def _crowns(sowing: Sowing, grid_from_patch: np.ndarray) -> np.ndarray:
    """How near each of the encoder's features lies to the top of a stem, from 0 to 1."""
    places = transform(grid_from_patch, _centres(FEATURES_PER_CELL) - 0.5 / FEATURES_PER_CELL)
    offsets = (places @ [1, 1j])[..., None] - np.array([s.crown for s in sowing.seedlings])
    return np.exp(-(np.abs(offsets).min(axis=-1, initial=9) ** 2) / (2 * _CROWN_SIGMA**2))


def _centres(per_cell: int) -> np.ndarray:
    return (np.indices((PATCH_CELLS * per_cell,) * 2)[::-1].transpose(1, 2, 0) + 0.5) / per_cell


def _placement(layout_xy: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Whole cells of the tray and up to one beyond it, in one of the eight symmetries."""
    corner = rng.integers(-1, np.maximum(layout_xy - PATCH_CELLS + 2, 0))
    matrix = np.eye(3)
    matrix[:2, :2] = rng.permutation(np.eye(2)) * rng.choice([-1, 1], 2)
    matrix[:2, 2] = corner + PATCH_CELLS / 2
    return matrix @ scaling(1, -PATCH_CELLS / 2)


def _slip(rng: np.random.Generator) -> np.ndarray:
    """The error with which a tray's corners are found or taught."""
    zoom = math.exp(rng.normal(0, 0.01))
    matrix = np.eye(3)
    matrix[:2] = cv2.getRotationMatrix2D((PATCH_CELLS / 2,) * 2, rng.normal(0, 0.5), zoom)
    matrix[:2, 2] += rng.normal(0, 0.05, 2)
    return matrix
