"""A drive along a simulated row, read like a recording."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import cv2
import numpy as np

from rowsight import messages
from rowsight.motion import SECOND
from rowsight.simulation.orchard.row import CAMERA, TREE_SPACING_M, Row, View
from rowsight.streams import Input, Received

_START_NS = 1_800_000_000 * SECOND
_LEGS_M = (5.5, -3.6, 4.5, -0.8)  # the long way back takes a whole view's apples out of sight
_STOP_S = 0.4
_DEPTH_NOISE = 0.004  # as a share of the distance
_DEPTH_HOLES = 0.04


@dataclass(frozen=True)
class RowDrive:
    trees: int = 8
    distance_m: float = 2.0
    speed_m_s: float = 0.8
    rate_hz: float = 10
    route: str = "reversing"
    seed: int = 0

    def places_m(self) -> np.ndarray:
        """Where the camera is at each frame."""
        end_m, step_m = (self.trees - 1) * TREE_SPACING_M + 1, self.speed_m_s / self.rate_hz
        legs = _LEGS_M if self.route == "reversing" else (end_m + 1,)
        places, leg = [-1.0], 0
        while places[-1] < end_m - 1e-6:
            goal_m = min(places[-1] + legs[leg % len(legs)], end_m)
            steps = math.ceil(abs(goal_m - places[-1]) / step_m)
            places += np.linspace(places[-1], goal_m, steps + 1)[1:].tolist()
            places += [goal_m] * round(_STOP_S * self.rate_hz)
            leg += 1
        return np.array(places)


class SimulatedCamera:
    """It bobs and shakes, and the light changes. `view` is the latest frame's."""

    name = "simulated orchard"
    view: View

    def __init__(self, drive: RowDrive) -> None:
        self._drive, self._places_m = drive, drive.places_m()
        self.frames: int | None = len(self._places_m)
        self.warnings: list[str] = []

    def views(self) -> Iterator[View]:
        drive = self._drive
        row, rng = Row(drive.trees, drive.distance_m, drive.seed), np.random.default_rng(drive.seed)
        height, width = CAMERA.image_height, CAMERA.image_width
        grain = rng.integers(-5, 6, (2 * height, width, 3), np.int8)
        ripple = rng.normal(1, _DEPTH_NOISE, (2 * height, width)).astype(np.float32)
        ripple[rng.random(ripple.shape) < _DEPTH_HOLES] = 0
        for number, x_m in enumerate(self._places_m):
            bob_m = 0.02 * math.sin(3.1 * x_m) + 0.01 * math.sin(number / 3)
            rgb, depth_mm, shown = row.view(x_m, bob_m, tuple(rng.normal(0, 2, 2)))
            noise = np.s_[(top := rng.integers(height)) : top + height]
            light = 1 + 0.2 * math.sin(number / 17)
            rgb = cv2.GaussianBlur(rgb, (5, 3), 0.9, sigmaY=0.7)
            rgb = cv2.addWeighted(rgb, light, grain[noise], 1, 0, dtype=cv2.CV_8U)
            yield View(rgb, cv2.multiply(depth_mm, ripple[noise], dtype=cv2.CV_16U), shown)

    def read(self, inputs: Mapping[str, Input]) -> Iterator[Received]:
        for number, view in enumerate(self.views()):
            self.view = view
            stamp_ns = _START_NS + round(number / self._drive.rate_hz * SECOND)
            if "info" in inputs:
                yield Received("info", stamp_ns, messages.camera_info(CAMERA, stamp_ns))
            if "depth" in inputs:
                yield Received("depth", stamp_ns, messages.image(self.view.depth_mm, stamp_ns))
            yield Received("rgb", stamp_ns, messages.image(self.view.rgb, stamp_ns))
