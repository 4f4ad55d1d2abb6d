"""What the launch tests share. ros2_ws/src/rowsight_ros/test runs each in a process of its own."""

import tempfile
import unittest
from pathlib import Path

from ament_index_python.packages import get_package_share_directory
from launch import LaunchDescription
from launch.actions import IncludeLaunchDescription
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch_testing import post_shutdown_test
from launch_testing.actions import ReadyToTest
from launch_testing.asserts import assertExitCodes

from rowsight_ros.isolation import isolate

_SCRATCH = tempfile.TemporaryDirectory()
FOLDER = Path(_SCRATCH.name)


def launched(name, **arguments):
    """An installed launch file, on a new domain that reaches no other computer."""
    isolate("camera")
    path = Path(get_package_share_directory("rowsight_ros"), "launch", f"{name}.launch.py")
    given = [(key, str(value)) for key, value in arguments.items()]
    source = PythonLaunchDescriptionSource(str(path))
    return LaunchDescription(
        [IncludeLaunchDescription(source, launch_arguments=given), ReadyToTest()]
    )


@post_shutdown_test()
class TestShutdown(unittest.TestCase):
    def test_every_process_ends_cleanly(self, proc_info):
        assertExitCodes(proc_info)
