"""Grades drawn over a tray's photo."""

from collections.abc import Iterable

import cv2
import numpy as np

from rowsight.camera.bands import resample
from rowsight.trays.grader import Grading
from rowsight.trays.grades import EMPTY, HEALTHY, UNKNOWN, WEAK
from rowsight.trays.grid import Grid
from rowsight.trays.hands import Cell

COLOURS = {
    "healthy": (60, 255, 120),
    "weak": (255, 215, 0),
    "empty": (255, 50, 90),
    "unknown": (90, 170, 255),
}
"""In the order of the grades. Each has a mark of its own as well, for colour-blind readers."""

_MARKS = (None, cv2.MARKER_TRIANGLE_UP, cv2.MARKER_TILTED_CROSS, cv2.MARKER_DIAMOND)
SMALL_SIDE_PX, _SIDE_PX, _MAX_CELL_PX = 560, 1100, 80


def draw(
    rgb: np.ndarray, grading: Grading | None, wrong: Iterable[Cell] = (), side_px: int = _SIDE_PX
) -> np.ndarray:
    """The rectified tray with a mark in each cell, or the photo as it is if it was refused."""
    if grading is None:
        share = min(side_px / max(rgb.shape), 1)
        return resample(rgb, *(max(round(side * share), 1) for side in rgb.shape[1::-1]))
    px = min(side_px // (max(grading.grades.shape) + 1), _MAX_CELL_PX)
    picture = grading.grid.rectify(rgb, px, margin=1)[px // 2 : -px // 2, px // 2 : -px // 2].copy()
    colours, line = list(COLOURS.values()), max(px // 20, 1)
    for (row, column), grade in np.ndenumerate(grading.grades):
        centre = ((column + 1) * px, (row + 1) * px)
        for colour, extra in (((0, 0, 0), 2), (colours[grade], 0)):
            if (mark := _MARKS[grade]) is not None:
                cv2.drawMarker(picture, centre, colour, mark, px // 3, line + extra, cv2.LINE_AA)
            else:
                cv2.circle(picture, centre, line + 1 + extra // 2, colour, -1, cv2.LINE_AA)
    for row, column in wrong:
        for colour, extra in (((0, 0, 0), 2), ((255, 255, 255), 0)):
            cv2.circle(
                picture,
                ((column + 1) * px, (row + 1) * px),
                px * 2 // 5,
                colour,
                line + extra,
                cv2.LINE_AA,
            )
    return picture


def draw_labels(rgb: np.ndarray, grid: Grid | None, labels: np.ndarray, side_px: int) -> np.ndarray:
    """A label that says only "plant" is drawn as healthy, and "skip" as empty."""
    grades = np.array([HEALTHY, WEAK, EMPTY, UNKNOWN, HEALTHY, EMPTY])[labels]
    return draw(
        rgb, Grading(grades, np.ones(grades.shape), None, grid) if grid else None, side_px=side_px
    )
