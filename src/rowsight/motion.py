"""Planar poses in `odom`: metres, radians and integer nanoseconds."""

import cmath
import math
from bisect import bisect_left
from collections import deque
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike

MILLISECOND = 1_000_000
SECOND = 1_000_000_000

_JUMP_M, _JUMP_RAD = 0.03, 0.05  # allowed on top of half the motion that the velocities explain

Points = TypeVar("Points", complex, np.ndarray)


class Now(NamedTuple):
    """Stamps and commands are in ROS time; watchdogs also use a clock that never stops."""

    ros_ns: int
    steady_ns: int


@dataclass(frozen=True)
class Pose:
    """Where `base_link` is at a stamp, with its velocity in its own frame."""

    stamp_ns: int
    x: float
    y: float
    yaw: float
    forward_m_s: float = 0.0
    left_m_s: float = 0.0
    turn_rad_s: float = 0.0

    @property
    def is_finite(self) -> bool:
        return math.isfinite(
            self.x + self.y + self.yaw + self.forward_m_s + self.left_m_s + self.turn_rad_s
        )

    @property
    def odom_from_base(self) -> np.ndarray:
        """The homogeneous 3x3 transform."""
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        return np.array([[cos, -sin, self.x], [sin, cos, self.y], [0, 0, 1]])

    def to_odom(self, points: Points) -> Points:
        """From `base_link`, with points as x + iy."""
        return complex(self.x, self.y) + cmath.exp(1j * self.yaw) * points

    def path(self, seconds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Positions (as x + iy) and headings after each time, at constant velocity."""
        turned = self.turn_rad_s * seconds
        chord = complex(self.forward_m_s, self.left_m_s) * seconds * np.sinc(turned / math.tau)
        position = complex(self.x, self.y) + chord * np.exp(1j * (self.yaw + turned / 2))
        return position, self.yaw + turned

    def predicted(self, stamp_ns: int) -> "Pose":
        position, yaw = self.path(np.array((stamp_ns - self.stamp_ns) / SECOND))
        x, y = float(position.real), float(position.imag)
        return replace(self, stamp_ns=stamp_ns, x=x, y=y, yaw=float(yaw))


class PoseHistory:
    """The latest poses, in order, to look up where the robot was at a frame's stamp."""

    def __init__(self, max_gap_ns: int) -> None:
        self.max_gap_ns = max_gap_ns
        self._poses: deque[Pose] = deque(maxlen=4096)

    @property
    def latest(self) -> Pose | None:
        return self._poses[-1] if self._poses else None

    def add(self, pose: Pose) -> None:
        self._poses.append(pose)

    def at(self, stamp_ns: int) -> Pose | None:
        """Interpolate, or predict a little past the latest pose; None where poses are missing."""
        index = bisect_left(self._poses, stamp_ns, key=lambda pose: pose.stamp_ns)
        after = self._poses[index] if index < len(self._poses) else None
        if after and after.stamp_ns == stamp_ns:
            return after
        if index == 0:
            return None
        before = self._poses[index - 1]
        gap_ns = (after.stamp_ns if after else stamp_ns) - before.stamp_ns
        if gap_ns > self.max_gap_ns:
            return None
        if after is None:
            return before.predicted(stamp_ns)
        share = (stamp_ns - before.stamp_ns) / gap_ns
        return replace(
            before,
            stamp_ns=stamp_ns,
            x=before.x + share * (after.x - before.x),
            y=before.y + share * (after.y - before.y),
            yaw=before.yaw + share * math.remainder(after.yaw - before.yaw, math.tau),
        )


def is_jump(last: Pose, pose: Pose) -> bool:
    """Whether the velocities cannot explain the way from one pose to the next."""
    expected = last.predicted(pose.stamp_ns)
    half_s = (pose.stamp_ns - last.stamp_ns) / SECOND / 2
    speed = max(math.hypot(p.forward_m_s, p.left_m_s) for p in (last, pose))
    turn = max(abs(last.turn_rad_s), abs(pose.turn_rad_s))
    off_m = math.hypot(pose.x - expected.x, pose.y - expected.y)
    off_rad = abs(math.remainder(pose.yaw - expected.yaw, math.tau))
    slack = half_s * half_s  # what an unseen acceleration adds over a gap in odometry
    return off_m > _JUMP_M + speed * half_s + slack or off_rad > _JUMP_RAD + turn * half_s + slack


def as_xy(points: ArrayLike) -> np.ndarray:
    """Points given as x + iy, with shape (..., 2)."""
    return np.asarray(points, np.complex128)[..., None].view(np.float64)


def spread(extent_m: float, spacing_m: float) -> np.ndarray:
    """Offsets from one end of a centred extent to the other, at most `spacing_m` apart."""
    return np.linspace(-extent_m / 2, extent_m / 2, math.ceil(extent_m / spacing_m) + 1)


def grid_transform(x: float, y: float, cell: float) -> np.ndarray:
    """The 3x3 transform from (column, row) to metres, for a grid with cell (0, 0) at x, y."""
    return np.array([[cell, 0, x], [0, cell, y], [0, 0, 1]])


def transform_points(matrix: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Apply an affine 3x3 transform to points of shape (..., 2)."""
    return points @ matrix[:2, :2].T + matrix[:2, 2]
