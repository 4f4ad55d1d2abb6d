"""Projection between image pixels and flat ground in `base_link`."""

import math

import cv2
import numpy as np
from pydantic import Field

from rowsight.camera.calibration import Intrinsics
from rowsight.errors import RowsightError
from rowsight.settings import Section

MAX_VIEW_M = 4.0

_LOOKING_DOWN = np.array([[0, -1, 0], [-1, 0, 0], [0, 0, -1]])


class Mount(Section):
    """Where the camera is. With no angles it looks straight down, the image's top to the front."""

    height_mm: float = Field(ge=20, le=5000, description="Height of the lens above the ground.")
    x_mm: float = Field(0, description="Distance ahead of `base_link`.")
    y_mm: float = Field(0, description="Distance to the left of `base_link`.")
    roll_deg: float = Field(0, description="About the robot's x axis: positive looks left.")
    pitch_deg: float = Field(0, description="About the robot's y axis: positive looks back.")
    yaw_deg: float = Field(0, description="About the vertical: positive turns the image top left.")

    @property
    def position(self) -> np.ndarray:
        return np.array([self.x_mm, self.y_mm, self.height_mm]) / 1000

    @property
    def base_from_optical(self) -> np.ndarray:
        angles = np.radians([self.roll_deg, self.pitch_deg, self.yaw_deg])
        roll, pitch, yaw = (cv2.Rodrigues(axis)[0] for axis in np.diag(angles))
        return yaw @ pitch @ roll @ _LOOKING_DOWN

    def rays_to(self, points: np.ndarray) -> np.ndarray:
        """For ground points (..., 2), where their rays cross z = 1 in the optical frame."""
        rotation = self.base_from_optical
        optical = points @ rotation[:2] - self.position @ rotation
        return optical[..., :2] / optical[..., 2:]

    @staticmethod
    def keys_of(base_from_optical: np.ndarray, position_m: np.ndarray) -> dict[str, float]:
        """The settings that describe this pose of the optical frame."""
        turn = base_from_optical @ _LOOKING_DOWN.T
        angles = (
            math.atan2(turn[2, 1], turn[2, 2]),
            math.atan2(-turn[2, 0], math.hypot(turn[0, 0], turn[1, 0])),
            math.atan2(turn[1, 0], turn[0, 0]),
        )
        keys = ("x_mm", "y_mm", "height_mm", "roll_deg", "pitch_deg", "yaw_deg")
        values = [*(1000 * position_m).round(2).tolist(), *np.degrees(angles).round(3).tolist()]
        return dict(zip(keys, values, strict=True))


class GroundProjection:
    """`outline` is the edge of the view on the ground; `px_per_mm` its mean resolution."""

    def __init__(self, intrinsics: Intrinsics, mount: Mount) -> None:
        self.intrinsics, self._mount = intrinsics, mount
        self._rotation, self._position = mount.base_from_optical, mount.position
        width, height = intrinsics.size_wh
        corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1], [0, 0]]) * [width - 1, height - 1]
        border = np.linspace(corners[:-1], corners[1:], 16, endpoint=False, axis=1).reshape(-1, 2)
        self.outline = self.to_ground(border)
        if not np.ptp(self.outline, axis=0).max() <= MAX_VIEW_M:
            raise RowsightError(
                f"the camera sees the horizon, or more than {MAX_VIEW_M:g} m of ground: "
                "check camera.mount and the calibration"
            )
        area_m2 = cv2.contourArea(self.outline.astype(np.float32))
        self.px_per_mm = math.sqrt((width - 1) * (height - 1) / area_m2) / 1000

    def to_ground(self, pixels: np.ndarray) -> np.ndarray:
        """Pixels (..., 2) to ground points in metres; NaN above the horizon."""
        rays = self.intrinsics.rays(pixels) @ self._rotation[:, :2].T + self._rotation[:, 2]
        descent = np.where(rays[..., 2:] < 0, -rays[..., 2:], np.nan)
        return self._position[:2] + rays[..., :2] * self._position[2] / descent

    def to_pixels(self, points: np.ndarray) -> np.ndarray:
        """The inverse of `to_ground`, for points in view."""
        return self.intrinsics.pixels(self._mount.rays_to(points))
