"""A test bench for the controller: round plants, a perfect camera and valves with lags."""

from dataclasses import dataclass

import numpy as np

from helpers import MS, T0, config
from rowsight.motion import Now, Pose
from rowsight.weeding.controller import Controller
from rowsight.weeding.events import Arm, Observation, Tick

SCORES = {"crop": 0.01, "uncertain": 0.6, "weed": 0.98}


@dataclass
class Disc:
    """In metres, where the robot starts at the origin heading along x."""

    kind: str
    x: float
    y: float
    radius: float = 0.008

    @property
    def centre(self):
        return complex(self.x, self.y)


class Bench:
    def __init__(self, plants, speed=0.5, turn=0.0, heading=0.0, view_x=(0.1, 0.4), **changes):
        self.plants, self.config = plants, config(**changes)
        self.controller = Controller(self.config)
        self.own = Pose(T0, 0, 0, 0, speed, 0, turn)
        self.odom = Pose(T0, -302.3, 439.8, heading, speed, 0, turn)
        self.view_x, self.now = view_x, T0
        self.steps = []
        self.send(Arm(True))

    def send(self, event, steady_ns=None):
        self.steps.append(self.controller.step(event, Now(self.now, steady_ns or self.now)))
        return self.steps[-1].schedule

    def observation(self, stamp_ns):
        pose, cell = self.own.predicted(stamp_ns), self.config.map.cell_mm / 1000
        grid = np.arange(*self.view_x, cell) + 1j * np.arange(-0.27, 0.27, cell)[:, None]
        layers = np.zeros((*grid.shape, 3), np.uint8)
        layers[..., 0] = 255
        for plant in sorted(self.plants, key=lambda plant: plant.kind != "weed"):
            centre = (plant.centre - complex(pose.x, pose.y)) * np.exp(-1j * pose.yaw)
            if self.view_x[0] - plant.radius < centre.real < self.view_x[1] + plant.radius:
                layers[np.abs(grid - centre) <= plant.radius, 1:] = 255, 255 * SCORES[plant.kind]
        return Observation(stamp_ns, self.view_x[0], -0.27, cell, layers)

    def drive(self, seconds, frames=True, odometry=True, latency_ms=20):
        for _ in range(round(seconds * 50)):
            self.now += 20 * MS
            if odometry:
                self.send(self.odom.predicted(self.now))
            else:
                self.send(Tick())
            if frames and (self.now - T0) % (60 * MS) == 0:
                self.send(self.observation(self.now - latency_ms * MS))
        return self

    def finish(self):
        self.steps.append(self.controller.finish())
        return self

    @property
    def pulses(self):
        return [pulse for step in self.steps for pulse in step.pulses]

    @property
    def mapped(self):
        return [plant for step in self.steps for plant in step.retired]

    def gap(self, plant):
        """The least distance from a plant's edge to spray, worked out from the pulses alone."""
        boom, least = self.config.boom, np.inf
        for nozzle, open_ns, close_ns in self.pulses:
            start = (open_ns - T0) / 1e9 + boom.open_lag_ms / 1000
            end = (close_ns - T0) / 1e9 + boom.close_lag_ms / 1000
            if start < end:
                position, yaw = self.own.path(np.linspace(start, end, 200))
                offset = (plant.centre - position) * np.exp(-1j * yaw) * 1000
                along = np.abs(offset.real - boom.x_mm) - boom.spray_length_mm / 2
                across = np.abs(offset.imag - boom.nozzles_y_mm[nozzle]) - boom.spray_width_mm / 2
                least = min(least, np.hypot(along.clip(0), across.clip(0)).min() / 1000)
        return least - plant.radius

    def hit(self, plant):
        return self.gap(plant) == -plant.radius
