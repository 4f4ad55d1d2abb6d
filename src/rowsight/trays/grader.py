"""Healthy, weak or empty for each cell of a photographed tray."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field

from rowsight.camera.bands import checked_image
from rowsight.camera.quality import BlindError, Exposure
from rowsight.errors import RowsightError
from rowsight.inference.settings import InferenceSettings
from rowsight.settings import validate
from rowsight.trays import label_image
from rowsight.trays.cell_models import DEFAULT_MODEL, CellModel, Weakness
from rowsight.trays.finder import TrayError, TrayFinder
from rowsight.trays.grades import EMPTY, HEALTHY, UNKNOWN, WEAK, Layout, names_of
from rowsight.trays.grid import Grid, halved

_WORKING_PX_PER_CELL = 112  # enough for a tray that spans half the photo
_EXPOSURE_CELL_PX = 16
_LIKELY_EMPTY, _LIKELY_WEAK = 1 / 3, 1 / 5  # for naming a skip; specks of moss pass for sprouts


class GradingSettings(Weakness):
    min_confidence: float = Field(
        0.6, ge=0.5, le=0.999, description="Pick only what is at least this likely to be healthy."
    )


@dataclass(frozen=True)
class Grading:
    """Each array is rows x columns, with rows from the image's top."""

    grades: np.ndarray
    """Indices into `GRADE_NAMES`."""
    confidence: np.ndarray
    """The chance that the grade is right; 0 where it is unknown."""
    leaf_area: np.ndarray | None
    """In cell areas, if the model measures it."""
    grid: Grid

    @property
    def cells(self) -> list[list[str]]:
        return names_of(self.grades)

    @property
    def pick(self) -> np.ndarray:
        return self.grades == HEALTHY

    @property
    def label_image(self) -> np.ndarray:
        return label_image.draw(self.pick)


class TrayGrader:
    def __init__(self, model: CellModel, finder: TrayFinder, settings: GradingSettings) -> None:
        self.model, self.finder, self._settings = model, finder, settings
        self.name, self.runtime = model.name, model.runtime
        if (settings.weak_below or settings.min_leaf_area) and not model.measures_leaves:
            raise RowsightError(
                f"'{self.name}' measures no leaves: unset weak_below and min_leaf_area"
            )

    @classmethod
    def load(cls, model: str | Path = DEFAULT_MODEL, **settings: Any) -> "TrayGrader":
        """Load a shipped model by name, a model file, or `green`.

        The settings are those of a config's `grading` and `inference` sections.
        """
        runtime = {
            key: settings.pop(key) for key in InferenceSettings.model_fields if key in settings
        }
        inference = validate(InferenceSettings, runtime, Path(model))
        grading = validate(GradingSettings, settings, Path(model))
        return cls(CellModel.load(model, inference), TrayFinder(inference), grading)

    def grade(
        self,
        rgb: np.ndarray,
        tray: str | tuple[int, int],
        *,
        rectified: bool = False,
        corners: Any = None,
    ) -> Grading:
        """Grade an HxWx3 uint8 photo of a tray of "ROWSxCOLS" cells, or raise `TrayError`.

        The tray is found unaided, unless the image is `rectified`, which is to say exactly the
        grid of cells, or the grid's four outer `corners` are given as x and y in pixels.
        """
        rgb, layout = checked_image(rgb, "rgb", (3,)), Layout.parse(tray)
        # Each view of a large photo would otherwise reduce it anew.
        reduced, factor = halved(rgb, max(rgb.shape) / (max(layout) * _WORKING_PX_PER_CELL))
        if corners is not None:
            corners = Grid.from_corners(layout, corners).corners / factor
        try:
            grid = self.finder.place(reduced, layout, rectified=rectified, corners=corners)
        except TrayError as error:
            if error.cause == "missing":
                _check_exposure(reduced)
            raise
        return replace(
            self.decide(reduced, grid, _visible_cells(reduced, grid)), grid=grid.scaled(factor)
        )

    def warm_up(self, layout: Layout) -> None:
        """Compile the networks for a layout, which would otherwise delay its first tray."""
        blank = np.zeros((16 * layout.rows, 16 * layout.columns, 3), np.uint8)
        for rectified in (False, True):
            with suppress(TrayError):
                self.finder.place(blank, layout, rectified=rectified)
        self.decide(blank, Grid.filling(layout, blank))

    def decide(self, rgb: np.ndarray, grid: Grid, seen: np.ndarray | bool = True) -> Grading:
        """Grade the cells of a grid whose place is known, with no check of the photo."""
        chances, leaf_area = self.model.read(rgb, grid, self._settings)
        healthy, weak, empty = chances.transpose(2, 0, 1)
        rules = [
            np.logical_not(seen),
            healthy >= self._settings.min_confidence,
            empty >= _LIKELY_EMPTY,
        ]
        rules.append(weak >= _LIKELY_WEAK)
        grades = np.select(rules, [UNKNOWN, HEALTHY, EMPTY, WEAK], UNKNOWN).astype(np.uint8)
        confidence = np.choose(grades, [healthy, weak, empty, 0])
        return Grading(grades, confidence, leaf_area, grid)


def _visible_cells(rgb: np.ndarray, grid: Grid) -> np.ndarray:
    """Judged by the cells' middles, since a white tray or bench may well be saturated."""
    (rows, columns), px = grid.layout, _EXPOSURE_CELL_PX
    middle = slice(px // 4, -px // 4)
    cells = grid.rectify(rgb, px).reshape(rows, px, columns, px, 3)[:, middle, :, middle]
    _check_exposure(cells.reshape(rows * px // 2, -1, 3))
    return grid.in_view(rgb) & (cells.mean(axis=(1, 3, 4)) < 245) & (cells.max(axis=(1, 3, 4)) > 3)


def _check_exposure(rgb: np.ndarray) -> None:
    try:
        (exposure := Exposure(rgb)).check()
        exposure.check_not_swapped(None, needs_colour=True)
    except BlindError as error:
        raise TrayError("blind", str(error)) from None
