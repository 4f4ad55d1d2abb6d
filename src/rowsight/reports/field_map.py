"""A picture of the whole drive from above, in bounded memory."""

import cv2
import numpy as np

from rowsight.motion import Pose, grid_transform, transform_points
from rowsight.reports.overlay import CROP_RGB, WEED_RGB
from rowsight.weeding.ground_map import Cell, Dose, GroundMap

COLOURS = {
    "soil": (226, 214, 192),
    "crop": CROP_RGB,
    "weed": WEED_RGB,
    "uncertain": (240, 160, 0),
    "sprayed": (110, 170, 245),
    "struck": (90, 40, 170),
}

_MAX_PIXELS = 8_000_000
_PAGE_PX = 1400
_BACKGROUND = 255
# A pixel's rank decides what shows when pixels are merged.
_RANKS = {Cell.UNSEEN: 0, Cell.SOIL: 1, Cell.UNCERTAIN: 2, Cell.WEED: 3, Cell.CROP: 4}
_RANK_TABLE = np.array([_RANKS.get(state, 0) for state in range(256)], np.uint8)  # type: ignore[call-overload]


class FieldMap:
    """The first heading points right. As the drive grows, the pixels grow to keep their number."""

    def __init__(self, start: Pose, cell_m: float) -> None:
        self._from_odom = np.linalg.inv(start.odom_from_base @ np.diag([cell_m, -cell_m, 1]))
        self._layers = np.zeros((2, 0, 0), np.uint8)  # ranks, and doses
        self.pixel_m = cell_m
        self.shows_wetted_crops = True
        """Not once pixels are merged, since one may then hold both a crop and spray beside it."""

    def paint(self, ground: GroundMap) -> None:
        """Replace what the picture shows of the ground that this map has seen."""
        ranks = cv2.LUT(ground.state, _RANK_TABLE)
        x, y, width, height = cv2.boundingRect(ranks)
        if not width:
            return
        ranks = ranks[y : y + height, x : x + width]
        odom_from_part = ground.odom_from_cells @ grid_transform(x, y, 1)
        corners = np.array([[0, 0], [width, 0], [width, height], [0, height]])
        corners = self._make_room(transform_points(odom_from_part, corners))
        (left, top), (right, bottom) = corners.min(axis=0), corners.max(axis=0) + 1
        canvas = self._layers[0, top:bottom, left:right]
        to_canvas = grid_transform(-left, -top, 1) @ self._from_odom @ odom_from_part
        if (span := round(self.pixel_m / ground.cell_m)) > 1:
            ranks = cv2.dilate(ranks, np.ones((min(span, 64),) * 2, np.uint8))
        new = cv2.warpAffine(ranks, to_canvas[:2], canvas.shape[::-1], flags=cv2.INTER_NEAREST)
        np.copyto(canvas, new, where=new > 0)

    def treat(self, corners: np.ndarray, dose: Dose) -> None:
        pixels = self._make_room(corners)
        cv2.fillConvexPoly(self._layers[1], pixels.astype(np.int32), (int(dose),))

    def strips(self) -> list[np.ndarray]:
        """RGB pictures of equal width that show the drive in parts, without empty rows around."""
        x, y, width, height = cv2.boundingRect(self._layers.max(axis=0))
        if not width:
            return []
        ranks, doses = self._layers[:, y : y + height, x : x + width]
        kinds = [COLOURS[name] for name in ("soil", "uncertain", "weed", "crop")]
        # Plants keep their colour under spray, except a wetted crop, which turns black.
        wet = [COLOURS["sprayed"]] * 2 + kinds[1:3]
        wet.append((0, 0, 0) if self.shows_wetted_crops else COLOURS["crop"])
        struck = [COLOURS["struck"]] * 4 + wet[-1:]
        palette = np.array([[(_BACKGROUND,) * 3, *kinds], wet, struck], np.uint8)
        count = -(-width // max(_PAGE_PX, 2 * height))
        padding = ((0, 0), (0, -width % count), (0, 0))
        picture = np.pad(palette[doses, ranks], padding, constant_values=_BACKGROUND)
        return [_without_empty_rows(strip) for strip in np.hsplit(picture, count)]

    def _make_room(self, points: np.ndarray) -> np.ndarray:
        """Grow the picture to hold points in odom, and return their pixels."""
        while True:
            pixels = np.rint(transform_points(self._from_odom, points)).astype(np.int64)
            size = np.array(self._layers.shape[:0:-1])
            short = np.array([-pixels.min(axis=0), pixels.max(axis=0) + 1 - size]).clip(0)
            if not short.any():
                return pixels
            before, after = np.where(short > 0, short + size // 4, 0)
            if np.prod(size + before + after, dtype=float) > _MAX_PIXELS:
                self._halve()
                continue
            self._layers = np.pad(
                self._layers, ((0, 0), *zip(before[::-1], after[::-1], strict=True))
            )
            self._from_odom = grid_transform(before[0], before[1], 1) @ self._from_odom

    def _halve(self) -> None:
        _, height, width = self._layers.shape
        even = np.pad(self._layers, ((0, 0), (0, height % 2), (0, width % 2)))
        rows = np.maximum(even[:, ::2], even[:, 1::2])
        self._layers = np.maximum(rows[..., ::2], rows[..., 1::2])
        self._from_odom = grid_transform(-0.25, -0.25, 0.5) @ self._from_odom
        self.pixel_m *= 2
        self.shows_wetted_crops = False


def _without_empty_rows(strip: np.ndarray) -> np.ndarray:
    rows = np.flatnonzero(strip.min(axis=(1, 2)) < _BACKGROUND)
    return strip[rows[0] : rows[-1] + 1] if rows.size else strip[:1]
