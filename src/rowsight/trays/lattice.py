"""Fitting a grid to the finder's maps: its outline, the number of its cells, and their places."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from rowsight.errors import RowsightError
from rowsight.trays.grades import Layout
from rowsight.trays.grid import Grid, box_corners, in_reading_order, scaling, transform

_CELL_PX, _STEPS_PER_CELL = 8, 16
_FULL_AMPLITUDE = 0.125  # of one Fourier term of a perfect map of middles
_LEAST_AREA_SHARE = 0.015
_SURE_CLARITY, _PLAIN_CLARITY = 0.3, 0.5
_OUTLINE_ERROR = 0.5  # in cells
_STIFFNESS = 1e-3  # holds what one row or column of cells cannot decide


class Count(NamedTuple):
    number: float
    is_sure: bool
    """Whether it fits much better than the grid's own number."""


@dataclass(frozen=True)
class Maps:
    """What the finder makes of a view of the image, from 0 to 1."""

    inside: np.ndarray
    """On a grid of cells."""
    middles: np.ndarray
    """A wave with its crests in the middles of the cells."""
    image_from_map: np.ndarray

    def outline(self, near_xy: np.ndarray) -> np.ndarray | None:
        """The corners, in the image, of the large patch of cells nearest to a point."""
        mask = cv2.resize(self.inside, None, fx=4, fy=4) > 0.5
        image_from_mask = self.image_from_map @ scaling(1 / 4)
        found, _ = cv2.findContours(mask.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
        largest = max(map(cv2.contourArea, found), default=0)
        if largest < _LEAST_AREA_SHARE * mask.size:
            return None
        point = transform(np.linalg.inv(image_from_mask), near_xy).tolist()
        large = (contour for contour in found if cv2.contourArea(contour) > largest / 3)
        nearest = max(large, key=lambda contour: cv2.pointPolygonTest(contour, point, True))
        return transform(image_from_mask, _quadrilateral(nearest[::3, 0].astype(np.float32) + 0.5))

    def cover(self, grid: Grid) -> np.ndarray:
        """How surely each of a grid's cells is a cell."""
        return cv2.resize(
            self._on(grid, self.inside), grid.layout[::-1], interpolation=cv2.INTER_AREA
        )

    def count(self, grid: Grid) -> list[Count]:
        """How many rows, and how many columns, span a grid."""
        wave, answers = self._wave(grid), []
        for along, cells in ((wave, grid.layout.rows), (wave.T, grid.layout.columns)):
            strips = along.reshape(len(along), -1, _CELL_PX).mean(axis=2)
            spectrum = np.abs(np.fft.rfft(strips, _STEPS_PER_CELL * len(along), axis=0))
            clarity = spectrum.mean(axis=1) / len(along) / _FULL_AMPLITUDE
            own = cells * _STEPS_PER_CELL
            best = own // 3 + clarity[own // 3 : round(2.6 * own)].argmax()
            is_sure = clarity[best] > max(_SURE_CLARITY, 1.5 * clarity[own])
            answers.append(Count(best / _STEPS_PER_CELL, is_sure))
        return answers

    def phases(self, grid: Grid) -> np.ndarray:
        """2 x rows x columns, for x and y: the angle is a cell's offset, the size its clarity."""
        cells = self._wave(grid).reshape(grid.layout.rows, _CELL_PX, -1, _CELL_PX)
        turn = np.exp(2j * np.pi * ((np.arange(_CELL_PX) + 0.5) / _CELL_PX - 0.5)) / _CELL_PX
        terms = [cells.mean(axis=1) @ turn, cells.mean(axis=3).swapaxes(1, 2) @ turn]
        return np.array(terms) / _FULL_AMPLITUDE

    def best_fit(self, outlined: Grid) -> tuple[Grid, float]:
        """The grid of any layout that fits an outline's cells best, and how clearly, up to 1.

        Leaves blur an outline, so the layouts next to the given and the counted one are tried too.
        """
        rows, columns = outlined.layout
        counted = Layout(*(max(round(number), 1) for number, _ in self.count(outlined)))
        best = self._fit(outlined, outlined.layout)
        if counted == outlined.layout and best[1] > _PLAIN_CLARITY:
            return best
        near = [(rows + 1, columns), (rows - 1, columns), (rows, columns + 1), (rows, columns - 1)]
        rivals = {counted, *(Layout(*sides) for sides in near if min(sides))} - {outlined.layout}
        return max(best, *(self._fit(outlined, rival) for rival in rivals), key=lambda fit: fit[1])

    def _fit(self, outlined: Grid, layout: Layout) -> tuple[Grid, float]:
        """Its clarity is that of the weaker axis, less what the grid misses of the outline."""
        try:
            grid = self._aligned(Grid.from_corners(layout, outlined.corners))
        except RowsightError:
            return outlined, 0
        own = transform(np.linalg.inv(grid.image_from_grid), outlined.corners)
        misses = own - box_corners(layout.columns, layout.rows)
        sides = np.abs([misses[[0, 3], 0], misses[[1, 2], 0], misses[:2, 1], misses[2:, 1]]).mean(
            axis=1
        )
        clarity = self.phases(grid).real.mean(axis=(1, 2)).min()
        return grid, float(clarity * math.exp(-np.square(sides / _OUTLINE_ERROR).sum() / 2))

    def _aligned(self, grid: Grid) -> Grid:
        """The grid moved, by under half a cell anywhere, onto the middles of the cells."""
        layout = grid.layout
        corners = box_corners(layout.columns, layout.rows)
        motions = _motions(np.indices(layout)[::-1].reshape(2, -1).T + 0.5, layout)
        for _ in range(3):
            phases = np.concatenate([_smooth(axis).ravel() for axis in self.phases(grid)])
            weighted = motions.T * np.abs(phases) ** 2
            normal = weighted @ motions + _STIFFNESS * np.eye(8)
            change = np.linalg.solve(normal, weighted @ np.angle(phases) / math.tau)
            moved = corners + (_motions(corners, layout) @ change).reshape(2, -1).T
            grid = Grid.from_corners(layout, transform(grid.image_from_grid, moved))
        return grid

    def _wave(self, grid: Grid) -> np.ndarray:
        return self._on(grid, (self.middles - 0.5) * self.inside)

    def _on(self, grid: Grid, plane: np.ndarray) -> np.ndarray:
        on_map = Grid(grid.layout, np.linalg.inv(self.image_from_map) @ grid.image_from_grid)
        return on_map.rectify(plane, _CELL_PX, beyond=(0, 0, 0))


def _smooth(terms: np.ndarray) -> np.ndarray:
    return cv2.blur(terms.real.copy(), (3, 3)) + 1j * cv2.blur(terms.imag.copy(), (3, 3))


def _motions(points_xy: np.ndarray, layout: Layout) -> np.ndarray:
    """How each of a homography's eight small changes moves points: all x, then all y."""
    x, y = (2 * (points_xy - np.array(layout[::-1]) / 2) / max(layout)).T
    one, zero = np.ones_like(x), np.zeros_like(x)
    in_x, in_y = (
        [one, x, y, zero, zero, zero, x * x, x * y],
        [zero, zero, zero, one, x, y, x * y, y * y],
    )
    return np.hstack([in_x, in_y]).T


def _quadrilateral(contour_xy: np.ndarray) -> np.ndarray:
    """Four lines fitted to a contour, leaving out its rounded corners, and where they cross."""
    corners = in_reading_order(cv2.boxPoints(cv2.minAreaRect(contour_xy)))
    for _ in range(2):
        sides = np.roll(corners, -1, axis=0) - corners
        offsets = contour_xy[:, None] - corners
        along = (offsets * sides).sum(axis=2) / np.square(sides).sum(axis=1).clip(1)
        nearest = np.linalg.norm(offsets - along.clip(0, 1)[..., None] * sides, axis=2).argmin(
            axis=1
        )
        lines = []
        for side in range(4):
            own = contour_xy[(nearest == side) & (np.abs(along[:, side] - 0.5) < 0.42)]
            if len(own) < 2:
                return corners
            dx, dy, x, y = cv2.fitLine(own, cv2.DIST_HUBER, 0, 0.01, 0.01).ravel()
            lines.append((dy, -dx, dx * y - dy * x))
        crossings = np.cross(np.roll(lines, 1, axis=0), lines)
        if np.abs(crossings[:, 2]).min() < 0.5:  # sides that meet at under 30 degrees
            return corners
        corners = crossings[:, :2] / crossings[:, 2:]
    return corners
