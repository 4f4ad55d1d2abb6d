"""The messages that a robot's camera, odometry and GNSS receiver send on a simulated drive."""

import cmath
import heapq
import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import shapely

from rowsight import messages
from rowsight.motion import MILLISECOND, SECOND, Pose
from rowsight.simulation.camera import SimulatedCamera
from rowsight.simulation.drive import Drive
from rowsight.simulation.field import Field
from rowsight.simulation.ground import Ground, Layer
from rowsight.streams import Input, Received
from rowsight.weeding.config import WeedingConfig
from rowsight.weeding.georeference import utm_epsg, utm_projection

_NIR_SKEW_NS = 300_000  # the sensors are separate devices, with separate stamps
_FIX_PERIOD_NS, _FIX_SIGMA_M = SECOND // 5, 0.015
_FARM_LON_LAT = 7.0, 50.6
_RUN_UP_M = 2.0


class SimulatedRobot:
    """A `Recording` that is drawn as it is read.

    The rows run east. If the config has no-spray zones, they lead into the first of them.
    """

    def __init__(
        self,
        config: WeedingConfig,
        drive: Drive,
        ground: Ground | None = None,
        colour: Layer = "rgb",
    ) -> None:
        """`colour` is the layer that the RGB sensor sees."""
        self.drive, self.ground = drive, ground or Field(drive.seed)
        self._config, self._colour = config, colour
        self.cameras = {
            sensor: SimulatedCamera(config.camera, sensor, drive.height_error_mm)
            for sensor in ("rgb", "nir")
        }
        self.name = self.ground.name
        self.frames: int | None = len(drive.frame_stamps)
        self.warnings: list[str] = []
        self._farm = _FARM_LON_LAT
        if config.gnss and (zones := config.gnss.no_spray_zones):
            self._farm = min((x, y) for x, y in shapely.get_coordinates(zones.parts[0]))

    def read(self, inputs: Mapping[str, Input]) -> Iterator[Received]:
        drive = self.drive
        odometry = (Received("odometry", ns, self.odometry(ns)) for ns in drive.odometry_stamps)
        fix_stamps = drive.stamps(_FIX_PERIOD_NS) if "gnss" in inputs else ()
        fixes = (Received("gnss", ns, self.fix(ns)) for ns in fix_stamps)
        frames = (
            Received(role, stamp_ns, message)
            for stamp_ns in drive.frame_stamps
            for role, message in self.frame(stamp_ns, inputs).items()
        )
        return heapq.merge(odometry, fixes, frames, key=lambda received: received.arrival_ns)

    def odometry(self, stamp_ns: int) -> Any:
        drive, rng = self.drive, self._rng(stamp_ns, 0)
        true = drive.pose_in_field(self._true_time(stamp_ns, rng))
        heading = math.radians(drive.heading_deg)
        place = complex(true.x, true.y)
        yaw = true.yaw
        forward = true.forward_m_s
        turn = true.turn_rad_s
        if drive.noisy and forward:
            place += complex(*rng.normal(0, 0.0003, 2))
            yaw, forward, turn = rng.normal(
                [yaw, forward, turn], [0.0005, 0.002 + abs(forward) / 100, 0.005]
            ).tolist()
        if drive.noisy:  # a drift of up to 2 mm in a metre
            place += 0.003 * complex(math.sin(true.x * 0.7), math.sin(true.x * 0.4))
        scale = (1 + drive.slip_percent / 100) / self._config.odometry.scale
        place *= scale * cmath.exp(1j * heading)
        pose = Pose(stamp_ns, place.real, place.imag, yaw + heading, scale * forward, 0, turn)
        return messages.odometry(pose)

    def fix(self, stamp_ns: int) -> Any:
        gnss = self._config.gnss
        assert gnss
        place = self.drive.pose_in_field(stamp_ns).to_odom(complex(gnss.x_mm, gnss.y_mm) / 1000)
        if self.drive.noisy:
            place += complex(*self._rng(stamp_ns, 1).normal(0, _FIX_SIGMA_M, 2))
        longitude, latitude = self.to_lon_lat(place)
        return messages.build(
            "sensor_msgs/msg/NavSatFix",
            header=messages.header(stamp_ns, "gnss"),
            latitude=latitude,
            longitude=longitude,
            position_covariance=np.eye(3).ravel() * _FIX_SIGMA_M**2,
            position_covariance_type=2,
        )

    def to_lon_lat(self, place: complex) -> tuple[float, float]:
        """Where a point of the ground is on the earth."""
        project = utm_projection(utm_epsg(*self._farm)).transform
        utm = complex(*project(*self._farm)) - _RUN_UP_M + place
        return project(utm.real, utm.imag, direction="INVERSE")

    def frame(self, stamp_ns: int, inputs: Mapping[str, Input]) -> dict[str, Any]:
        """The camera's messages for one exposure, by role."""
        pose, sent = self.drive.pose_in_field(self._true_time(stamp_ns, self._rng(stamp_ns, 2))), {}
        sensors: dict[str, tuple[Layer, int]] = {
            "rgb": (self._colour, 0),
            "nir": ("nir", _NIR_SKEW_NS),
        }
        for sensor, (layer, skew_ns) in sensors.items():
            stamp = stamp_ns + skew_ns
            if f"{sensor}_info" in inputs:
                sent[f"{sensor}_info"] = messages.camera_info(
                    self.cameras[sensor].intrinsics, stamp
                )
            if sensor in inputs:
                sent[sensor] = messages.image(self.photograph(layer, pose), stamp)
        return sent

    def photograph(self, layer: Layer, pose: Pose) -> np.ndarray:
        return self.cameras["nir" if layer == "nir" else "rgb"].photograph(self.ground, layer, pose)

    def _rng(self, stamp_ns: int, sensor: int) -> np.random.Generator:
        """Seeded by the stamp, so that a message is the same whenever it is drawn."""
        return np.random.default_rng([self.drive.seed, sensor, stamp_ns])

    def _true_time(self, stamp_ns: int, rng: np.random.Generator) -> int:
        return stamp_ns + round(rng.uniform(-1, 1) * self.drive.stamp_jitter_ms * MILLISECOND)
