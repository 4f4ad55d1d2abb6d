"""Plants: patches of vegetation on the ground map, which keep their ids from frame to frame."""

from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np

from rowsight.motion import grid_transform
from rowsight.weeding.config import MapSettings
from rowsight.weeding.ground_map import Cell, GroundMap, Window

Kind = Literal["crop", "weed", "uncertain"]
Tool = Literal["boom", "point"]

TREATED = ("sprayed", "struck")

_MIN_AREA_MM2 = 6  # smaller specks get no id, though the spray still keeps clear of crop specks
_MAX_OVERHANG_M = 0.2  # a plant is measured up to this far beyond the camera's view
_LOWEST_THEN_HIGHEST = (np.minimum, np.minimum, np.maximum, np.maximum)


@dataclass
class Plant:
    id: int
    kind: Kind
    x_m: float
    y_m: float
    """The centre of its leaf area, in odom."""
    area_mm2: float
    confidence: float
    """The mean score for its kind; for an uncertain plant, for weed."""
    box: tuple[float, ...]
    """The lowest x and y, then the highest."""
    outcome: str = ""
    """Once its tool has passed a weed: `sprayed`, `struck`, or why not."""
    in_time: bool = False
    """Whether it was known as a weed while its tool could still hit it."""
    tool: Tool | None = None
    """The one that is to treat it; none for a crop, a speck or a weed that has been treated."""

    @property
    def corners(self) -> np.ndarray:
        return np.reshape(self.box, (2, 2))


