"""The messages that the node publishes and that replay writes to its bag."""

from collections.abc import Iterable
from typing import Any

import cv2
import numpy as np

from rowsight.recordings.messages import build, header, time
from rowsight.weeding.ground_map import Cell, GroundMap
from rowsight.weeding.plants import Plant
from rowsight.weeding.schedule import Schedule

_OCCUPANCY = {Cell.SOIL: 0, Cell.CROP: 25, Cell.UNCERTAIN: 50, Cell.WEED: 100, Cell.UNSEEN: -1}
_OCCUPANCY_TABLE = np.array([_OCCUPANCY.get(state, -1) for state in range(256)], np.int8)  # type: ignore[call-overload]


def commands(schedule: Schedule) -> Any:
    return build(
        "rowsight_msgs/msg/SpraySchedule",
        header=header(schedule.stamp_ns, "base_link"),
        number=schedule.number,
        expires_at=time(schedule.expires_ns),
        frame_stamp=time(schedule.frame_stamp_ns),
        state=schedule.state,
        pulses=[
            {"nozzle": nozzle, "open_at": time(open_ns), "close_at": time(close_ns)}
            for nozzle, open_ns, close_ns in schedule.pulses
        ],
    )


def strikes(schedule: Schedule) -> Any:
    return build(
        "rowsight_msgs/msg/StrikeSchedule",
        header=header(schedule.stamp_ns, "base_link"),
        number=schedule.number,
        expires_at=time(schedule.expires_ns),
        strikes=[
            {"plant_id": plant_id, "fire_at": time(fire_ns), "position": {"x": x_m, "y": y_m}}
            for plant_id, fire_ns, x_m, y_m in schedule.strikes
        ],
    )


def plants(mapped: Iterable[Plant], stamp_ns: int, frame_id: str) -> Any:
    entries = [
        {
            "id": plant.id,
            "kind": plant.kind,
            "position": {"x": plant.x_m, "y": plant.y_m},
            "area_mm2": plant.area_mm2,
            "confidence": plant.confidence,
            "outcome": plant.outcome,
        }
        for plant in mapped
    ]
    return build("rowsight_msgs/msg/PlantArray", header=header(stamp_ns, frame_id), plants=entries)


def weed_map(ground: GroundMap, stamp_ns: int, frame_id: str) -> Any:
    x, y = ground.odom_from_cells[:2, 2] - ground.cell_m / 2
    return build(
        "nav_msgs/msg/OccupancyGrid",
        header=header(stamp_ns, frame_id),
        info={
            "map_load_time": time(stamp_ns),
            "resolution": ground.cell_m,
            "width": ground.side,
            "height": ground.side,
            "origin": {"position": {"x": x, "y": y}, "orientation": {"w": 1.0}},
        },
        data=cv2.LUT(ground.state, _OCCUPANCY_TABLE).ravel(),
    )
