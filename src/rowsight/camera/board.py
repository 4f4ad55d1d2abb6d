"""The printed calibration board: a ChArUco pattern, which may be partly out of view."""

from functools import cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image, ImageDraw

from rowsight.files import atomic

SQUARE_MM = 25

_SQUARES_WH, _MARKER_MM = (10, 7), 18
_PAGE_MM_WH = (279, 210)  # fits on both A4 and Letter
_PAGE_PX_PER_MM = 20
_MIN_CORNERS = 8


@cache
def _board() -> Any:
    markers = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_50)
    return cv2.aruco.CharucoBoard(_SQUARES_WH, SQUARE_MM, _MARKER_MM, markers)


def draw_page(px_per_mm: int) -> Image.Image:
    """The pattern in the middle of a page, with ticks on the lines through its centre."""
    size = np.multiply(_PAGE_MM_WH, px_per_mm)
    pattern = np.multiply(_SQUARES_WH, SQUARE_MM * px_per_mm)
    page = Image.new("L", tuple(size.tolist()), 255)
    corner = ((size - pattern) // 2).tolist()
    page.paste(Image.fromarray(_board().generateImage(tuple(pattern.tolist()))), tuple(corner))
    pen, (width, height) = ImageDraw.Draw(page), _PAGE_MM_WH

    def px(*millimetres: float) -> tuple[float, ...]:
        return tuple(px_per_mm * mm for mm in millimetres)

    for x0, y0, x1, y1 in (
        (width / 2, 5, width / 2, 13),
        (width / 2, height - 13, width / 2, height - 5),
        (5, height / 2, 10, height / 2),
        (width - 10, height / 2, width - 5, height / 2),
    ):
        pen.line(px(x0, y0, x1, y1), 0, max(px_per_mm // 3, 1))
    pen.polygon(px(width / 2, 5, width / 2 - 2, 10, width / 2 + 2, 10), 0)
    across = _SQUARES_WH[0] * SQUARE_MM
    for x, y, size_mm, text in (
        (width / 2 + 5, 6.5, 5, "FRONT of the robot"),
        (15, height - 11, 3.5, f"Rowsight. Print at 100 %: the pattern is {across} mm wide."),
        (width / 2 + 5, height - 11, 3.5, "The four ticks point at the board's centre."),
    ):
        pen.text((x * px_per_mm, y * px_per_mm), text, 0, font_size=size_mm * px_per_mm)
    return page


def write_pdf(path: Path) -> None:
    page = draw_page(_PAGE_PX_PER_MM).convert("1", dither=Image.Dither.NONE)
    with atomic(path) as draft:
        page.save(draft, "PDF", resolution=25.4 * _PAGE_PX_PER_MM, title="Rowsight board")


def find_corners(grey: np.ndarray) -> dict[int, np.ndarray]:
    """The pixel of each inner corner by its number; none unless there are enough to go by."""
    stretched = cv2.normalize(grey, grey.copy(), 0, 255, cv2.NORM_MINMAX)
    pixels, numbers, *_ = cv2.aruco.CharucoDetector(_board()).detectBoard(stretched)
    if (
        numbers is None
        or len(numbers) < _MIN_CORNERS
        or _board().checkCharucoCornersCollinear(numbers)
    ):
        return {}
    stop = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 30, 0.01)
    refined = cv2.cornerSubPix(stretched, pixels.reshape(-1, 1, 2), (4, 4), (-1, -1), stop)
    return dict(zip(map(int, numbers.ravel()), refined.reshape(-1, 2).astype(float), strict=True))


def corner_places(numbers: list[int], square_mm: float) -> np.ndarray:
    """In metres from the board's centre, as front + i left."""
    squares = _board().getChessboardCorners()[numbers, :2] / SQUARE_MM - np.divide(_SQUARES_WH, 2)
    return squares @ [-1j, -1] * square_mm / 1000
