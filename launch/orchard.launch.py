"""The orchard node."""

from typing import Any

from launch import LaunchDescription

from rowsight.orchard.config import OrchardConfig
from rowsight_ros import launching
from rowsight_ros.launching import Given


def generate_launch_description() -> LaunchDescription:
    return launching.description(launching.robot_arguments(), start)


def start(given: Given) -> list[Any]:
    return launching.machine_nodes(given, OrchardConfig.load(given["config"]))
