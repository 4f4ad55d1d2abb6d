from pathlib import Path

from setuptools import setup

setup(
    name="rowsight_ros",
    version="0.7.0",
    packages=["rowsight_ros"],
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/rowsight_ros"]),
        ("share/rowsight_ros", ["package.xml"]),
        ("share/rowsight_ros/launch", sorted(map(str, Path("launch").glob("*.launch.py")))),
    ],
    extras_require={"test": ["pytest"]},
    entry_points={
        "console_scripts": [
            "weeding = rowsight_ros.weeding_node:main",
            "valves = rowsight_ros.valve_node:main",
            "trays = rowsight_ros.tray_node:main",
            "orchard = rowsight_ros.orchard_node:main",
            "modbus = rowsight_ros.modbus_node:main",
            "player = rowsight_ros.player:main",
            "health = rowsight_ros.health:main",
            "water_run = rowsight_ros.water_run:main",
        ],
        "rowsight.ros": [
            "listen = rowsight_ros.live_recording:LiveRecording",
            "set_model = rowsight_ros.swapping:set_model",
        ],
    },
)
