"""Any machine's nodes on a bag, under use_sim_time, where they can reach no hardware."""

from pathlib import Path
from typing import Any

from launch import LaunchDescription
from launch.actions import LogInfo, Shutdown
from launch_ros.actions import Node

from rowsight.workflows.jobs import load_config
from rowsight_ros import launching
from rowsight_ros.isolation import isolate, transport
from rowsight_ros.launching import Given, argument, is_on, switch
from rowsight_ros.machine import simulation_config

SIMULATED = dict.fromkeys(("simulated", "dry_run", "autostart", "dds_profiles"), "true")


def generate_launch_description() -> LaunchDescription:
    arguments = [
        argument("bag", None, "An mcap, sqlite3 or ROS 1 bag, or a BoniRob folder."),
        *launching.config_arguments(),
        argument("out", "out/simulation", "Each run's logs, maps and journal get a folder there."),
        argument("domain_id", "100", "The run's ROS domain. It may not be your shell's."),
        switch("arm", "true", "Arm the node, and again after each fault."),
        switch("shut_down", "true", "Stop when the bag or a node ends."),
    ]
    return launching.description(arguments, start)


def start(given: Given) -> list[Any]:
    isolate("camera", domain := given["domain_id"])
    config = load_config(path := str(simulation_config(given["config"], Path(given["out"]))))
    ending = {"on_exit": Shutdown()} if is_on(given, "shut_down") else {}
    player = Node(
        package="rowsight_ros",
        executable="player",
        arguments=[given["bag"], "--config", path, *["--arm"] * is_on(given, "arm")],
        output="screen",
        **ending,
    )
    nodes = launching.machine_nodes({**given, **SIMULATED, "config": path}, config, **ending)
    settings = transport("control") | {"ROS_DOMAIN_ID": domain}
    watching = " ".join(f"{name}={value}" for name, value in settings.items())
    return [LogInfo(msg=f"To watch, set {watching}"), *nodes, player]
