"""Planning strikes of a stamp or laser: one for each small weed, at its centre."""

import cmath
import math
from collections.abc import Iterable, Sequence

import numpy as np

from rowsight.motion import MILLISECOND, SECOND, Pose, as_xy
from rowsight.weeding.ground_map import GroundMap
from rowsight.weeding.margins import Margin
from rowsight.weeding.plants import Plant
from rowsight.weeding.schedule import Strike
from rowsight.weeding.tool_settings import PointToolSettings

_NOTICE_NS = 10 * MILLISECOND  # a new strike lies this far ahead, so that it reaches the tool
_INSET_M = 0.002  # new strikes keep this far inside the reach, as later poses still move them
_LOOKAHEAD_NS = 300 * MILLISECOND
_STEP_NS = MILLISECOND


class PointTool:
    def __init__(self, settings: PointToolSettings) -> None:
        self.low, self.high = np.array([settings.reach_x_mm, settings.reach_y_mm]).T / 1000
        """The corners of its reach, in `base_link`."""
        self.lag_ns = round(settings.lag_ms * MILLISECOND)
        self.radius_m = settings.radius_mm / 1000
        self._cycle_ns = round(settings.cycle_ms * MILLISECOND)
        self._free_ns = 0

    def fired(self, strike: Strike) -> None:
        self._free_ns = strike.fire_ns + self._cycle_ns

    def forget(self) -> None:
        self._free_ns = 0

    def plan(
        self,
        ground: GroundMap,
        plants: Iterable[Plant],
        pose: Pose,
        now_ns: int,
        announced: Sequence[Strike],
        margin: Margin,
    ) -> list[Strike]:
        """Announced strikes keep their times. Then the weed that leaves the reach first is next."""
        offsets = np.arange(0, _LOOKAHEAD_NS, _STEP_NS)
        position, yaw = pose.path((now_ns + self.lag_ns - pose.stamp_ns + offsets) / SECOND)
        middle = pose.to_odom(complex(*(self.low + self.high) / 2))
        near_m = math.dist(self.low, self.high) + abs(position[-1] - complex(pose.x, pose.y))
        kept = {strike.plant_id: strike.fire_ns for strike in announced if strike.fire_ns > now_ns}

        chances = []
        for plant in plants:
            centre = complex(plant.x_m, plant.y_m)
            if plant.tool != "point" or abs(centre - middle) > near_m:
                continue
            inset_m = 0 if plant.id in kept else _INSET_M
            in_base = as_xy((centre - position) * np.exp(-1j * yaw))
            inside = ((in_base >= self.low + inset_m) & (in_base <= self.high - inset_m)).all(1)
            if inside.any() and self._may_strike(ground, centre, pose.yaw, margin):
                first_ns, last_ns = (now_ns + offsets[inside][[0, -1]]).tolist()
                chances.append((kept.get(plant.id, math.inf), last_ns, plant.id, first_ns, centre))

        strikes, free_ns = [], self._free_ns
        for _, last_ns, plant_id, first_ns, centre in sorted(chances):
            fire_ns = max(kept.get(plant_id, now_ns + _NOTICE_NS), first_ns, free_ns)
            if fire_ns <= last_ns:
                there = pose.predicted(fire_ns + self.lag_ns)
                aim = (centre - complex(there.x, there.y)) * np.exp(-1j * there.yaw)
                x_m, y_m = as_xy(aim).clip(self.low, self.high).tolist()
                strikes.append(Strike(plant_id, fire_ns, x_m, y_m))
                free_ns = fire_ns + self._cycle_ns
        return strikes

    def spot(self, centre: complex) -> np.ndarray:
        """The corners of a square that fits in the spot around a point."""
        return as_xy(centre + self.radius_m * np.array([1, 1j, -1, -1j]))

    def _may_strike(self, ground: GroundMap, centre: complex, yaw: float, margin: Margin) -> bool:
        if ground.treated[ground.window(as_xy(centre))].any():
            return False
        along = cmath.rect(margin.along_m, yaw)
        return ground.is_clear(centre, along, self.radius_m + margin.around_m)
