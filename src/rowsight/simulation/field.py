"""A bed of sugar beet and weeds that repeats without end."""

from dataclasses import dataclass

import cv2
import numpy as np

from rowsight.classes import CROP, WEED
from rowsight.motion import grid_transform, transform_points
from rowsight.simulation.ground import Ground, Tile
from rowsight.simulation.plants import draw_beet, draw_weed, paste
from rowsight.simulation.soil import draw_soil

PX_PER_MM = 2.5

_SIZE_PX = (10 * 1024, 2 * 1024)
_PIXEL_M = 0.001 / PX_PER_MM
_ROWS_Y_M = (-0.125, 0.125)
_BEETS_PER_ROW = 20
_EDGE_PX = 128  # no plant stands so near the seam that it would be cut


@dataclass(frozen=True)
class TruePlant:
    class_id: int
    x_m: float
    y_m: float


class Field(Ground):
    """Rows run along x, beside y = 0. A plant's id is its index in `plants`, plus 1."""

    def __init__(self, seed: int, weeds_per_m2: float = 32) -> None:
        rng = np.random.default_rng(seed)
        width, height = _SIZE_PX
        pixels = draw_soil(rng, width, height, PX_PER_MM)
        metres_from_pixels = grid_transform(0, -height / 2 * _PIXEL_M, _PIXEL_M)
        ids = np.zeros((height, width), np.uint16)
        self.plants: list[TruePlant] = []

        weeds = round(weeds_per_m2 * width * height * _PIXEL_M**2)
        places = [
            (WEED, xy) for xy in rng.uniform(_EDGE_PX, np.subtract(_SIZE_PX, _EDGE_PX), (weeds, 2))
        ]
        for row_y in _ROWS_Y_M:
            for n in range(_BEETS_PER_ROW):
                spot = np.array([(n + 0.5) / _BEETS_PER_ROW * width, height / 2 + row_y / _PIXEL_M])
                if rng.random() > 0.08:  # the rest did not come up
                    places.append((CROP, spot + rng.normal(0, [35, 15])))
        for class_id, (x, y) in places:
            sprite = (draw_beet if class_id == CROP else draw_weed)(rng, PX_PER_MM)
            rows, columns = paste(pixels, sprite, round(x), round(y))
            centre = np.array([columns.mean(), rows.mean()])
            self.plants.append(TruePlant(class_id, *transform_points(metres_from_pixels, centre)))
            ids[rows, columns] = len(self.plants)
        labels = np.array([0, *(plant.class_id for plant in self.plants)], np.uint8)[ids]
        tile = Tile(cv2.cvtColor(pixels, cv2.COLOR_RGBA2RGB), pixels[..., 3].copy(), labels, ids)
        super().__init__("a simulated field", 1, lambda _: tile, PX_PER_MM)
