"""Adding up, by area and by plant, what a simulated machine did to the ground."""

from collections import Counter, defaultdict

import numpy as np

from rowsight.classes import CROP, WEED
from rowsight.simulation.canvas import CELL_M, Sheet
from rowsight.simulation.ground import Ground


class Tally:
    """Counts the ground that passed under both the camera and the boom, and all that was hit."""

    def __init__(self, ground: Ground) -> None:
        self._ground = ground
        self._totals: Counter[str] = Counter()
        self._open: dict[tuple[int, ...], np.ndarray] = defaultdict(lambda: np.zeros(6, int))
        """Cell counts of plants that may go on in later sheets, by tile, class and id."""

    def add(self, sheet: Sheet) -> None:
        wet = sheet.wet > 0
        worked = (sheet.seen & sheet.swept).view(bool) | wet | sheet.struck.view(bool)
        if not worked.any():
            return
        for name, layer in (("ground", worked), ("wet", wet), ("wet_twice", sheet.wet_twice)):
            self._totals[name] += int(np.count_nonzero(layer))
        labels, ids = (
            self._ground.raster(layer, sheet.low_m, wet.shape, CELL_M)
            for layer in ("labels", "ids")
        )
        cells = np.nonzero(ids)
        places = sheet.low_m + np.stack(cells[::-1], axis=-1) * CELL_M
        tiles = np.floor(places / self._ground.tile_m + [0, 0.5]).astype(int)
        keys = np.column_stack([tiles, labels[cells], ids[cells]])
        code = (keys - keys.min(axis=0, initial=0)) @ [1 << 40, 1 << 24, 1 << 16, 1]
        _, first, plant = np.unique(code, return_index=True, return_inverse=True)
        layers = (ids > 0, worked, sheet.reachable, sheet.reachable & wet, wet, sheet.struck)
        counts = np.array([np.bincount(plant, layer[cells]) for layer in layers], int)
        for key, own in zip(keys[first].tolist(), counts.T, strict=True):
            self._open[tuple(key)] += own

    def close(self, x_m: float) -> None:
        """Count the plants on the ground's tiles before this x, of which no more will be added."""
        for key in [key for key in self._open if (key[0] + 1) * self._ground.tile_m[0] < x_m]:
            area, worked, reachable, reached, wet, struck = self._open.pop(key).tolist()
            passed, reached = 2 * worked >= area, reachable if struck else reached
            if key[2] == CROP:
                hit = wet + struck
                self._totals.update(crops=passed, crops_wetted=hit > 0, crop=worked, crop_hit=hit)
            elif key[2] == WEED:
                in_reach = 2 * reachable >= area
                self._totals.update(
                    weeds=passed,
                    weeds_hit=passed and wet + struck > 0,
                    weeds_reachable=in_reach,
                    weeds_reachable_hit=in_reach and wet + struck > 0,
                    weed=worked,
                    weed_reachable=reachable,
                    weed_hit=reached,
                )

    def counts(self) -> dict[str, int]:
        names = [
            "weeds",
            "weeds_hit",
            "weeds_reachable",
            "weeds_reachable_hit",
            "crops",
            "crops_wetted",
        ]
        return {name: int(self._totals[name]) for name in names}

    def shares(self) -> dict[str, float | None]:
        def share(part: str, whole: str) -> float | None:
            return round(self._totals[part] / total, 5) if (total := self._totals[whole]) else None

        return {
            "weed_area_hit": share("weed_hit", "weed_reachable"),
            "weed_area_reachable": share("weed_reachable", "weed"),
            "crop_area_hit": share("crop_hit", "crop"),
            "ground_sprayed": share("wet", "ground"),
            "sprayed_twice": share("wet_twice", "wet"),
        }
