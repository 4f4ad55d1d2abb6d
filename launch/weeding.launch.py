"""The weeding node, the valve bridge if the config has `valves`, and a JAI's two drivers."""

import posixpath
from typing import Any

from launch import LaunchDescription
from launch_ros.actions import Node

from rowsight import RowsightError, shipped
from rowsight.weeding.config import WeedingConfig
from rowsight_ros import launching
from rowsight_ros.launching import Given, argument, switch

SENSORS = {"rgb": "colour", "nir": "NIR"}


def generate_launch_description() -> LaunchDescription:
    arguments = launching.robot_arguments()
    arguments.append(switch("dry_run", "false", "Drive a simulated valve controller."))
    for role, sensor in SENSORS.items():
        example = str(shipped.CONFIGS / f"jai/{role}.yaml")
        arguments += [
            argument(f"{role}_guid", "", f"The {sensor} sensor's id. If empty, no driver starts."),
            argument(f"{role}_parameters", example, "camera_aravis2's parameters for it."),
        ]
    return launching.description(arguments, start)


def start(given: Given) -> list[Any]:
    config = WeedingConfig.load(given["config"])
    drivers = [driver(given, config, role) for role in SENSORS if given[f"{role}_guid"]]
    return drivers + launching.machine_nodes(given, config)


def driver(given: Given, config: WeedingConfig, role: str) -> Any:
    """It publishes NAME/image_raw, so its name and namespace put it on the config's topic."""
    stream = getattr(config.camera, role)
    owner, leaf = posixpath.split(stream.topic if stream else "")
    if leaf != "image_raw" or not owner.strip("/"):
        raise RowsightError(f"{role}_guid needs a camera.{role}.topic such as /{role}/image_raw")
    namespace, name = posixpath.split(posixpath.join(given["namespace"], owner))
    return Node(
        package="camera_aravis2",
        executable="camera_driver_gv",
        name=name,
        namespace=namespace or None,
        parameters=[
            launching.existing(given[f"{role}_parameters"]),
            {"guid": launching.text(given[f"{role}_guid"])},
        ],
        **launching.process_options(given, "camera"),
    )
