"""The messages that the node publishes and that replay writes to its bag."""

from collections.abc import Iterable
from typing import Any

import cv2
import numpy as np

from rowsight.messages import build, header, nanoseconds, time
from rowsight.weeding.ground_map import Cell, GroundMap
from rowsight.weeding.plants import TREATED, Plant
from rowsight.weeding.schedule import Pulse, Schedule

_OCCUPANCY = {Cell.SOIL: 0, Cell.CROP: 25, Cell.UNCERTAIN: 50, Cell.WEED: 100, Cell.UNSEEN: -1}
_OCCUPANCY_TABLE = np.array([_OCCUPANCY.get(state, -1) for state in range(256)], np.int8)  # type: ignore[call-overload]
_MARKER_COLOURS = {
    "crop": (0.1, 0.7, 0.2),
    "weed": (0.9, 0.15, 0.15),
    "uncertain": (0.95, 0.65, 0.0),
    "treated": (0.4, 0.65, 0.95),
    "nozzle": (0.5, 0.5, 0.5),
    "open_nozzle": (0.0, 0.3, 1.0),
}
_CUBE_LIST, _SPHERE_LIST, _DELETE = 6, 7, 2
_DOT_M = 0.02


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


def read_commands(message: Any) -> Schedule:
    """The inverse of `commands`."""
    times = message.header.stamp, message.expires_at, message.frame_stamp
    stamp_ns, expires_ns, frame_ns = map(nanoseconds, times)
    pulses = (
        Pulse(p.nozzle, nanoseconds(p.open_at), nanoseconds(p.close_at)) for p in message.pulses
    )
    return Schedule(message.number, stamp_ns, expires_ns, message.state, frame_ns, tuple(pulses))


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


def markers(mapped: Iterable[Plant], nozzles: np.ndarray, schedule: Schedule, frame_id: str) -> Any:
    """A dot for each plant, and for each nozzle, which is given as x + iy in odom."""
    spraying = {pulse.nozzle for pulse in schedule.pulses if pulse.open_ns <= schedule.stamp_ns}
    dots: dict[str, list[complex]] = {name: [] for name in _MARKER_COLOURS}
    for plant in mapped:
        name = "treated" if plant.outcome in TREATED else plant.kind
        dots[name].append(complex(plant.x_m, plant.y_m))
    for number, nozzle in enumerate(nozzles.tolist()):
        dots["open_nozzle" if number in spraying else "nozzle"].append(nozzle)
    entries = [
        {
            "header": header(schedule.stamp_ns, frame_id),
            "ns": name,
            "type": _CUBE_LIST if name.endswith("nozzle") else _SPHERE_LIST,
            "action": 0 if points else _DELETE,
            "pose": {"orientation": {"w": 1.0}},
            "scale": dict.fromkeys("xyz", _DOT_M),
            "color": dict(zip("rgba", (*_MARKER_COLOURS[name], 1.0), strict=True)),
            "points": [{"x": point.real, "y": point.imag, "z": _DOT_M / 2} for point in points],
        }
        for name, points in dots.items()
    ]
    return build("visualization_msgs/msg/MarkerArray", markers=entries)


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
