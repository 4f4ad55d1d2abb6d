"""A grid in `odom` that travels with the robot and averages what every frame says of each cell."""

from enum import IntEnum

import cv2
import numpy as np

from rowsight.errors import RowsightError
from rowsight.motion import Pose, as_xy, grid_transform, transform_points
from rowsight.weeding.config import MapSettings
from rowsight.weeding.events import Observation

MAX_SIDE_CELLS = 6000
SURVEY_CELLS = 20

_MIN_COVER = 0.1 * 255  # a cell with less plant than this is soil
_MAX_VIEWS = 32  # beyond this, older views fade, so that the map follows a changing scene
_SLACK_M = 0.15  # how far the robot goes before the grid is moved
_BORDER_M = 0.25  # kept around camera and boom, for plants that stick out
_SPECK_BORDER_M = 0.03
_SURE_CROP = 0.02  # the highest weed score of a sure crop
_LAYERS = ("state", "cover", "weed", "_views", "targets", "treated", "spent", "plant_ids")

Window = tuple[slice, slice]


class Cell(IntEnum):
    """Ordered so that everything above WEED must be kept dry."""

    SOIL = 0
    WEED = 1
    CROP = 2
    UNCERTAIN = 3
    UNSEEN = 4


class Dose(IntEnum):
    NONE = 0
    SPRAYED = 1
    STRUCK = 2


