"""Where a tray's cells are in an image.

Grid coordinates count cells, x along a row and y down a column, from the grid's outer corner.
Image coordinates count pixels from the image's outer corner, so a pixel's centre is at a half.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from rowsight.camera.bands import size_wh
from rowsight.errors import RowsightError
from rowsight.trays.grades import Layout

BEYOND_IMAGE = (114, 114, 114)
"""The colour that the networks know as lying outside the photo."""


def box_corners(width: float, height: float) -> np.ndarray:
    """Top left, top right, bottom right, bottom left."""
    return np.array([[0, 0], [width, 0], [width, height], [0, height]], float)


def transform(matrix: np.ndarray, points_xy: np.ndarray) -> np.ndarray:
    flat = np.asarray(points_xy, float).reshape(-1, 1, 2)
    return cv2.perspectiveTransform(flat, matrix).reshape(np.shape(points_xy))


def scaling(factor: float, shift: float = 0) -> np.ndarray:
    return np.array([[factor, 0, shift], [0, factor, shift], [0, 0, 1]], float)


def halved(image: np.ndarray, excess: float) -> tuple[np.ndarray, int]:
    """An image that is `excess` times too fine, halved to under 1.5 times; and the factor."""
    factor = 1
    while excess / factor > 1.5 and min(image.shape[:2]) > 1:
        width, height = (side // 2 for side in size_wh(image))
        image, factor = cv2.resize(image[: 2 * height, : 2 * width], (width, height)), 2 * factor
    return image, factor


def warp(
    image: np.ndarray,
    source_from_target: np.ndarray,
    size: tuple[int, int],
    beyond: tuple[int, int, int] = BEYOND_IMAGE,
) -> np.ndarray:
    """Resample to `size` (width, height), without aliasing where that shrinks the image."""
    middle = np.array(size) / 2 + [[0, 0], [1, 0], [0, 1]]
    origin, *steps = transform(source_from_target, middle)
    image, factor = halved(image, min(math.dist(origin, step) for step in steps))
    between_centres = scaling(1 / factor, -0.5) @ source_from_target @ scaling(1, 0.5)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpPerspective(image, between_centres, size, flags=flags, borderValue=beyond)


def in_reading_order(corners_xy: np.ndarray) -> np.ndarray:
    """Four corners clockwise, starting with the side that runs most nearly left to right."""
    offsets = corners_xy - corners_xy.mean(axis=0)
    clockwise = corners_xy[np.argsort(np.arctan2(offsets[:, 1], offsets[:, 0]))]
    sides = np.roll(clockwise, -1, axis=0) - clockwise
    return np.roll(clockwise, -np.argmin(np.abs(np.arctan2(sides[:, 1], sides[:, 0]))), axis=0)


@dataclass(frozen=True)
class Grid:
    layout: Layout
    image_from_grid: np.ndarray

    @classmethod
    def from_corners(cls, layout: Layout, corners_xy: object) -> "Grid":
        """From the grid's four outer corners, in any order."""
        try:
            corners = np.asarray(corners_xy, float)
        except (TypeError, ValueError):
            corners = np.empty(0)
        if corners.shape != (4, 2) or not (np.abs(corners) < 1e6).all():
            raise RowsightError("corners must be four points, each an x and a y in pixels")
        outline = in_reading_order(corners).astype(np.float32)
        if not cv2.isContourConvex(outline) or cv2.contourArea(outline) < 4 * math.prod(layout):
            raise RowsightError(f"these corners do not enclose {layout} cells; give pixels")
        own = box_corners(layout.columns, layout.rows).astype(np.float32)
        return cls(layout, cv2.getPerspectiveTransform(own, outline))

    @classmethod
    def filling(cls, layout: Layout, image: np.ndarray) -> "Grid":
        """Of a rectified image."""
        width, height = size_wh(image)
        return cls(layout, np.diag([width / layout.columns, height / layout.rows, 1]))

    @property
    def corners(self) -> np.ndarray:
        return transform(self.image_from_grid, box_corners(*self.layout[::-1]))

    @property
    def centres(self) -> np.ndarray:
        """Rows x columns x 2, in the image."""
        return transform(
            self.image_from_grid, np.indices(self.layout)[::-1].transpose(1, 2, 0) + 0.5
        )

    @property
    def cell_px(self) -> float:
        return math.sqrt(cv2.contourArea(self.corners.astype(np.float32)) / math.prod(self.layout))

    def scaled(self, factor: float) -> "Grid":
        return Grid(self.layout, scaling(factor) @ self.image_from_grid)

    def fills(self, image: np.ndarray) -> bool:
        """Whether the image is rectified, to within what a person's marks can tell."""
        return bool(np.abs(self.corners - box_corners(*size_wh(image))).max() < 0.3 * self.cell_px)

    def in_view(self, image: np.ndarray) -> np.ndarray:
        """Which cells lie in the image, all but a wall's width."""
        reach = 0.35 * self.cell_px
        return ((self.centres > reach) & (self.centres + reach < size_wh(image))).all(axis=-1)

    def rectify(
        self,
        image: np.ndarray,
        cell_px: int,
        margin: int = 0,
        beyond: tuple[int, int, int] = BEYOND_IMAGE,
    ) -> np.ndarray:
        """The grid seen from straight above, with `margin` cells around it."""
        height, width = ((side + 2 * margin) * cell_px for side in self.layout)
        image_from_view = self.image_from_grid @ scaling(1 / cell_px, -margin)
        return warp(image, image_from_view, (width, height), beyond)
