"""What the launch files share: their arguments, and the actions that start a machine's nodes."""

import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from rowsight.config_file import MachineConfig
from rowsight.errors import RowsightError
from rowsight_ros.isolation import transport
from rowsight_ros.machine import nodes_of

Given = Mapping[str, str]
"""The launch arguments by name."""

_RESPAWN_DELAY_S = 1.0


def argument(name: str, default: str | None, text: str, choices: Iterable[str] = ()) -> Any:
    """With no default, it is required."""
    return DeclareLaunchArgument(
        name, default_value=default, description=text, choices=list(choices) or None
    )


def switch(name: str, default: str, text: str) -> Any:
    return argument(name, default, text, ("true", "false", "True", "False"))


def is_on(given: Given, name: str) -> bool:
    return given.get(name, "").lower() == "true"


def config_arguments() -> list[Any]:
    return [
        argument("config", None, "The machine's config file."),
        argument("model", "", "A model to use in place of the config's."),
        argument("log_level", "info", "Of every node.", ("debug", "info", "warn", "error")),
    ]


def robot_arguments() -> list[Any]:
    return [
        *config_arguments(),
        argument("namespace", "", "Of the nodes. Each camera has its own, and its own config."),
        switch("autostart", "true", "Configure and activate the nodes. They start disarmed."),
        switch("respawn", "true", "Start a node again if it dies. It comes back disarmed."),
        switch("dds_profiles", "true", "Use config/dds. If false, your own DDS settings hold."),
    ]


def description(arguments: list[Any], start: Callable[[Given], list[Any]]) -> LaunchDescription:
    """`start` gets the values of these arguments alone."""

    def actions(context: Any) -> list[Any]:
        return start({each.name: context.launch_configurations[each.name] for each in arguments})

    return LaunchDescription([*arguments, OpaqueFunction(function=actions)])


def process_options(given: Given, profile: str) -> dict[str, Any]:
    return {
        "output": "screen",
        "ros_arguments": ["--log-level", given["log_level"]],
        "respawn": is_on(given, "respawn"),
        "respawn_delay": _RESPAWN_DELAY_S,
        # Humble's `additional_env` is written into launch's own, and reaches later processes.
        "env": os.environ | (transport(profile) if is_on(given, "dds_profiles") else {}),
    }


def text(value: str) -> Any:
    """A parameter that stays a string, whatever it looks like."""
    return ParameterValue(value, value_type=str)


def existing(path: str) -> Path:
    """launch_ros would only warn of a parameter file that is missing."""
    if not (found := Path(path).expanduser()).is_file():
        raise RowsightError(f"{path}: no such file")
    return found


def machine_nodes(given: Given, config: MachineConfig, **more: Any) -> list[Any]:
    """The nodes activate themselves, as a launch event would not reach a respawned one."""

    def node(name: str, profile: str, options: list[str], **parameters: Any) -> Any:
        parameters |= {"config": text(given["config"]), "use_sim_time": is_on(given, "simulated")}
        return Node(
            package="rowsight_ros",
            executable=name,
            namespace=given.get("namespace") or None,
            arguments=["--activate"] * is_on(given, "autostart") + options,
            parameters=[parameters],
            **process_options(given, profile) | more,
        )

    perception, bridge = nodes_of(config)
    nodes = [node(perception, "camera", [], model=text(given["model"]))]
    if bridge:
        nodes.append(node(bridge, "control", ["--dry-run"] * is_on(given, "dry_run")))
    return nodes