class PlantTracker:
    """`plants` holds those on the map. Ids count up from 1 and are never used twice."""

    def __init__(self, settings: MapSettings, point_tool_mm2: float = 0) -> None:
        """Weeds of up to `point_tool_mm2` go to the point tool, and larger ones to the boom."""
        self._settings, self._point_tool_mm2 = settings, point_tool_mm2
        reach = round(settings.leaf_gap_mm / settings.cell_mm / 2)
        self._leaf_gap = np.ones((2 * reach + 1,) * 2, np.uint8)
        self._next_id = 1
        self.plants: dict[int, Plant] = {}

    def update(self, ground: GroundMap, view: np.ndarray) -> None:
        """Measure anew every plant that touches the view, which is given by its corners."""
        low, high = view.min(axis=0), view.max(axis=0)
        touching = self._touching(low, high)
        reach = np.concatenate([view, np.reshape([plant.box for plant in touching], (-1, 2))])
        reach = reach.clip(low - _MAX_OVERHANG_M, high + _MAX_OVERHANG_M)
        window = ground.window(reach, ground.cell_m)
        if not ground.state[window].size:
            return

        cells, labels, is_weed = self._label(ground.state[window])
        old_ids = ground.plant_ids[window][cells]
        # The window may cut through plants that are out of view. They stay as they are.
        in_play = np.isin(old_ids, [0, *(plant.id for plant in touching)])
        active = np.isin(labels, labels[in_play])
        cells = cells[0][active], cells[1][active]
        labels, old_ids = labels[active], old_ids[active]

        found = self._measure(ground, window, cells, labels, is_weed)
        earlier = {plant.id: plant for plant in touching}
        earlier |= {n: self.plants[n] for n in np.unique(old_ids).tolist() if n in self.plants}
        for plant_id in earlier:
            del self.plants[plant_id]
        _inherit(found, earlier, labels, old_ids)

        ids, targets = np.zeros((2, len(is_weed)), np.int32)
        for label, plant in found.items():
            if not plant.id:
                plant.id, self._next_id = self._next_id, self._next_id + 1
            self.plants[plant.id] = plant
            plant.tool = self._tool_for(plant)
            ids[label], targets[label] = plant.id, plant.tool == "boom"
        for layer, values in ((ground.plant_ids, ids), (ground.targets, targets)):
            layer[window] *= ground.state[window] != Cell.SOIL
            layer[window][cells] = values[labels]

    def _tool_for(self, plant: Plant) -> Tool | None:
        too_small = plant.area_mm2 < self._settings.min_weed_area_mm2
        if plant.kind != "weed" or too_small or plant.outcome in TREATED:
            return None
        return "point" if plant.area_mm2 <= self._point_tool_mm2 else "boom"

    def retire(self, ground: GroundMap | None) -> list[Plant]:
        """Remove and return the plants that are no longer on the map; all, if there is none."""
        staying = self._touching(*ground.bounds) if ground else []
        leaving, self.plants = self.plants, {plant.id: plant for plant in staying}
        left = [plant for plant in leaving.values() if plant.id not in self.plants]
        for plant in left:
            plant.outcome = plant.outcome or ("" if plant.kind == "crop" else "not_reached")
        return left

    def _touching(self, low: np.ndarray, high: np.ndarray) -> list[Plant]:
        (x0, y0), (x1, y1) = low.tolist(), high.tolist()
        return [
            plant
            for plant in self.plants.values()
            if plant.box[0] <= x1 and plant.box[2] >= x0
            if plant.box[1] <= y1 and plant.box[3] >= y0
        ]

    def _label(self, state: np.ndarray) -> tuple[tuple[np.ndarray, ...], np.ndarray, np.ndarray]:
        """Rows and columns of vegetation, each one's label, and which labels are weeds.

        Weeds and protected plants are grouped apart, so a weed touching a crop is its own plant.
        """
        found, labels = [], []
        is_weed: list[bool] = []
        for low, high in ((Cell.WEED, Cell.WEED), (Cell.CROP, Cell.UNCERTAIN)):
            chosen = cv2.inRange(state, (int(low),), (int(high),))
            found.append(np.flatnonzero(chosen > 0))
            count, groups = cv2.connectedComponents(cv2.dilate(chosen, self._leaf_gap))
            labels.append(groups.ravel()[found[-1]] + len(is_weed))
            is_weed += [low == Cell.WEED] * count
        cells = np.divmod(np.concatenate(found), state.shape[1])
        return cells, np.concatenate(labels), np.array(is_weed)

    def _measure(
        self,
        ground: GroundMap,
        window: Window,
        cells: tuple[np.ndarray, ...],
        labels: np.ndarray,
        is_weed: np.ndarray,
    ) -> dict[int, Plant]:
        """A plant for each label that is more than a speck, as yet with id 0."""
        count, cover = len(is_weed), ground.cover[window][cells]
        origin = ground.odom_from_cells @ grid_transform(window[1].start, window[0].start, 1)
        x, y = (cells[1 - axis] * ground.cell_m + origin[axis, 2] for axis in (0, 1))
        weights = (cover, ground.weed[window][cells], cover * x, cover * y)
        total, *sums = (np.bincount(labels, weight, count) for weight in weights)
        boxes = np.repeat([[np.inf], [np.inf], [-np.inf], [-np.inf]], count, axis=1)
        for bound, values, best in zip(boxes, (x, y) * 2, _LOWEST_THEN_HIGHEST, strict=True):
            best.at(bound, labels, values)

        areas = total / 255 * self._settings.cell_mm**2
        kept = np.flatnonzero(areas >= _MIN_AREA_MM2)
        table = np.vstack([areas[kept], np.array(sums)[:, kept] / total[kept], boxes[:, kept]])
        plants = {}
        for label, (area, score, x_m, y_m, *box) in zip(
            kept.tolist(), table.T.tolist(), strict=True
        ):
            kind: Kind = "weed" if is_weed[label] else "crop" if score < 0.5 else "uncertain"
            confidence = 1 - score if kind == "crop" else score
            plants[label] = Plant(0, kind, x_m, y_m, area, confidence, tuple(box))
        return plants


def _inherit(
    found: dict[int, Plant], earlier: dict[int, Plant], labels: np.ndarray, old_ids: np.ndarray
) -> None:
    """Pass each earlier id on to the plant that shares the most cells with it."""
    pairs, shared = np.unique(labels.astype(np.int64) << 32 | old_ids, return_counts=True)
    for pair in pairs[np.argsort(-shared, kind="stable")].tolist():
        plant, old_id = found.get(pair >> 32), pair & 0xFFFFFFFF
        if plant and not plant.id and (old := earlier.pop(old_id, None)):
            plant.id, plant.outcome, plant.in_time = old.id, old.outcome, old.in_time
