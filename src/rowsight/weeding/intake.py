"""Sorts a machine's messages into events and frame pairs, and keeps count of what is unusable."""

import math
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from rowsight.camera import static_transforms
from rowsight.camera.calibration import Intrinsics
from rowsight.camera.decoding import IMAGE_TYPES
from rowsight.camera.ground import Mount
from rowsight.camera.pairing import Pairer
from rowsight.camera.settings import CameraSettings
from rowsight.errors import RowsightError
from rowsight.messages import stamp_ns
from rowsight.motion import MILLISECOND, SECOND, Pose
from rowsight.streams import Input
from rowsight.weeding.config import WeedingConfig
from rowsight.weeding.events import EmergencyStop, Fix

INFO_TYPE, ODOMETRY_TYPE = "sensor_msgs/msg/CameraInfo", "nav_msgs/msg/Odometry"

_OTHER_CLOCK_NS = 2 * SECOND
_UNSTATED_SIGMA_M = 2.0


@dataclass(frozen=True)
class FramePair:
    """Image messages, still undecoded, so that a frame that is overtaken costs nothing."""

    stamp_ns: int
    rgb: Any
    nir: Any


@dataclass
class Geometry:
    """What is known so far of the camera: its mount, and the intrinsics of `rgb` and `nir`."""

    mount: Mount | None
    intrinsics: dict[str, Intrinsics] = field(default_factory=dict)

    @classmethod
    def configured(cls, camera: CameraSettings) -> "Geometry":
        """As far as it is known before any message has come."""
        streams = {"rgb": camera.rgb, "nir": camera.nir}.items()
        files = {role: s.calibration for role, s in streams if s and s.calibration}
        return cls(camera.mount, {role: Intrinsics.load(path) for role, path in files.items()})


Taken = Pose | Fix | EmergencyStop | FramePair


class Intake:
    """`inputs` lists what to feed it, by role. `faults` says what is wrong, by role."""

    def __init__(self, config: WeedingConfig, *, use_nir: bool) -> None:
        camera = config.camera
        streams = {"rgb": camera.rgb} | ({"nir": camera.nir} if use_nir and camera.nir else {})
        self.inputs = {
            "odometry": Input(config.odometry.topic, (ODOMETRY_TYPE,)),
            "stop": Input(config.emergency_stop_topic, ("std_msgs/msg/Bool",), required=False),
        }
        if gnss := config.gnss:
            needed = bool(gnss.no_spray_zones)
            self.inputs["gnss"] = Input(gnss.topic, ("sensor_msgs/msg/NavSatFix",), needed)
        if camera.mount_from_tf:
            self.inputs["tf"] = Input(static_transforms.TOPIC, ("tf2_msgs/msg/TFMessage",))
            self._transforms = static_transforms.StaticTransforms(camera.mount_from_tf)
        self.geometry = Geometry.configured(camera)
        for role, stream in streams.items():
            self.inputs[role] = Input(stream.topic, IMAGE_TYPES)
            if not stream.calibration and (role == "rgb" or not camera.nir_from_rgb):
                info = Input(stream.camera_info_topic, (INFO_TYPE,), required=role == "rgb")
                self.inputs[f"{role}_info"] = info
        self.received: Counter[str] = Counter()
        self.faults: dict[str, str] = {}
        self._unstamped, self._odometry_scale = 0, config.odometry.scale
        self._pairer: Pairer[Any] = Pairer(round(camera.max_skew_ms * MILLISECOND))

    @property
    def skipped(self) -> dict[str, int]:
        """RGB frames that made no pair, by cause."""
        return {"no_stamp": self._unstamped, "unpaired": self._pairer.unpaired[0]}

    @property
    def unpaired(self) -> int:
        """Images of either sensor that found no partner."""
        return sum(self._pairer.unpaired)

    @property
    def unpaired_fault(self) -> str:
        rgb, nir = (self.inputs[role].topic for role in ("rgb", "nir"))
        lone_rgb, lone_nir = self._pairer.unpaired
        return (
            f"images without a partner within max_skew_ms: {lone_rgb} on {rgb}, {lone_nir} on {nir}"
        )

    def receive(self, role: str, message: Any, arrival_ns: int) -> Taken | None:
        self.received[role] += 1
        self.faults.pop(role, None)
        topic = self.inputs[role].topic
        if role == "stop":
            return EmergencyStop(bool(message.data))
        if role in ("rgb_info", "nir_info", "tf"):
            try:
                self._learn_geometry(role, message)
            except RowsightError as error:
                self.faults[role] = str(error)
            return None

        stamp = stamp_ns(message)
        if stamp == 0:
            self.faults[role] = f"{topic}: its stamps are zero"
            self._unstamped += role == "rgb"
            return None
        if abs(offset := stamp - arrival_ns) > _OTHER_CLOCK_NS:
            self.faults[role] = f"{topic}: stamped by another clock, {offset / SECOND:+.0f} s off"

        if role == "odometry":
            return read_pose(message, self._odometry_scale)
        if role == "gnss":
            if not (fix := _fix(message)):
                self.faults[role] = f"{topic}: the receiver has no fix"
            return fix
        if "nir" not in self.inputs:
            return FramePair(stamp, message, None)
        pair = self._pairer.add(int(role == "nir"), stamp, message)
        return FramePair(stamp_ns(pair[0]), *pair) if pair else None

    def give_up_waiting(self) -> None:
        """Count the frames that still wait for a partner as unpaired."""
        self._pairer.clear()

    def _learn_geometry(self, role: str, message: Any) -> None:
        if role == "tf":
            self._transforms.add(message)
            self.geometry.mount = None  # so that a faulty new transform leaves no old mount
            self.geometry.mount = self._transforms.mount()
        else:
            lens = Intrinsics.from_camera_info(message, self.inputs[role].topic)
            self.geometry.intrinsics[role.removesuffix("_info")] = lens


def _fix(message: Any) -> Fix | None:
    latitude, longitude = message.latitude, message.longitude
    if message.status.status < 0 or not (0 < abs(latitude) <= 90 and abs(longitude) <= 180):
        return None
    variance = float(max(message.position_covariance[0], message.position_covariance[4]))
    is_stated = message.position_covariance_type and 0 < variance < math.inf
    sigma_m = math.sqrt(variance) if is_stated else _UNSTATED_SIGMA_M
    return Fix(stamp_ns(message), latitude, longitude, sigma_m)


def read_pose(odometry: Any, scale: float) -> Pose:
    position, q = odometry.pose.pose.position, odometry.pose.pose.orientation
    linear, angular = odometry.twist.twist.linear, odometry.twist.twist.angular
    yaw = math.atan2(2 * (q.w * q.z + q.x * q.y), q.w * q.w + q.x * q.x - q.y * q.y - q.z * q.z)
    if not (q.w or q.x or q.y or q.z):
        yaw = math.nan
    x, y, forward, left = (scale * n for n in (position.x, position.y, linear.x, linear.y))
    return Pose(stamp_ns(odometry), x, y, yaw, forward, left, angular.z)