class GroundMap:
    """Square layers whose columns run along odom's x and rows along its y.

    `cover` and `weed` are means of an observation's layers, and `state` is the `Cell` that follows
    from them. The plant tracker writes `plant_ids` and `targets`, and the controller `treated`,
    which holds a `Dose`, and `spent`, which is `treated` without the present pass.
    """

    def __init__(self, settings: MapSettings, extent_in_base: np.ndarray) -> None:
        """`extent_in_base` holds points, fixed to the robot, that must always be on the map."""
        self._confidence = settings.min_weed_confidence
        self._speck_cells = settings.min_doubt_area_mm2 / settings.cell_mm**2
        self.cell_m = settings.cell_mm / 1000
        self._centre_in_base = (extent_in_base.min(axis=0) + extent_in_base.max(axis=0)) / 2
        radius_m = np.linalg.norm(extent_in_base - self._centre_in_base, axis=1).max()
        self.side = 2 * int((radius_m + _BORDER_M + _SLACK_M) / self.cell_m)
        if self.side > MAX_SIDE_CELLS:
            raise RowsightError(
                f"camera and boom span {2 * radius_m:.1f} m, more than {MAX_SIDE_CELLS} map "
                "cells: raise map.cell_mm"
            )
        self._origin = np.zeros(2, np.int64)
        shape = (self.side, self.side)
        self.state = np.full(shape, Cell.UNSEEN, np.uint8)
        self.cover, self.weed = np.zeros((2, *shape), np.float32)
        self._views, self.targets, self.treated, self.spent = np.zeros((4, *shape), np.uint8)
        self.plant_ids = np.zeros(shape, np.int32)

    @property
    def odom_from_cells(self) -> np.ndarray:
        x, y = self._origin * self.cell_m
        return grid_transform(x, y, self.cell_m)

    @property
    def bounds(self) -> np.ndarray:
        """The lowest and the highest corner, in odom."""
        return transform_points(self.odom_from_cells, np.array([[0, 0], [self.side - 1] * 2]))

    def to_cells(self, points: np.ndarray) -> np.ndarray:
        """Points (..., 2) in odom to fractional (column, row)."""
        return points / self.cell_m - self._origin

    def window(self, points: np.ndarray, border_m: float = 0) -> Window:
        """The rows and columns that hold these points and a border, as far as the map reaches."""
        cells, border = self.to_cells(points.reshape(-1, 2)), border_m / self.cell_m
        low = np.floor(cells.min(axis=0) - border).clip(0, self.side)
        high = np.ceil(cells.max(axis=0) + border + 1).clip(0, self.side)
        return slice(int(low[1]), int(high[1])), slice(int(low[0]), int(high[0]))

    def follow(self, pose: Pose) -> np.ndarray | None:
        """Move the grid if the robot has gone far enough, and then return the seen ground that
        dropped off it, as `survey` does."""
        centre = self.to_cells(transform_points(pose.odom_from_base, self._centre_in_base))
        shift = np.rint(centre - self.side / 2).astype(np.int64)
        if np.abs(shift).max() * self.cell_m < _SLACK_M:
            return None
        surveyed = self.survey()
        self._origin += shift
        steps = shift[::-1].clip(-self.side, self.side)
        source = tuple(slice(max(n, 0), self.side + min(n, 0)) for n in steps)
        target = tuple(slice(max(-n, 0), self.side + min(-n, 0)) for n in steps)
        for name in _LAYERS:
            moved = np.full_like(old := getattr(self, name), Cell.UNSEEN if name == "state" else 0)
            moved[target] = old[source]
            setattr(self, name, moved)
        low, high = self.bounds + np.array([[-0.5], [0.5]]) * self.cell_m
        return surveyed[((surveyed < low) | (surveyed > high)).any(axis=1)]

    def survey(self) -> np.ndarray:
        """The points of a lattice in odom, `SURVEY_CELLS` apart, that lie on seen ground."""
        column, row = first = -self._origin % SURVEY_CELLS
        seen = np.argwhere(self.state[row::SURVEY_CELLS, column::SURVEY_CELLS] != Cell.UNSEEN)
        return transform_points(self.odom_from_cells, first + seen[:, ::-1] * SURVEY_CELLS)

    def add(self, observation: Observation, pose: Pose) -> np.ndarray:
        """Average an observation in, and return the corners of its view in odom."""
        odom_from_view = pose.odom_from_base @ observation.base_from_cells
        corners = transform_points(pose.odom_from_base, observation.corners)
        rows, columns = window = self.window(corners)
        if not (views := self._views[window]).size:
            return corners
        odom_from_window = self.odom_from_cells @ grid_transform(columns.start, rows.start, 1)
        window_from_view = np.linalg.solve(odom_from_window, odom_from_view)
        warped = cv2.warpAffine(observation.layers, window_from_view[:2], views.shape[::-1])
        in_view, cover, weed = cv2.split(warped)
        seen = in_view > 250
        np.minimum(views + seen, _MAX_VIEWS, out=views)
        self.state[window][seen] = Cell.SOIL

        # Most ground is bare in this frame and all before it, and has nothing to average.
        planted = seen & ((cover > 0) | (self.cover[window] > 0))
        local = np.divmod(np.flatnonzero(planted), views.shape[1])
        means = []
        for layer, new in ((self.cover[window], cover), (self.weed[window], weed)):
            old = layer[local]
            layer[local] = mean = old + (new[local] - old) / views[local]
            means.append(mean)
        mean_cover, mean_weed = means
        self.state[window][local] = np.select(
            [
                mean_cover < _MIN_COVER,
                mean_weed >= self._confidence * mean_cover,
                mean_weed < 0.5 * mean_cover,
            ],
            [Cell.SOIL, Cell.WEED, Cell.CROP],
            Cell.UNCERTAIN,
        )
        if self._speck_cells:
            self._drop_specks(self.window(corners, _SPECK_BORDER_M))
        return corners

    def _drop_specks(self, window: Window) -> None:
        """A patch that holds any sure crop, or that may go on out of sight, is kept."""
        state = self.state[window]
        protected = state > int(Cell.WEED)
        labels: np.ndarray = cv2.connectedComponents(protected.view(np.uint8))[1]
        cover, weed = self.cover[window][protected], self.weed[window][protected]
        own = labels[protected]
        is_speck = np.bincount(own, cover, minlength=1) < 255 * self._speck_cells
        for kept in (0, own[weed <= _SURE_CROP * cover], labels[[0, -1]], labels[:, [0, -1]]):
            is_speck[kept] = False  # unseen cells have no cover, and so count as sure
        state[is_speck[labels]] = Cell.SOIL

    def mark(self, layer: np.ndarray, corners: np.ndarray, dose: int) -> None:
        cv2.fillConvexPoly(layer, np.rint(self.to_cells(corners)).astype(np.int32), (dose,))

    def is_clear(self, centre: complex, half: complex, radius_m: float) -> bool:
        """Whether all ground near a line is seen, and free of protected plants.

        The line runs from `centre - half` to `centre + half`, given as x + iy.
        """
        point, reach_m = as_xy(centre), radius_m + abs(half)
        low, high = self.bounds
        if (point - reach_m < low).any() or (point + reach_m > high).any():
            return False
        rows, columns = window = self.window(point, reach_m)
        cells = np.argwhere(self.state[window] > int(Cell.WEED)) + np.array(
            [rows.start, columns.start]
        )
        offsets = (cells @ [1j, 1] * self.cell_m + complex(*low) - centre) / np.exp(
            1j * np.angle(half)
        )
        beyond = np.maximum(np.abs(offsets.real) - abs(half), 0)
        return bool((np.hypot(beyond, offsets.imag) > radius_m).all())

    def is_seen(self, point: np.ndarray) -> bool:
        cells = self.state[self.window(point)]
        return bool(cells.size and cells.flat[0] != Cell.UNSEEN)
