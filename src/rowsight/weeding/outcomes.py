"""What became of each weed that its tool has passed."""

import math
from collections.abc import Callable, Iterable

import numpy as np

from rowsight.motion import SECOND, Pose
from rowsight.weeding.boom import Boom
from rowsight.weeding.ground_map import Cell, Dose, GroundMap
from rowsight.weeding.margins import Margin
from rowsight.weeding.plants import TREATED, Plant, Tool
from rowsight.weeding.point_tool import PointTool
from rowsight.weeding.schedule import State

# What kept a tool away, in the order in which it is blamed.
_OBSTACLES = {Cell.CROP: "near_crop", Cell.UNCERTAIN: "uncertain", Cell.UNSEEN: "out_of_reach"}


class Judge:
    def __init__(
        self, boom: Boom, point_tool: PointTool | None, is_in_zone: Callable[[complex], bool]
    ) -> None:
        self._boom, self._point_tool, self._is_in_zone = boom, point_tool, is_in_zone

    def judge(
        self,
        ground: GroundMap,
        plants: Iterable[Plant],
        pose: Pose,
        state: State,
        margins: dict[Tool, Margin],
    ) -> None:
        """Give each weed that has just been passed its outcome. Reversing reopens the case."""
        boom, cos, sin = self._boom, math.cos(pose.yaw), math.sin(pose.yaw)
        for plant in plants:
            if plant.outcome in TREATED or plant.kind == "crop":
                continue
            rear_m, lag_ns = boom.x_m, boom.open_lag_ns
            if plant.tool == "point" and self._point_tool:
                rear_m, lag_ns = self._point_tool.low[0], self._point_tool.lag_ns
            x0, y0, x1, y1 = plant.box
            far_x, far_y = (x1 if cos > 0 else x0) - pose.x, (y1 if sin > 0 else y0) - pose.y
            ahead_m = far_x * cos + far_y * sin - rear_m
            if ahead_m > max(pose.forward_m_s, 0) * lag_ns / SECOND:
                plant.outcome, plant.in_time = "", plant.in_time or plant.tool is not None
            elif ahead_m < -boom.length_m and not plant.outcome:
                left_m = (plant.y_m - pose.y) * cos - (plant.x_m - pose.x) * sin
                plant.outcome = self._outcome(ground, plant, left_m, state, margins)

    def _outcome(
        self,
        ground: GroundMap,
        plant: Plant,
        left_m: float,
        state: State,
        margins: dict[Tool, Margin],
    ) -> str:
        window = ground.window(plant.corners)
        own = ground.plant_ids[window] == plant.id
        if dose := ground.treated[window][own].max(initial=Dose.NONE):
            ground.targets[window][own], plant.tool = 0, None
            return "struck" if dose == Dose.STRUCK else "sprayed"
        if plant.kind == "uncertain":
            return "uncertain"
        if not plant.tool:
            return "too_small"

        if plant.tool == "point" and (tool := self._point_tool):
            in_reach, size_m = tool.low[1] <= left_m <= tool.high[1], tool.radius_m
        else:
            size_m = self._boom.width_m
            in_reach = np.abs(self._boom.nozzles.imag - left_m).min() <= size_m / 2
        if not in_reach:
            return "out_of_reach"
        if state != "working":
            return state
        if self._is_in_zone(complex(plant.x_m, plant.y_m)):
            return "no_spray_zone"
        if not plant.in_time:
            return "too_late"
        border_m = size_m + sum(margins[plant.tool]) + ground.cell_m
        around = ground.state[ground.window(plant.corners, border_m)]
        return next((why for cell, why in _OBSTACLES.items() if cell in around), "too_late")
