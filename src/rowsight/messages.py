"""Building ROS 2 messages without ROS. Bags store their bytes, and rclpy publishes them."""

import math
from functools import cache
from typing import Any

import numpy as np
from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from rowsight import shipped
from rowsight.camera.calibration import Intrinsics
from rowsight.motion import SECOND, Pose


@cache
def typestore() -> Typestore:
    """The standard messages, `vision_msgs` and `rowsight_msgs`."""
    store = get_typestore(Stores.ROS2_JAZZY)
    types: dict[str, Any] = {}
    for folder in shipped.MESSAGES:
        for path in folder.glob("*.msg"):
            name = f"{folder.parent.name}/msg/{path.stem}"
            types |= get_types_from_msg(path.read_text("utf-8"), name)
    store.register(types)
    return store


def build(type_name: str, /, **fields: Any) -> Any:
    """A message with the fields not given at zero. A dict may stand for a nested message."""
    store = typestore()
    for name, (node, detail) in store.fielddefs[type_name][1]:
        fields[name] = _field(node, detail, fields.get(name))
    return store.types[type_name](**fields)


def _field(node: Nodetype, detail: Any, given: Any) -> Any:
    if node == Nodetype.NAME:
        return given if hasattr(given, "__msgtype__") else build(detail, **given or {})
    if node == Nodetype.BASE:
        return given if given is not None else "" if detail[0] == "string" else 0
    (item_node, item), length = detail
    if item_node == Nodetype.BASE and item[0] != "string":
        return np.asarray(np.zeros(length) if given is None else given, item[0])
    return [_field(item_node, item, entry) for entry in given or ()]


def as_ros_2(message: Any) -> Any:
    """Of the ROS 1 messages that Rowsight reads, only a CameraInfo's field names differ."""
    if not hasattr(message, "K"):
        return message
    fields = {name.lower(): value for name, value in vars(message).items() if name[0] != "_"}
    return build(message.__msgtype__, **fields)


def serialize(message: Any) -> bytes:
    return bytes(typestore().serialize_cdr(message, message.__msgtype__))


def time(stamp_ns: int) -> dict[str, int]:
    return {"sec": stamp_ns // SECOND, "nanosec": stamp_ns % SECOND}


def nanoseconds(stamp: Any) -> int:
    """The inverse of `time`."""
    return stamp.sec * SECOND + stamp.nanosec


def stamp_ns(message: Any) -> int:
    return nanoseconds(message.header.stamp)


def header(stamp_ns: int, frame_id: str) -> dict[str, Any]:
    return {"stamp": time(stamp_ns), "frame_id": frame_id}


def image(pixels: np.ndarray, stamp_ns: int, frame_id: str = "camera") -> Any:
    """`rgb8`, `mono8`, or `16UC1` for depth."""
    height, width = pixels.shape[:2]
    return build(
        "sensor_msgs/msg/Image",
        header=header(stamp_ns, frame_id),
        height=height,
        width=width,
        encoding="rgb8" if pixels.ndim == 3 else "mono8" if pixels.itemsize == 1 else "16UC1",
        step=pixels[0].nbytes,
        data=pixels.ravel().view(np.uint8),
    )


def camera_info(intrinsics: Intrinsics, stamp_ns: int) -> Any:
    return build(
        "sensor_msgs/msg/CameraInfo",
        header=header(stamp_ns, "camera"),
        height=intrinsics.image_height,
        width=intrinsics.image_width,
        distortion_model=intrinsics.distortion_model,
        d=intrinsics.distortion_coefficients,
        k=intrinsics.camera_matrix,
        r=np.eye(3).ravel(),
        p=np.pad(intrinsics.matrix, ((0, 0), (0, 1))).ravel(),
    )


def odometry(pose: Pose) -> Any:
    orientation = {"z": math.sin(pose.yaw / 2), "w": math.cos(pose.yaw / 2)}
    linear = {"x": pose.forward_m_s, "y": pose.left_m_s}
    return build(
        "nav_msgs/msg/Odometry",
        header=header(pose.stamp_ns, "odom"),
        child_frame_id="base_link",
        pose={"pose": {"position": {"x": pose.x, "y": pose.y}, "orientation": orientation}},
        twist={"twist": {"linear": linear, "angular": {"z": pose.turn_rad_s}}},
    )
