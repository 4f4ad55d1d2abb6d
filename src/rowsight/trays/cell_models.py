"""Three ways from a photo of a tray to each cell's chances of being healthy, weak and empty."""

import itertools
from abc import ABC, abstractmethod
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from pydantic import Field

from rowsight.camera.bands import resample
from rowsight.inference.model_file import GraderMetadata, ModelFile
from rowsight.inference.session import Session
from rowsight.inference.settings import InferenceSettings
from rowsight.settings import Section
from rowsight.trays import label_image
from rowsight.trays.grades import WEAK_BELOW, Layout
from rowsight.trays.grid import Grid
from rowsight.trays.levels import from_levels, network_input, sigmoid

DEFAULT_MODEL = "seedling"
NO_MODEL = "green"
"""The name of the green threshold, a baseline that needs no model."""
CONTEXT_CELLS = 1
"""How far beyond the tray's edge a grader looks."""

_GREEN_ODDS = 2  # a CycleGAN is trained to weigh skips more than they deserve
_GREEN_CELL_PX, _LEAF_SHARE_OF_PEAK, _LEAST_LEAFINESS = 32, 0.38, 3


class Weakness(Section):
    """The grower's setting, or else the model's own. A lodged seedling is weak at any size."""

    weak_below: float | None = Field(
        None, ge=0, le=1, description="Weak under this share of the tray's median leaf area."
    )
    min_leaf_area: float | None = Field(
        None, ge=0, le=10, description="Weak under this leaf area, in cell areas."
    )


class Reading(NamedTuple):
    chances: np.ndarray
    """Rows x columns x 3."""
    leaf_area: np.ndarray | None = None


class CellModel(ABC):
    name: str
    runtime = "no network"
    trained_on: frozenset[str] = frozenset()
    measures_leaves = False

    @staticmethod
    def load(model: str | Path, settings: InferenceSettings) -> "CellModel":
        if model == NO_MODEL:
            return GreenThreshold()
        return CellModel.of(ModelFile.load(model, GraderMetadata), settings)

    @staticmethod
    def of(file: ModelFile[GraderMetadata], settings: InferenceSettings) -> "CellModel":
        return (Supervised if file.metadata.output == "cells" else Labeller)(file, settings)

    @abstractmethod
    def read(self, rgb: np.ndarray, grid: Grid, weakness: Weakness) -> Reading: ...


class _NetworkModel(CellModel):
    def __init__(self, file: ModelFile[GraderMetadata], settings: InferenceSettings) -> None:
        self.metadata, self._session = file.metadata, Session(file, settings)
        self.name, self.runtime = file.name, str(self._session)
        self.trained_on = frozenset(file.metadata.training_data.frame_digests)


class Supervised(_NetworkModel):
    measures_leaves = True

    def read(self, rgb: np.ndarray, grid: Grid, weakness: Weakness) -> Reading:
        view = grid.rectify(rgb, self.metadata.cell_px, CONTEXT_CELLS)
        inner = slice(CONTEXT_CELLS, -CONTEXT_CELLS)
        # Seen from both ends, a closed canopy gets a fifth fewer cells wrong.
        views = view, cv2.flip(view, -1)
        upright, turned = (from_levels(self._session.run(network_input(one))) for one in views)
        answer = (upright + turned[:, ::-1, ::-1])[:, inner, inner] / 2
        empty, weak_looking = sigmoid(answer[:2])
        log_area, spread = answer[2], np.exp(answer[3])

        rule = weakness.model_dump(exclude_none=True)
        share = rule.get("weak_below", self.metadata.weak_below)
        present = empty < 0.5
        usual = np.exp(np.median(log_area[present])) if present.any() else 0
        least = max(share * usual, rule.get("min_leaf_area", self.metadata.min_leaf_area), 1e-9)
        sound = (1 - weak_looking) * sigmoid((log_area - np.log(least)) / spread)
        chances = np.dstack([(1 - empty) * sound, (1 - empty) * (1 - sound), empty])
        return Reading(chances, np.exp(log_area) * present)


class Labeller(_NetworkModel):
    """The CycleGAN's generator paints pick or skip, so it calls each skipped cell empty.

    It is shown as many cells at a time as in training, since instance norm depends on that.
    """

    def read(self, rgb: np.ndarray, grid: Grid, weakness: Weakness) -> Reading:
        px, tile = self.metadata.cell_px, self.metadata.tile_cells or max(grid.layout)
        view, (total, count) = grid.rectify(rgb, px), np.zeros((2, *grid.layout))
        size = Layout(*(min(tile, cells) for cells in grid.layout))
        starts = (
            np.linspace(0, n - own, -(-n // own), dtype=int)
            for n, own in zip(grid.layout, size, strict=True)
        )
        for top, left in itertools.product(*starts):
            cells = np.s_[top : top + size.rows, left : left + size.columns]
            part = view[top * px : (top + size.rows) * px, left * px : (left + size.columns) * px]
            total[cells] += label_image.green_share(self._paint(part), size)
            count[cells] += 1
        green = _GREEN_ODDS * total / (count + (_GREEN_ODDS - 1) * total)
        return Reading(np.dstack([green, 0 * green, 1 - green]))

    def _paint(self, rgb: np.ndarray) -> np.ndarray:
        side = self.metadata.input_px
        painted = self._session.run(network_input(resample(rgb, side, side) if side else rgb))
        return np.ascontiguousarray(painted[0].transpose(1, 2, 0))


class GreenThreshold(CellModel):
    """Counts each cell's pixels that are nearly as green and bright as most cells' greenest."""

    name = NO_MODEL

    def read(self, rgb: np.ndarray, grid: Grid, weakness: Weakness) -> Reading:
        (rows, columns), px = grid.layout, _GREEN_CELL_PX
        red, green, blue = cv2.split(cv2.blur(grid.rectify(rgb, px), (3, 3)))
        leafy = cv2.subtract(green, cv2.max(red, blue)) * (green / np.float32(255))
        cells = leafy.reshape(rows, px, columns, px)[:, px // 8 : -px // 8, :, px // 8 : -px // 8]
        peaks = cells.max(axis=(1, 3))
        least = max(_LEAF_SHARE_OF_PEAK * np.median(peaks), _LEAST_LEAFINESS)
        present, area = peaks > least, (cells > least).mean(axis=(1, 3))
        small = area < WEAK_BELOW * (np.median(area[present]) if present.any() else 0)
        return Reading(np.dstack([present & ~small, present & small, ~present]).astype(float))
