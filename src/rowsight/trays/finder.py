"""Finding a tray's grid in a photo, and refusing a tray that is missing, partial or another size.

A small network marks where cells are, also under leaves. It sees the whole photo once, for the
tray's outline, and then the tray alone, where the cells are large enough to count and to place.
"""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import numpy as np

from rowsight.camera.bands import size_wh
from rowsight.errors import RowsightError
from rowsight.inference.model_file import FinderMetadata, ModelFile
from rowsight.inference.session import Session
from rowsight.inference.settings import InferenceSettings
from rowsight.trays.grades import Layout
from rowsight.trays.grid import Grid, scaling, warp
from rowsight.trays.lattice import Maps
from rowsight.trays.levels import from_levels, network_input, sigmoid

MODEL = "tray-finder"
Cause = Literal["missing", "partial", "wrong_size", "misplaced", "blind", "bad_image"]

_OVERVIEW_PX, _CELL_PX, _MARGIN_CELLS, _STRIDE, _MULTIPLE = 256, 24, 2, 4, 16
_LEAST_RIM = 0.1  # cells between the grid and the image's edge; nearer, the tray may go on
_LEAST_CLARITY, _CLEAR_ENOUGH = 0.12, 0.35
_CLOSE_LOOKS = 3  # under a closed canopy, each is straighter than the last
_MAX_OFFSET = 0.3  # cells, of a tray from its taught corners


class TrayError(RowsightError):
    """A photo that cannot be graded."""

    def __init__(self, cause: Cause, text: str) -> None:
        super().__init__(text)
        self.cause = cause

    def of(self, path: Path) -> "TrayError":
        """The same, for a file that a command read."""
        advice = "; see --corners and --rectified" * (self.cause == "partial")
        return TrayError(self.cause, f"{path}: {self}{advice}")


class TrayFinder:
    def __init__(self, settings: InferenceSettings) -> None:
        own_precision = settings.model_copy(update={"precision": "auto"})
        self._session = Session(ModelFile.load(MODEL, FinderMetadata), own_precision)

    def place(
        self, rgb: np.ndarray, layout: Layout, *, rectified: bool = False, corners: object = None
    ) -> Grid:
        """The tray's grid: found unaided, or as given once the tray is seen to lie on it."""
        if rectified and corners is not None:
            raise RowsightError("a rectified image needs no corners; give one or the other")
        if not rectified and corners is None:
            return self._find(rgb, layout)
        grid = Grid.filling(layout, rgb) if rectified else Grid.from_corners(layout, corners)
        self._confirm(rgb, grid, rectified=rectified)
        return grid

    def _find(self, rgb: np.ndarray, layout: Layout) -> Grid:
        """The tray nearest the middle of the image."""
        size = np.array(size_wh(rgb))
        image_from_view = scaling(size.max() / (_OVERVIEW_PX - _MULTIPLE))
        image_from_view[:2, 2] = (size - image_from_view[0, 0] * _OVERVIEW_PX) / 2
        maps = self._look(rgb, image_from_view, (_OVERVIEW_PX, _OVERVIEW_PX))
        outlined = _outlined(maps, layout, size / 2)
        for _ in range(_CLOSE_LOOKS):
            maps = self._look_closely(rgb, outlined)
            outlined = _outlined(maps, layout, size / 2)
            grid, clarity = maps.best_fit(outlined)
            if clarity > _CLEAR_ENOUGH:
                break

        room = np.minimum(outlined.corners, size - outlined.corners).min(axis=1) / outlined.cell_px
        if np.maximum(room, np.roll(room, 1)).min() < _LEAST_RIM:
            raise _partial()
        if grid.layout == layout and clarity > _LEAST_CLARITY and grid.in_view(rgb).all():
            return grid
        if room.min() < _LEAST_RIM:
            raise _partial()
        if clarity > _LEAST_CLARITY:
            _check_size(grid.layout, layout)
        raise _unclear(layout)

    def _confirm(self, rgb: np.ndarray, grid: Grid, *, rectified: bool) -> None:
        """Check that a tray lies on a given grid, as far as that is in view."""
        maps = self._look_closely(rgb, grid)
        seen = grid.in_view(rgb)
        cover = np.ma.masked_array(maps.cover(grid), ~seen)
        if not seen.any() or cover.mean() < 0.25:
            raise TrayError("missing", "no tray lies on the given grid")
        if not rectified and min(cover.mean(axis=axis).min() for axis in (0, 1)) < 0.3:
            raise TrayError("partial", "the tray fills only part of the taught corners")
        counts = zip(maps.count(grid), grid.layout, strict=True)
        _check_size([count.number if count.is_sure else own for count, own in counts], grid.layout)
        phases = maps.phases(grid)[:, seen].mean(axis=1)
        offset = (np.abs(np.angle(phases)) / math.tau * (np.abs(phases) > _LEAST_CLARITY)).max()
        if np.abs(phases).max() < _LEAST_CLARITY:
            raise _unclear(grid.layout)
        if offset > _MAX_OFFSET:
            raise TrayError("misplaced", f"the cells lie {offset:.1f} of a cell off the given grid")

    def _look_closely(self, rgb: np.ndarray, grid: Grid) -> Maps:
        sides = ((cells + 2 * _MARGIN_CELLS) * _CELL_PX for cells in grid.layout[::-1])
        width, height = (math.ceil(side / _MULTIPLE) * _MULTIPLE for side in sides)
        image_from_view = grid.image_from_grid @ scaling(1 / _CELL_PX, -_MARGIN_CELLS)
        return self._look(rgb, image_from_view, (width, height))

    def _look(self, rgb: np.ndarray, image_from_view: np.ndarray, size: tuple[int, int]) -> Maps:
        levels = self._session.run(network_input(warp(rgb, image_from_view, size)))
        inside, middles = sigmoid(from_levels(levels))
        return Maps(inside, middles, image_from_view @ scaling(_STRIDE))


def _outlined(maps: Maps, layout: Layout, near_xy: np.ndarray) -> Grid:
    try:
        return Grid.from_corners(layout, maps.outline(near_xy))
    except RowsightError:
        raise TrayError("missing", "no tray is in view") from None


def _unclear(layout: Layout) -> TrayError:
    return TrayError("wrong_size", f"cannot make out {layout} cells in the tray")


def _partial() -> TrayError:
    return TrayError("partial", "the tray is only partly in view: it runs out of the image")


def _check_size(numbers: Sequence[float], layout: Layout) -> None:
    if (counted := Layout(*(round(float(number)) for number in numbers))) != layout:
        turned = "; rows are counted down the image" * (counted == layout[::-1])
        raise TrayError("wrong_size", f"the tray has {counted} cells, not {layout}{turned}")
