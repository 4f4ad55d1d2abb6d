"""The tray node and the Modbus bridge."""

from typing import Any

from launch import LaunchDescription

from rowsight.trays.config import TrayConfig
from rowsight_ros import launching
from rowsight_ros.launching import Given, switch


def generate_launch_description() -> LaunchDescription:
    dry_run = switch("dry_run", "false", "Serve modbus.dry_run_port, on loopback.")
    return launching.description([*launching.robot_arguments(), dry_run], start)


def start(given: Given) -> list[Any]:
    return launching.machine_nodes(given, TrayConfig.load(given["config"]))
